// The sink of COPY ... TO. Workers encode and compress their rows, and the files get them in row order.
#pragma once

#include "execution/operator.h"
#include "formats/copy/copy_output.h"

namespace tiercel {

class FileSink : public Sink {
 public:
  virtual std::uint64_t row_count() const = 0;
};

// `columns` are the query's. The caller finishes and commits the output.
std::unique_ptr<FileSink> make_file_sink(const CopyTarget& target, const ColumnList& columns, CopyOutput& output,
                                         const SourceContext& files, QueryContext& context);

}  // namespace tiercel
