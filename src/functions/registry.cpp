#include "functions/registry.h"

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "common/ascii.h"
#include "common/error.h"
#include "functions/aggregate/aggregate_function.h"
#include "functions/scalar_function.h"
#include "functions/window/window_function.h"

namespace tiercel {
namespace {

// Functions that DuckDB documents. To call them unknown would suggest a typing mistake.
bool is_left_out(std::string_view name) {
  constexpr std::string_view kPrefixes[] = {"bitstring", "json", "md5_number", "parse_", "pg_", "variant_"};
  constexpr std::string_view kNames[] = {"alias",
                                         "current_schemas",
                                         "equi_width_bins",
                                         "histogram_exact",
                                         "remap_struct",
                                         "to_json",
                                         "bit_position",
                                         "can_cast_implicitly",
                                         "cast_to_type",
                                         "constant_or_null",
                                         "current_query",
                                         "get_bit",
                                         "get_current_time",
                                         "getvariable",
                                         "not_ilike_escape",
                                         "not_like_escape",
                                         "set_bit",
                                         "setval",
                                         "stats",
                                         "switch",
                                         "txid_current"};
  return std::ranges::count(kNames, name) != 0 ||
         std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

}  // namespace

struct FunctionRegistry::State {
  struct Entry {
    FunctionInfo info;
    std::vector<ScalarFunction> overloads;
  };
  std::deque<Entry> entries;  // A deque, since overloads and names point into it.
  std::unordered_map<std::string_view, Entry*> by_name;
};

FunctionRegistry::FunctionRegistry() : state_(std::make_unique<State>()) {}
FunctionRegistry::~FunctionRegistry() = default;

void FunctionRegistry::add_scalar(FunctionInfo info, std::vector<ScalarFunction> overloads) {
  State::Entry& entry = state_->entries.emplace_back(State::Entry{std::move(info), std::move(overloads)});
  for (ScalarFunction& overload : entry.overloads) overload.info = &entry.info;
  TIERCEL_CHECK(state_->by_name.emplace(entry.info.name, &entry).second);
  for (const std::string_view alias : entry.info.aliases) TIERCEL_CHECK(state_->by_name.emplace(alias, &entry).second);
}

void FunctionRegistry::add_overloads(std::string_view name, std::vector<ScalarFunction> overloads) {
  State::Entry& entry = *state_->by_name.at(name);
  for (ScalarFunction& overload : overloads) entry.overloads.emplace_back(std::move(overload)).info = &entry.info;
}

std::span<const ScalarFunction> FunctionRegistry::find_scalar(std::string_view name) const {
  const auto found = state_->by_name.find(ascii_lower(name));
  if (found == state_->by_name.end()) return {};
  return found->second->overloads;
}

std::vector<const FunctionInfo*> FunctionRegistry::scalar_functions() const {
  std::vector<const FunctionInfo*> functions;
  for (const State::Entry& entry : state_->entries) functions.push_back(&entry.info);
  return functions;
}

void FunctionRegistry::throw_unknown_function(std::string_view name) const {
  if (is_left_out(name)) throw Error(ErrorCode::kUnsupported, "the function {}() is not supported", name);
  std::vector<std::string> names;
  std::vector<const FunctionInfo*> functions = scalar_functions();
  for (const AggregateFunction& aggregate : aggregate_functions()) functions.push_back(&aggregate.info);
  for (const WindowFunction& window : window_functions()) functions.push_back(&window.info);
  for (const FunctionInfo* info : functions) {
    names.emplace_back(info->name);
    names.insert(names.end(), info->aliases.begin(), info->aliases.end());
  }
  throw Error(ErrorCode::kUnknownFunction, "there is no function named \"{}\"", name)
      .suggest(closest_name(name, names));
}

void throw_no_overload(std::string_view name, std::span<const Type> arguments,
                       std::span<const std::string> candidates) {
  std::string given;
  for (const Type& type : arguments) given.append(given.empty() ? "" : ", ").append(type.name());
  std::string accepted;
  for (const std::string& candidate : candidates) accepted += (accepted.empty() ? "(" : ", (") + candidate + ")";
  throw Error(ErrorCode::kTypeMismatch, "no function matches {}({})", name, given)
      .hint(fmt::format("add an explicit cast; {} takes {}", name, accepted));
}

}  // namespace tiercel
