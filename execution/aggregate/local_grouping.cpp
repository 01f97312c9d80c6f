#include "execution/aggregate/local_grouping.h"

#include <limits>

#include "execution/aggregate/group_sources.h"
#include "execution/aggregate/grouping.h"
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

LocalGrouping::LocalGrouping(const GroupingPlan& plan, Grouping& owner)
    : plan_(plan),
      owner_(owner),
      strings_(plan.context().memory),
      table_(plan, strings_),
      memo_(plan.codec(), plan.context().memory),
      max_hashed_groups_(std::clamp(std::bit_floor(thread_share_bytes(plan.context()) / plan.table_bytes(1)),
                                    2 * kBatchRows, kMaxHashedGroups)),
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
  if (mode_ == Mode::kDirect) {
    direct_->update(pass, batch, scratch);
    return keep_within_budget();
  }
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
  keep_within_budget();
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
  if (mode_ == Mode::kAscending && !writer_) flush_table(false, scratch);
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
  const std::size_t max_groups =
      std::min(max_hashed_groups_, mode_ == Mode::kHashing ? kMaxHashedGroups : kMaxAppendedGroups);
  if (table_.size() + kBatchRows <= max_groups) return;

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
  if (writer_) {
    writer_->write(groups_);
  } else {
    blocks_.push_back(partition ? GroupBlock::partitioned(groups_, plan_.codec(), scratch)
                                : GroupBlock::in_order(groups_, order, scratch));
    block_bytes_ += blocks_.back().size_bytes();
  }
  flushed_groups_ += table_.size();
  table_row_count_ = 0;
  table_.clear();
  memo_.forget();
  if (writer_) strings_ = Arena(strings_.pool());
}

// An array is not claimed: it is chosen to fit, and spilling it would free nothing.
void LocalGrouping::keep_within_budget() {
  OperatorBudget& budget = owner_.budget();
  const std::size_t bytes = plan_.table_bytes(table_.size()) + block_bytes_ + plan_.kept_bytes(strings_);
  if (writer_) {
    if (bytes > worker_bytes_) spill();
  } else if (bytes > claimed_bytes_ && !budget.claim(bytes - std::exchange(claimed_bytes_, bytes))) {
    spill();
  }
}

SpilledGroups::Writer& LocalGrouping::spill() {
  if (!writer_) writer_ = owner_.spilled().make_writer();
  for (GroupBlock& kept : blocks_) {
    const GroupBlock block = std::move(kept);
    Arena scratch(plan_.context().memory);
    block.read(0, block.row_count(), groups_);
    widen_words(plan_.codec(), groups_, scratch);
    writer_->write(groups_);
  }
  blocks_.clear();
  block_bytes_ = 0;
  if (direct_) spill_direct_table();
  Arena scratch(plan_.context().memory);
  flush_table(false, scratch);
  strings_ = Arena(strings_.pool());
  worker_bytes_ = owner_.budget().worker_bytes();
  return *writer_;
}

// The groups pass through the table, so that pages are of a good size. The next batch chooses its mode afresh.
void LocalGrouping::spill_direct_table() {
  const std::unique_ptr<DirectTable> direct = std::move(direct_);
  const std::unique_ptr<Source> source = merge_direct_tables(plan_, {direct.get()});
  const std::size_t morsel_count = source->prepare();
  const std::unique_ptr<MorselStream> stream = source->open();
  Arena scratch(plan_.context().memory);
  for (std::size_t morsel = 0; morsel < morsel_count; ++morsel) {
    for (stream->start(morsel); stream->next(groups_); scratch.reset()) {
      table_.append(groups_.columns.data(), groups_.row_count);
      table_.states().merge(GroupedRows::one_each(groups_.row_count, table_.size() - groups_.row_count),
                            groups_.columns.data() + plan_.codec().column_count(), scratch);
      if (table_.size() + kBatchRows <= max_hashed_groups_) continue;
      table_.read(0, table_.size(), groups_, scratch);
      writer_->write(groups_);
      table_.clear();
    }
  }
  mode_ = Mode::kHashing;
  row_count_ = 0;
}

void LocalGrouping::become_direct() {
  if (mode_ == Mode::kDirect) return;
  Arena scratch(plan_.context().memory);
  flush_table(false, scratch);
  direct_ = std::make_unique<DirectTable>(plan_, strings_);
  block_bytes_ = 0;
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
