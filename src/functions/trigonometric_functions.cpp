// Angles. Outside its domain, a function gives NaN or an infinity.
#include <cmath>
#include <numbers>

#include "functions/families.h"
#include "functions/row_adapter.h"

namespace tiercel {

void register_trigonometric_functions(FunctionRegistry& registry) {
  constexpr TypeId kDouble = TypeId::kDouble;
  const auto add = [&](std::string_view name, std::string_view doc, FunctionExample example, Kernel kernel) {
    registry.add_scalar({name, {}, "x", doc, example}, {{{kDouble}, kDouble, kernel}});
  };
  add("sin", "The sine of an angle in radians.", {"sin(0)", "0.0"}, per_row([](double x) { return std::sin(x); }));
  add("cos", "The cosine.", {"cos(0)", "1.0"}, per_row([](double x) { return std::cos(x); }));
  add("tan", "The tangent.", {"tan(0)", "0.0"}, per_row([](double x) { return std::tan(x); }));
  add("cot", "The cotangent.", {"cot(0)", "inf"}, per_row([](double x) { return 1 / std::tan(x); }));
  add("asin", "The angle with this sine.", {"asin(0)", "0.0"}, per_row([](double x) { return std::asin(x); }));
  add("acos", "The angle with this cosine.", {"acos(1)", "0.0"}, per_row([](double x) { return std::acos(x); }));
  add("atan", "The angle with this tangent.", {"atan(0)", "0.0"}, per_row([](double x) { return std::atan(x); }));
  registry.add_scalar({"atan2", {}, "y, x", "The angle of the point (x, y).", {"degrees(atan2(1, 0))", "90.0"}},
                      {{{kDouble, kDouble}, kDouble, per_row([](double y, double x) { return std::atan2(y, x); })}});
  add("sinh", "The hyperbolic sine.", {"sinh(0)", "0.0"}, per_row([](double x) { return std::sinh(x); }));
  add("cosh", "The hyperbolic cosine.", {"cosh(0)", "1.0"}, per_row([](double x) { return std::cosh(x); }));
  add("tanh", "The hyperbolic tangent.", {"tanh(0)", "0.0"}, per_row([](double x) { return std::tanh(x); }));
  add("asinh", "The inverse of sinh.", {"asinh(0)", "0.0"}, per_row([](double x) { return std::asinh(x); }));
  add("acosh", "The inverse of cosh.", {"acosh(1)", "0.0"}, per_row([](double x) { return std::acosh(x); }));
  add("atanh", "The inverse of tanh.", {"atanh(0)", "0.0"}, per_row([](double x) { return std::atanh(x); }));
  add("degrees", "Radians as degrees.", {"degrees(pi())", "180.0"},
      per_row([](double x) { return x * (180 / std::numbers::pi); }));
  add("radians", "Degrees as radians.", {"radians(180)", "3.141592653589793"},
      per_row([](double x) { return x * (std::numbers::pi / 180); }));
}

}  // namespace tiercel
