#include "execution/sort/sorted_rows.h"

#include "execution/batch_collection.h"
#include "execution/sort/row_chunks.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

std::size_t count_rows(std::span<const Batch> batches) {
  std::size_t row_count = 0;
  for (const Batch& batch : batches) row_count += batch.row_count;
  return row_count;
}

// Room for one column of all the batches, in its layout.
class JoinedColumn {
 public:
  JoinedColumn(std::span<const Batch> batches, std::size_t column, const ColumnLayout& layout, std::size_t row_count,
               Arena& arena)
      : layout_(layout), data_(arena.allocate<std::byte>(row_count * lane_bytes(layout.lane))) {
    for (const Batch& batch : batches) {
      stable_ &= batch.columns[column].stable;
      if (validity_ == nullptr && batch.columns[column].validity != nullptr) {
        validity_ = arena.allocate_zeroed<std::uint64_t>(mask_words(row_count));
      }
    }
  }

  void store(const Vector& piece, std::size_t first_row, std::size_t row_count, Arena& scratch) const {
    store_in_layout(piece, row_count, layout_, data_ + first_row * lane_bytes(layout_.lane), scratch);
    if (validity_ != nullptr) store_validity(piece, row_count, validity_, first_row);
  }

  Vector vector() const {
    Vector result = vector_in_layout(data_, validity_, layout_);
    result.stable |= stable_;
    return result;
  }

 private:
  ColumnLayout layout_;
  std::byte* data_;
  std::uint64_t* validity_ = nullptr;
  bool stable_ = true;
};

}  // namespace

// No two chunks share a word of validity.
std::vector<Vector> join_batches(std::span<const Batch> batches, std::span<const ColumnLayout> layouts,
                                 std::size_t row_count, Arena& arena, QueryContext& context) {
  std::vector<JoinedColumn> joined;
  joined.reserve(layouts.size());
  for (std::size_t c = 0; c < layouts.size(); ++c) joined.emplace_back(batches, c, layouts[c], row_count, arena);
  std::vector<std::size_t> starts = {0};
  for (const Batch& batch : batches) starts.push_back(starts.back() + batch.row_count);

  RowChunks(row_count).for_each(context, [&](const RowChunks::Chunk& chunk) {
    Arena scratch(context.memory);
    const std::size_t end_row = chunk.first_row + chunk.row_count;
    auto b = static_cast<std::size_t>(std::ranges::upper_bound(starts, chunk.first_row) - starts.begin() - 1);
    for (std::size_t row = chunk.first_row; row < end_row; row = starts[++b]) {
      const std::size_t count = std::min(starts[b + 1], end_row) - row;
      scratch.reset();
      for (std::size_t c = 0; c < joined.size(); ++c) {
        joined[c].store(slice(batches[b].columns[c], row - starts[b], count, scratch), row, count, scratch);
      }
    }
  });

  std::vector<Vector> columns;
  columns.reserve(joined.size());
  for (const JoinedColumn& column : joined) columns.push_back(column.vector());
  return columns;
}

SortShape::SortShape(const PlanNode& node, std::span<const SortKey> sort_keys, const ColumnTable& columns)
    : output_count(node.outputs.size()) {
  ColumnList kept = node.outputs;
  for (const SortKey& key : sort_keys) {
    const auto position = static_cast<std::size_t>(std::ranges::find(kept, key.column) - kept.begin());
    if (position == kept.size()) kept.push_back(key.column);
    keys.push_back({position, key.descending, key.nulls_first});
  }
  input_positions = positions_of(kept, node.inputs[0]->outputs);
  for (const ColumnId column : kept) layouts.push_back(columns[column].layout());
}

SortedRows::SortedRows(std::span<const Batch> batches, const SortShape& shape, QueryContext& context)
    : row_count_(count_rows(batches)),
      arena_(context.memory),
      columns_(join_batches(batches, shape.layouts, row_count_, arena_, context)),
      order_(columns_, shape.keys, row_count_, context) {}

void SortedRows::read(std::size_t first, std::size_t count, std::size_t column_count, Batch& batch,
                      Arena& arena) const {
  const RowIndex* rows = order_.rows(first, count, arena);
  batch.row_count = count;
  batch.columns.resize(column_count);
  for (std::size_t c = 0; c < column_count; ++c) batch.columns[c] = gather(columns_[c], rows, count, arena);
}

class SortedBreaker::Stream final : public MorselStream {
 public:
  explicit Stream(const SortedBreaker& owner) : owner_(owner), arena_(owner.context_.memory) {}

  void start(std::size_t morsel) override {
    next_row_ = owner_.window_.first + morsel * owner_.morsel_rows_;
    end_row_ = std::min(next_row_ + owner_.morsel_rows_, owner_.end_row_);
  }

  bool next(Batch& batch) override {
    if (next_row_ == end_row_) return false;
    arena_.reset();
    owner_.sorted_->read(next_row_, std::min(kBatchRows, end_row_ - next_row_), owner_.shape_.output_count, batch,
                         arena_);
    next_row_ += batch.row_count;
    return true;
  }

 private:
  const SortedBreaker& owner_;
  Arena arena_;
  std::size_t next_row_ = 0;
  std::size_t end_row_ = 0;
};

std::size_t SortedBreaker::prepare() {
  end_row_ = std::min<std::uint64_t>(window_.end, sorted_->row_count());
  const std::size_t row_count = end_row_ - std::min<std::uint64_t>(window_.first, end_row_);
  morsel_rows_ = kBatchRows * batches_per_morsel(row_count / kBatchRows, context_.scheduler.thread_count());
  return (row_count + morsel_rows_ - 1) / morsel_rows_;
}

std::unique_ptr<MorselStream> SortedBreaker::open() { return std::make_unique<Stream>(*this); }

}  // namespace tiercel
