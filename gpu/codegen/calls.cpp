#include "gpu/codegen/calls.h"

#include "expression/analysis.h"
#include "gpu/codegen/call_writer.h"
#include "gpu/codegen/expressions.h"
#include "gpu/device/pipeline_arguments.h"

namespace tiercel::gpu {
namespace {

CallSite analyze(const Expression& expression, const ColumnTable& columns) {
  std::vector<Analysis> arguments;
  for (const ExprPtr& argument : expression.arguments) {
    arguments.push_back({argument->type, derive_facts(*argument, columns),
                         argument->kind == ExpressionKind::kConstant ? &argument->value : nullptr});
  }
  return analyze_node(expression, std::move(arguments), columns);
}

// The call, with `operands` for those of its arguments that are not constants.
Value evaluate_call(const Expression& call, std::span<const Value> operands, MemoryPool& memory) {
  ExprList arguments = call.arguments;
  std::size_t next = 0;
  for (ExprPtr& argument : arguments) {
    if (argument->kind != ExpressionKind::kConstant) argument = make_constant(operands[next++]);
  }
  return evaluate_constant(with_arguments(call, std::move(arguments)), memory);
}

}  // namespace

CallWriter::CallWriter(KernelWriter& writer, const ExprPtr& expression)
    : writer_(writer),
      expression_(expression),
      site_(analyze(*expression, writer.columns())),
      arguments_(expression->arguments.size()) {}

const Value* CallWriter::constant(std::size_t argument) const {
  const Value* value = site_.arguments[argument].constant;
  return value != nullptr && !value->is_null() ? value : nullptr;
}

const Scalar& CallWriter::argument(std::size_t index) {
  std::optional<Scalar>& scalar = arguments_[index];
  if (!scalar) scalar = write_expression(writer_, expression_->arguments[index]);
  if (scalar->form == Form::kCode) scalar = writer_.convert(*scalar, Form::kText);
  return *scalar;
}

std::string CallWriter::as(std::size_t index, Form form) { return writer_.convert(argument(index), form).value; }

std::string CallWriter::valid() const {
  std::string all = "true";
  for (const std::optional<Scalar>& scalar : arguments_) {
    if (scalar) all = both(all, scalar->valid);
  }
  return all;
}

Scalar CallWriter::result(std::string_view value, std::string_view also_valid) {
  const std::string is_valid = both(valid(), also_valid);
  return {form(), writer_.let(type_name(form()), cast_to(form(), value)),
          is_valid == "true" ? is_valid : writer_.let("bool", is_valid)};
}

Scalar CallWriter::checked(std::string_view outcome) {
  if (!site_.null_on_error && (site_.can_fail || writer_.forces_deferral())) return checked_by_cpu(outcome);
  const Scalar scalar = {form(), writer_.variable(type_name(form()), "{}"), writer_.variable("bool", "false")};
  writer_.open(fmt::format("if ({})", valid()));
  const std::string name = writer_.let("auto", outcome);
  writer_.line("{} = {};", scalar.value, cast_to(form(), name + ".value"));
  writer_.line("{} = {}.ok();", scalar.valid, name);
  writer_.close();
  return scalar;
}

Scalar CallWriter::checked_within_type(std::string_view outcome) {
  const IntegerRange limits = site_.type.range();
  const std::string min = writer_.integer(form_of(limits), limits.min);
  return checked(fmt::format("core::within({}, {}, {})", outcome, min, writer_.integer(form_of(limits), limits.max)));
}

Scalar CallWriter::checked_by_cpu(std::string_view outcome) {
  std::vector<Scalar> operands;
  DeferredOperation operation = {.evaluate = [call = expression_](std::span<const Value> values, MemoryPool& memory) {
    return evaluate_call(*call, values, memory);
  }};
  for (std::size_t i = 0; i < argument_count(); ++i) {
    if (site_.arguments[i].constant != nullptr) continue;
    operands.push_back(argument(i));
    operation.operands.push_back(type_of(i));
  }
  return write_or_ask(writer_, form(), outcome, valid(), operands, std::move(operation));
}

Scalar write_or_ask(KernelWriter& writer, Form form, std::string_view checked, const std::string& valid,
                    std::span<const Scalar> operands, DeferredOperation operation) {
  TIERCEL_CHECK(operands.size() <= kQuestionOperands);
  std::string question = std::to_string(writer.kernel().operations.size());
  for (const Scalar& operand : operands) question += fmt::format(", to_words({})", operand.value);
  writer.kernel().operations.push_back(std::move(operation));

  const std::string value = writer.variable(type_name(form), "{}");
  writer.open(fmt::format("if ({})", valid));
  const std::string outcome = writer.let("auto", checked);
  writer.line("{} = {};", value, cast_to(form, outcome + ".value"));
  writer.open(fmt::format("if (!{}.ok(){})", outcome, writer.forces_deferral() ? " || forced" : ""));
  const std::string answer = writer.let("Answer*", fmt::format("ask(arguments, {})", question));
  writer.stall_if(answer + " == nullptr", "kDeferred");
  writer.line("{0} = from_words<{1}>({{{2}->low, {2}->high}});", value, type_name(form), answer);
  writer.close();
  writer.close();
  return {form, value, valid};
}

Scalar write_call(KernelWriter& writer, const ExprPtr& expression) {
  CallWriter call(writer, expression);
  if (call.site().is_identity) return write_expression(writer, expression->arguments[0]);
  if (expression->kind != ExpressionKind::kCall) {
    if (const std::optional<Scalar> scalar = write_cast(call)) return *scalar;
    throw NotOnDevice(fmt::format("a cast from {} to {}", call.type_of(0).name(), expression->type.name()));
  }
  for (const auto write : {write_arithmetic, write_date_function, write_text_function}) {
    if (const std::optional<Scalar> scalar = write(call)) return *scalar;
  }
  throw NotOnDevice(fmt::format("this call of {}", call.name()));
}

}  // namespace tiercel::gpu
