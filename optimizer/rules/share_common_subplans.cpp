// f(X, X')  =>  Share(X, f(scan of X, scan of X)),  when X' is X with other column ids
//
// For a grouping or a join that a query spells out twice, typically once more to compare its rows with their total.
// Join filters do not enter a shared subplan, so one of the copies must be out of their reach anyway. The result is
// kept in memory, so it must be much smaller than what is read for it.
#include <algorithm>

#include "common/system.h"
#include "optimizer/passes.h"
#include "optimizer/support/sharing.h"

namespace tiercel {
namespace {

constexpr double kMaxKeptShare = 0.1;
constexpr double kMinStoredRows = 10'000;

std::uint64_t mix(std::uint64_t hash, std::uint64_t more) { return (hash ^ more) * 0x9E3779B97F4A7C15U + 1; }

// Blind to column ids.
std::uint64_t hash_shape(const Expression& expression) {
  check_stack_space();
  auto hash = static_cast<std::uint64_t>(expression.kind);
  if (expression.kind == ExpressionKind::kConstant) hash = expression.value.hash();
  for (const ExprPtr& argument : expression.arguments) hash = mix(hash, hash_shape(*argument));
  return hash;
}

// Finds the column of one subplan that holds the same values as each column of another.
class SubplanMatcher {
 public:
  bool match(PlanNode& original, PlanNode& copy) {
    check_stack_space();
    if (original.operation.index() != copy.operation.index() || original.inputs.size() != copy.inputs.size())
      return false;
    for (std::size_t i = 0; i < copy.inputs.size(); ++i) {
      if (!match(*original.inputs[i], *copy.inputs[i])) return false;
    }
    if (copy.as<Scan>()) return match_scans(*original.as<Scan>(), *copy.as<Scan>()) && same_expressions(original, copy);
    if (!same_settings(original, copy) || !same_expressions(original, copy)) return false;
    const ColumnList defined = defined_columns(original);
    const ColumnList twins = defined_columns(copy);
    if (defined.size() != twins.size()) return false;
    for (std::size_t i = 0; i < twins.size(); ++i) originals.emplace(twins[i], defined[i]);
    return true;
  }

  // After a match, makes the original's scans read the columns that only the copy's did.
  void add_missing_columns(ColumnTable& columns) {
    for (const auto& [scan, missing] : missing_) {
      scan->columns.push_back({copy_column(columns, missing.column), missing.source_index});
      originals.emplace(missing.column, scan->columns.back().column);
    }
  }

  Renaming originals;

 private:
  static ColumnList defined_columns(PlanNode& node) {
    ColumnList columns;
    for_each_defined_column(node, [&](ColumnId& column) { columns.push_back(column); });
    return columns;
  }

  bool match_scans(Scan& original, const Scan& copy) {
    if (original.source != copy.source) return false;
    std::unordered_map<std::size_t, ColumnId> scanned;
    for (const auto& [column, index] : original.columns) scanned.emplace(index, column);
    for (const ScanColumn& column : copy.columns) {
      if (const auto twin = scanned.find(column.source_index); twin != scanned.end()) {
        originals.emplace(column.column, twin->second);
      } else {
        missing_.emplace_back(&original, column);
      }
    }
    return true;
  }

  bool same_expressions(PlanNode& original, PlanNode& copy) const {
    ExprList expected;
    ExprList found;
    for_each_expression(original, [&](ExprPtr& expression) { expected.push_back(expression); });
    for_each_expression(copy, [&](ExprPtr& expression) { found.push_back(renamed(expression, originals)); });
    return std::ranges::equal(expected, found,
                              [](const ExprPtr& a, const ExprPtr& b) { return same_expression(*a, *b); });
  }

  // All that a node says apart from its expressions and the columns that it defines.
  bool same_settings(const PlanNode& original, const PlanNode& copy) const {
    if (const auto* b = copy.as<Join>()) {
      const Join& a = *original.as<Join>();
      const auto same_input = [&](const NullExtension& x, const NullExtension& y) {
        return originals.contains(y.input) && originals.at(y.input) == x.input;
      };
      return a.kind == b->kind && !a.mark_condition == !b->mark_condition &&
             (!a.nearest || !b->nearest || a.nearest->comparison == b->nearest->comparison) &&
             std::ranges::equal(a.keys, b->keys, {}, &JoinKey::nulls_equal, &JoinKey::nulls_equal) &&
             std::ranges::equal(a.extensions, b->extensions, same_input);
    }
    if (const auto* b = copy.as<Aggregate>()) {
      const auto same_function = [](const AggregateOutput& x, const AggregateOutput& y) {
        return x.call.function == y.call.function && x.call.distinct == y.call.distinct &&
               x.call.arguments.size() == y.call.arguments.size() && !x.call.filter == !y.call.filter;
      };
      return std::ranges::equal(original.as<Aggregate>()->aggregates, b->aggregates, same_function);
    }
    return true;
  }

  std::vector<std::pair<Scan*, ScanColumn>> missing_;
};

class SubplanSharer {
 public:
  explicit SubplanSharer(OptimizerContext& context) : context_(context) {}

  void run() {
    PlanPtr& root = context_.plan.root;
    survey(root, false, false);
    std::uint32_t share_id = first_free_share_id(root);
    std::vector<std::pair<Share, PlanPtr>> definitions;
    // Backwards, a subplan comes before its parts.
    for (std::size_t i = subplans_.size(); i-- > 0;) {
      if (PlanPtr definition = share(i, share_id)) definitions.emplace_back(Share{share_id++}, std::move(definition));
    }
    for (auto& [share, definition] : definitions) root = make_plan(share, std::move(definition), std::move(root));
  }

 private:
  struct Summary {
    std::uint64_t hash = 0;
    double stored_rows = 0;
    bool is_shareable = true;
  };
  struct Subplan {
    PlanPtr* node;  // Null once it is shared, or is part of a subplan that is.
    Summary summary;
    bool is_filterable;
    std::size_t first_part;  // Its parts are the subplans from this one up to itself.
  };

  // `is_filterable` says that a join above might send a filter here.
  Summary survey(PlanPtr& node, bool is_filterable, bool feeds_aggregate) {
    check_stack_space();
    const std::size_t first_part = subplans_.size();
    const auto* aggregate = node->as<Aggregate>();
    const auto* scan = node->as<Scan>();
    const bool is_join = node->as<Join>() != nullptr;
    Summary summary{.hash = scan ? std::hash<const void*>{}(scan->source.get()) : node->operation.index(),
                    .stored_rows = scan ? scan->source->estimated_row_count() : 0,
                    .is_shareable = scan || aggregate || is_join || node->as<Filter>() || node->as<Project>()};
    for (PlanPtr& input : node->inputs) {
      const bool passes_filters = !aggregate || !aggregate->groups.empty();
      const Summary part = survey(input, is_join || (is_filterable && passes_filters), aggregate != nullptr);
      summary = {mix(summary.hash, part.hash), summary.stored_rows + part.stored_rows,
                 summary.is_shareable && part.is_shareable};
    }
    if (!summary.is_shareable) return summary;
    for_each_expression(*node, [&](ExprPtr& expression) {
      summary.hash = mix(summary.hash, hash_shape(*expression));
      summary.is_shareable &= !is_volatile(*expression);
    });
    if (summary.is_shareable && summary.stored_rows >= kMinStoredRows && (aggregate || (is_join && feeds_aggregate))) {
      by_hash_[summary.hash].push_back(subplans_.size());
      subplans_.push_back({&node, summary, is_filterable, first_part});
    }
    return summary;
  }

  // Returns the definition, if the subplan has copies and is worth sharing with them.
  PlanPtr share(std::size_t index, std::uint32_t share_id) {
    PlanPtr* const original = subplans_[index].node;
    if (!original) return nullptr;
    std::vector<std::size_t> copies = std::exchange(by_hash_[subplans_[index].summary.hash], {});
    std::erase_if(copies, [&](std::size_t i) {
      return i >= index || !subplans_[i].node || !SubplanMatcher().match(**original, **subplans_[i].node);
    });
    const auto is_filterable = [&](std::size_t i) { return subplans_[i].is_filterable; };
    if (copies.empty() || (is_filterable(index) && std::ranges::all_of(copies, is_filterable))) return nullptr;
    if (trial_estimate(*original) > kMaxKeptShare * subplans_[index].summary.stored_rows) return nullptr;

    PlanPtr definition = detach_definition(retire(index), share_id, kName, context_.columns);
    for (const std::size_t i : copies) {
      PlanPtr& copy = retire(i);
      SubplanMatcher matcher;
      matcher.match(*definition, *copy);
      matcher.add_missing_columns(context_.columns);
      SharedScan scan{.id = share_id, .name = kName};
      for (const ColumnId column : available_columns(*copy))
        scan.columns.push_back({column, matcher.originals.at(column)});
      copy = make_plan(std::move(scan));
    }
    return definition;
  }

  PlanPtr& retire(std::size_t index) {
    PlanPtr& node = *subplans_[index].node;
    for (std::size_t i = subplans_[index].first_part; i <= index; ++i) subplans_[i].node = nullptr;
    return node;
  }

  // Leaves the nodes without estimates, since their columns may yet change.
  double trial_estimate(PlanPtr& node) {
    context_.estimator.estimate(*node);
    const double rows = node->estimated_rows;
    for_each_node(node, [](PlanPtr& part) { part->estimated_rows = 0; });
    return rows;
  }

  static constexpr const char* kName = "common subplan";

  OptimizerContext& context_;
  std::vector<Subplan> subplans_;  // Each after its parts.
  std::unordered_map<std::uint64_t, std::vector<std::size_t>> by_hash_;
};

}  // namespace

void share_common_subplans(OptimizerContext& context) { SubplanSharer(context).run(); }

}  // namespace tiercel
