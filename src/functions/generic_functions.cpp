// Functions of values of any type.
#include <algorithm>

#include "common/error.h"
#include "functions/families.h"
#include "functions/row_adapter.h"
#include "types/core/comparison.h"
#include "types/vector_hash.h"

namespace tiercel {
namespace {

enum class Extreme : std::uint8_t { kLeast, kGreatest };

template <typename T>
Vector pick_extreme(const Call& call, Extreme extreme) {
  T* best = call.arena.allocate_zeroed<T>(call.row_count);
  auto* found = call.arena.allocate_zeroed<std::uint64_t>(mask_words(call.row_count));
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const Vector argument = argument_in_lane(call, i, lane_of<T>());
    for (std::size_t row = 0; row < call.row_count; ++row) {
      if (!argument.is_valid(row)) continue;
      const T& value = argument.values<T>()[argument.is_constant() ? 0 : row];
      const bool better =
          extreme == Extreme::kLeast ? core::is_less(value, best[row]) : core::is_less(best[row], value);
      if (better || !test_bit(found, row)) best[row] = value;
      set_bit(found, row);
    }
  }
  intersect_mask(found, call.active, call.row_count);
  return flat_vector(best, found);
}

void analyze_extreme(CallSite& site) {
  site.facts = site.arguments.front().facts;
  site.facts.dictionary = nullptr;
  for (const Analysis& argument : site.arguments) {
    site.facts.range = site.facts.range.unite(argument.facts.range);
    site.facts.nullable = site.facts.nullable && argument.facts.nullable;
    site.facts.max_string_bytes = std::max(site.facts.max_string_bytes, argument.facts.max_string_bytes);
  }
}

template <Extreme kExtreme>
ScalarFunction extreme_function() {
  return {.parameters = {kAnyType},
          .kernel =
              [](const Call& call) {
                const Lane lane = std::ranges::max(call.arguments, {}, &Vector::lane).lane;
                return dispatch_lane(lane, [&]<typename T>(T) { return pick_extreme<T>(call, kExtreme); });
              },
          .bind =
              [](Binding& binding) {
                binding.result = unify(binding.arguments);
                std::ranges::fill(binding.parameters, binding.result);
              },
          .analyze = analyze_extreme,
          .sees_nulls = true,
          .is_variadic = true};
}

Vector hash_rows(const Call& call) {
  auto* hashes = call.arena.allocate<std::uint64_t>(call.row_count);
  hash_vector(call.arguments.front(), call.row_count, hashes, call.arena);
  for (const Vector& argument : call.arguments.subspan(1))
    combine_hash_vector(argument, call.row_count, hashes, call.arena);
  return compute_rows(call, [hashes](std::size_t row) { return Int128{hashes[row]}; });
}

}  // namespace

void register_generic_functions(FunctionRegistry& registry) {
  registry.add_scalar({.name = "greatest",
                       .parameters = "x, ...",
                       .doc = "The greatest value that is not NULL.",
                       .example = {"greatest(3, NULL, 7)", "7"}},
                      {extreme_function<Extreme::kGreatest>()});
  registry.add_scalar({.name = "least",
                       .parameters = "x, ...",
                       .doc = "The least value that is not NULL.",
                       .example = {"least(3, NULL, 7)", "3"}},
                      {extreme_function<Extreme::kLeast>()});
  registry.add_scalar({.name = "try",
                       .parameters = "x",
                       .doc = "x, or NULL in a row where computing it fails because of a value.",
                       .example = {"coalesce(try(1 // 0), -1)", "-1"}},
                      {{.parameters = {kAnyType},
                        .bind = [](Binding& binding) { binding.result = binding.parameters.front(); },
                        .analyze = [](CallSite& site) { site.facts.nullable = true; },
                        .sees_nulls = true,
                        .catches_errors = true}});
  registry.add_scalar({.name = "error",
                       .parameters = "message",
                       .doc = "Fails the statement with the message.",
                       .example = {"CASE WHEN 1 > 2 THEN error('no') ELSE 1 END", "1"}},
                      {{.parameters = {TypeId::kVarchar},
                        .result = TypeId::kNull,
                        .kernel = per_row([](std::string_view message) -> bool {
                          throw Error(ErrorCode::kInvalidArgument, "{}", message);
                        }),
                        .analyze = [](CallSite& site) { site.facts.nullable = true; },
                        .can_fail = true,
                        .is_volatile = true}});
  registry.add_scalar({.name = "typeof",
                       .parameters = "x",
                       .doc = "The name of the type of x.",
                       .example = {"typeof(1.5)", "DECIMAL(2,1)"}},
                      {{.parameters = {kAnyType}, .result = TypeId::kVarchar, .bind = [](Binding& binding) {
                          const Type& type = binding.parameters.front();
                          binding.constant = Value::varchar(type == TypeId::kNull ? "\"NULL\"" : type.name());
                        }}});
  registry.add_scalar(
      {.name = "hash",
       .parameters = "x, ...",
       .doc = "A UBIGINT that is equal for equal values. It is not DuckDB's, and may change between releases.",
       .example = {"hash(1) = hash(1::BIGINT)", "true"}},
      {{.parameters = {kAnyType},
        .result = TypeId::kUBigInt,
        .kernel = hash_rows,
        .analyze = [](CallSite& site) { site.facts.nullable = false; },
        .sees_nulls = true,
        .is_variadic = true}});
}

}  // namespace tiercel
