#include "gpu/codegen/expressions.h"

#include <algorithm>

#include "common/system.h"
#include "gpu/codegen/calls.h"
#include "gpu/codegen/dictionary_lookup.h"

namespace tiercel::gpu {
namespace {

using enum ExpressionKind;

// Each node derives the facts of all below it, which is quadratic in the depth.
constexpr std::size_t kMaxDepth = 64;

void check_depth(const Expression& expression, std::size_t depth) {
  if (depth > kMaxDepth) throw NotOnDevice("so deep an expression");
  for (const ExprPtr& argument : expression.arguments) check_depth(*argument, depth + 1);
}

Scalar write_constant(KernelWriter& writer, const Value& value, Form form) {
  if (value.is_null()) return null_scalar(form);
  if (is_integer(form)) return {form, writer.integer(form, value.as_integral())};
  if (form == Form::kText) return {form, writer.text(value.as_string())};
  if (form == Form::kFloat) return {form, writer.constant("float", static_cast<float>(value.as_floating()))};
  return {form, writer.constant("double", value.as_floating())};
}

Scalar truth(KernelWriter& writer, std::string_view value, std::string valid = "true") {
  return {Form::kInt32, writer.let("Int32", value), std::move(valid)};
}

Form common_form(const Scalar& a, const Scalar& b) {
  if (a.form == Form::kCode || b.form == Form::kCode) return a.dictionary == b.dictionary ? Form::kCode : Form::kText;
  return std::max(a.form, b.form);
}

// AND is decided by a FALSE operand, and OR by a TRUE one. operand(i) is written only for rows that are undecided.
Scalar write_connective(KernelWriter& writer, bool is_or, std::size_t count, FunctionRef<Scalar(std::size_t)> operand,
                        bool branches) {
  const std::string decided = writer.variable("bool", "false");
  const std::string unknown = writer.variable("bool", "false");
  bool nullable = false;
  for (std::size_t i = 0; i < count; ++i) {
    if (branches && i > 0) writer.open(fmt::format("if (!{})", decided));
    const Scalar scalar = operand(i);
    writer.line("{} |= {};", decided, both(scalar.valid, fmt::format("({} {} 0)", scalar.value, is_or ? "!=" : "==")));
    if (scalar.nullable()) writer.line("{} |= !{};", unknown, scalar.valid);
    nullable |= scalar.nullable();
    if (branches && i > 0) writer.close();
  }
  return truth(writer, is_or ? decided : "!" + decided,
               nullable ? writer.let("bool", fmt::format("{} || !{}", decided, unknown)) : "true");
}

Scalar write_in(KernelWriter& writer, const ExprList& arguments) {
  const Scalar needle = write_expression(writer, arguments[0]);
  const auto equals_item = [&](std::size_t i) {
    return write_comparison(writer, Comparison::kEqual, needle, write_expression(writer, arguments[i + 1]));
  };
  return write_connective(writer, /*is_or=*/true, arguments.size() - 1, equals_item, /*branches=*/false);
}

// CASE and COALESCE.
Scalar write_choice(KernelWriter& writer, const Expression& choice, Form form) {
  const Scalar result = {form, writer.variable(type_name(form), "{}"), writer.variable("bool", "false")};
  const std::string chosen = choice.kind == kCoalesce ? result.valid : writer.variable("bool", "false");
  const auto choose = [&](const ExprPtr& value) {
    const Scalar scalar = writer.convert(write_expression(writer, value), form);
    writer.line("{} = {};", result.value, scalar.value);
    writer.line("{} = {};", result.valid, scalar.valid);
  };
  const ExprList& arguments = choice.arguments;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (i > 0) writer.open(fmt::format("if (!{})", chosen));
    const bool is_first = i == 0;
    if (choice.kind == kCase && i + 1 < arguments.size()) {
      writer.line("{} = {};", chosen, write_expression(writer, arguments[i]).is_true());
      writer.open(fmt::format("if ({})", chosen));
      choose(arguments[++i]);
      writer.close();
    } else {
      choose(arguments[i]);
    }
    if (!is_first) writer.close();
  }
  return result;
}

Scalar write_node(KernelWriter& writer, const ExprPtr& expression, Form form) {
  const ExprList& arguments = expression->arguments;
  const auto argument = [&](std::size_t i) { return write_expression(writer, arguments[i]); };
  switch (expression->kind) {
    case kCall:
    case kCast:
    case kTryCast:
      return write_call(writer, expression);
    case kCompare: {
      const Scalar left = argument(0);
      return write_comparison(writer, expression->comparison, left, argument(1));
    }
    case kIn:
      return write_in(writer, arguments);
    case kIsNull:
      return truth(writer, "!" + argument(0).valid);
    case kNot: {
      const Scalar operand = argument(0);
      return truth(writer, operand.value + " == 0", operand.valid);
    }
    case kAnd:
    case kOr:
      return write_connective(writer, expression->kind == kOr, arguments.size(), argument, /*branches=*/true);
    case kCase:
    case kCoalesce:
      return write_choice(writer, *expression, form);
    default:
      throw NotOnDevice("this kind of expression");
  }
}

}  // namespace

Scalar write_expression(KernelWriter& writer, const ExprPtr& expression) {
  check_stack_space();
  if (expression->kind == kColumn) return writer.column(expression->column);
  if (const std::optional<Scalar> known = writer.recall(*expression)) return *known;
  const ValueFacts facts = derive_facts(*expression, writer.columns());
  const Form form = form_of(expression->type, facts);
  if (expression->kind == kConstant) return write_constant(writer, expression->value, form);

  std::optional<Scalar> scalar = try_write_lookup(writer, expression, facts);
  if (!scalar) scalar = write_node(writer, expression, form);
  if (!facts.nullable) scalar->valid = "true";
  writer.remember(expression, *scalar);
  return *scalar;
}

Scalar write_comparison(KernelWriter& writer, Comparison comparison, const Scalar& left, const Scalar& right) {
  const Form form = common_form(left, right);
  const Scalar a = writer.convert(left, form);
  const Scalar b = writer.convert(right, form);
  const bool is_negated = comparison == Comparison::kNotEqual || comparison == Comparison::kDistinct ||
                          comparison == Comparison::kGreaterEqual || comparison == Comparison::kLessEqual;
  const bool is_mirrored = comparison == Comparison::kGreater || comparison == Comparison::kLessEqual;
  const bool is_order = comparison >= Comparison::kLess && comparison <= Comparison::kGreaterEqual;
  std::string test = fmt::format("{}({}, {})", is_order ? "is_less" : "is_equal", (is_mirrored ? b : a).value,
                                 (is_mirrored ? a : b).value);
  std::string valid = both(a.valid, b.valid);
  if (comparison == Comparison::kNotDistinct || comparison == Comparison::kDistinct) {
    test = fmt::format("({} ? {} : {} == {})", std::exchange(valid, "true"), test, a.valid, b.valid);
  }
  return truth(writer, is_negated ? "!" + test : test, valid);
}

ExpressionTraits examine(const ExprPtr& expression, const ColumnTable& columns, bool forces_deferral) {
  check_depth(*expression, 0);
  KernelWriter writer(columns, forces_deferral);
  for_each_column(*expression, [&](ColumnId column) {
    const ColumnInfo& info = columns[column];
    writer.define(column, Scalar{form_of(info.type, info.facts), "value", "valid", info.facts.dictionary.get()});
  });
  const bool is_text = write_expression(writer, expression).form == Form::kText;
  return {writer.kernel().may_stall, is_text || writer.kernel().reads_text};
}

}  // namespace tiercel::gpu
