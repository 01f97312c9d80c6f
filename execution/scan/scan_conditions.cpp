#include "execution/scan/scan_conditions.h"

#include <algorithm>
#include <unordered_map>

#include "common/system.h"
#include "execution/scan/filter_translation.h"
#include "types/text_filter.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

class ConditionBuilder {
 public:
  ConditionBuilder(const Scan& scan, const QueryContext& context, Arena& arena)
      : scan_(scan),
        context_(context),
        arena_(arena),
        use_column_filters_(context.optimizations.enabled("column_filters")),
        use_dictionaries_(context.optimizations.enabled("dictionary_filters")) {}

  void add(const ExprPtr& condition) {
    check_stack_space();
    if (condition->kind == ExpressionKind::kAnd) {
      for (const ExprPtr& operand : condition->arguments) add(operand);
      return;
    }
    const bool pinned = is_volatile(*condition) || can_fail(*condition, context_.columns);
    std::vector<ScanColumn> columns = scanned_columns(scan_, *condition);
    if (!pinned && use_column_filters_ && columns.size() == 1 && try_add_filter(condition, columns[0])) return;
    (pinned ? pinned_ : conditions_)
        .push_back({.expression = condition, .columns = std::move(columns), .pinned = pinned});
  }

  void add(const JoinFilter& join_filter, ColumnId id) {
    const ScanColumn column = find_column(id);
    if (join_filter.keys) add_filter(on_codes_if_possible(*join_filter.keys, facts_of(column)), column, true);
  }

  std::vector<ScanCondition> finish() {
    combine_surplus(conditions_);
    combine_surplus(pinned_);
    conditions_.insert(conditions_.end(), pinned_.begin(), pinned_.end());
    return std::move(conditions_);
  }

 private:
  // Each expression is compiled, bounded and timed on its own, which is too dear for thousands.
  void combine_surplus(std::vector<ScanCondition>& conditions) const {
    constexpr std::ptrdiff_t kMaxSeparate = 64;
    if (std::ssize(conditions) <= kMaxSeparate) return;
    const auto surplus = std::ranges::stable_partition(conditions.begin() + kMaxSeparate, conditions.end(),
                                                       [](const ScanCondition& one) { return one.filter.has_value(); });
    if (surplus.empty()) return;
    ExprList operands;
    for (const ScanCondition& condition : surplus) operands.push_back(condition.expression);
    ScanCondition& combined = surplus.front();
    combined.expression = make_and(std::move(operands));
    combined.columns = scanned_columns(scan_, *combined.expression);
    conditions.erase(surplus.begin() + 1, surplus.end());
  }

  ScanColumn find_column(ColumnId id) const {
    const auto found = std::ranges::find(scan_.columns, id, &ScanColumn::column);
    TIERCEL_CHECK(found != scan_.columns.end());
    return *found;
  }

  // The source's own, since its filters are in terms of them.
  ValueFacts facts_of(ScanColumn column) const { return scan_.source->statistics(column.source_index).facts; }

  // Returns false if the condition must still be evaluated.
  bool try_add_filter(const ExprPtr& condition, ScanColumn column) {
    const ValueFacts facts = facts_of(column);
    if (const std::optional<TranslatedFilter> translated = translate_filter(*condition, facts.range, arena_)) {
      add_filter(on_codes_if_possible(translated->filter, facts), column, false);
      return translated->exact;
    }
    if (!facts.dictionary || !use_dictionaries_) return false;
    Predicate predicate(condition, {column.column}, context_.evaluation());
    if (facts.nullable && holds_for_null(predicate)) return false;
    add_filter(codes_that_pass(predicate, *facts.dictionary), column, false);
    return true;
  }

  ColumnFilter on_codes_if_possible(const ColumnFilter& filter, const ValueFacts& facts) {
    if (!facts.dictionary || !use_dictionaries_ || std::holds_alternative<IsNull>(filter)) return filter;
    return filter_on_codes(filter, *facts.dictionary, arena_);
  }

  bool holds_for_null(Predicate& predicate) {
    auto* mask = arena_.allocate<std::uint64_t>(1);
    fill_mask(mask, 1);
    predicate.narrow({{null_vector(Lane::kString)}, 1}, mask, arena_);
    return *mask != 0;
  }

  ColumnFilter codes_that_pass(Predicate& predicate, const Dictionary& dictionary) {
    auto* mask = arena_.allocate<std::uint64_t>(mask_words(dictionary.size));
    fill_mask(mask, dictionary.size);
    Arena scratch(context_.memory);
    for (std::size_t first = 0; first < dictionary.size; first += kBatchRows) {
      scratch.reset();
      const std::size_t count = std::min(kBatchRows, dictionary.size - first);
      predicate.narrow({{slice(dictionary.values, first, count, scratch)}, count}, mask + first / 64, scratch);
    }
    return filter_of_mask(mask, dictionary.size);
  }

  void add_filter(ColumnFilter filter, ScanColumn column, bool from_join) {
    std::vector<std::size_t>& on_column = filters_by_column_[column.column];
    for (const std::size_t position : on_column) {
      ScanCondition& known = conditions_[position];
      if (known.from_join == from_join && try_merge_ranges(*known.filter, filter)) return;
    }
    on_column.push_back(conditions_.size());
    conditions_.push_back({.filter = std::move(filter), .columns = {column}, .from_join = from_join});
  }

  const Scan& scan_;
  const QueryContext& context_;
  Arena& arena_;
  bool use_column_filters_;
  bool use_dictionaries_;
  std::vector<ScanCondition> conditions_;
  std::unordered_map<ColumnId, std::vector<std::size_t>> filters_by_column_;  // Positions in conditions_.
  std::vector<ScanCondition> pinned_;
};

}  // namespace

std::vector<ScanColumn> scanned_columns(const Scan& scan, const Expression& expression) {
  std::vector<ScanColumn> columns;
  bool has_all = true;
  for_each_column(expression, [&](ColumnId id) {
    const auto found = std::ranges::find(scan.columns, id, &ScanColumn::column);
    has_all &= found != scan.columns.end();
    if (has_all && std::ranges::count(columns, id, &ScanColumn::column) == 0) columns.push_back(*found);
  });
  return has_all ? columns : std::vector<ScanColumn>{};
}

std::vector<ScanCondition> make_scan_conditions(const Scan& scan, const JoinFilters& join_filters,
                                                const QueryContext& context, Arena& arena) {
  ConditionBuilder builder(scan, context, arena);
  for (const ExprPtr& condition : scan.filters) builder.add(condition);
  for (const auto& [id, column] : scan.join_filters) {
    if (const auto found = join_filters.find(id); found != join_filters.end()) builder.add(found->second, column);
  }
  return builder.finish();
}

}  // namespace tiercel
