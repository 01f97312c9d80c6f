#include "execution/scan/morsel_filter.h"

#include <algorithm>
#include <chrono>

#include "execution/scan/morsel_pruning.h"
#include "execution/scan/selection_cursor.h"
#include "types/filter_kernels.h"

namespace tiercel {
namespace {

using Clock = std::chrono::steady_clock;

// How much of what was measured still counts after one more morsel.
constexpr double kDecay = 0.75;
// A condition pays for a row that is already gone about this share of what it pays for a live one.
constexpr double kDeadRowWork = 0.1;
// Fewer rows say too little about a join's filter to set it aside.
constexpr std::size_t kMinRowsToJudge = 1024;
constexpr std::size_t kFirstRestMorsels = 4;
constexpr std::size_t kMaxRestMorsels = 256;
// Block bounds that decide none of this many blocks are of values in no order.
constexpr std::size_t kMaxUndecidedBlocks = 100;

// Nanoseconds for each row, until it has been measured.
double guess_cost(const ScanCondition& condition, const ColumnTable& columns) {
  const auto has_text = [&](const ScanColumn& column) { return columns[column.column].type.is_string(); };
  if (!condition.filter) return std::ranges::any_of(condition.columns, has_text) ? 5 : 0.4;
  const ColumnFilter& filter = *condition.filter;
  if (std::holds_alternative<KeyBitmap>(filter)) return has_text(condition.columns[0]) ? 0.05 : 0.3;
  if (std::holds_alternative<KeyBloom>(filter)) return 0.8;
  const bool on_text = std::holds_alternative<TextRange>(filter) || std::holds_alternative<TextSet>(filter) ||
                       std::holds_alternative<TextMatch>(filter);
  return on_text ? 3 : 0.05;
}

// The share of rows that a join's filter must remove to be cheaper than the probes that it saves.
double min_useful_share(const ScanCondition& condition) {
  return !condition.filter || std::holds_alternative<KeyBloom>(*condition.filter) ? 0.3 : 0.15;
}

// Sets something aside while it does no good, for longer each time.
class Rest {
 public:
  // Counts one morsel off.
  bool is_resting() { return morsels_ != 0 && (--morsels_, true); }

  void note_result(bool was_useful) {
    morsels_ = was_useful ? 0 : next_morsels_;
    next_morsels_ = was_useful ? kFirstRestMorsels : std::min(next_morsels_ * 4, kMaxRestMorsels);
  }

 private:
  std::size_t morsels_ = 0;
  std::size_t next_morsels_ = kFirstRestMorsels;
};

}  // namespace

struct MorselFilter::Step {
  const ScanCondition* condition;
  // What the next two are of, each made when it is first needed. A top-N's bound may change between morsels.
  ExprPtr expression;
  std::optional<Predicate> predicate;
  std::optional<ExpressionBounds> bounds;
  // An expression is tested on whole blocks while there are at most this many rows for each live one.
  double max_dense_ratio = 4;
  bool open = false;  // The bounds of the current morsel do not decide it.
  Rest rest;
  std::size_t undecided_blocks = 0;  // Since block bounds last decided one.
  Rest block_rest;
  ConditionCounts counts;

  // Decaying sums, which start as a guess of little weight.
  double nanoseconds = 0;
  double work = 1;
  double tested = 2;
  double removed = 1;

  double cost_per_removed_row() const { return nanoseconds / work * tested / removed; }

  void record(std::size_t row_count, std::size_t tested_rows, std::size_t removed_rows, Clock::duration time) {
    counts.tested_rows += tested_rows;
    counts.removed_rows += removed_rows;
    const auto live = static_cast<double>(tested_rows);
    nanoseconds = nanoseconds * kDecay + std::chrono::duration<double, std::nano>(time).count();
    work = work * kDecay + live + (static_cast<double>(row_count) - live) * kDeadRowWork;
    tested = tested * kDecay + live + 2;
    removed = removed * kDecay + static_cast<double>(removed_rows) + 1;
  }

  void rest_if_useless() {
    if (!condition->from_join || tested < kMinRowsToJudge) return;
    rest.note_result(removed >= tested * min_useful_share(*condition));
  }
};

MorselFilter::MorselFilter(std::span<const ScanCondition> conditions, MorselReader& reader, const QueryContext& context)
    : reader_(reader),
      context_(context),
      use_zone_maps_(context.optimizations.enabled("zone_maps")),
      use_blocks_(use_zone_maps_ && context.optimizations.enabled("block_bounds")),
      use_dictionaries_(use_zone_maps_ && context.optimizations.enabled("dictionary_pruning")),
      adaptive_(context.optimizations.enabled("adaptive_filters")),
      arena_(context.memory) {
  steps_.reserve(conditions.size());
  for (const ScanCondition& condition : conditions) {
    Step& step = steps_.emplace_back(Step{.condition = &condition});
    step.nanoseconds = guess_cost(condition, context.columns);
    order_.push_back(&step);
  }
  reorder();
}

void MorselFilter::compile(Step& step) {
  ColumnList input;
  for (const ScanColumn& column : step.condition->columns) {
    input.push_back(column.column);
    if (context_.columns[column.column].layout().lane == Lane::kString) step.max_dense_ratio = 1.25;
  }
  step.predicate.emplace(step.expression, input, context_.evaluation());
}

MorselFilter::~MorselFilter() = default;

ConditionCounts MorselFilter::counts(std::size_t condition) const { return steps_[condition].counts; }

void MorselFilter::follow_condition(Step& step) {
  if (step.expression == step.condition->expression) return;
  step.expression = step.condition->expression;
  step.predicate.reset();
  step.bounds.reset();
}

// Only the verdict of the result, and whether it may fail, are of use.
ZoneOutcome MorselFilter::judge_by_bounds(Step& step) {
  ZoneOutcome result = {.may_fail = step.condition->pinned};
  if (!step.bounds) {
    if (auto made = make_condition_bounds(*step.condition, context_)) step.bounds.emplace(std::move(*made));
  }
  if (step.bounds) {
    step.bounds->for_each_morsel(reader_, {&morsel_, 1}, [&](std::size_t, const ZoneOutcome& own) { result = own; });
  }
  return result;
}

bool MorselFilter::judge(std::size_t morsel) {
  morsel_ = morsel;
  bool may_fail = false;  // Then the rows must be tested, whatever the later conditions say.
  for (Step& step : steps_) {
    const ScanCondition& condition = *step.condition;
    follow_condition(step);
    step.open = condition.filter || condition.expression || condition.keys;
    if (!step.open || !use_zone_maps_) continue;
    ZoneVerdict verdict = ZoneVerdict::kSomeRows;
    if (condition.filter) {
      verdict = reader_.judge(morsel, condition.columns[0].source_index, *condition.filter);
    } else {
      const ZoneOutcome outcome = judge_by_bounds(step);
      verdict = outcome.verdict();
      may_fail = may_fail || outcome.may_fail;
    }
    if (verdict == ZoneVerdict::kNoRow && !may_fail) return false;
    step.open = verdict != ZoneVerdict::kEveryRow;
  }
  return !use_dictionaries_ || std::ranges::none_of(steps_, [&](const Step& step) {
    const ScanCondition& condition = *step.condition;
    return step.open && condition.filter &&
           reader_.rules_out(morsel, condition.columns[0].source_index, *condition.filter);
  });
}

const std::uint64_t* MorselFilter::run(std::size_t row_count) {
  std::size_t live_count = row_count;
  if (const std::uint64_t* candidates = reader_.candidates()) {
    select_all(row_count);
    intersect_mask(mask_.as<std::uint64_t>(), candidates, row_count);
    live_count = count_set_bits(mask_.as<std::uint64_t>(), row_count);
  }
  for (Step* step : order_) {
    if (!step->open || live_count == 0 || step->rest.is_resting()) continue;
    if (live_count == row_count) select_all(row_count);
    const Clock::time_point start = Clock::now();
    run_step(*step, row_count, live_count);
    const std::size_t tested = std::exchange(live_count, count_set_bits(mask_.as<std::uint64_t>(), row_count));
    step->record(row_count, tested, tested - live_count, Clock::now() - start);
    if (adaptive_) step->rest_if_useless();
  }
  reorder();
  return live_count == row_count ? nullptr : mask_.as<std::uint64_t>();
}

void MorselFilter::select_all(std::size_t row_count) {
  const std::size_t bytes = mask_words(row_count) * sizeof(std::uint64_t);
  if (mask_.size() < bytes) mask_ = context_.memory.allocate(bytes);
  fill_mask(mask_.as<std::uint64_t>(), row_count);
}

void MorselFilter::run_step(Step& step, std::size_t row_count, std::size_t live_count) {
  const ScanCondition& condition = *step.condition;
  if (condition.filter) {
    arena_.reset();
    reader_.filter(condition.columns[0].source_index, *condition.filter, mask_.as<std::uint64_t>(), row_count, arena_);
    return;
  }
  auto* mask = mask_.as<std::uint64_t>();
  const std::size_t open_rows = set_aside_decided_blocks(step, row_count);
  if (open_rows != row_count) live_count = count_set_bits(mask, row_count);
  if (condition.expression && live_count != 0) {
    if (!step.predicate) compile(step);
    const bool is_dense = static_cast<double>(live_count) * step.max_dense_ratio >= static_cast<double>(open_rows);
    is_dense ? test_blocks(step, row_count) : test_survivors(step, row_count);
  }
  for (std::size_t word = 0; word < passed_.size(); ++word) mask[word] |= passed_[word];
}

// Clears from the mask the blocks that their bounds decide, and keeps in passed_ the rows of those that pass. Returns
// the number of rows in the other blocks.
std::size_t MorselFilter::set_aside_decided_blocks(Step& step, std::size_t row_count) {
  passed_.clear();
  if (!use_blocks_ || !step.bounds || row_count <= kBatchRows || step.block_rest.is_resting()) return row_count;
  std::size_t open_rows = row_count;
  const std::size_t block_count = (row_count + kBatchRows - 1) / kBatchRows;
  step.bounds->for_each_block(reader_, morsel_, block_count, [&](std::size_t block, const ZoneOutcome& outcome) {
    const ZoneVerdict verdict = outcome.verdict();
    if (verdict == ZoneVerdict::kSomeRows) return;
    const std::size_t first = block * kBatchRows;
    const std::size_t count = std::min(kBatchRows, row_count - first);
    std::uint64_t* words = mask_.as<std::uint64_t>() + first / 64;
    if (verdict == ZoneVerdict::kEveryRow) {
      passed_.resize(first / 64);
      passed_.insert(passed_.end(), words, words + mask_words(count));
    }
    clear_mask(words, count);
    open_rows -= count;
  });
  step.undecided_blocks = open_rows == row_count ? step.undecided_blocks + block_count : 0;
  step.block_rest.note_result(step.undecided_blocks < kMaxUndecidedBlocks);
  return open_rows;
}

void MorselFilter::test_blocks(Step& step, std::size_t row_count) {
  for (std::size_t first = 0; first < row_count; first += kBatchRows) {
    const std::size_t count = std::min(kBatchRows, row_count - first);
    std::uint64_t* mask = mask_.as<std::uint64_t>() + first / 64;
    if (std::all_of(mask, mask + mask_words(count), [](std::uint64_t word) { return word == 0; })) continue;
    arena_.reset();
    test_rows(step, RowSelection::range(first, count), mask);
  }
}

void MorselFilter::test_survivors(Step& step, std::size_t row_count) {
  SelectionCursor cursor(mask_.as<std::uint64_t>(), row_count);
  RowSelection selection;
  for (arena_.reset(); cursor.next(selection, arena_); arena_.reset()) {
    auto* verdicts = arena_.allocate<std::uint64_t>(mask_words(selection.count));
    fill_mask(verdicts, selection.count);
    test_rows(step, selection, verdicts);
    keep_by_rank(verdicts, selection.extent, mask_.as<std::uint64_t>() + selection.first / 64);
  }
}

void MorselFilter::test_rows(Step& step, const RowSelection& selection, std::uint64_t* mask) {
  context_.check_interrupt();
  batch_.row_count = selection.count;
  batch_.columns.clear();
  for (const ScanColumn& column : step.condition->columns) {
    batch_.columns.push_back(reader_.read(column.source_index, selection, arena_));
  }
  step.predicate->narrow(batch_, mask, arena_);
}

void MorselFilter::reorder() {
  if (!adaptive_) return;
  const auto pinned = std::ranges::find_if(order_, [](const Step* step) { return step->condition->pinned; });
  std::ranges::sort(order_.begin(), pinned, {}, &Step::cost_per_removed_row);
}

}  // namespace tiercel
