// An index for words in a narrow range, with no hashing and no comparing.
//
// A bitmap says which words are present; it is left out when all are. A word's slot is its offset in the range or,
// where that would waste memory, its rank among the present words. Rows that arrived sorted are already in slot order,
// so they need no array of rows.
#include <numeric>

#include "execution/join/chunks.h"
#include "execution/join/filter_builder.h"
#include "execution/join/join_kernels.h"
#include "execution/join/key_index.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

// Slots are offsets when the range is no wider than this, or than this many times the number of words.
constexpr std::size_t kSmallRange = 16 * 1024;
constexpr std::size_t kMaxSlotsPerWord = 2;

const RowIndex* look_up(const RowIndex* table, const RowIndex* slots, std::size_t count, Arena& arena) {
  return gather(flat_vector(reinterpret_cast<const std::int32_t*>(table)), slots, count, arena).values<RowIndex>();
}

class DenseIndex final : public KeyIndex {
 public:
  DenseIndex(const KeyColumn& words, IndexUse use, const QueryContext& context)
      : KeyIndex(words.row_count),
        range_(words.range),
        width_(static_cast<std::size_t>(words.range.span()) + 1),
        filter_(words.range),
        arena_(context.memory) {
    if (!words.strictly_ascending || width_ != row_count_) build_bitmap(words, context);
    if (use == IndexUse::kKeepPresent) return;

    const bool slots_are_rows = words.strictly_ascending;
    if (distinct_count_ < width_ &&
        (words.ascending || width_ > std::max(kSmallRange, distinct_count_ * kMaxSlotsPerWord))) {
      build_ranks(context);
    }
    if (slots_are_rows) return;
    if (is_unique()) {
      place_unique_rows(words, context);
    } else if (words.ascending) {
      find_runs(words, context);
    } else {
      group_rows(words, context);
    }
  }

  void keep_present(Vector words, std::size_t row_count, std::uint64_t* mask, Arena& arena) const override {
    apply_filter(filter_, words, row_count, mask, arena);
  }

  KeyHits find(Vector words, std::size_t row_count, std::uint64_t* mask, Arena& arena) const override {
    keep_present(words, row_count, mask, arena);
    const std::size_t count = count_set_bits(mask, row_count);
    if (count == 0) return {};
    if (count < row_count) words = compress(words, mask, row_count, count, arena);
    const RowIndex* slots = slots_of(words, count, arena);
    if (is_unique()) return {count, slot_rows_ != nullptr ? look_up(slot_rows_, slots, count, arena) : slots};

    auto* firsts = arena.allocate<RowIndex>(count);
    auto* lengths = arena.allocate<RowIndex>(count);
    for (std::size_t i = 0; i < count; ++i) {
      firsts[i] = slot_starts_[slots[i]];
      lengths[i] = slot_starts_[slots[i] + 1] - firsts[i];
    }
    return {count, firsts, lengths};
  }

  std::optional<ColumnFilter> as_filter() const override { return filter_; }

  const char* name() const override {
    if (ranks_ != nullptr) return "ranked bitmap";
    return slot_rows_ != nullptr || slot_starts_ != nullptr || distinct_count_ == width_ ? "array" : "bitmap";
  }

 private:
  std::size_t slot_count() const { return ranks_ != nullptr ? distinct_count_ : width_; }

  RowIndex* slots_of(Vector words, std::size_t count, Arena& arena) const {
    auto* slots = arena.allocate<RowIndex>(count);
    write_slots(words, count, slots);
    return slots;
  }

  void write_slots(Vector words, std::size_t count, RowIndex* slots) const {
    subtract_base(words, count, static_cast<std::int64_t>(range_.min), slots);
    if (ranks_ != nullptr) rank_offsets(bitmap_, ranks_, count, slots);
  }

  void build_bitmap(const KeyColumn& words, const QueryContext& context) {
    bitmap_ = build_key_bitmap(words, arena_, context).words;
    chunk_ranks_.assign(chunk_count(mask_words(width_)) + 1, 0);
    for_each_chunk(mask_words(width_), context, [&](std::size_t begin, std::size_t end) {
      chunk_ranks_[begin / kChunkRows + 1] = count_set_bits(bitmap_ + begin, (end - begin) * 64);
    });
    std::partial_sum(chunk_ranks_.begin(), chunk_ranks_.end(), chunk_ranks_.begin());
    distinct_count_ = chunk_ranks_.back();
    if (distinct_count_ < width_) filter_ = KeyBitmap{range_, bitmap_};
  }

  void build_ranks(const QueryContext& context) {
    auto* ranks = arena_.allocate<RowIndex>(mask_words(width_));
    for_each_chunk(mask_words(width_), context, [&](std::size_t begin, std::size_t end) {
      auto rank = static_cast<RowIndex>(chunk_ranks_[begin / kChunkRows]);
      const std::uint64_t* bitmap = bitmap_;
      for (std::size_t i = begin; i < end; ++i) {
        ranks[i] = rank;
        rank += static_cast<RowIndex>(std::popcount(bitmap[i]));
      }
    });
    ranks_ = ranks;
  }

  // Calls visit(slots, begin, end) for each chunk of the build rows, where slots[0] is the slot of row `begin`.
  template <typename Visit>
  void for_each_slot_chunk(const KeyColumn& words, const QueryContext& context, const Visit& visit) const {
    for_each_chunk(row_count_, context, [&](std::size_t begin, std::size_t end) {
      Arena scratch(context.memory);
      visit(slots_of(slice(words.values, begin, end - begin, scratch), end - begin, scratch), begin, end);
    });
  }

  void place_unique_rows(const KeyColumn& words, const QueryContext& context) {
    auto* slot_rows = arena_.allocate<RowIndex>(slot_count());
    for_each_slot_chunk(words, context, [&](const RowIndex* slots, std::size_t begin, std::size_t end) {
      for (std::size_t row = begin; row < end; ++row) slot_rows[slots[row - begin]] = static_cast<RowIndex>(row);
    });
    slot_rows_ = slot_rows;
  }

  // Every slot has a run of rows. Going backwards leaves each slot with its run's first row, without a branch.
  void find_runs(const KeyColumn& words, const QueryContext& context) {
    auto* starts = arena_.allocate<RowIndex>(slot_count() + 1);
    for_each_slot_chunk(words, context, [&](const RowIndex* slots, std::size_t begin, std::size_t end) {
      std::size_t first = begin;
      if (begin > 0) {  // A run that began in the chunk before belongs to that chunk.
        Arena scratch(context.memory);
        const RowIndex previous = *slots_of(slice(words.values, begin - 1, 1, scratch), 1, scratch);
        while (first < end && slots[first - begin] == previous) ++first;
      }
      for (std::size_t row = end; row-- > first;) starts[slots[row - begin]] = static_cast<RowIndex>(row);
    });
    starts[slot_count()] = static_cast<RowIndex>(row_count_);
    slot_starts_ = starts;
  }

  // A counting sort by slot, within partitions of neighbouring slots.
  void group_rows(const KeyColumn& words, const QueryContext& context) {
    struct SlotRow {
      RowIndex slot;
      RowIndex row;
    };
    Arena scratch(context.memory);
    auto* slots = scratch.allocate<RowIndex>(row_count_);
    for_each_chunk(row_count_, context, [&](std::size_t begin, std::size_t end) {
      Arena unused(context.memory);
      write_slots(slice(words.values, begin, end - begin, unused), end - begin, slots + begin);
    });

    const auto slot_bits = static_cast<unsigned>(std::bit_width(slot_count() - 1));
    const unsigned shift = slot_bits - std::min(slot_bits, partition_bits(row_count_));
    const std::size_t partition_count = ((slot_count() - 1) >> shift) + 1;
    auto* partitioned = scratch.allocate<SlotRow>(row_count_);
    const std::vector<std::size_t> bounds = partition_rows(
        row_count_, partition_count, context, [=](std::size_t row) { return std::size_t{slots[row]} >> shift; },
        [=](std::size_t row, std::size_t position) {
          partitioned[position] = {slots[row], static_cast<RowIndex>(row)};
        });

    auto* starts = arena_.allocate<RowIndex>(slot_count() + 1);
    auto* rows = arena_.allocate<RowIndex>(row_count_);
    context.scheduler.parallel_for(partition_count, [&](std::size_t partition, std::size_t /*worker*/) {
      context.check_interrupt();
      RowIndex* first_slot = starts + (partition << shift);
      RowIndex* last_slot = starts + std::min(slot_count(), (partition + 1) << shift);
      std::fill(first_slot, last_slot, 0);
      for (std::size_t i = bounds[partition]; i < bounds[partition + 1]; ++i) ++starts[partitioned[i].slot];
      *first_slot += static_cast<RowIndex>(bounds[partition]);
      std::partial_sum(first_slot, last_slot, first_slot);
      for (std::size_t i = bounds[partition + 1]; i-- > bounds[partition];) {
        rows[--starts[partitioned[i].slot]] = partitioned[i].row;
      }
    });
    starts[slot_count()] = static_cast<RowIndex>(row_count_);
    slot_starts_ = starts;
    rows_ = rows;
  }

  IntegerRange range_;
  std::size_t width_;
  ColumnFilter filter_;
  Arena arena_;
  const std::uint64_t* bitmap_ = nullptr;
  std::vector<std::size_t> chunk_ranks_;   // The set bits before each chunk of the bitmap's words.
  const RowIndex* ranks_ = nullptr;        // The set bits before each word of the bitmap.
  const RowIndex* slot_rows_ = nullptr;    // In a unique index.
  const RowIndex* slot_starts_ = nullptr;  // In another: each slot's first position in rows(), and then the end.
};

}  // namespace

std::unique_ptr<KeyIndex> make_dense_index(const KeyColumn& words, IndexUse use, const QueryContext& context) {
  return std::make_unique<DenseIndex>(words, use, context);
}

}  // namespace tiercel
