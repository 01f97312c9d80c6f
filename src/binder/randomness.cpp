#include "binder/randomness.h"

#include <bit>
#include <cmath>

#include "binder/plan_builders.h"
#include "functions/row_adapter.h"
#include "types/core/hash.h"
#include "types/vector_ops.h"

namespace tiercel::binding {
namespace {

// The number from 0 up to 1 at a position of one endless sequence. A seed is a place to start in it.
double number_at(std::uint64_t position) {
  return static_cast<double>(core::hash_word(position * core::kHashMultiplier) >> 11) * 0x1p-53;
}

// A function made for one call, which knows its session's sequence.
struct SeededFunction : ScalarFunction {
  std::shared_ptr<std::atomic<std::uint64_t>> position;
  std::uint64_t start = 0;
};

const SeededFunction& seeded(const Call& call) { return *static_cast<const SeededFunction*>(call.site.function); }

Vector draw_kernel(const Call& call) {
  const std::uint64_t first = seeded(call).position->fetch_add(call.row_count, std::memory_order_relaxed);
  auto* values = call.arena.allocate<double>(call.row_count);
  for (std::size_t row = 0; row < call.row_count; ++row) values[row] = number_at(first + row);
  return flat_vector(values);
}

Vector restart_kernel(const Call& call) {
  seeded(call).position->store(seeded(call).start, std::memory_order_relaxed);
  return flatten(null_vector(call.site.type.full_lane()), call.row_count, call.arena);
}

// The call has no argument, so no rewrite copies its node, and the node can own the function.
ExprPtr make_seeded_call(const FunctionInfo& info, Type type, Kernel kernel, Session& session,
                         std::uint64_t start = 0) {
  struct Owner {
    SeededFunction function;
    Expression call;
  };
  const auto owner = std::make_shared<Owner>();
  SeededFunction& function = owner->function;
  function.position = session.random_position();
  function.start = start;
  function.result = type;
  function.kernel = kernel;
  function.sees_nulls = function.is_volatile = true;
  function.info = &info;
  owner->call = {.kind = ExpressionKind::kCall, .type = type, .function = &function};
  return {owner, &owner->call};
}

// With a seed, a row's number depends on its position alone, and not on which thread reads it.
ExprPtr draw_for_rows(PlanPtr& plan, std::optional<std::int64_t> seed, const Environment& environment) {
  if (!seed) return bind_random(environment.context());
  static const FunctionInfo kInfo{.name = "random_at"};
  static const ScalarFunction kRandomAt{
      .parameters = {TypeId::kBigInt, TypeId::kBigInt},
      .result = TypeId::kDouble,
      .kernel = per_row([](std::int64_t start, std::int64_t row) {
        return number_at(core::hash_word(static_cast<std::uint64_t>(start)) + static_cast<std::uint64_t>(row));
      }),
      .info = &kInfo};
  const ExprPtr row = environment.columns().reference(add_window(plan, "row_number", {}, {}, environment));
  return std::make_shared<const Expression>(Expression{.kind = ExpressionKind::kCall,
                                                       .type = TypeId::kDouble,
                                                       .arguments = {make_constant(Value::bigint(*seed)), row},
                                                       .function = &kRandomAt});
}

ExprPtr double_constant(double value) { return make_constant(Value::floating(TypeId::kDouble, value)); }

}  // namespace

ExprPtr bind_set_seed(const Value& seed, Session& session) {
  static const FunctionInfo kInfo{.name = "setseed"};
  if (seed.is_null()) return make_constant(Value());
  if (std::isnan(seed.as_floating()) || std::abs(seed.as_floating()) > 1) {
    throw Error(ErrorCode::kInvalidArgument, "setseed() takes a number from -1 to 1");
  }
  const std::uint64_t start = core::hash_word(std::bit_cast<std::uint64_t>(seed.as_floating()));
  if (!session.random_position()) session.random_position() = std::make_shared<std::atomic<std::uint64_t>>(start);
  return make_seeded_call(kInfo, TypeId::kNull, restart_kernel, session, start);
}

ExprPtr bind_random(const BindContext& context) {
  static const FunctionInfo kInfo{.name = "random"};
  if (!context.session.random_position()) return make_call(context.functions, "random", {});
  return make_seeded_call(kInfo, TypeId::kDouble, draw_kernel, context.session);
}

// Each row draws a number. An exact sample is the rows with the lowest, and any other is those below its share.
void apply_sample(PlanPtr& plan, const std::optional<syntax::Sample>& sample, const Environment& environment) {
  if (!sample) return;
  ColumnTable& columns = environment.columns();
  const ColumnId draw = columns.add("draw", TypeId::kDouble);
  const ExprPtr number = draw_for_rows(plan, sample->seed, environment);
  plan = make_plan(Project{{{draw, number}}}, std::move(plan));
  if (!sample->is_percentage) {
    const Limit limit{.count = static_cast<std::uint64_t>(std::round(sample->amount))};
    plan = make_plan(limit, make_plan(Sort{{{draw}}}, std::move(plan)));
    return;
  }
  ExprPtr condition = make_compare(Comparison::kLess, columns.reference(draw), double_constant(sample->amount / 100));
  if (sample->is_exact) {
    const auto times = [&](ColumnId count, double factor) {
      return make_call(environment.context().functions, "*", {columns.reference(count), double_constant(factor)});
    };
    const ColumnId rank = add_window(plan, "row_number", {}, {{draw}}, environment);
    const ColumnId total = add_window(plan, "count_star", {}, {}, environment);
    condition = make_compare(Comparison::kLessEqual, times(rank, 100), times(total, sample->amount));
  }
  plan = make_plan(Filter{{condition}}, std::move(plan));
}

}  // namespace tiercel::binding
