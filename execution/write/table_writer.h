#pragma once

#include "execution/operator.h"
#include "plan/row_rules.h"

namespace tiercel {

// The sink of CREATE TABLE AS and INSERT. Workers encode row groups in parallel, and the rows keep their order.
class TableWriter : public Sink {
 public:
  // After finish(). All but the last are full, unless rows are wide or one morsel held up many behind it.
  virtual std::vector<RowGroupPtr> take_row_groups() = 0;
  // After finish(). The rows that it did not encode, which last as long as the writer.
  virtual const Batch& plain_rows() const = 0;
  virtual std::uint64_t row_count() const = 0;
};

// What to do if the rows turn out to be a batch or less.
enum class FewRows : std::uint8_t { kEncode, kKeepPlain };

enum class Arrival : std::uint8_t {
  kUnsorted,  // The table has no order.
  kSorted,    // The rows come in the table's order, so their row groups get their KeySpans.
  kStaged,    // They will be read again at once, to be sorted, so they stay out of the file while memory is plentiful.
};

// Batches have the columns of the rules' table, and a row that breaks one throws. The rules outlive the writer.
std::unique_ptr<TableWriter> make_table_writer(const RowRules& rules, FewRows few_rows, Arrival arrival,
                                               const StorageContext& storage, QueryContext& context);

}  // namespace tiercel
