// The part of ExpressionBinder that binds a call with OVER.
#include <utility>

#include "binder/expression_binder.h"
#include "binder/windowing.h"
#include "functions/window/window_function.h"
#include "parser/sql_text.h"

namespace tiercel::binding {
namespace {

bool is_kind(const WindowCall& call, WindowKind kind) { return call.function && call.function->kind == kind; }

void check_modifiers(const WindowCall& call) {
  const auto refuse_if = [&](bool present, std::string_view modifier) {
    if (present) throw Error(ErrorCode::kInvalidQuery, "{}() with OVER takes no {}", function_name(call), modifier);
  };
  const bool navigates = call.function && !call.function->is_ranking() && !is_kind(call, WindowKind::kFill);
  refuse_if(call.ignore_nulls && !navigates, "IGNORE NULLS");
  if (!call.function) return;
  refuse_if(call.distinct, "DISTINCT");
  refuse_if(call.filter != nullptr, "FILTER");
  if (call.argument_order.empty()) return;
  refuse_if(is_kind(call, WindowKind::kDenseRank), "ORDER BY among its arguments");
  refuse_if(call.frame.exclusion != FrameExclusion::kNoOthers && !call.function->picks_from_frame(),
            "EXCLUDE together with an ORDER BY among its arguments");
}

// fill() interpolates along its one key, wherever that is written.
void prepare_fill(WindowCall& call, WindowKeys& keys) {
  if (!call.argument_order.empty()) keys.order = std::exchange(call.argument_order, {});
  if (keys.order.size() != 1) throw Error(ErrorCode::kInvalidQuery, "fill() needs exactly one ORDER BY key");
  for (const Type& type : {call.type, keys.order[0].expression->type}) {
    if (type == TypeId::kInterval) throw Error(ErrorCode::kUnsupported, "fill() with an INTERVAL is not supported");
    if (!type.is_floating() && (!type.is_integral() || type == TypeId::kBoolean || type == TypeId::kUuid)) {
      throw Error(ErrorCode::kTypeMismatch, "fill() cannot interpolate with {}", type.name());
    }
  }
}

FrameOffset make_range_offset(const FunctionRegistry& functions, FrameBound bound, ExprPtr distance,
                              const WindowKeys& keys) {
  if (keys.order.size() != 1) {
    throw Error(ErrorCode::kInvalidQuery, "a RANGE frame with an offset needs exactly one ORDER BY key");
  }
  if (distance->type == TypeId::kNull) throw Error(ErrorCode::kInvalidArgument, "a RANGE offset cannot be NULL");
  ExprPtr key = keys.order[0].expression;
  // A TIME would wrap around at midnight, where its frame must end.
  if (key->type == TypeId::kTime)
    key = make_call(functions, "+", {make_constant(Value::integral(TypeId::kDate, 0)), key});
  // The bound may lie outside of the key's type. Facts narrow the lane again.
  const bool integers = key->type.is_integer() && distance->type.is_integer();
  const bool subtracts = (bound == FrameBound::kPreceding) != keys.order[0].descending;
  const ExprPtr value = make_call(functions, subtracts ? "-" : "+",
                                  {integers ? make_cast(key, TypeId::kHugeInt) : key, std::move(distance)});
  if (integers) return {value, key};
  if (value->type.is_numeric() != key->type.is_numeric()) {
    throw Error(ErrorCode::kTypeMismatch, "the RANGE offset is no distance between two values of {}", key->type.name());
  }
  const Type type = comparison_type(key, value);
  return {make_cast(value, type), make_cast(key, type)};
}

// Spells equal frames alike, and drops an order that cannot matter, so that calls share more.
void simplify(WindowCall& call, const WindowKeys& keys) {
  FrameShape& frame = call.frame;
  const bool all_are_peers = keys.order.empty() && frame.unit != FrameUnit::kRows;
  const auto reaches = [&](FrameBound bound, FrameBound edge) {
    return bound == edge || (all_are_peers && bound == FrameBound::kCurrentRow);
  };
  if (reaches(frame.start, FrameBound::kUnboundedPreceding) && reaches(frame.end, FrameBound::kUnboundedFollowing)) {
    frame = {FrameUnit::kRows, FrameBound::kUnboundedPreceding, FrameBound::kUnboundedFollowing, frame.exclusion};
  }
  if (ignores_order(call)) call.argument_order.clear();
}

}  // namespace

std::vector<OrderExpression> ExpressionBinder::bind_order_expressions(std::span<const syntax::OrderKey> keys) {
  std::vector<OrderExpression> bound;
  for (const syntax::OrderKey& key : keys) {
    const NullOrder& null_order = environment_.context().default_null_order;
    bound.push_back(
        {bind(*key.expression), key.descending, key.nulls_first.value_or(null_order.first(key.descending))});
  }
  return bound;
}

void ExpressionBinder::bind_frame(const syntax::Frame& frame, const WindowKeys& keys, WindowCall& call) {
  const auto bind_offset = [&](FrameBound bound, const syntax::ExpressionPtr& offset) -> FrameOffset {
    if (!offset) return {};
    return with_position(offset->span, [&]() -> FrameOffset {
      if (frame.shape.unit != FrameUnit::kRange) return {make_cast(bind(*offset), TypeId::kBigInt)};
      return make_range_offset(environment_.context().functions, bound, bind(*offset), keys);
    });
  };
  call.frame = frame.shape;
  call.start = bind_offset(frame.shape.start, frame.start_offset);
  call.end = bind_offset(frame.shape.end, frame.end_offset);
}

ExprPtr ExpressionBinder::bind_window(const syntax::Call& call, Syntax expression) {
  Windowing* const windowing = clause_.windowing;
  if (!windowing) throw Error(ErrorCode::kInvalidQuery, "{} cannot contain window functions", clause_.name);
  if (const auto known = aggregate_outputs_.find(&call); known != aggregate_outputs_.end()) return known->second;
  const Clause clause = clause_;
  clause_.name = "the argument of a window function";
  clause_.windowing = nullptr;
  std::vector<SubqueryJoin> subqueries_outside = take_subqueries();

  WindowKeys keys;
  for (const syntax::ExpressionPtr& key : call.over->partition_keys()) keys.partition.push_back(bind(*key));
  keys.order = bind_order_expressions(call.over->order_keys());
  WindowCall bound = make_window_call(environment_.context().functions, call.name.text, bind_arguments(expression));
  bound.distinct = bound.distinct || call.distinct;
  bound.ignore_nulls = call.ignore_nulls;
  bound.argument_order = bind_order_expressions(call.order_by);
  if (call.filter) bound.filter = make_cast(bind(*call.filter), TypeId::kBoolean);
  if (const syntax::Frame* frame = call.over->frame_clause()) bind_frame(*frame, keys, bound);

  check_modifiers(bound);
  if (is_kind(bound, WindowKind::kFill)) prepare_fill(bound, keys);
  if (bound.function && !bound.function->picks_from_frame() && bound.argument_order.empty()) {
    bound.frame = FrameShape::whole_partition();
    bound.start = bound.end = {};
  }
  simplify(bound, keys);

  windowing->add_input_subqueries(std::exchange(subqueries_, std::move(subqueries_outside)));
  clause_ = clause;
  return aggregate_outputs_[&call] = windowing->add(std::move(keys), std::move(bound), to_sql(expression));
}

}  // namespace tiercel::binding
