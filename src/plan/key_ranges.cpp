#include "plan/key_ranges.h"

#include <algorithm>

#include "types/vector_ops.h"

namespace tiercel {
namespace {

std::vector<Value> choose_splitters(const ColumnSample& sample, const Type& type, std::size_t range_count) {
  std::vector<Value> values;
  for (std::size_t row = 0; row < sample.row_count; ++row) {
    if (Value value = value_at(sample.values, type, row); !value.is_null()) values.push_back(std::move(value));
  }
  std::ranges::sort(values, [](const Value& a, const Value& b) { return compare(a, b) < 0; });
  std::vector<Value> splitters;
  for (std::size_t i = 1; i < range_count && !values.empty(); ++i) {
    const Value& value = values[i * values.size() / range_count];
    if (splitters.empty() || compare(splitters.back(), value) < 0) splitters.push_back(value);
  }
  return splitters;
}

}  // namespace

ExprList split_into_key_ranges(const TableSource& source, const RowRules& rules, std::size_t range_count) {
  if (range_count < 2 || rules.order.empty() || rules.order.front().is_curve()) return {};
  const SortRule& rule = rules.order.front();
  const ExprPtr& key = rule.values.front();
  if (key->kind != ExpressionKind::kColumn || key->type.is_nested()) return {};
  const std::vector<Value> splitters =
      choose_splitters(source.sample(static_cast<std::size_t>(key->column)), key->type, range_count);
  if (splitters.empty()) return {};

  ExprList ranges;
  for (std::size_t i = 0; i <= splitters.size(); ++i) {
    ExprList ends;
    if (i != 0) ends.push_back(make_compare(Comparison::kGreaterEqual, key, make_constant(splitters[i - 1])));
    if (i != splitters.size()) ends.push_back(make_compare(Comparison::kLess, key, make_constant(splitters[i])));
    ranges.push_back(make_and(std::move(ends)));
  }
  if (rule.descending) std::ranges::reverse(ranges);
  ranges.insert(rule.nulls_first ? ranges.begin() : ranges.end(), make_is_null(key));
  return ranges;
}

}  // namespace tiercel
