// Merges workers' arrays, one batch of keys at a time.
#include "execution/aggregate/group_sources.h"
#include "execution/aggregate/key_kernels.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

constexpr std::size_t kMorselKeys = 16 * kBatchRows;

class DirectMergeStream final : public MorselStream {
 public:
  DirectMergeStream(const GroupingPlan& plan, std::span<const DirectTable* const> tables)
      : plan_(plan), tables_(tables), arena_(plan.context().memory), merged_(plan, arena_) {}

  void start(std::size_t morsel) override {
    next_key_ = morsel * kMorselKeys;
    end_key_ = std::min(next_key_ + kMorselKeys, plan_.codec().domain().value());
  }

  bool next(Batch& groups) override {
    while (next_key_ < end_key_) {
      const std::size_t count = std::min(kBatchRows, end_key_ - next_key_);
      if (read(std::exchange(next_key_, next_key_ + count), count, groups)) return true;
    }
    return false;
  }

 private:
  // Returns whether any of the keys has occurred.
  bool read(std::size_t first_key, std::size_t count, Batch& groups) {
    arena_.reset();
    const std::size_t key_columns = plan_.codec().column_count();
    groups.columns.resize(key_columns + plan_.state_count());
    groups.row_count = count;
    Vector* states = groups.columns.data() + key_columns;
    merge_states(first_key, count, states);
    if (key_columns == 0) return true;

    const std::uint64_t* occurred = keys_occurred(first_key, count, states);
    auto* keys = arena_.allocate<RowIndex>(count);
    groups.row_count = mask_to_rows(occurred, count, static_cast<RowIndex>(first_key), keys);
    if (groups.row_count == 0) return false;
    groups.columns[0] = to_lane({.data = keys, .lane = Lane::kInt32}, groups.row_count, Lane::kInt64, arena_);
    if (groups.row_count == count) return true;
    for (std::size_t i = 0; i < plan_.state_count(); ++i) {
      states[i] = compress(states[i], occurred, count, groups.row_count, arena_);
    }
    return true;
  }

  void merge_states(std::size_t first_key, std::size_t count, Vector* states) {
    if (tables_.size() == 1) return tables_[0]->states().read(first_key, count, states, arena_);
    merged_.resize(0);
    merged_.resize(count);
    const GroupedRows rows = GroupedRows::one_each(count, 0);
    for (const DirectTable* table : tables_) {
      table->states().read(first_key, count, states, arena_);
      merged_.merge(rows, states, arena_);
    }
    merged_.read(0, count, states, arena_);
  }

  const std::uint64_t* keys_occurred(std::size_t first_key, std::size_t count, const Vector* states) {
    auto* occurred = arena_.allocate_zeroed<std::uint64_t>(mask_words(count));
    if (const std::optional<std::size_t> row_counts = plan_.row_count_state()) {
      mark_nonzero(states[*row_counts], count, occurred, arena_);
      return occurred;
    }
    auto* in_table = arena_.allocate<std::uint64_t>(mask_words(count));
    for (const DirectTable* table : tables_) {
      bytes_to_mask(table->occurred() + first_key, count, in_table);
      for (std::size_t word = 0; word < mask_words(count); ++word) occurred[word] |= in_table[word];
    }
    return occurred;
  }

  const GroupingPlan& plan_;
  std::span<const DirectTable* const> tables_;
  Arena arena_;
  GroupStates merged_;  // Partial states are stable, so it keeps no text in the arena.
  std::size_t next_key_ = 0;
  std::size_t end_key_ = 0;
};

class DirectMerge final : public Source {
 public:
  DirectMerge(const GroupingPlan& plan, std::vector<const DirectTable*> tables)
      : plan_(plan), tables_(std::move(tables)) {}

  std::size_t prepare() override { return (plan_.codec().domain().value() + kMorselKeys - 1) / kMorselKeys; }
  std::unique_ptr<MorselStream> open() override { return std::make_unique<DirectMergeStream>(plan_, tables_); }

  void describe(Details& details) const override {
    if (plan_.codec().key_count() != 0) details.emplace_back("Method", "array");
  }

 private:
  const GroupingPlan& plan_;
  std::vector<const DirectTable*> tables_;
};

}  // namespace

std::unique_ptr<Source> merge_direct_tables(const GroupingPlan& plan, std::vector<const DirectTable*> tables) {
  return std::make_unique<DirectMerge>(plan, std::move(tables));
}

}  // namespace tiercel
