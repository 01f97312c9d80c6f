#include "execution/scan/expression_bounds.h"

#include <algorithm>

#include "common/interruption.h"
#include "common/system.h"
#include "execution/scan/bounds_nodes.h"
#include "expression/analysis.h"
#include "functions/registry.h"

namespace tiercel {
namespace {

using enum ExpressionKind;

bool is_constant(const ExprPtr& expression) { return expression->kind == kConstant; }
bool has_bounds(const Type& type) { return type.full_lane() != Lane::kInterval; }

class BoundsCompiler {
 public:
  struct Compiled {
    BoundsNodePtr node;
    Analysis analysis;
    bool can_fail;
  };

  BoundsCompiler(std::span<const ScanColumn> columns, const EvaluationContext& context)
      : columns_(columns), context_(context) {}

  Compiled compile(const Expression& expression) {
    check_stack_space();
    BoundsNodes operands;
    std::vector<Analysis> analyses;
    bool operand_can_fail = false;
    const bool wants_constants = expression.kind != kIn && expression.kind != kCall;
    for (const ExprPtr& argument : expression.arguments) {
      Compiled operand = is_constant(argument) && !wants_constants ? analyze_constant(*argument) : compile(*argument);
      operands.push_back(std::move(operand.node));
      analyses.push_back(std::move(operand.analysis));
      operand_can_fail = operand_can_fail || operand.can_fail;
    }
    const CallSite site = analyze_node(expression, std::move(analyses), context_.columns);
    ZoneOutcome fallback = {{.may_have_null = site.facts.nullable, .is_bounded = site.type.is_integral()},
                            site.can_fail && !site.null_on_error};
    fallback.values.integers = site.facts.range;
    BoundsNodePtr node = make_node(expression, site, std::move(operands), fallback);
    fallback.may_fail = fallback.may_fail || operand_can_fail;
    return {node ? std::move(node) : make_fixed_bounds(fallback), result_of(expression, site), fallback.may_fail};
  }

 private:
  Compiled analyze_constant(const Expression& constant) const {
    return {nullptr, result_of(constant, analyze_node(constant, {}, context_.columns)), false};
  }

  // Null if bounds do not flow through it.
  BoundsNodePtr make_node(const Expression& expression, const CallSite& site, BoundsNodes operands,
                          const ZoneOutcome& fallback) const {
    switch (expression.kind) {
      case kColumn:
        return make_column_bounds(static_cast<std::size_t>(
            std::ranges::find(columns_, expression.column, &ScanColumn::column) - columns_.begin()));
      case kConstant:
        return make_fixed_bounds({bounds_of(expression.value)});
      case kCompare:
        return make_comparison_bounds(expression.comparison, expression.arguments[0]->type.full_lane(),
                                      std::move(operands[0]), std::move(operands[1]));
      case kIn:
        return make_list(expression, std::move(operands[0]));
      case kIsNull:
      case kNot:
      case kAnd:
      case kOr:
        return make_logic_bounds(expression.kind, std::move(operands));
      case kCoalesce:
        return make_coalesce_bounds(expression.type.full_lane(), std::move(operands));
      case kCase:
        return make_case_bounds(expression.type.full_lane(), std::move(operands));
      case kCall:
      case kCast:
      case kTryCast:
        return make_call(expression, site, std::move(operands), fallback);
      default:
        return nullptr;
    }
  }

  static BoundsNodePtr make_list(const Expression& list, BoundsNodePtr needle) {
    const std::span items = std::span(list.arguments).subspan(1);
    const Type& type = list.arguments[0]->type;
    if (!needle || !has_bounds(type) || !std::ranges::all_of(items, is_constant)) return nullptr;
    std::vector<const Value*> keys;
    for (const ExprPtr& item : items) {
      if (!item->value.is_null()) keys.push_back(&item->value);
    }
    return make_list_bounds(std::move(needle), type.full_lane(), std::make_shared<KeyList>(keys),
                            keys.size() == items.size() ? Unlisted::kFalse : Unlisted::kNull);
  }

  BoundsNodePtr make_call(const Expression& call, const CallSite& site, BoundsNodes operands,
                          const ZoneOutcome& fallback) const {
    if (!propagates_null(call) || !has_bounds(call.type) || std::ranges::all_of(call.arguments, is_constant)) {
      return nullptr;
    }
    // A bound may be cut short, and the start of a nested value is no value.
    if (std::ranges::any_of(call.arguments, [](const ExprPtr& argument) { return argument->type.is_nested(); }))
      return nullptr;
    if (site.is_identity && operands.size() == 1) return std::move(operands[0]);
    if (site.function->info != nullptr && site.function->info->name == "abs" && call.type.is_numeric() &&
        call.type != TypeId::kUHugeInt) {
      return make_magnitude_bounds(call.type, std::move(operands[0]));
    }
    if (site.function->as_filter != nullptr && operands[0]) {
      if (std::optional<ColumnFilter> filter = site.function->as_filter(site)) {
        return make_text_filter_bounds(std::move(operands[0]), std::move(*filter));
      }
    }
    return make_call_bounds(call, site, std::move(operands), fallback, context_);
  }

  std::span<const ScanColumn> columns_;
  const EvaluationContext& context_;
};

}  // namespace

ExpressionBounds::ExpressionBounds(ExprPtr expression, std::span<const ScanColumn> columns,
                                   const EvaluationContext& context)
    : expression_(std::move(expression)), inputs_(columns.size()), arena_(context.memory) {
  for (const ScanColumn& column : columns) columns_.push_back(column.source_index);
  root_ = is_volatile(*expression_) ? make_fixed_bounds({.may_fail = true})
                                    : BoundsCompiler(columns, context).compile(*expression_).node;
}

ExpressionBounds::ExpressionBounds(std::shared_ptr<const KeyList> keys, ScanColumn column,
                                   const EvaluationContext& context)
    : columns_{column.source_index},
      root_(make_list_bounds(make_column_bounds(0), context.columns[column.column].type.full_lane(), std::move(keys),
                             Unlisted::kFalse)),
      inputs_(1),
      arena_(context.memory) {}

ExpressionBounds::ExpressionBounds(ExpressionBounds&&) noexcept = default;
ExpressionBounds::~ExpressionBounds() = default;

void ExpressionBounds::for_each_morsel(MorselReader& reader, std::span<const std::size_t> morsels,
                                       FunctionRef<void(std::size_t, const ZoneOutcome&)> visit) {
  for (std::size_t first = 0; first < morsels.size(); first += kBatchZones) {
    throw_if_interrupted(InterruptScope::flag());
    const std::span batch = morsels.subspan(first, std::min(kBatchZones, morsels.size() - first));
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      inputs_[c].clear();
      inputs_[c].reserve(batch.size());
      for (const std::size_t morsel : batch) inputs_[c].push_back(reader.bounds(morsel, columns_[c]));
    }
    flow(0, batch.size(), first, visit);
  }
}

bool ExpressionBounds::for_each_block(MorselReader& reader, std::size_t morsel, std::size_t block_count,
                                      FunctionRef<void(std::size_t, const ZoneOutcome&)> visit) {
  bool has_finer_bounds = false;
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    inputs_[c].assign(block_count, reader.bounds(morsel, columns_[c]));
    has_finer_bounds |= reader.block_bounds(columns_[c], inputs_[c]);
  }
  for (std::size_t first = 0; has_finer_bounds && first < block_count; first += kBatchZones) {
    flow(first, std::min(kBatchZones, block_count - first), first, visit);
  }
  return has_finer_bounds;
}

void ExpressionBounds::flow(std::size_t first, std::size_t count, std::size_t first_index,
                            FunctionRef<void(std::size_t, const ZoneOutcome&)> visit) {
  arena_.reset();
  spare_arrays_.clear();
  batch_.clear();
  for (const std::vector<ZoneBounds>& input : inputs_) batch_.push_back(input.data() + first);
  const BoundsFrame frame = {batch_, count, arena_, spare_arrays_};
  const OperandOutcomes outcomes(*root_, frame);
  for (std::size_t zone = 0; zone < count; ++zone) visit(first_index + zone, outcomes[zone]);
}

}  // namespace tiercel
