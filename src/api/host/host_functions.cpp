#include "api/host/host_functions.h"

#include <algorithm>

#include "api/host/host_aggregate.h"
#include "api/host/host_sources.h"
#include "common/ascii.h"
#include "functions/scalar_function.h"
#include "types/vector_ops.h"

namespace tiercel {

// The overloads of one name, which are all of one kind.
struct HostFunctions::Function {
  template <typename Kind>
  bool is() const {
    return std::holds_alternative<Kind>(overloads.front()->callbacks);
  }
  const HostOverload& choose(std::span<const Operand> arguments) const {
    return *static_cast<const HostOverload*>(choose_overload(info.name, signatures, arguments).host);
  }

  std::vector<std::shared_ptr<const HostOverload>> overloads;
  FunctionInfo info;
  std::vector<ScalarFunction> signatures;  // One for each overload. Only those of a scalar function can be run.
};

namespace {

Vector call_scalar(const Call& call) {
  const auto& overload = *static_cast<const HostOverload*>(call.site.function->host);
  const std::size_t count = call.active != nullptr ? count_set_bits(call.active, call.row_count) : call.row_count;
  if (count == 0) return flatten(null_vector(overload.result.full_lane()), call.row_count, call.arena);
  if (!call.state) call.state = std::make_shared<HostExchange>(overload);
  HostExchange& exchange = *static_cast<HostExchange*>(call.state.get());

  Batch arguments{{call.arguments.begin(), call.arguments.end()}, count};
  for (Vector& argument : std::span(arguments.columns).first(count == call.row_count ? 0 : arguments.columns.size())) {
    argument = compress(argument, call.active, call.row_count, count, call.arena);
  }
  const Vector values = overload.run([&] {
    const ArrowOwner<ArrowArray> batch = exchange.export_arguments(arguments);
    ExportedColumn given;
    std::get<HostOverload::Scalar>(overload.callbacks)
        .call(&tiercel_scalar_function::call, overload.arguments_schema.get(), batch.get(), given.schema.get(),
              given.array.get());
    return exchange.import_values(given, count, call.arena);
  });
  return count == call.row_count ? values : spread_rows(values, call.active, call.row_count, call.arena);
}

ScalarFunction signature_of(const HostOverload& overload, const FunctionInfo& info) {
  ScalarFunction signature{.parameters = overload.parameters, .result = overload.result};
  signature.info = &info;
  signature.host = &overload;
  if (const auto* scalar = std::get_if<HostOverload::Scalar>(&overload.callbacks)) {
    signature.kernel = call_scalar;
    signature.bind = [](Binding& binding) { binding.result = binding.function->result; };
    signature.analyze = [](CallSite& site) { site.facts.nullable = true; };
    signature.can_fail = true;
    signature.sees_nulls = (*scalar)->sees_nulls;
    signature.is_volatile = (*scalar)->is_volatile;
  }
  return signature;
}

std::shared_ptr<const TableSource> open_table(const HostFunctions::Function& function,
                                              std::span<const Value> arguments) {
  std::vector<Operand> operands;
  for (const Value& argument : arguments) operands.push_back({argument.type(), &argument, !argument.is_null()});
  const HostOverload& overload = function.choose(operands);
  return overload.run([&] {
    Arena arena(*overload.memory);
    Batch row{.row_count = 1};
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const ExprPtr cast = make_cast(make_constant(arguments[i]), overload.parameters[i]);
      row.columns.push_back(constant_vector(evaluate_constant(cast, *overload.memory), arena));
    }
    const ArrowOwner<ArrowArray> batch = HostExchange(overload).export_arguments(row);
    HostProducer producer;
    std::get<HostOverload::Table>(overload.callbacks)
        .call(&tiercel_table_function::open, overload.arguments_schema.get(), batch.get(), producer.get());
    return producer_table(std::move(producer), overload.memory)();
  });
}

class StatementRegistry final : public FunctionRegistry {
 public:
  explicit StatementRegistry(std::shared_ptr<const HostFunctions> functions) : functions_(std::move(functions)) {}

  std::span<const ScalarFunction> find_scalar(std::string_view name) const override {
    const HostFunctions::Function* function = find<HostOverload::Scalar>(name);
    return function != nullptr ? function->signatures : builtin_functions().find_scalar(name);
  }

  std::vector<const FunctionInfo*> scalar_functions() const override {
    std::vector<const FunctionInfo*> all = builtin_functions().scalar_functions();
    for (const auto& [name, function] : functions_->all()) {
      if (function->is<HostOverload::Scalar>()) all.push_back(&function->info);
    }
    return all;
  }

  bool has_host_aggregate(std::string_view name) const override {
    return find<HostOverload::Aggregate>(name) != nullptr;
  }

  const AggregateFunction* find_host_aggregate(std::string_view name,
                                               std::span<const Operand> arguments) const override {
    const HostFunctions::Function* function = find<HostOverload::Aggregate>(name);
    if (function == nullptr) return nullptr;
    const HostOverload& overload = function->choose(arguments);
    return &aggregates_.try_emplace(&overload, overload).first->second.function();
  }

  HostTableFunction find_host_table_function(std::string_view name) const override {
    const HostFunctions::Function* function = find<HostOverload::Table>(name);
    if (function == nullptr) return {};
    return [function](std::span<const Value> arguments) { return open_table(*function, arguments); };
  }

 private:
  template <typename Kind>
  const HostFunctions::Function* find(std::string_view name) const {
    const HostFunctions::Function* function = functions_->find(name);
    return function != nullptr && function->is<Kind>() ? function : nullptr;
  }

  std::shared_ptr<const HostFunctions> functions_;
  mutable std::map<const HostOverload*, HostAggregate> aggregates_;  // Only the thread that binds adds to it.
};

}  // namespace

const HostFunctions::Function* HostFunctions::find(std::string_view name) const {
  const auto found = functions_.find(ascii_lower(name));
  return found != functions_.end() ? found->second.get() : nullptr;
}

std::shared_ptr<const HostFunctions> HostFunctions::with(std::shared_ptr<const HostOverload> overload) const {
  const auto function = std::make_shared<Function>();
  if (const Function* known = find(overload->name)) function->overloads = known->overloads;
  for (const auto& other : function->overloads) {
    if (other->callbacks.index() == overload->callbacks.index() && other->parameters != overload->parameters) continue;
    throw Error(ErrorCode::kAlreadyExists, "the function {}() already exists", overload->name).hint("remove it first");
  }
  function->overloads.push_back(overload);
  function->info.name = overload->name;
  for (const auto& each : function->overloads) function->signatures.push_back(signature_of(*each, function->info));
  const auto changed = std::make_shared<HostFunctions>(*this);
  changed->functions_[overload->name] = function;
  return changed;
}

std::shared_ptr<const HostFunctions> HostFunctions::without(std::string_view name) const {
  const auto changed = std::make_shared<HostFunctions>(*this);
  if (changed->functions_.erase(ascii_lower(name)) == 0) {
    throw Error(ErrorCode::kUnknownFunction, "the host has added no function named \"{}\"", name);
  }
  return changed;
}

std::shared_ptr<const FunctionRegistry> make_statement_registry(std::shared_ptr<const HostFunctions> functions) {
  return std::make_shared<StatementRegistry>(std::move(functions));
}

}  // namespace tiercel
