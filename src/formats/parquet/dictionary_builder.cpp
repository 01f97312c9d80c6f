#include "formats/parquet/dictionary_builder.h"

#include <algorithm>

#include "types/vector_hash.h"
#include "types/vector_ops.h"

namespace tiercel::parquet {
namespace {

class DictionaryBuilder {
 public:
  DictionaryBuilder(std::size_t count, std::size_t max_entries, Arena& arena)
      : count_(count),
        max_entries_(max_entries),
        arena_(arena),
        codes_(arena.allocate<std::int32_t>(count)),
        first_rows_(arena.allocate<RowIndex>(max_entries)) {}

  // Integers in a narrow range index a table themselves.
  template <typename T>
  bool code_directly(const T* keys, const IntegerRange& range) {
    const auto least = static_cast<T>(range.min);
    auto* slots = arena_.allocate_zeroed<std::int32_t>(static_cast<std::size_t>(range.span()) + 1);
    for (std::size_t row = 0; row < count_; ++row) {
      std::int32_t& slot = slots[static_cast<std::size_t>(keys[row] - least)];
      if (slot == 0 && !add_entry(row, slot)) return false;
      codes_[row] = slot - 1;
    }
    return true;
  }

  template <typename T>
  bool code_by_hashing(const T* keys) {
    const std::size_t slot_mask = std::bit_ceil(2 * max_entries_ + 2) - 1;
    auto* slots = arena_.allocate_zeroed<std::int32_t>(slot_mask + 1);
    auto* entry_hashes = arena_.allocate<std::uint64_t>(max_entries_);
    auto* hashes = arena_.allocate<std::uint64_t>(kBatchRows);
    for (std::size_t row = 0; row < count_; ++row) {
      if (row % kBatchRows == 0)
        hash_vector(flat_vector(keys + row), std::min(kBatchRows, count_ - row), hashes, arena_);
      const std::uint64_t hash = hashes[row % kBatchRows];
      const auto holds_key = [&](std::int32_t code) {
        return entry_hashes[code] == hash && keys[first_rows_[code]] == keys[row];
      };
      std::size_t slot = hash & slot_mask;
      while (slots[slot] != 0 && !holds_key(slots[slot] - 1)) slot = (slot + 1) & slot_mask;
      if (slots[slot] == 0) {
        if (!add_entry(row, slots[slot])) return false;
        entry_hashes[entry_count_ - 1] = hash;
      }
      codes_[row] = slots[slot] - 1;
    }
    return true;
  }

  CodedValues finish(Vector values) const {
    return {flatten(gather(values, first_rows_, entry_count_, arena_), entry_count_, arena_), entry_count_, codes_};
  }

 private:
  // A slot holds one more than its code.
  bool add_entry(std::size_t row, std::int32_t& slot) {
    if (entry_count_ == max_entries_) return false;
    first_rows_[entry_count_] = static_cast<RowIndex>(row);
    slot = static_cast<std::int32_t>(++entry_count_);
    return true;
  }

  const std::size_t count_;
  const std::size_t max_entries_;
  Arena& arena_;
  std::int32_t* const codes_;
  RowIndex* const first_rows_;
  std::size_t entry_count_ = 0;
};

// Strings, or integers that are equal where the values' bits are. A dictionary that repeats an entry does no harm.
Vector keys_of(Vector values) {
  if (values.is_dictionary()) return values.codes();
  if (values.lane == Lane::kFloat32) values.lane = Lane::kInt32;
  if (values.lane == Lane::kFloat64) values.lane = Lane::kInt64;
  if (values.lane == Lane::kInterval) values.lane = Lane::kInt128;
  return values;
}

}  // namespace

std::optional<CodedValues> build_dictionary(Vector values, std::size_t count, std::size_t max_entries, Arena& arena) {
  const Vector keys = keys_of(values);
  DictionaryBuilder builder(count, max_entries, arena);
  const bool fits = keys.lane == Lane::kString ? builder.code_by_hashing(keys.values<StringRef>())
                                               : dispatch_integer_lane(keys.lane, [&]<typename T>(T) {
                                                   const IntegerRange range = measure_range(keys, count);
                                                   return range.span() < 2 * count
                                                              ? builder.code_directly(keys.values<T>(), range)
                                                              : builder.code_by_hashing(keys.values<T>());
                                                 });
  return fits ? std::optional(builder.finish(values)) : std::nullopt;
}

}  // namespace tiercel::parquet
