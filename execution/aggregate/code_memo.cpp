#include "execution/aggregate/code_memo.h"

#include "execution/aggregate/key_kernels.h"
#include "types/lookup_kernels.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

constexpr unsigned kMaxCombinationBits = 18;
constexpr Int128 kMaxWindowSpan = 16 * kBatchRows;
// Keys that leave their window this often are spread out or on the move, and are not measured again.
constexpr unsigned kMaxWindowMisses = 4;

// NULL takes the code after the last.
unsigned code_bits(const Vector& key) { return static_cast<unsigned>(std::bit_width(key.dictionary->size)); }

}  // namespace

CodeMemo::CodeMemo(const KeyCodec& codec, MemoryPool& pool)
    : codec_(codec), dictionary_ids_(codec.key_count()), groups_(pool) {}

const RowIndex* CodeMemo::find_or_add(const Batch& batch, GroupTable& table, Arena& scratch) {
  const bool is_one_flat_key = codec_.key_count() == 1 && batch.columns[0].is_flat();
  const RowIndex* combinations = is_one_flat_key ? window_codes(batch, scratch) : dictionary_codes(batch, scratch);
  if (combinations == nullptr) return nullptr;
  auto* groups = scratch.allocate<RowIndex>(batch.row_count);
  if (!recall(combinations, batch.row_count, groups)) {
    look_up_new(batch, combinations, table, scratch);
    recall(combinations, batch.row_count, groups);
  }
  return groups;
}

RowIndex* CodeMemo::dictionary_codes(const Batch& batch, Arena& scratch) {
  const std::size_t combination_count = count_combinations(batch);
  if (combination_count == 0) return nullptr;
  if (std::exchange(window_size_, 0) != 0) forget();
  if (!note_dictionaries(batch)) {
    forget();
    // A large memo is worth clearing only for dictionaries that have proven to last.
    if (combination_count > 4 * batch.row_count) return nullptr;
  }
  groups_.resize_zeroed(combination_count);
  return combine_codes(batch, scratch);
}

RowIndex* CodeMemo::window_codes(const Batch& batch, Arena& scratch) {
  const Vector& key = batch.columns[0];
  if (window_misses_ >= kMaxWindowMisses || key.lane > Lane::kInt64 || key.validity != nullptr || batch.row_count == 0)
    return nullptr;
  const IntegerRange range = measure_range(key, batch.row_count);
  if (range.min < window_start_ || range.max >= window_start_ + static_cast<Int128>(window_size_)) {
    ++window_misses_;
    const Int128 span = range.max - range.min + 1;
    if (span > kMaxWindowSpan) return nullptr;
    forget();
    window_start_ = range.min - span / 2;
    window_size_ = static_cast<std::size_t>(2 * span);
  }
  groups_.resize_zeroed(window_size_);
  auto* codes = scratch.allocate<RowIndex>(batch.row_count);
  pack_bits(key, batch.row_count, static_cast<std::uint64_t>(window_start_), 0, true, Lane::kInt32, codes);
  return codes;
}

std::size_t CodeMemo::count_combinations(const Batch& batch) const {
  unsigned bits = 0;
  for (std::size_t key = 0; key < codec_.key_count(); ++key) {
    if (!batch.columns[key].is_dictionary()) return 0;
    bits += code_bits(batch.columns[key]);
    if (bits > kMaxCombinationBits) return 0;
  }
  return std::size_t{1} << bits;
}

bool CodeMemo::note_dictionaries(const Batch& batch) {
  bool same = true;
  for (std::size_t key = 0; key < codec_.key_count(); ++key) {
    const std::uint64_t id = batch.columns[key].dictionary->id;
    same &= std::exchange(dictionary_ids_[key], id) == id;
  }
  return same;
}

RowIndex* CodeMemo::combine_codes(const Batch& batch, Arena& scratch) const {
  auto* combinations = scratch.allocate<RowIndex>(batch.row_count);
  unsigned shift = 0;
  for (std::size_t key = 0; key < codec_.key_count(); ++key) {
    const Vector& column = batch.columns[key];
    const Vector codes = replace_nulls(column.codes(), batch.row_count, column.dictionary->size, scratch);
    pack_bits(codes, batch.row_count, 0, shift, key == 0, Lane::kInt32, combinations);
    shift += code_bits(column);
  }
  return combinations;
}

bool CodeMemo::recall(const RowIndex* combinations, std::size_t count, RowIndex* groups) const {
  const RowIndex* known = groups_.data();
  constexpr std::size_t kFewCombinations = 64;
  if (groups_.size() <= kFewCombinations) {
    std::int32_t few[kFewCombinations];
    for (std::size_t i = 0; i < groups_.size(); ++i) few[i] = static_cast<std::int32_t>(known[i] - 1);
    if (try_decode_few(flat_vector(few), groups_.size(), {.data = combinations, .lane = Lane::kInt32}, count, groups)) {
      return measure_range({.data = groups, .lane = Lane::kInt32}, count).min >= 0;
    }
  }
  RowIndex all_bits = 0;
#pragma GCC unroll 4
  for (std::size_t row = 0; row < count; ++row) all_bits |= groups[row] = known[combinations[row]] - 1;
  return all_bits >> 31 == 0;
}

void CodeMemo::look_up_new(const Batch& batch, const RowIndex* combinations, GroupTable& table, Arena& scratch) {
  RowIndex* known = groups_.data();
  auto* new_rows = scratch.allocate<RowIndex>(batch.row_count);
  std::size_t new_count = 0;
  for (std::size_t row = 0; row < batch.row_count; ++row) {
    const RowIndex is_new = known[combinations[row]] == 0 ? 1 : 0;
    known[combinations[row]] |= is_new;  // So that only its first row is looked up.
    new_rows[new_count] = static_cast<RowIndex>(row);
    new_count += is_new;
  }

  auto* keys = scratch.allocate<Vector>(codec_.key_count());
  for (std::size_t key = 0; key < codec_.key_count(); ++key) {
    keys[key] = gather(batch.columns[key], new_rows, new_count, scratch);
  }
  auto* encoded = scratch.allocate<Vector>(codec_.column_count());
  codec_.encode(keys, new_count, encoded, scratch);
  const RowIndex* groups = table.find_or_add(encoded, new_count, scratch);
  for (std::size_t i = 0; i < new_count; ++i) known[combinations[new_rows[i]]] = groups[i] + 1;
}

}  // namespace tiercel
