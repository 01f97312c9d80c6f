// Arithmetic and casts. Where the facts rule a failure out, they are done unchecked, in the width of the result.
#include <algorithm>

#include "gpu/codegen/call_writer.h"
#include "types/core/cast.h"

namespace tiercel::gpu {
namespace {

using enum Form;

// `core` is add, subtract or multiply. operand(i, form) gives source text.
Scalar write_exact(CallWriter& call, std::string_view core, FunctionRef<std::string(std::size_t, Form)> operand) {
  const bool is_checked = call.site().can_fail || call.writer().forces_deferral();
  const Form form = is_checked ? kInt128 : call.form();
  const std::string a = operand(0, form);
  const std::string b = operand(1, form);
  if (is_checked) return call.checked_within_type(fmt::format("core::{}({}, {})", core, a, b));
  return call.result(fmt::format("wrapping_{}({}, {})", core, a, b));
}

Scalar write_exact_call(CallWriter& call, std::string_view core) {
  return write_exact(call, core, [&](std::size_t i, Form form) {
    if (call.argument_count() == 2) return call.as(i, form);
    return i == 0 ? cast_to(form, "0") : call.as(0, form);
  });
}

Scalar write_division(CallWriter& call) {
  Form form = std::max(form_of(call.site().range_of(0)), form_of(call.site().range_of(1)));
  // The least value of a form has no quotient by -1 in it.
  if (call.site().range_of(1).contains(-1)) form = std::max(form, form_of(call.site().type.range()));
  const std::string a = call.as(0, form);
  const std::string b = call.as(1, form);
  return call.checked(fmt::format("core::{}<{}>({}, {}, {})", call.core(), type_name(form), a, b,
                                  call.writer().integer(kInt128, call.site().type.range().min)));
}

std::optional<Scalar> write_on_integers(CallWriter& call) {
  const std::string_view core = call.core();
  if (core == "add" || core == "subtract" || core == "multiply") return write_exact_call(call, core);
  if (core == "divide" || core == "remainder") return write_division(call);
  if (core == "add_days" && !call.site().can_fail)
    return write_exact_call(call, call.name() == "+" ? "add" : "subtract");
  if (call.name() == "abs") {
    return call.checked_within_type(
        fmt::format("{0} < 0 ? core::subtract(0, {0}) : core::Checked<Int128>{{{0}}}", call.as(0, kInt128)));
  }
  if (call.name() != "&" && call.name() != "|" && call.name() != "xor") return std::nullopt;
  const std::string a = call.as(0, call.form());
  return call.result(fmt::format("{} {} {}", a, call.name() == "xor" ? "^" : call.name(), call.as(1, call.form())));
}

std::optional<Scalar> write_on_reals(CallWriter& call) {
  const std::string_view name = call.name();
  if (name != "+" && name != "-" && name != "*" && name != "/" && name != "//") return std::nullopt;
  const std::string a = call.as(0, call.form());
  if (call.argument_count() == 1) return call.result(fmt::format("{}{}", name, a));
  const std::string b = call.as(1, call.form());
  if (name == "//") return call.checked(fmt::format("checked_if({1} != 0, {0} / {1})", a, b));
  return call.result(fmt::format("{} {} {}", a, name, b));
}

Scalar write_exact_to_real(CallWriter& call) {
  constexpr Int128 kExact = core::kExactIntegers<double>;
  const Int128 factor = core::power_of_ten(call.type_of(0).scale());
  const IntegerRange range = call.site().range_of(0);
  if (call.form() == kDouble && IntegerRange{-kExact, kExact}.contains(range)) {
    const std::string whole = cast_to(kDouble, call.as(0, form_of(range)));
    return call.result(factor == 1 ? whole
                                   : whole + " / " + call.writer().constant("double", static_cast<double>(factor)));
  }
  const std::string value = call.as(0, kInt128);
  return call.result(fmt::format("core::decimal_to_float<{}>({}, {})", type_name(call.form()), value,
                                 factor == 1 ? "1" : call.writer().integer(kInt128, factor)));
}

Scalar write_real_to_exact(CallWriter& call) {
  const std::string value = call.argument(0).value;
  if (call.site().type.is_integer()) return call.checked_within_type(fmt::format("core::float_to_integer({})", value));
  const auto factor = static_cast<double>(core::power_of_ten(call.site().type.scale()));
  return call.checked_within_type(
      fmt::format("core::float_to_decimal({}, {})", value, call.writer().constant("double", factor)));
}

Scalar write_change_of_scale(CallWriter& call) {
  KernelWriter& writer = call.writer();
  const Int128 factor = core::power_of_ten(std::abs(call.site().type.scale() - call.type_of(0).scale()));
  if (call.core() == "multiply") {
    return write_exact(call, "multiply", [&](std::size_t i, Form form) {
      return i == 0 ? call.as(0, form) : writer.integer(form, factor);
    });
  }
  const Form form = std::max({form_of(call.site().range_of(0)), form_of(IntegerRange{factor, factor})});
  const std::string value = call.as(0, form);
  return call.checked_within_type(
      fmt::format("core::Checked<Int128>{{core::reduce_scale({}, {})}}", value, writer.integer(form, factor)));
}

}  // namespace

std::optional<Scalar> write_arithmetic(CallWriter& call) {
  const auto all_are = [&](bool (Type::*is)() const) {
    return (call.site().type.*is)() &&
           std::ranges::all_of(call.site().arguments, [&](const Analysis& argument) { return (argument.type.*is)(); });
  };
  if (all_are(&Type::is_integral)) return write_on_integers(call);
  return all_are(&Type::is_floating) ? write_on_reals(call) : std::nullopt;
}

std::optional<Scalar> write_cast(CallWriter& call) {
  const Type& from = call.type_of(0);
  const Type& to = call.site().type;
  const std::string_view core = call.core();
  if (from == TypeId::kNull) return null_scalar(call.form());
  if (from.is_numeric() && to == TypeId::kBoolean) return call.result(call.argument(0).value + " != 0");
  if (from == TypeId::kFloat && to == TypeId::kDouble) return call.result(call.argument(0).value);
  if (from == TypeId::kDate && to == TypeId::kTimestamp) {
    return call.checked(fmt::format("core::date_to_timestamp({})", call.as(0, kInt32)));
  }
  if (from == TypeId::kTimestamp && to == TypeId::kDate) {
    return call.result(fmt::format("core::timestamp_to_date({})", call.as(0, kInt64)));
  }
  if (!to.is_numeric()) return std::nullopt;
  if (core == "multiply" || core == "reduce_scale") return write_change_of_scale(call);
  if (core == "decimal_to_float") return write_exact_to_real(call);
  if (core == "float_to_decimal") return write_real_to_exact(call);
  if (core == "double_to_float") return call.checked(fmt::format("core::double_to_float({})", call.as(0, kDouble)));
  return std::nullopt;
}

}  // namespace tiercel::gpu
