#include "expression/compiler.h"

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "common/system.h"
#include "expression/analysis.h"
#include "expression/field_nodes.h"
#include "expression/node_identity.h"
#include "types/core/hash.h"

namespace tiercel {
namespace {

using enum ExpressionKind;

// Which columns a subtree reads. A volatile one counts as reading many.
struct ColumnUse {
  std::optional<ColumnId> only;
  bool many = false;

  void add(const ColumnUse& other) {
    many = many || other.many || (only && other.only && only != other.only);
    if (!only) only = other.only;
  }
};

struct Subtree {
  const Expression* expression;
  std::vector<Subtree*> arguments;
  Analysis analysis;
  ColumnUse columns;
  bool needs_live_rows = false;  // Something in it can fail, or is costly.
  Node* node = nullptr;
  Node* dictionary_node = nullptr;  // Made on first use.
};

bool needs_live_rows(const CallSite& site) {
  if (site.function != nullptr) return site.can_fail || !(site.function->is_cheap || site.is_identity);
  return std::ranges::any_of(site.arguments, [](const Analysis& argument) { return argument.type.is_string(); });
}

class Compiler {
 public:
  Compiler(const ColumnList& input, const EvaluationContext& context, Arena& constants, std::vector<NodePtr>& nodes)
      : input_(input),
        context_(context),
        constants_(constants),
        nodes_(nodes),
        use_fast_paths_(context.optimizations.enabled("expression_kernels")),
        use_dictionaries_(context.optimizations.enabled("dictionary_evaluation")) {}

  Node* compile_root(const Expression& expression) { return use(through_dictionary(compile(expression))); }

 private:
  Subtree& compile(const Expression& expression) {
    check_stack_space();
    if (const auto found = by_address_.find(&expression); found != by_address_.end()) return *found->second;
    std::vector<Subtree*> arguments;
    std::uint64_t hash = hash_node(expression);
    for (const ExprPtr& argument : expression.arguments) {
      arguments.push_back(&compile(*argument));
      hash = core::combine_hashes(hash, reinterpret_cast<std::uintptr_t>(arguments.back()));
    }
    Subtree* subtree = nullptr;
    for (auto [at, end] = by_hash_.equal_range(hash); at != end; ++at) {
      if (same_node(*at->second->expression, expression) && at->second->arguments == arguments) subtree = at->second;
    }
    if (subtree == nullptr) subtree = by_hash_.emplace(hash, &add_subtree(expression, std::move(arguments)))->second;
    by_address_.emplace(&expression, subtree);
    return *subtree;
  }

  Subtree& add_subtree(const Expression& expression, std::vector<Subtree*> arguments) {
    Subtree& subtree = subtrees_.emplace_back(Subtree{&expression, std::move(arguments)});
    std::vector<Analysis> analyses;
    for (const Subtree* argument : subtree.arguments) {
      analyses.push_back(argument->analysis);
      subtree.columns.add(argument->columns);
      subtree.needs_live_rows = subtree.needs_live_rows || argument->needs_live_rows;
    }
    CallSite site = analyze_node(expression, std::move(analyses), context_.columns);
    site.use_fast_paths = use_fast_paths_;
    const bool is_volatile_call = site.function != nullptr && site.function->is_volatile;
    subtree.analysis = result_of(expression, site);
    subtree.needs_live_rows = subtree.needs_live_rows || needs_live_rows(site);
    if (expression.kind == kColumn) subtree.columns.only = expression.column;
    if (is_volatile_call) subtree.columns.many = true;
    if (site.is_identity) {
      subtree.node = subtree.arguments.front()->node;
      return subtree;
    }

    NodeList nodes;
    for (Subtree* argument : subtree.arguments) {
      nodes.push_back(use(subtree.columns.many ? through_dictionary(*argument) : argument->node));
    }
    subtree.node = keep(make_node(expression, std::move(site), std::move(nodes)));
    if (!subtree.needs_live_rows) subtree.node->ignore_live_rows();
    // A shared parent may ask again with more rows live, and must get the same values.
    if (is_volatile_call) use(subtree.node);
    return subtree;
  }

  NodePtr make_node(const Expression& expression, CallSite site, NodeList arguments) {
    switch (expression.kind) {
      case kColumn:
        return make_column_node(position_of(expression.column));
      case kConstant:
        return make_constant_node(expression.value, constants_);
      case kCompare:
        return make_compare_node(expression.comparison, arguments[0], arguments[1]);
      case kIn:
        return make_in_node(site, arguments);
      case kIsNull:
        return make_is_null_node(arguments[0]);
      case kNot:
        return make_not_node(arguments[0]);
      case kAnd:
      case kOr:
        return make_connective_node(expression.kind, std::move(arguments));
      case kCase:
      case kCoalesce:
        return make_choice_node(expression.kind, site, std::move(arguments));
      default:
        if (expression.lambda) return make_lambda_node(expression, std::move(arguments), context_);
        if (site.function->catches_errors) return make_try_node(arguments[0], context_.memory);
        if (use_fast_paths_ && site.function->as_filter != nullptr) {
          if (auto filter = site.function->as_filter(site)) return make_filter_node(std::move(*filter), arguments[0]);
        }
        Node* const first = arguments.empty() ? nullptr : arguments.front();
        return fields_.wrap(make_call_node(std::move(site), std::move(arguments)), expression, first);
    }
  }

  // One look-up for the constants, OR a comparison with each other item.
  NodePtr make_in_node(const CallSite& site, const NodeList& arguments) {
    const auto is_listed = [](const Analysis& item) { return item.constant != nullptr && !item.constant->is_null(); };
    std::vector<Analysis> constants;
    std::copy_if(site.arguments.begin() + 1, site.arguments.end(), std::back_inserter(constants), is_listed);
    NodePtr list = use_fast_paths_ ? make_list_node(arguments[0], constants, constants_) : nullptr;
    if (list && constants.size() + 1 == arguments.size()) return list;

    const bool has_list = list != nullptr;
    NodeList tests;
    if (has_list) tests.push_back(keep(std::move(list)));
    for (std::size_t i = 1; i < arguments.size(); ++i) {
      if (has_list && is_listed(site.arguments[i])) continue;
      tests.push_back(keep(make_compare_node(Comparison::kEqual, use(arguments[0]), arguments[i])));
    }
    return make_connective_node(kOr, std::move(tests));
  }

  // The node for a subtree whose parent reads other columns too, or that has no parent.
  Node* through_dictionary(Subtree& subtree) {
    if (!use_dictionaries_ || subtree.columns.many || !subtree.columns.only || subtree.arguments.empty())
      return subtree.node;
    const ColumnInfo& column = context_.columns[*subtree.columns.only];
    if (!column.type.is_string() || fields_.takes_many_of(subtree.arguments.front()->node)) return subtree.node;
    if (subtree.dictionary_node == nullptr) {
      subtree.dictionary_node = keep(make_dictionary_node(use(subtree.node), position_of(*subtree.columns.only),
                                                          column.facts.nullable, context_.memory));
    }
    return subtree.dictionary_node;
  }

  std::size_t position_of(ColumnId column) const {
    const auto found = std::ranges::find(input_, column);
    TIERCEL_CHECK(found != input_.end());
    return static_cast<std::size_t>(found - input_.begin());
  }

  Node* keep(NodePtr node) { return nodes_.emplace_back(std::move(node)).get(); }

  static Node* use(Node* node) {
    node->add_user();
    return node;
  }

  const ColumnList& input_;
  const EvaluationContext& context_;
  Arena& constants_;
  std::vector<NodePtr>& nodes_;
  bool use_fast_paths_;
  bool use_dictionaries_;
  FieldNodes fields_;
  std::deque<Subtree> subtrees_;
  std::unordered_map<const Expression*, Subtree*> by_address_;
  std::unordered_multimap<std::uint64_t, Subtree*> by_hash_;
};

}  // namespace

CompiledExpressions::CompiledExpressions(ExprList expressions, const ColumnList& input,
                                         const EvaluationContext& context)
    : expressions_(std::move(expressions)), constants_(context.memory) {
  Compiler compiler(input, context, constants_, nodes_);
  for (const ExprPtr& expression : expressions_) roots_.push_back(compiler.compile_root(*expression));
}

}  // namespace tiercel
