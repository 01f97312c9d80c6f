// Share(definition, body)  =>  body, with a copy of the definition for each of its scans
//
// For a definition that only filters and projects a stored table, which is cheaper to read again than to keep. Each
// copy then gets its own filters and columns. A volatile definition must give every reader the same rows, so it stays.
#include "common/system.h"
#include "optimizer/passes.h"
#include "optimizer/support/plan_editing.h"

namespace tiercel {
namespace {

// Copies of copies would grow exponentially in a chain of definitions, so the chain that is copied is short.
constexpr std::size_t kMaxCopiedNodes = 6;

bool is_cheap_to_repeat(PlanNode& definition) {
  PlanNode* node = &definition;
  for (std::size_t count = 0; count < kMaxCopiedNodes; ++count) {
    bool is_repeatable = true;
    for_each_expression(*node, [&](ExprPtr& expression) { is_repeatable &= !is_volatile(*expression); });
    if (!is_repeatable) return false;
    if (node->as<Scan>()) return true;
    if (!node->as<Filter>() && !node->as<Project>()) return false;
    node = node->inputs[0].get();
  }
  return false;
}

PlanPtr copy_chain(const PlanNode& node) {
  return make_plan(node.operation, node.inputs.empty() ? nullptr : copy_chain(*node.inputs[0]));
}

PlanPtr instantiate(const PlanNode& definition, const SharedScan& reader, ColumnTable& columns) {
  PlanPtr copy = copy_chain(definition);
  Renaming renaming;
  for (const ColumnId column : available_columns(*copy)) renaming.emplace(column, copy_column(columns, column));
  rename_columns(copy, renaming);
  std::vector<Assignment> aliases;
  for (const auto& [column, source] : reader.columns)
    aliases.push_back({column, columns.reference(renaming.at(source))});
  add_project(copy, std::move(aliases));
  return copy;
}

void inline_below(PlanPtr& node, std::unordered_map<std::uint32_t, PlanPtr>& definitions, ColumnTable& columns) {
  check_stack_space();
  if (const auto* reader = node->as<SharedScan>()) {
    const auto found = definitions.find(reader->id);
    if (found != definitions.end()) node = instantiate(*found->second, *reader, columns);
  } else if (const auto* share = node->as<Share>()) {
    inline_below(node->inputs[0], definitions, columns);
    const bool inlines = is_cheap_to_repeat(*node->inputs[0]);
    if (inlines) definitions[share->id] = std::move(node->inputs[0]);
    inline_below(node->inputs[1], definitions, columns);
    if (inlines) replace_with_input(node, 1);
  } else {
    for (PlanPtr& input : node->inputs) inline_below(input, definitions, columns);
  }
}

}  // namespace

void inline_shares(OptimizerContext& context) {
  std::unordered_map<std::uint32_t, PlanPtr> definitions;
  inline_below(context.plan.root, definitions, context.columns);
}

}  // namespace tiercel
