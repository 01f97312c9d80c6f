#include "gpu/operators/group_states.h"

#include <algorithm>

#include "functions/aggregate/aggregate_function.h"
#include "gpu/codegen/calls.h"
#include "gpu/codegen/expressions.h"
#include "gpu/operators/chain.h"
#include "types/core/arithmetic.h"

namespace tiercel::gpu {
namespace {

constexpr std::size_t kMaxStateWords = 128;
// kUnboundedRows of them fit DECIMAL(38).
constexpr int kAddendBits = 78;
constexpr IntegerRange kSafeAddends = {-(Int128{1} << kAddendBits), Int128{1} << kAddendBits};

std::string word(const std::string& states, std::size_t offset) {
  return fmt::format("load_read_only({} + {})", states, offset);
}

// The last step of the CPU's avg.
DeferredOperation mean_on_cpu(const AggregateCall& call) {
  const auto evaluate = [function = call.function, type = call.arguments[0]->type](std::span<const Value> operands,
                                                                                   MemoryPool& memory) {
    Arena arena(memory);
    const AggregateArgument argument = {type, ValueFacts::unknown(type)};
    const Vector states[] = {flatten(constant_vector(operands[0], arena), 1, arena),
                             flatten(constant_vector(operands[1], arena), 1, arena)};
    const std::optional<AggregateRecipe> recipe = function->choose({&argument, 1});
    TIERCEL_CHECK(recipe.has_value());
    return value_at(recipe->finish({{&argument, 1}, states, 1, arena}), TypeId::kDouble, 0);
  };
  return {{TypeId::kHugeInt, TypeId::kBigInt}, evaluate};
}

}  // namespace

ExprPtr filtered_argument(const AggregateCall& call) {
  if (call.arguments.size() > 1) throw NotOnDevice(fmt::format("the aggregate {}", function_name(call)));
  if (!call.filter) return call.arguments.empty() ? nullptr : call.arguments[0];
  const ExprPtr value = call.arguments.empty() ? make_constant(Value::boolean(true)) : call.arguments[0];
  return make_case({call.filter, value, make_constant(Value::null(value->type))});
}

std::size_t GroupStates::add_state(Kind kind, const AggregateInput& input) {
  for (const State& state : states_) {
    const ExprPtr& known = state.input.argument;
    const bool same_argument =
        known && input.argument ? same_expression(*known, *input.argument) : known == input.argument;
    if (state.kind == kind && state.input.pass == input.pass && same_argument) return state.offset;
  }
  states_.push_back({kind, input, word_count_});
  word_count_ += kind == Kind::kWideSum ? 2 : 1;
  if (word_count_ > kMaxStateWords) throw NotOnDevice("so many aggregates");
  return states_.back().offset;
}

std::size_t GroupStates::add_count(AggregateInput input) {
  if (input.argument && !derive_facts(*input.argument, columns_).nullable && !can_fail(*input.argument, columns_)) {
    input.argument = nullptr;
  }
  return add_state(Kind::kCount, input);
}

std::size_t GroupStates::add_presence() {
  for (const State& state : states_) {
    if (!state.input.argument) return state.offset;
    const ValueFacts facts = derive_facts(*state.input.argument, columns_);
    if (state.kind == Kind::kSum && !facts.nullable && facts.range.min > 0) return state.offset;
  }
  return add_count({.pass = states_.empty() ? 0 : states_[0].input.pass});
}

GroupStates::Finish GroupStates::null_if_empty(Finish finish, const AggregateInput& input) {
  if (!may_be_empty_ && !derive_facts(*input.argument, columns_).nullable) return finish;
  return [finish = std::move(finish), count = add_count(input)](KernelWriter& writer, const std::string& states) {
    Scalar scalar = finish(writer, states);
    scalar.valid = writer.let("bool", word(states, count) + " != 0");
    scalar.value = writer.let(type_name(scalar.form), scalar.or_zero());
    return scalar;
  };
}

GroupStates::Finish GroupStates::add_sum(const AggregateInput& input, const IntegerRange& bound) {
  if (input.argument->type.is_floating()) {
    return [offset = add_state(Kind::kRealSum, input)](KernelWriter& writer, const std::string& states) {
      return Scalar{Form::kDouble, writer.let("double", fmt::format("bit_cast<double>({})", word(states, offset)))};
    };
  }
  const IntegerRange addends = derive_facts(*input.argument, columns_).range;
  const UInt128 largest = std::max(core::magnitude(addends.min), core::magnitude(addends.max));
  if (form_of(bound) != Form::kInt128 ||
      largest <= static_cast<UInt128>(INT64_MAX / std::max<Int128>(input.max_rows, 1))) {
    return [offset = add_state(Kind::kSum, input)](KernelWriter& writer, const std::string& states) {
      return Scalar{Form::kInt64, writer.let("Int64", word(states, offset))};
    };
  }
  return [offset = add_state(Kind::kWideSum, input)](KernelWriter& writer, const std::string& states) {
    return Scalar{Form::kInt128, writer.let("Int128", fmt::format("from_words<Int128>({{{}, {}}})",
                                                                  word(states, offset), word(states, offset + 1)))};
  };
}

GroupStates::Finish GroupStates::add_extreme(const AggregateInput& input, bool is_minimum) {
  const ValueFacts facts = derive_facts(*input.argument, columns_);
  const Form form = form_of(input.argument->type, facts);
  if (is_two_words(form)) throw NotOnDevice("min or max of plain text or of 128 bits");
  const std::size_t offset = add_state(is_minimum ? Kind::kMinimum : Kind::kMaximum, input);
  return [=, dictionary = facts.dictionary.get()](KernelWriter& writer, const std::string& states) {
    const std::string value = fmt::format("{}_of_order_word({}{})", is_real(form) ? "real" : "integer",
                                          is_minimum ? "~" : "", word(states, offset));
    return Scalar{form, writer.let(type_name(form), cast_to(form, value)), "true", dictionary};
  };
}

// Equal values agree in each word, so the maximum of each is one of them. Equal texts differ only in where they lie.
GroupStates::Finish GroupStates::add_common_value(const AggregateInput& input) {
  const ValueFacts facts = derive_facts(*input.argument, columns_);
  const Form form = form_of(input.argument->type, facts);
  const std::size_t low = add_state(Kind::kLowWord, input);
  const std::size_t high = is_two_words(form) ? add_state(Kind::kHighWord, input) : low;
  return [=, dictionary = facts.dictionary.get()](KernelWriter& writer, const std::string& states) {
    const std::string value =
        fmt::format("from_words<{}>({{{}, {}}})", type_name(form), word(states, low), word(states, high));
    return Scalar{form, writer.let(type_name(form), value), "true", dictionary};
  };
}

GroupStates::Result GroupStates::add_mean(const AggregateCall& call, const AggregateInput& input) {
  const Finish sum = add_sum(input, IntegerRange{});
  const std::size_t count_offset = add_count(input);
  const Type type = input.argument->type;
  const auto finish = [=, on_cpu = mean_on_cpu(call)](KernelWriter& writer, const std::string& states) {
    const Scalar operands[] = {sum(writer, states), {Form::kInt64, writer.let("Int64", word(states, count_offset))}};
    const std::string valid = writer.let("bool", operands[1].value + " != 0");
    if (type.is_floating()) {
      return Scalar{Form::kDouble,
                    writer.let("double", fmt::format("{} / double({})", operands[0].value, operands[1].value)), valid};
    }
    const std::string unit = writer.integer(Form::kInt128, core::power_of_ten(type.scale()));
    return write_or_ask(writer, Form::kDouble,
                        fmt::format("exact_mean({}, {}, {})", operands[0].value, operands[1].value, unit), valid,
                        operands, on_cpu);
  };
  return {finish, !type.is_floating()};
}

GroupStates::Result GroupStates::add(const AggregateCall& call, const AggregateInput& input,
                                     const ValueFacts& result_facts) {
  const std::string_view name = function_name(call);
  if (name == "count_star" || name == "count") {
    return {[offset = add_count(input)](KernelWriter& writer, const std::string& states) {
      return Scalar{Form::kInt64, writer.let("Int64", word(states, offset))};
    }};
  }
  if ((name == "sum" || name == "count_if") && call.type.is_numeric())
    return {null_if_empty(add_sum(input, result_facts.range), input)};
  if (name == "avg" && call.type == TypeId::kDouble) return add_mean(call, input);
  if (name == "min" || name == "bool_and") return {null_if_empty(add_extreme(input, /*is_minimum=*/true), input)};
  if (name == "max" || name == "bool_or") return {null_if_empty(add_extreme(input, /*is_minimum=*/false), input)};
  if (name == "any_value") return {null_if_empty(add_common_value(input), input)};
  throw NotOnDevice(fmt::format("this call of the aggregate {}", name));
}

std::string GroupStates::types() const {
  std::string text;
  for (const State& state : states_) {
    text += state.kind <= Kind::kSum       ? ", Sum"
            : state.kind == Kind::kWideSum ? ", WideSum"
            : state.kind == Kind::kRealSum ? ", RealSum"
                                           : ", Maximum";
  }
  return text;
}

std::string GroupStates::write_value(KernelWriter& writer, const State& state) {
  if (!state.input.argument) return "Int64(1)";
  const Scalar argument = write_expression(writer, state.input.argument);
  const auto word_or_zero = [&](const std::string& bits) {
    return fmt::format("({} ? {} : UInt64(0))", argument.valid, bits);
  };
  switch (state.kind) {
    case Kind::kCount:
      return cast_to(Form::kInt64, argument.valid);
    case Kind::kWideSum:
      if (!kSafeAddends.contains(derive_facts(*state.input.argument, writer.columns()).range)) {
        writer.stall_if(fmt::format("core::magnitude({}) >> {} != 0", argument.or_zero(), kAddendBits), "kHugeAddend");
      }
      return cast_to(std::max(argument.form, Form::kInt64), argument.or_zero());
    case Kind::kSum:
      return cast_to(Form::kInt64, argument.or_zero());
    case Kind::kRealSum:
      return argument.or_zero();
    case Kind::kMinimum:
    case Kind::kMaximum:
      return word_or_zero(fmt::format("{}order_word({})", state.kind == Kind::kMinimum ? "~" : "", argument.value));
    default:
      return word_or_zero(
          fmt::format("to_words({}).{}", argument.value, state.kind == Kind::kLowWord ? "low" : "high"));
  }
}

std::string GroupStates::write_values(KernelWriter& writer, std::size_t pass) const {
  std::string text;
  for (const State& state : states_)
    text += ", " + (state.input.pass == pass ? write_value(writer, state) : "Int64(0)");
  return text;
}

}  // namespace tiercel::gpu
