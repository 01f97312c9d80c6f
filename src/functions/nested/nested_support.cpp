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
