#include "functions/nested/nested_support.h"

#include <algorithm>

#include "common/error.h"
#include "types/packed_item.h"
#include "types/vector_ops.h"

namespace tiercel {

Vector active_argument(const Call& call, std::size_t argument) {
  Vector values = flatten(call.arguments[argument], call.row_count, call.arena);
  values.validity = intersect_validity(values.validity, call.active, call.row_count, call.arena);
  return values;
}

ListColumn unpack_list_argument(const Call& call, std::size_t argument) {
  return unpack_lists(active_argument(call, argument), argument_type(call, argument), call.row_count, call.arena);
}

std::vector<std::string_view>& PackedRows::items(std::size_t row) {
  items_.clear();
  for (std::string_view rest = bytes(row); !rest.empty();) {
    items_.push_back(packed::take_item(type_.fields().at(type_.has_fields() ? items_.size() : 0).type, rest));
  }
  return items_;
}

std::vector<PackedRows> packed_arguments(const Call& call, std::size_t count) {
  std::vector<PackedRows> arguments;
  for (std::size_t i = 0; i < count; ++i) arguments.emplace_back(call, i);
  return arguments;
}

std::string null_item(const Type& type) {
  std::string item(type.packed_bytes().value_or(1), '\0');
  item.front() = packed::kNull;
  return item;
}

Vector build_values(const Call& call, FunctionRef<bool(std::size_t, std::string&)> fill) {
  std::string items;
  return compute_rows(call, [&](std::size_t row) -> std::optional<std::string_view> {
    items.clear();
    if (!fill(row, items)) return std::nullopt;
    return keep_text(items, call.arena);
  });
}

void check_list_length(Int128 length, const Type& element) {
  if (length * element.packed_bytes().value_or(1) <= kMaxStringBytes) return;
  throw Error(ErrorCode::kLimitExceeded, "a list of {} values of {} would exceed 2 GiB", length, element.name());
}

void bind_common_list(Binding& binding, std::size_t count) {
  std::vector<Operand> lists;
  for (const Type& list : std::span(binding.parameters).first(count)) lists.push_back({list});
  const Type common = unify(lists);
  std::fill_n(binding.parameters.begin(), count, common);
  if (binding.function->result.is_nested()) binding.result = common;
}

void bind_list_and_needle(Binding& binding) {
  const Operand operands[] = {{binding.parameters[0].element()}, binding.arguments[1]};
  binding.parameters[1] = unify(operands);
  binding.parameters[0] = Type::list(binding.parameters[1]);
}

Vector cast_vector(Vector values, const Type& from, const Type& to, std::size_t row_count, bool null_on_error,
                   Arena& arena) {
  if (from == to) return values;
  if (row_count == 0) return null_vector(to.full_lane());
  const CallSite site = analyze_call(cast_function(from, to), {{from, ValueFacts::unknown(from)}}, to, null_on_error);
  if (site.is_identity) return values;
  const Vector flat = flatten(values, row_count, arena);
  std::uint64_t random_state = 0;
  std::shared_ptr<void> state;
  Vector result = site.function->kernel({site, {&flat, 1}, row_count, flat.validity, arena, random_state, state});
  if (result.validity == nullptr) result.validity = flat.validity;
  return result;
}

void check_map_keys(const Type& map, std::string_view entries) {
  const Type& key_type = map.element().fields().front().type;
  std::vector<std::string_view> keys;
  while (!entries.empty()) {
    std::string_view entry = packed::take_item(map.element(), entries);
    if (packed::is_null(entry) || packed::is_null(entry.substr(1))) {
      throw Error(ErrorCode::kInvalidArgument, "map keys can not be NULL");
    }
    entry.remove_prefix(1);
    keys.push_back(packed::take_item(key_type, entry));
  }
  std::ranges::sort(keys);
  const auto repeated = std::ranges::adjacent_find(keys);
  if (repeated == keys.end()) return;
  throw Error(ErrorCode::kInvalidArgument, "map keys must be unique, but {} repeats",
              Value::bytes(Type::list(key_type), std::string(*repeated)).elements().front().to_sql());
}

}  // namespace tiercel
