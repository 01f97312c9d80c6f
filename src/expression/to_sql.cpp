// Prints expressions with no more parentheses than their meaning needs.
#include "common/system.h"
#include "expression/expression.h"

namespace tiercel {
namespace {

using enum ExpressionKind;

enum class Precedence : std::uint8_t {
  kLowest,
  kOr,
  kAnd,
  kNot,
  kComparison,
  kOperator,
  kSum,
  kProduct,
  kPrefix,
  kAtom
};

Precedence tighter(Precedence precedence) { return static_cast<Precedence>(static_cast<int>(precedence) + 1); }

Precedence call_precedence(const Expression& call) {
  const std::string_view name = function_name(call);
  if ((name == "like" || name == "ilike") && call.arguments.size() == 2) return Precedence::kComparison;
  if (name.front() >= 'a' && name.front() <= 'z') return Precedence::kAtom;
  if (call.arguments.size() == 1) return Precedence::kPrefix;
  if (name == "+" || name == "-") return Precedence::kSum;
  return name == "*" || name == "/" || name == "//" || name == "%" ? Precedence::kProduct : Precedence::kOperator;
}

Precedence precedence_of(const Expression& expression) {
  switch (expression.kind) {
    case kCall:
      return call_precedence(expression);
    case kCompare:
    case kIn:
    case kIsNull:
      return Precedence::kComparison;
    case kNot:
      return Precedence::kNot;
    case kAnd:
      return Precedence::kAnd;
    case kOr:
      return Precedence::kOr;
    default:
      return Precedence::kAtom;
  }
}

class Printer {
 public:
  explicit Printer(FunctionRef<std::string(ColumnId)> column_name) : column_name_(column_name) {}

  std::string print(const Expression& expression, Precedence context = Precedence::kLowest) const {
    check_stack_space();
    const std::string text = print_bare(expression);
    return precedence_of(expression) < context ? "(" + text + ")" : text;
  }

 private:
  std::string join(const ExprList& list, std::string_view separator, Precedence context = Precedence::kLowest,
                   std::size_t first = 0) const {
    std::string text;
    for (std::size_t i = first; i < list.size(); ++i)
      text.append(i == first ? "" : separator).append(print(*list[i], context));
    return text;
  }

  std::string print_lambda_call(const Expression& call) const {
    const Lambda& lambda = *call.lambda;
    const auto name_of = [&](ColumnId column) { return lambda.columns[static_cast<std::size_t>(column)].name; };
    std::string text = fmt::format("{}({}, lambda ", function_name(call), print(*call.arguments[0]));
    for (std::size_t i = 0; i < lambda.parameter_count; ++i) text += (i == 0 ? "" : ", ") + lambda.columns[i].name;
    text += ": " + Printer(name_of).print(*lambda.body);
    const bool has_start = call.arguments.size() + lambda.parameter_count == lambda.columns.size() + 2;
    return text + (has_start ? ", " + print(*call.arguments[1]) : "") + ')';
  }

  std::string print_call(const Expression& call) const {
    const std::string_view name = function_name(call);
    if (call.lambda) return print_lambda_call(call);
    const Precedence precedence = call_precedence(call);
    if (precedence == Precedence::kAtom) return fmt::format("{}({})", name, join(call.arguments, ", "));
    if (precedence == Precedence::kPrefix)
      return fmt::format("{}{}", name, print(*call.arguments[0], Precedence::kAtom));
    return fmt::format("{} {} {}", print(*call.arguments[0], precedence),
                       name == "like"    ? "LIKE"
                       : name == "ilike" ? "ILIKE"
                                         : name,
                       print(*call.arguments[1], tighter(precedence)));
  }

  std::string print_test(const Expression& test, std::string_view negation) const {
    const std::string subject = print(*test.arguments[0], Precedence::kOperator);
    if (test.kind == kIsNull) return fmt::format("{} IS {}NULL", subject, negation);
    return fmt::format("{} {}IN ({})", subject, negation, join(test.arguments, ", ", Precedence::kLowest, 1));
  }

  std::string print_case(const ExprList& arguments) const {
    std::string text = "CASE";
    for (std::size_t i = 0; i + 1 < arguments.size(); i += 2) {
      text += fmt::format(" WHEN {} THEN {}", print(*arguments[i]), print(*arguments[i + 1]));
    }
    return fmt::format("{} ELSE {} END", text, print(*arguments.back()));
  }

  std::string print_bare(const Expression& expression) const {
    constexpr std::string_view kComparisons[] = {
        " = ", " <> ", " < ", " <= ", " > ", " >= ", " IS NOT DISTINCT FROM ", " IS DISTINCT FROM "};
    const ExprList& arguments = expression.arguments;
    switch (expression.kind) {
      case kColumn:
        return column_name_(expression.column);
      case kConstant:
        return expression.value.to_sql();
      case kCall:
        return print_call(expression);
      case kCast:
      case kTryCast:
        return fmt::format("{}CAST({} AS {})", expression.kind == kCast ? "" : "TRY_", print(*arguments[0]),
                           expression.type.name());
      case kCompare:
        return join(arguments, kComparisons[static_cast<std::size_t>(expression.comparison)], Precedence::kOperator);
      case kIn:
      case kIsNull:
        return print_test(expression, "");
      case kNot:
        if (arguments[0]->kind == kIn || arguments[0]->kind == kIsNull) return print_test(*arguments[0], "NOT ");
        return "NOT " + print(*arguments[0], Precedence::kNot);
      case kAnd:
        return join(arguments, " AND ", Precedence::kAnd);
      case kOr:
        return join(arguments, " OR ", Precedence::kNot);
      case kCase:
        return print_case(arguments);
      default:
        return fmt::format("COALESCE({})", join(arguments, ", "));
    }
  }

  FunctionRef<std::string(ColumnId)> column_name_;
};

}  // namespace

std::string to_sql(const Expression& expression, FunctionRef<std::string(ColumnId)> column_name) {
  return Printer(column_name).print(expression);
}

}  // namespace tiercel
