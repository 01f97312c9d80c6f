#include "optimizer/analysis/estimator.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "common/system.h"
#include "functions/window/window_function.h"
#include "optimizer/support/plan_editing.h"
#include "plan/join_inequality.h"

namespace tiercel {
namespace {

constexpr double kUnknownSelectivity = 0.25;
constexpr double kGuessedEquality = 0.05;
// A threshold on an aggregate is usually there to pick out a few exceptional groups.
constexpr double kHavingSelectivity = 0.05;
// An anti join is written because some rows are expected to have no match.
constexpr double kMinUnmatchedShare = 0.1;
constexpr double kGuessedSeriesTerms = 10;
// With fewer hits than this, a sample says little.
constexpr std::size_t kReliableHits = 10;

double value_count(const IntegerRange& range) { return static_cast<double>(range.span()) + 1; }

// How many of `distinct` values, spread evenly over `rows`, are left when a share of the rows is kept.
double surviving_values(double distinct, double rows, double share) {
  return std::max(1.0, distinct * (1 - std::pow(1 - std::min(share, 1.0), std::max(1.0, rows / distinct))));
}

double limited_rows(double rows, std::optional<std::uint64_t> count, std::uint64_t offset) {
  return std::min(rows - static_cast<double>(offset), count ? static_cast<double>(*count) : rows);
}

// The values that pass, if the condition bounds on one side a column whose range is known.
std::optional<IntegerRange> bounded_range(const ExprPtr& condition, const ColumnTable& columns) {
  const auto comparison = as_column_comparison(condition);
  if (!comparison || !comparison->constant->type().is_integral()) return std::nullopt;
  const ColumnInfo& column = columns[comparison->column];
  const IntegerRange passing = passing_range(*comparison);
  const bool is_one_sided = (passing.min == kInt128Min) != (passing.max == kInt128Max);
  if (!is_one_sided || column.facts.range == column.type.range()) return std::nullopt;
  return passing;
}

// The filters of one column, such as the two ends of a range, are far from independent, so they are judged as one.
ExprList join_filters_by_column(const ExprList& filters, const ColumnTable& columns) {
  ExprList joined;
  std::map<ColumnId, ExprList> by_column;
  for (const ExprPtr& filter : filters) {
    const ColumnList used = columns_of(filter);
    (used.size() == 1 && !is_pinned(filter, columns) ? by_column[used[0]] : joined).push_back(filter);
  }
  for (auto& [column, own] : by_column) joined.push_back(make_and(std::move(own)));
  return joined;
}

// The columns of a table tend to go together, so each filter after the most selective counts half as much as the last.
double share_passing_all(std::vector<double> shares) {
  std::ranges::sort(shares);
  double share = 1;
  double weight = 1;
  for (const double own : shares) share *= std::pow(own, std::exchange(weight, weight / 2));
  return share;
}

// A guess, moved to within what a few hits in the sample make likely.
double fit_to_sample(double share, std::size_t hits, std::size_t sampled_rows) {
  const double measured = static_cast<double>(hits) / static_cast<double>(sampled_rows);
  if (hits >= kReliableHits) return measured;
  return std::clamp(share, measured / 2, (measured + 1 / static_cast<double>(sampled_rows)) * 2);
}

ColumnSet equal_to_constants(const ExprList& filters) {
  ColumnSet columns;
  for (const ExprPtr& filter : filters) {
    if (filter->kind != ExpressionKind::kCompare || filter->comparison != Comparison::kEqual) continue;
    const Expression& left = *filter->arguments[0];
    if (left.kind == ExpressionKind::kColumn && filter->arguments[1]->kind == ExpressionKind::kConstant) {
      columns.insert(left.column);
    }
  }
  return columns;
}

}  // namespace

double common_domain(const ColumnEstimate& a, const ColumnEstimate& b) {
  // A guess is an upper bound. The larger side is then taken to refer to the keys of the smaller.
  const ColumnEstimate& larger = a.domain > b.domain ? a : b;
  return larger.guessed ? std::min(a.domain, b.domain) : larger.domain;
}

ColumnEstimate& Estimator::entry(ColumnId column) {
  if (estimates_.size() < context_.columns.size()) estimates_.resize(context_.columns.size());
  return estimates_[static_cast<std::size_t>(column)];
}

ColumnEstimate Estimator::of(ColumnId column) const {
  const auto index = static_cast<std::size_t>(column);
  return index < estimates_.size() ? estimates_[index] : ColumnEstimate{};
}

ColumnEstimate Estimator::of(const ExprPtr& expression) const {
  if (const auto column = key_column(expression)) return of(*column);
  ColumnEstimate result{.guessed = false};
  if (is_volatile(*expression)) result = {.domain = kMaxRows, .distinct = kMaxRows};
  for (const ColumnId column : columns_of(expression)) {
    const ColumnEstimate used = of(column);
    result.domain = std::min(result.domain * used.domain, kMaxRows);
    result.distinct = std::min(result.distinct * used.distinct, kMaxRows);
    result.aggregated |= used.aggregated;
    result.guessed = true;
  }
  if (expression->type.is_integral()) {
    result.domain = std::min(result.domain, value_count(derive_facts(*expression, context_.columns).range));
    result.distinct = std::min(result.distinct, result.domain);
  }
  return result;
}

double Estimator::selectivity(const ExprPtr& condition) const {
  check_stack_space();
  const ExprList& arguments = condition->arguments;
  double share = 1;
  switch (condition->kind) {
    case ExpressionKind::kAnd:
      return conjunction_selectivity(arguments);
    case ExpressionKind::kOr:
      for (const ExprPtr& operand : arguments) share *= 1 - selectivity(operand);
      // Much of an OR across tables has been applied already, through the conditions derived from it.
      return std::max(1 - share, columns_of(condition).size() > 1 ? kUnknownSelectivity : 0);
    case ExpressionKind::kNot:
      return std::max(1 - selectivity(arguments[0]), kGuessedEquality);
    case ExpressionKind::kIsNull:
      return kGuessedEquality;
    case ExpressionKind::kIn: {
      const ColumnEstimate needle = of(arguments[0]);
      const double each = needle.guessed ? kGuessedEquality : 1 / needle.distinct;
      return std::min(1.0, each * static_cast<double>(arguments.size() - 1));
    }
    case ExpressionKind::kCompare:
      return comparison_selectivity(condition);
    default:
      return kUnknownSelectivity;
  }
}

// A band may be as narrow as one value or as wide as all of them. The guess lies geometrically between.
double Estimator::selectivity(const ExprPtr& condition, std::span<const ExprPtr> earlier) const {
  const double alone = selectivity(condition);
  if (std::ranges::none_of(earlier, [&](const ExprPtr& other) { return bound_a_band(condition, other); })) return alone;
  const double values = std::min(of(condition->arguments[0]).domain, of(condition->arguments[1]).domain);
  return std::min(alone, 1 / (alone * std::sqrt(values)));
}

double Estimator::conjunction_selectivity(const ExprList& conditions) const {
  double share = 1;
  std::map<ColumnId, IntegerRange> ranges;
  for (const ExprPtr& condition : conditions) {
    const std::optional<IntegerRange> passing = bounded_range(condition, context_.columns);
    if (!passing || of(columns_of(condition)[0]).aggregated) {
      share *= selectivity(condition);
    } else {
      IntegerRange& range = ranges[columns_of(condition)[0]];
      range = range.intersect(*passing);
    }
  }
  for (const auto& [column, range] : ranges) share *= range_selectivity(column, range);
  return share;
}

double Estimator::range_selectivity(ColumnId column, const IntegerRange& passing) const {
  const IntegerRange& all = context_.columns[column].facts.range;
  const IntegerRange kept = all.intersect(passing);
  return kept.empty() ? 0 : value_count(kept) / value_count(all);
}

double Estimator::comparison_selectivity(const ExprPtr& condition) const {
  const ColumnEstimate left = of(condition->arguments[0]);
  const ColumnEstimate right = of(condition->arguments[1]);
  const bool with_constant = is_constant(condition->arguments[1]);
  double equal = 1 / common_domain(left, right);
  if (with_constant) equal = left.guessed ? std::max(kGuessedEquality, 1 / left.distinct) : 1 / left.distinct;
  switch (condition->comparison) {
    case Comparison::kEqual:
    case Comparison::kNotDistinct:
      return equal;
    case Comparison::kNotEqual:
    case Comparison::kDistinct:
      return std::max(1 - equal, 0.5);
    default:
      break;
  }
  if (with_constant && left.aggregated) return kHavingSelectivity;
  const std::optional<IntegerRange> passing = bounded_range(condition, context_.columns);
  return passing ? range_selectivity(columns_of(condition)[0], *passing) : 1.0 / 3;
}

double Estimator::group_count(const std::vector<Assignment>& groups, double input_rows) const {
  double combinations = 1;
  for (const Assignment& group : groups)
    combinations = std::min(combinations * of(group.expression).distinct, kMaxRows);
  return std::min(combinations, input_rows);
}

double Estimator::matching_share(const ExprPtr& probe_key, const ExprPtr& build_key, double build_rows) const {
  const ColumnEstimate build = of(build_key);
  return std::min(1.0, std::min(build.distinct, build_rows) / common_domain(of(probe_key), build));
}

// The columns of a composite key are seldom independent, so together they select no more than one row, or than the
// best of them does alone.
double Estimator::matches_per_row(const Join& join, double other_rows) const {
  double combinations = 1;
  double largest = 1;
  for (const JoinKey& key : join.keys) {
    const double domain = common_domain(of(key.left), of(key.right));
    combinations *= domain;
    largest = std::max(largest, domain);
  }
  double matches = other_rows / std::min(combinations, std::max(largest, other_rows));
  for (std::size_t i = 0; i < join.conditions.size(); ++i) {
    matches *= selectivity(join.conditions[i], std::span(join.conditions).first(i));
  }
  return matches;
}

bool Estimator::must_stop_at_first_match(const Join& join, double right_rows) const {
  constexpr double kManyCandidates = 256;
  if (join.kind != JoinKind::kSemi && join.kind != JoinKind::kAnti) return false;
  return std::ranges::any_of(join.conditions, is_inequality) &&
         matches_per_row({.keys = join.keys}, right_rows) > kManyCandidates;
}

double Estimator::matched_share(const Join& join, std::size_t input, double other_rows) const {
  double share = std::min(1.0, matches_per_row(join, other_rows));
  for (const JoinKey& key : join.keys) {
    share = std::min(share, input == 0 ? matching_share(key.left, key.right, other_rows)
                                       : matching_share(key.right, key.left, other_rows));
  }
  return share;
}

double Estimator::rows_per_left_row(const Join& join, double right_rows) const {
  switch (join.kind) {
    case JoinKind::kInner:
      return matches_per_row(join, right_rows);
    case JoinKind::kLeft:
    case JoinKind::kFull:
      return std::max(1.0, matches_per_row(join, right_rows));
    case JoinKind::kSemi:
      return matched_share(join, 0, right_rows);
    case JoinKind::kAnti:
      return std::max(kMinUnmatchedShare, 1 - matched_share(join, 0, right_rows));
    default:
      return 1;
  }
}

void Estimator::estimate(PlanNode& node) {
  check_stack_space();
  const auto* share = node.as<Share>();
  for (const PlanPtr& input : node.inputs) {
    estimate(*input);
    if (share) shared_rows_.try_emplace(share->id, input->estimated_rows);
  }
  if (node.estimated_rows == 0) node.estimated_rows = std::clamp(estimate_operation(node), 1.0, kMaxRows);
}

double Estimator::estimate_operation(PlanNode& node) {
  if (const auto* scan = node.as<Scan>()) return estimate_scan(*scan);
  if (node.as<Join>()) return estimate_join(node);
  if (node.as<UnionAll>()) return estimate_union(node);
  if (node.as<Recursion>() || node.as<WorkingScan>()) {
    constexpr double kGuessedRoundRows = 1000;
    constexpr double kGuessedRounds = 10;
    const double rows = node.inputs.empty()
                            ? kGuessedRoundRows
                            : node.inputs[0]->estimated_rows + kGuessedRounds * node.inputs[1]->estimated_rows;
    for (const ColumnId column : available_columns(node)) entry(column) = {.domain = rows, .distinct = rows};
    return rows;
  }
  if (const auto* values = node.as<Values>()) {
    const double rows = std::max(1.0, static_cast<double>(values->rows.size()));
    for (const ColumnId column : values->columns) entry(column) = {.domain = rows, .distinct = rows};
    return rows;
  }
  if (const auto* shared = node.as<SharedScan>()) {
    for (const auto& [column, definition] : shared->columns) entry(column) = of(definition);
    return shared_rows_[shared->id];
  }
  double rows = node.inputs.back()->estimated_rows;
  if (const auto* aggregate = node.as<Aggregate>()) return estimate_aggregate(*aggregate, rows);
  if (const auto* limit = node.as<Limit>(); limit && limit->partition.empty())
    return limited_rows(rows, limit->count, limit->offset);
  if (const auto* top = node.as<TopN>()) return limited_rows(rows, top->count, top->offset);
  if (const auto* filter = node.as<Filter>()) {
    rows *= conjunction_selectivity(filter->conditions);
  } else if (const auto* project = node.as<Project>()) {
    for (const auto& [column, expression] : project->assignments) entry(column) = of(expression);
  } else if (const auto* window = node.as<Window>()) {
    estimate_window(*window, rows);
  } else if (const auto* series = node.as<Series>()) {
    rows *= kGuessedSeriesTerms;
    entry(series->column) = {.domain = rows, .distinct = rows};
  }
  return rows;
}

double Estimator::estimate_scan(const Scan& scan) {
  const double rows = std::max(1.0, scan.source->estimated_row_count());
  const ColumnSet fixed = equal_to_constants(scan.filters);
  bool finds_one_row = false;  // Then a sample could tell nothing, and would cost more than the query.
  for (const ScanColumn& column : scan.columns) {
    const ColumnStatistics& statistics = statistics_.of(scan, column);
    finds_one_row |= statistics.unique && fixed.contains(column.column);
    double distinct = statistics.unique ? rows : std::min(statistics.distinct_count.value_or(rows), rows);
    if (context_.columns[column.column].type.is_integral()) {
      distinct = std::min(distinct, value_count(statistics.facts.range));
    }
    distinct = std::max(distinct, 1.0);
    entry(column.column) = {distinct, distinct, !statistics.unique && !statistics.distinct_count};
  }
  if (scan.filters.empty()) return rows;
  const double share = finds_one_row ? 1 / rows : filter_scan(scan);
  for (const ScanColumn& column : scan.columns) {
    ColumnEstimate& estimate = entry(column.column);
    const double own_share = estimate.domain / estimate.distinct;
    estimate.distinct = surviving_values(estimate.domain, rows * own_share, share / own_share);
  }
  return rows * share;
}

// Returns the share of rows that pass, and narrows the domain of each column that has filters of its own.
double Estimator::filter_scan(const Scan& scan) {
  const ExprList filters = join_filters_by_column(scan.filters, context_.columns);
  const SampleCounts counts = count_sample(scan, filters, context_);
  std::vector<double> tried_shares;
  double untried_share = 1;
  for (std::size_t i = 0; i < filters.size(); ++i) {
    const std::optional<std::size_t> hits = counts.passing[i];
    const double share = hits ? sampled_selectivity(filters[i], *hits, counts.row_count) : selectivity(filters[i]);
    if (hits) {
      tried_shares.push_back(share);
    } else {
      untried_share *= share;
    }
    if (const ColumnList columns = columns_of(filters[i]); columns.size() == 1) {
      ColumnEstimate& estimate = entry(columns[0]);
      estimate.domain = std::max(1.0, estimate.domain * share);
    }
  }
  if (counts.row_count == 0) return untried_share;
  narrow_correlated_columns(scan, counts);
  return untried_share *
         fit_to_sample(share_passing_all(std::move(tried_shares)), counts.passing_all, counts.row_count);
}

double Estimator::sampled_selectivity(const ExprPtr& filter, std::size_t hits, std::size_t sampled_rows) const {
  const double measured = static_cast<double>(hits) / static_cast<double>(sampled_rows);
  if (hits == 0) return std::min(selectivity(filter), 0.5 / static_cast<double>(sampled_rows));
  const bool is_range = filter->kind == ExpressionKind::kAnd && bounded_range(filter->arguments[0], context_.columns);
  return is_range ? fit_to_sample(selectivity(filter), hits, sampled_rows) : measured;
}

// A filter on one column may confine another to part of its range, as one on the year does the week. Only a small table
// is asked, since a sample of one more column touches all of its row groups.
void Estimator::narrow_correlated_columns(const Scan& scan, const SampleCounts& counts) {
  constexpr double kMaxTableRows = 250'000;
  constexpr double kMinValues = 100;
  constexpr double kMaxShareOfRange = 0.1;  // More can be chance, or skew.
  if (counts.passing_all < kReliableHits / 2 || scan.source->estimated_row_count() > kMaxTableRows) return;
  for (const ScanColumn& column : scan.columns) {
    const ValueFacts& facts = statistics_.of(scan, column).facts;
    ColumnEstimate& estimate = entry(column.column);
    if (!context_.columns[column.column].type.is_integral() || estimate.domain < kMinValues) continue;
    const IntegerRange seen = range_of_passing_rows(scan, column.column, counts, context_.memory);
    if (seen.empty() || value_count(seen) > kMaxShareOfRange * value_count(facts.range)) continue;
    // On average, n points span (n - 1) / (n + 1) of the range that they come from.
    const auto points = static_cast<double>(counts.passing_all);
    estimate.domain = std::min(estimate.domain, value_count(seen) * (points + 1) / (points - 1));
  }
}

void Estimator::extend_columns(const Join& join) {
  for (const auto& [output, input] : join.extensions) entry(output) = of(input);
}

double Estimator::estimate_join(const PlanNode& node) {
  const Join& join = *node.as<Join>();
  extend_columns(join);
  const double left = node.inputs[0]->estimated_rows;
  const double right = node.inputs[1]->estimated_rows;
  switch (join.kind) {
    case JoinKind::kRight:
      return right * std::max(1.0, matches_per_row(join, left));
    case JoinKind::kRightSemi:
      return right * matched_share(join, 1, left);
    case JoinKind::kRightAnti:
      return right * std::max(kMinUnmatchedShare, 1 - matched_share(join, 1, left));
    case JoinKind::kFull:
      return std::max(right, left * rows_per_left_row(join, right));
    default:
      return left * rows_per_left_row(join, right);
  }
}

double Estimator::estimate_aggregate(const Aggregate& aggregate, double input_rows) {
  const double rows = group_count(aggregate.groups, input_rows);
  for (const auto& [column, expression] : aggregate.groups) {
    ColumnEstimate estimate = of(expression);
    estimate.distinct = std::min(estimate.distinct, rows);
    entry(column) = estimate;
  }
  for (const auto& [column, call] : aggregate.aggregates) {
    const bool passes_value = function_name(call) == "any_value";
    entry(column) = passes_value ? of(call.arguments[0]) : ColumnEstimate{rows, rows, true, true};
  }
  return rows;
}

void Estimator::estimate_window(const Window& window, double rows) {
  double partitions = 1;
  for (const ColumnId key : window.partition) partitions = std::min(partitions * of(key).distinct, rows);
  for (const auto& [column, call] : window.outputs) {
    const bool ranks = call.function && call.function->is_ranking();
    const double values = ranks ? std::max(1.0, rows / partitions) : rows;
    entry(column) = {.domain = values, .distinct = values, .guessed = !ranks, .aggregated = true};
  }
}

double Estimator::estimate_union(const PlanNode& node) {
  const UnionAll& union_all = *node.as<UnionAll>();
  double rows = 0;
  for (std::size_t input = 0; input < node.inputs.size(); ++input) {
    rows += node.inputs[input]->estimated_rows;
    for (std::size_t c = 0; c < union_all.columns.size(); ++c) {
      const ColumnEstimate part = of(union_all.input_columns[input][c]);
      ColumnEstimate& whole = entry(union_all.columns[c]);
      if (input == 0 || part.domain > whole.domain) whole = part;
    }
  }
  return rows;
}

}  // namespace tiercel
