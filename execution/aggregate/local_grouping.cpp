#include "execution/aggregate/local_grouping.h"

#include <limits>

#include "execution/aggregate/key_kernels.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

// The table is emptied before another batch could take it past these.
constexpr std::size_t kMaxHashedGroups = std::size_t{1} << 17;
constexpr std::size_t kMaxAppendedGroups = std::size_t{1} << 16;

// A table that took fewer rows for each group than this was not worth its lookups.
constexpr double kMinReduction = 1.25;
constexpr std::size_t kFirstBypassBlocks = 8;
constexpr std::size_t kMaxBypassBlocks = 128;

}  // namespace

LocalGrouping::LocalGrouping(const GroupingPlan& plan)
    : plan_(plan),
      strings_(plan.context().memory),
      table_(plan, strings_),
      memo_(plan.codec(), plan.context().memory),
      mode_(plan.follows_runs() ? Mode::kAscending : Mode::kHashing),
      last_word_(std::numeric_limits<std::int64_t>::min()) {}

// Not in the constructor, so that a worker that gets no rows clears no array.
void LocalGrouping::choose_first_mode() {
  // Keys that might be in order get their chance, unless an array would be used many times over.
  constexpr double kOrderedAdvantage = 4;
  const double rows = plan_.expected_worker_rows() / (plan_.follows_runs() ? kOrderedAdvantage : 1);
  if (plan_.suits_array(rows, plan_.expected_groups())) become_direct();
}

void LocalGrouping::add_rows(std::size_t pass, const Batch& batch, Arena& scratch) {
  if (mode_ != Mode::kDirect && row_count_ == 0) choose_first_mode();
  if (mode_ == Mode::kDirect) return direct_->update(pass, batch, scratch);
  const std::size_t count = batch.row_count;
  const RowIndex* groups =
      mode_ == Mode::kHashing && plan_.remembers_codes() ? memo_.find_or_add(batch, table_, scratch) : nullptr;
  if (groups != nullptr) {
    table_.states().update(pass, table_.states().scatter(groups, count, table_.size()), batch, scratch);
  } else {
    auto* keys = scratch.allocate<Vector>(plan_.codec().column_count());
    plan_.codec().encode(batch.columns.data(), count, keys, scratch);
    table_.states().update(pass, place(keys, count, scratch), batch, scratch);
  }
  adapt(count, scratch);
}

void LocalGrouping::add_partial_states(const Batch& groups, Arena& scratch) {
  if (mode_ != Mode::kDirect && row_count_ == 0) choose_first_mode();
  if (mode_ == Mode::kDirect) return direct_->merge(groups, scratch);
  groups_ = groups;
  widen_words(plan_.codec(), groups_, scratch);
  table_.states().merge(place(groups_.columns.data(), groups.row_count, scratch),
                        groups.columns.data() + plan_.codec().column_count(), scratch);
  adapt(groups.row_count, scratch);
}

// Other workers have the keys between this morsel and the next, and blocks must not overlap theirs.
void LocalGrouping::end_morsel(Arena& scratch) {
  if (mode_ == Mode::kAscending) flush_table(false, scratch);
}

GroupedRows LocalGrouping::place(const Vector* keys, std::size_t count, Arena& scratch) {
  if (plan_.follows_runs()) {
    auto* last_rows = scratch.allocate<std::uint64_t>(mask_words(count));
    const auto* words = keys[0].values<std::int64_t>();
    const bool ascending = mark_run_ends(words, count, last_rows) && words[0] >= last_word_;
    last_word_ = words[count - 1];
    if (mode_ == Mode::kAscending && !ascending) mode_ = Mode::kHashing;
    if (mode_ != Mode::kHashing || 2 * count_set_bits(last_rows, count) <= count) {
      return place_runs(keys[0], last_rows, count, scratch);
    }
  }
  if (mode_ == Mode::kBypassing) {
    table_.append(keys, count);
    return GroupedRows::one_each(count, table_.size() - count);
  }
  const RowIndex* groups = table_.find_or_add(keys, count, scratch);
  return table_.states().scatter(groups, count, table_.size());
}

// Finds or appends a group once for each run of equal words.
GroupedRows LocalGrouping::place_runs(const Vector& word, const std::uint64_t* last_rows, std::size_t count,
                                      Arena& scratch) {
  auto* run_ends = scratch.allocate<RowIndex>(count);
  const std::size_t run_count = mask_to_rows(last_rows, count, 1, run_ends);
  const Vector run_words = run_count == count ? word : compress(word, last_rows, count, run_count, scratch);
  if (mode_ == Mode::kHashing) {
    const Vector run_groups{.data = table_.find_or_add(&run_words, run_count, scratch), .lane = Lane::kInt32};
    const RowIndex* runs = GroupedRows::runs(count, 0, run_ends, run_count).groups(scratch);
    return table_.states().scatter(gather(run_groups, runs, count, scratch).values<RowIndex>(), count, table_.size());
  }
  const auto* words = run_words.values<std::int64_t>();
  const std::size_t continued = table_.size() != 0 && table_.last_word() == words[0] ? 1 : 0;
  const Vector new_words = flat_vector(words + continued);
  table_.append(&new_words, run_count - continued);
  return GroupedRows::runs(count, table_.size() - run_count, run_ends, run_count);
}

void LocalGrouping::adapt(std::size_t row_count, Arena& scratch) {
  row_count_ += row_count;
  table_row_count_ += row_count;
  if (mode_ != Mode::kAscending) {
    const double rows = std::max(static_cast<double>(row_count_), plan_.expected_worker_rows());
    if (plan_.suits_array(rows, static_cast<double>(flushed_groups_ + table_.size()))) return become_direct();
  }
  if (table_.size() + kBatchRows <= (mode_ == Mode::kHashing ? kMaxHashedGroups : kMaxAppendedGroups)) return;

  const bool reduced = static_cast<double>(table_row_count_) >= kMinReduction * static_cast<double>(table_.size());
  flush_table(mode_ != Mode::kAscending, scratch);
  if (mode_ == Mode::kBypassing) {
    if (--bypass_blocks_left_ == 0) mode_ = Mode::kHashing;
  } else if (mode_ == Mode::kHashing && !reduced && plan_.may_bypass()) {
    bypass_blocks_left_ = bypass_blocks_ = std::clamp(2 * bypass_blocks_, kFirstBypassBlocks, kMaxBypassBlocks);
    mode_ = Mode::kBypassing;
  }
}

void LocalGrouping::flush(bool alone) {
  // Fewer groups than this are cheaper to merge whole than to partition.
  constexpr std::size_t kMinPartitionedGroups = 4096;
  const bool is_whole_result = alone && blocks_.empty();
  Arena scratch(plan_.context().memory);
  flush_table(mode_ != Mode::kAscending && !is_whole_result && table_.size() >= kMinPartitionedGroups, scratch);
}

void LocalGrouping::flush_table(bool partition, Arena& scratch) {
  if (table_.size() == 0) return;
  table_.read(0, table_.size(), groups_, scratch);
  const KeyOrder order = mode_ == Mode::kAscending ? KeyOrder::kAscending
                         : mode_ == Mode::kHashing ? KeyOrder::kUnique
                                                   : KeyOrder::kAny;
  blocks_.push_back(partition ? GroupBlock::partitioned(groups_, plan_.codec(), scratch)
                              : GroupBlock::in_order(groups_, order, scratch));
  flushed_groups_ += table_.size();
  table_row_count_ = 0;
  table_.clear();
  memo_.forget();
}

void LocalGrouping::become_direct() {
  if (mode_ == Mode::kDirect) return;
  direct_ = std::make_unique<DirectTable>(plan_, strings_);
  Arena scratch(plan_.context().memory);
  flush_table(false, scratch);
  mode_ = Mode::kDirect;
  for (const GroupBlock& block : std::exchange(blocks_, {})) {
    plan_.context().check_interrupt();
    for (std::size_t first = 0; first < block.row_count(); first += kBatchRows) {
      scratch.reset();
      block.read(first, std::min(kBatchRows, block.row_count() - first), groups_);
      direct_->merge(groups_, scratch);
    }
  }
}

}  // namespace tiercel
