#include "execution/join/join_spec.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "plan/join_inequality.h"

namespace tiercel {
namespace {

class ColumnLocator {
 public:
  ColumnLocator(JoinSpec& spec, const ColumnTable& columns) : spec_(spec), columns_(columns) {
    for (const ColumnId column : spec.probe_input) probe_positions_.emplace(column, probe_positions_.size());
  }

  bool is_probe(ColumnId column) const { return probe_positions_.contains(column); }

  // Its position in JoinSpec::kept, to which it is added unless it is there.
  std::size_t keep(const ExprPtr& expression) {
    if (expression->kind == ExpressionKind::kColumn) {
      const auto [kept, is_new] = kept_positions_.emplace(expression->column, spec_.kept.size());
      if (!is_new) return kept->second;
    }
    spec_.kept.push_back(expression);
    return spec_.kept.size() - 1;
  }

  JoinColumn locate(ColumnId column) {
    const Type type = columns_[column].type;
    const Lane lane = type.is_integral() ? Lane::kInt8 : type.full_lane();
    if (is_probe(column)) return {JoinColumn::Side::kProbe, probe_positions_.at(column), lane};
    return {JoinColumn::Side::kBuild, keep(columns_.reference(column)), lane};
  }

 private:
  JoinSpec& spec_;
  const ColumnTable& columns_;
  std::unordered_map<ColumnId, std::size_t> probe_positions_;
  std::unordered_map<ColumnId, std::size_t> kept_positions_;
};

// The condition as a key, if it says that a probe expression equals a build expression.
std::optional<JoinKey> as_key(const Expression& condition, const ColumnLocator& locator) {
  if (condition.kind != ExpressionKind::kCompare || condition.comparison != Comparison::kEqual) return std::nullopt;
  const auto uses_only = [&](const ExprPtr& side, bool probe) {
    bool only = !is_volatile(*side);
    for_each_column(*side, [&](ColumnId column) { only &= locator.is_probe(column) == probe; });
    return only;
  };
  const ExprPtr& first = condition.arguments[0];
  const ExprPtr& second = condition.arguments[1];
  if (uses_only(first, true) && uses_only(second, false)) return JoinKey{first, second};
  if (uses_only(second, true) && uses_only(first, false)) return JoinKey{second, first};
  return std::nullopt;
}

// Prefers the two ends of a band, which select the fewest rows.
void choose_inequalities(ExprList conditions, JoinSpec& spec) {
  const auto as_inequality = [&](const ExprPtr& c) {
    return as_join_inequality(c, spec.probe_input, spec.build_input);
  };
  ExprList candidates;
  std::ranges::copy_if(conditions, std::back_inserter(candidates),
                       [&](const ExprPtr& condition) { return as_inequality(condition).has_value(); });
  ExprList chosen(candidates.begin(), candidates.begin() + std::min<std::ptrdiff_t>(2, std::ssize(candidates)));
  for (const ExprPtr& one : candidates) {
    const auto other = std::ranges::find_if(candidates, [&](const ExprPtr& c) { return bound_a_band(one, c); });
    if (other == candidates.end()) continue;
    chosen = {one, *other};
    break;
  }
  for (const ExprPtr& condition : chosen) {
    spec.inequalities.push_back(as_inequality(condition).value());
    std::erase(conditions, condition);
  }
  if (!conditions.empty()) spec.residual = make_and(std::move(conditions));
}

}  // namespace

JoinSpec::JoinSpec(const PlanNode& node, const ColumnTable& columns)
    : kind(node.as<Join>()->kind), probe_input(node.inputs[0]->outputs), build_input(node.inputs[1]->outputs) {
  const Join& join = *node.as<Join>();
  TIERCEL_CHECK(!join.dependent);
  ColumnLocator locator(*this, columns);

  keys = join.keys;
  if (!join.conditions.empty()) condition = make_and(join.conditions);
  if (join.nearest) {
    inequalities = {*join.nearest};
    residual = condition;
  } else {
    choose_inequalities(join.conditions, *this);
  }
  if (kind == JoinKind::kMark) mark_condition = join.mark_condition;
  if (mark_condition && keys.empty() && !condition) {
    if (std::optional<JoinKey> key = as_key(*mark_condition, locator)) {
      keys.push_back(std::move(*key));
      mark_condition = nullptr;
      null_aware = true;
    }
  }
  for (const JoinKey& key : keys) {
    probe_keys.push_back(key.left);
    key_positions.push_back(locator.keep(key.right));
  }

  std::unordered_set<ColumnId> paired;
  for (const ExprPtr& expression : {condition, mark_condition, join.nearest ? join.nearest->right : nullptr}) {
    if (!expression) continue;
    for_each_column(*expression, [&](ColumnId column) {
      if (!paired.insert(column).second) return;
      pair_column_ids.push_back(column);
      pair_columns.push_back(locator.locate(column));
    });
  }

  std::unordered_map<ColumnId, ColumnId> extended;
  for (const NullExtension& extension : join.extensions) extended.emplace(extension.output, extension.input);
  for (const ColumnId column : node.outputs) {
    if (kind == JoinKind::kMark && column == join.mark) {
      outputs.push_back({JoinColumn::Side::kMark, 0, Lane::kInt8});
    } else {
      outputs.push_back(locator.locate(extended.contains(column) ? extended.at(column) : column));
    }
  }
}

}  // namespace tiercel
