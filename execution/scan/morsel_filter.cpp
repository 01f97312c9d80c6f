#include "execution/scan/morsel_filter.h"

#include <algorithm>
#include <chrono>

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

}  // namespace

struct MorselFilter::Step {
  const ScanCondition* condition;
  ExprPtr compiled;  // What `predicate` tests. A top-N's bound may change between morsels.
  std::optional<Predicate> predicate;
  // An expression is tested on whole blocks while there are at most this many rows for each live one.
  double max_dense_ratio = 4;
  bool open = false;  // The bounds of the current morsel do not decide it.
  std::size_t resting_morsels = 0;
  std::size_t next_rest_morsels = kFirstRestMorsels;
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
    if (removed >= tested * min_useful_share(*condition)) {
      next_rest_morsels = kFirstRestMorsels;
    } else {
      resting_morsels = next_rest_morsels;
      next_rest_morsels = std::min(next_rest_morsels * 4, kMaxRestMorsels);
    }
  }
};

MorselFilter::MorselFilter(std::span<const ScanCondition> conditions, MorselReader& reader, const QueryContext& context)
    : reader_(reader),
      context_(context),
      use_zone_maps_(context.optimizations.enabled("zone_maps")),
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
  step.compiled = step.condition->expression;
  ColumnList input;
  for (const ScanColumn& column : step.condition->columns) {
    input.push_back(column.column);
    if (context_.columns[column.column].layout().lane == Lane::kString) step.max_dense_ratio = 1.25;
  }
  step.predicate.emplace(step.compiled, input, context_.evaluation());
}

MorselFilter::~MorselFilter() = default;

ConditionCounts MorselFilter::counts(std::size_t condition) const { return steps_[condition].counts; }

bool MorselFilter::judge(std::size_t morsel) {
  for (Step& step : steps_) {
    const ScanCondition& condition = *step.condition;
    const ZoneVerdict verdict = use_zone_maps_ && condition.filter
                                    ? reader_.judge(morsel, condition.columns[0].source_index, *condition.filter)
                                    : ZoneVerdict::kSomeRows;
    if (verdict == ZoneVerdict::kNoRow) return false;
    step.open = verdict == ZoneVerdict::kSomeRows && (condition.filter || condition.expression);
  }
  return true;
}

const std::uint64_t* MorselFilter::run(std::size_t row_count) {
  std::size_t live_count = row_count;
  if (const std::uint64_t* candidates = reader_.candidates()) {
    select_all(row_count);
    intersect_mask(mask_.as<std::uint64_t>(), candidates, row_count);
    live_count = count_set_bits(mask_.as<std::uint64_t>(), row_count);
  }
  for (Step* step : order_) {
    if (!step->open || live_count == 0) continue;
    if (step->resting_morsels != 0) {
      --step->resting_morsels;
      continue;
    }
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
  if (step.compiled != condition.expression) compile(step);
  if (static_cast<double>(live_count) * step.max_dense_ratio >= static_cast<double>(row_count)) {
    test_blocks(step, row_count);
  } else {
    test_survivors(step, row_count);
  }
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
