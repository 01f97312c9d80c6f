#include "execution/write/batch_holder.h"

#include <algorithm>

#include "types/vector_ops.h"

namespace tiercel {
namespace {

constexpr std::size_t kArenaRows = 30 * kBatchRows;
constexpr std::size_t kMaxEntriesPerRow = 8;

// Not counting a dictionary.
std::size_t bytes_of(const Vector& column, std::size_t row_count) {
  const std::size_t count = column.is_constant() ? 1 : row_count;
  std::size_t bytes = count * lane_bytes(column.lane);
  if (column.lane != Lane::kString) return bytes;
  for (const StringRef& text : std::span(column.values<StringRef>(), count)) bytes += text.size();
  return bytes;
}

}  // namespace

// A worker holds about four times this: rows that wait, the group that it encodes, a segment, and its form on disk.
std::size_t max_group_bytes(const QueryContext& context) {
  constexpr std::size_t kLeastBytes = std::size_t{1} << 20;
  return std::max(kLeastBytes, context.memory.limit_bytes() / (8 * context.scheduler.thread_count()));
}

HeldRows BatchHolder::hold(const Batch& batch) {
  if (arena_ == nullptr || arena_rows_ >= kArenaRows || arena_->reserved_bytes() >= arena_bytes_) {
    arena_ = std::make_shared<Arena>(memory_);
    arena_rows_ = 0;
    std::ranges::fill(dictionaries_, nullptr);
  }
  arena_rows_ += batch.row_count;
  auto* columns = arena_->allocate<Vector>(batch.columns.size());
  std::size_t bytes = 0;
  for (std::size_t c = 0; c < batch.columns.size(); ++c) {
    Vector column = batch.columns[c];
    const Dictionary*& kept = dictionaries_[c];
    const Dictionary* kept_before = kept;
    if (column.is_dictionary() && !column.stable) keep_dictionary(column, batch.row_count, kept);
    if (kept != kept_before) bytes += bytes_of(kept->values, kept->size);
    columns[c] = copy_vector(column, batch.row_count, *arena_);
    bytes += bytes_of(columns[c], batch.row_count);
  }
  return {arena_, columns, 0, batch.row_count, bytes / std::max<std::size_t>(batch.row_count, 1)};
}

// Codes are cheaper to copy and to encode than their values, and a dictionary usually serves many batches.
void BatchHolder::keep_dictionary(Vector& column, std::size_t row_count, const Dictionary*& kept) {
  const Dictionary& dictionary = *column.dictionary;
  if (kept == nullptr || kept->id != dictionary.id) {
    if (dictionary.size > row_count * kMaxEntriesPerRow) return;
    Vector entries = dictionary.values;
    entries.stable = false;
    kept = new (arena_->allocate<Dictionary>(1))
        Dictionary{dictionary.id, copy_vector(entries, dictionary.size, *arena_), dictionary.size, dictionary.sorted};
  }
  column.dictionary = kept;
  column.stable = true;
}

}  // namespace tiercel
