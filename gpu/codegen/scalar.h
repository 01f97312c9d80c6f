// One row's value in generated code, and the forms that it can take there.
#pragma once

#include <string>
#include <string_view>

#include "common/error.h"
#include "types/facts.h"

namespace tiercel::gpu {

// The integer forms come first, in order of width. Booleans are the integers 0 and 1.
enum class Form : std::uint8_t { kInt32, kInt64, kInt128, kFloat, kDouble, kText, kCode };

struct Scalar {
  Form form = Form::kInt32;
  // Both are source text, cheap and free of effects. A NULL has any number, a code in its dictionary, or readable text.
  std::string value;
  std::string valid = "true";
  const Dictionary* dictionary = nullptr;  // For kCode.

  bool nullable() const { return valid != "true"; }
  // Source text for: it is TRUE.
  std::string is_true() const;
  // The value, but zero bits for a NULL.
  std::string or_zero() const;
};

// Thrown while code is generated. The work stays on the CPU, and the message says why.
class NotOnDevice : public Error {
 public:
  explicit NotOnDevice(std::string_view what) : Error(ErrorCode::kUnsupported, "the device does not run {}", what) {}
};

constexpr bool is_integer(Form form) { return form <= Form::kInt128; }
constexpr bool is_real(Form form) { return form == Form::kFloat || form == Form::kDouble; }
constexpr bool is_two_words(Form form) { return form == Form::kInt128 || form == Form::kText; }

Form form_of(const IntegerRange& range);
Form form_of(const ColumnLayout& layout);
// Throws NotOnDevice for a type that has none.
Form form_of(const Type& type, const ValueFacts& facts);

// The names of types in device code.
std::string_view type_name(Form form);
std::string_view type_name(Lane lane);

std::string cast_to(Form form, std::string_view value);
// Source text for: both hold.
std::string both(std::string_view a, std::string_view b);

Scalar null_scalar(Form form, const Dictionary* dictionary = nullptr);

}  // namespace tiercel::gpu
