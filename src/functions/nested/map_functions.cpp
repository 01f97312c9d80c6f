// Functions of maps. A map is a list of entries, each of which is the item of a key and the item of a value.
#include <algorithm>
#include <unordered_map>

#include "common/error.h"
#include "functions/families.h"
#include "functions/nested/nested_support.h"
#include "types/packed_item.h"

namespace tiercel {
namespace {

using enum TypeId;
using Bytes = std::string_view;

constexpr std::size_t kKey = 0;
constexpr std::size_t kValue = 1;

const Type& part_type(const Type& map, std::size_t part) { return map.element().fields()[part].type; }

std::array<Bytes, 2> split_entry(const Type& map, Bytes entry) {
  entry.remove_prefix(1);
  const Bytes key = packed::take_item(part_type(map, kKey), entry);
  return {key, entry};
}

template <std::size_t kPart>
ScalarFunction part_lister() {
  return {.parameters = {kMap},
          .kernel =
              [](const Call& call) {
                PackedRows maps(call, 0);
                return build_values(call, [&](std::size_t row, std::string& items) {
                  for (const Bytes entry : maps.items(row)) items += split_entry(argument_type(call, 0), entry)[kPart];
                  return true;
                });
              },
          .bind = [](Binding& binding) { binding.result = Type::list(part_type(binding.parameters[0], kPart)); }};
}

// The arguments after the map are compared with its parts, from `first_part` on.
void bind_search(Binding& binding, std::size_t first_part) {
  Type parts[] = {part_type(binding.parameters[0], kKey), part_type(binding.parameters[0], kValue)};
  for (std::size_t i = 1; i < binding.arguments.size(); ++i) {
    Type& part = parts[first_part + i - 1];
    const Operand operands[] = {{part}, binding.arguments[i]};
    binding.parameters[i] = part = unify_for_comparison(operands, true);
  }
  binding.parameters[0] = Type::map(parts[kKey], parts[kValue]);
}

// The value's item in the first entry that matches the arguments, or nothing.
std::span<const Bytes> search(const Call& call, std::size_t first_part) {
  const Type& type = argument_type(call, 0);
  const Vector maps = active_argument(call, 0);
  const PackedItems first = argument_items(call, 1);
  const PackedItems second = call.arguments.size() == 3 ? argument_items(call, 2) : PackedItems();
  const auto equal = [&](std::size_t part, Bytes a, Bytes b) {
    return packed::comparable(part_type(type, part), a) == packed::comparable(part_type(type, part), b);
  };
  const std::span found(call.arena.allocate_zeroed<Bytes>(call.row_count), call.row_count);
  for (std::size_t row = 0; row < call.row_count; ++row) {
    for (Bytes rest = maps.is_valid(row) ? maps.values<StringRef>()[row].view() : Bytes();
         !rest.empty() && found[row].empty();) {
      const std::array<Bytes, 2> entry = split_entry(type, packed::take_item(type.element(), rest));
      if (equal(first_part, entry[first_part], first[row]) &&
          (second.bytes == nullptr || equal(kValue, entry[kValue], second[row])))
        found[row] = entry[kValue];
    }
  }
  return found;
}

template <std::size_t kFirstPart>
ScalarFunction tester(std::vector<Type> parameters) {
  return {std::move(parameters), kBoolean,
          [](const Call& call) {
            return compute_rows(call,
                                [found = search(call, kFirstPart)](std::size_t row) { return !found[row].empty(); });
          },
          [](Binding& binding) { bind_search(binding, kFirstPart); }};
}

// A later map's value replaces an earlier one's, in its place.
Vector concatenate_maps(const Call& call) {
  std::vector<PackedRows> maps = packed_arguments(call, call.arguments.size());
  std::vector<Bytes> entries;
  return build_values(call, [&](std::size_t row, std::string& items) {
    std::unordered_map<Bytes, std::size_t> positions;
    entries.clear();
    for (PackedRows& map : maps) {
      for (const Bytes entry : map.items(row)) {
        const auto [place, is_new] = positions.emplace(split_entry(call.site.type, entry)[kKey], entries.size());
        (is_new ? entries.emplace_back() : entries[place->second]) = entry;
      }
    }
    for (const Bytes entry : entries) items += entry;
    return std::ranges::any_of(maps, [&](const PackedRows& map) { return !map.is_null(row); });
  });
}

void bind_concatenation(Binding& binding) {
  binding.result = unify(binding.arguments);
  if (binding.result == kNull) binding.constant = Value();
  if (binding.result != kNull && binding.result != kMap)
    throw Error(ErrorCode::kTypeMismatch, "map_concat() takes maps, not {}", binding.result.name());
  std::ranges::fill(binding.parameters, binding.result);
}

void bind_from_entries(Binding& binding) {
  const Type& entry = binding.parameters[0].element();
  if (entry != kNull && (entry != kStruct || entry.fields().size() != 2)) {
    throw Error(ErrorCode::kTypeMismatch, "map_from_entries() takes a list of structs of two fields, not {}",
                binding.parameters[0].name());
  }
  binding.result = entry == kNull ? Type::map(kNull, kNull) : Type::map(entry.fields()[0].type, entry.fields()[1].type);
  if (entry == kNull) binding.parameters[0] = Type::list(binding.result.element());
}

}  // namespace

void register_map_functions(FunctionRegistry& registry) {
  const ScalarFunction look_up = {
      .parameters = {kMap, kAnyType},
      .kernel = [](const Call& call) { return unpack_items(search(call, kKey), call.site.type, call.arena); },
      .bind =
          [](Binding& binding) {
            bind_search(binding, kKey);
            binding.result = part_type(binding.parameters[0], kValue);
          },
      .analyze = may_give_null};
  registry.add_scalar(
      {"map_extract_value", {}, "map, key", "`map[key]`: the key's value, or NULL.", {"MAP {'a': 1}['a']", "1"}},
      {look_up});
  registry.add_overloads("array_extract", {look_up});
  registry.add_scalar({"map_extract",
                       {"element_at"},
                       "map, key",
                       "A list of the key's value, or an empty one.",
                       {"map_extract(MAP {'a': 1}, 'a')", "[1]"}},
                      {{.parameters = {kMap, kAnyType},
                        .kernel =
                            [](const Call& call) {
                              const PackedRows maps(call, 0);
                              return compute_rows(call, [&, found = search(call, kKey)](std::size_t row) {
                                return maps.is_null(row) ? std::nullopt : std::optional(found[row]);
                              });
                            },
                        .bind =
                            [](Binding& binding) {
                              bind_search(binding, kKey);
                              binding.result = Type::list(part_type(binding.parameters[0], kValue));
                            },
                        .sees_nulls = true}});
  registry.add_scalar({"map_contains",
                       {},
                       "map, key",
                       "`key IN map`: whether it has the key.",
                       {"map_contains(MAP {'a': 1}, 'b')", "false"}},
                      {tester<kKey>({kMap, kAnyType})});
  registry.add_overloads("contains", {tester<kKey>({kMap, kAnyType})});
  registry.add_scalar({"map_contains_value",
                       {},
                       "map, value",
                       "Whether it has the value.",
                       {"map_contains_value(MAP {'a': 1}, 1)", "true"}},
                      {tester<kValue>({kMap, kAnyType})});
  registry.add_scalar({"map_contains_entry",
                       {},
                       "map, key, value",
                       "Whether the key has the value.",
                       {"map_contains_entry(MAP {'a': 1}, 'a', 2)", "false"}},
                      {tester<kKey>({kMap, kAnyType, kAnyType})});
  registry.add_scalar({"map_keys", {}, "map", "A list of the keys.", {"map_keys(MAP {'a': 1})", "[a]"}},
                      {part_lister<kKey>()});
  registry.add_scalar({"map_values", {}, "map", "A list of the values.", {"map_values(MAP {'a': 1})", "[1]"}},
                      {part_lister<kValue>()});
  registry.add_scalar(
      {"map_entries", {}, "map", "A list of the entries.", {"map_entries(MAP {'a': 1})", "[{'key': a, 'value': 1}]"}},
      {{.parameters = {kMap},
        .bind = [](Binding& binding) { binding.result = Type::list(binding.parameters[0].element()); },
        .analyze = keeps_bytes}});
  registry.add_scalar({"map_from_entries", {}, "list", "The reverse.", {"map_from_entries([('a', 1)])", "{a=1}"}},
                      {{.parameters = {kList},
                        .kernel =
                            [](const Call& call) {
                              return map_rows<Bytes>(call, [&](Bytes entries) {
                                check_map_keys(call.site.type, entries);
                                return entries;
                              });
                            },
                        .bind = bind_from_entries,
                        .can_fail = true}});
  registry.add_scalar({"map_concat",
                       {},
                       "map, ...",
                       "All the entries; the last value of a key holds.",
                       {"map_concat(MAP {'a': 1, 'b': 2}, MAP {'a': 3})", "{a=3, b=2}"}},
                      {{.parameters = {kAnyType, kAnyType},
                        .kernel = concatenate_maps,
                        .bind = bind_concatenation,
                        .sees_nulls = true,
                        .is_variadic = true}});
}

}  // namespace tiercel
