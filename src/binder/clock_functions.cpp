#include "binder/clock_functions.h"

#include <algorithm>

namespace tiercel::binding {
namespace {

struct ClockFunction {
  std::string_view name;
  TypeId type;
  bool is_keyword = false;
};

constexpr ClockFunction kClockFunctions[] = {
    {"now", TypeId::kTimestampTz},
    {"get_current_timestamp", TypeId::kTimestampTz},
    {"transaction_timestamp", TypeId::kTimestampTz},
    {"current_timestamp", TypeId::kTimestampTz, true},
    {"current_localtimestamp", TypeId::kTimestamp},
    {"localtimestamp", TypeId::kTimestamp, true},
    {"today", TypeId::kDate},
    {"current_date", TypeId::kDate, true},
    {"current_localtime", TypeId::kTime},
    {"localtime", TypeId::kTime, true},
};

const ClockFunction* find_clock_function(std::string_view name) {
  const auto* found = std::ranges::find(kClockFunctions, name, &ClockFunction::name);
  return found == std::end(kClockFunctions) ? nullptr : found;
}

}  // namespace

bool is_clock_keyword(std::string_view name) {
  const ClockFunction* function = find_clock_function(name);
  return function != nullptr && function->is_keyword;
}

bool is_clock_function(std::string_view name, std::size_t argument_count) {
  return argument_count == 0 ? find_clock_function(name) != nullptr
                             : argument_count == 1 && (name == "age" || name == "ago");
}

ExprPtr bind_clock_function(std::string_view name, const ExprList& arguments, StatementState& statement) {
  const BindContext& context = statement.context;
  const ExprPtr now = make_constant(Value::integral(TypeId::kTimestampTz, context.session.transaction_micros()));
  if (name == "age") return make_call(context.functions, name, {make_cast(now, TypeId::kDate), arguments[0]});
  if (name == "ago") return make_call(context.functions, "-", {now, make_cast(arguments[0], TypeId::kInterval)});
  return make_cast(now, find_clock_function(name)->type);
}

}  // namespace tiercel::binding
