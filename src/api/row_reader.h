// Reads a result a row at a time. Workers copy batches into chunks as flat vectors, in whatever lanes they came in.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "api/result.h"

namespace tiercel {

// One value of the current row. Only the accessor for its type may be called, and none for a NULL.
struct Cell {
  const Vector& vector;
  std::size_t row;

  bool is_null() const { return !vector.is_valid(row); }
  Int128 integral() const {
    return dispatch_integer_lane(vector.lane, [&]<typename T>(T) -> Int128 { return vector.values<T>()[row]; });
  }
  double floating() const {
    return vector.lane == Lane::kFloat32 ? vector.values<float>()[row] : vector.values<double>()[row];
  }
  Interval interval() const { return vector.values<Interval>()[row]; }
  std::string_view bytes() const { return vector.values<StringRef>()[row].view(); }
};

class RowReader {
 public:
  // Computes the first chunk, so that an early error is thrown from here.
  explicit RowReader(Result result);
  ~RowReader();

  const Result& result() const { return result_; }

  bool next_row() {
    if (batch_ == nullptr || row_ + 1 == batch_->row_count) return next_batch();
    ++row_;
    --buffered_rows_;
    return true;
  }
  bool has_row() const { return batch_ != nullptr; }
  std::size_t buffered_rows() const { return buffered_rows_; }

  // These need a current row, and what they return lasts until the next.
  Cell cell(std::size_t column) const { return {batch_->columns[column], row_}; }
  // A value that is not NULL, as a cast to VARCHAR spells it.
  const std::string& text(std::size_t column);

 private:
  struct Chunk;
  class Builder;

  bool next_batch();
  void fetch_chunk();

  Result result_;
  std::unique_ptr<Chunk> chunk_;       // It may point into the query's stable memory, so it goes before result_ does.
  const Batch* next_batch_ = nullptr;  // In the chunk, or the result's own flat rows.
  const Batch* batch_ = nullptr;
  std::size_t row_ = 0;
  std::size_t buffered_rows_ = 0;
  std::vector<std::string> texts_;
};

}  // namespace tiercel
