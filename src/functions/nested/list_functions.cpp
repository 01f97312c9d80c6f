// Functions that make lists, or make them from other lists.
#include <algorithm>

#include "common/error.h"
#include "functions/families.h"
#include "functions/nested/nested_support.h"
#include "functions/series_steps.h"
#include "types/packed_item.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

using enum TypeId;
using Bytes = std::string_view;

Vector concatenate_lists(const Call& call) {
  const std::vector<PackedRows> lists = packed_arguments(call, call.arguments.size());
  return build_values(call, [&](std::size_t row, std::string& items) {
    for (const PackedRows& list : lists) items += list.bytes(row);
    return true;
  });
}

// `nulls` is what the call gives if every argument is a bare NULL.
void bind_concatenation(Binding& binding, Value nulls) {
  bind_common_list(binding, binding.parameters.size());
  if (std::ranges::all_of(binding.arguments, [](const Operand& list) { return list.type == kNull; }))
    binding.constant = std::move(nulls);
}

template <std::size_t kList>
ScalarFunction adder() {
  return {.parameters = {kList == 0 ? TypeId::kList : kAnyType, kList == 0 ? kAnyType : TypeId::kList},
          .kernel =
              [](const Call& call) {
                const PackedRows lists(call, kList);
                const PackedItems added = argument_items(call, 1 - kList);
                return build_values(call, [&](std::size_t row, std::string& items) {
                  (items += lists.bytes(row)).insert(kList == 0 ? items.size() : 0, added[row]);
                  return true;
                });
              },
          .bind =
              [](Binding& binding) {
                const Operand elements[] = {{binding.parameters[kList].element()}, binding.arguments[1 - kList]};
                binding.parameters[1 - kList] = unify(elements);
                binding.result = binding.parameters[kList] = Type::list(binding.parameters[1 - kList]);
              },
          .sees_nulls = true};
}

// A list from the items of the first argument, which `edit` has changed.
template <void (*kEdit)(std::vector<Bytes>& items)>
Vector edit_items(const Call& call) {
  PackedRows lists(call, 0);
  return build_values(call, [&](std::size_t row, std::string& result) {
    std::vector<Bytes>& items = lists.items(row);
    if (!items.empty()) kEdit(items);
    for (const Bytes item : items) result += item;
    return true;
  });
}

void reverse_items(std::vector<Bytes>& items) { std::ranges::reverse(items); }
void drop_first(std::vector<Bytes>& items) { items.front() = {}; }
void drop_last(std::vector<Bytes>& items) { items.pop_back(); }
void open_lists(std::vector<Bytes>& items) {
  for (Bytes& item : items) item = packed::is_null(item) ? Bytes() : item.substr(1, item.size() - 2);
}

void bind_flatten(Binding& binding) {
  const Type inner = binding.parameters[0].element();
  if (inner != kNull && inner != kList && inner != kArray)
    throw Error(ErrorCode::kTypeMismatch, "flatten() takes a list of lists, not {}", binding.parameters[0].name());
  binding.result = Type::list(inner == kNull ? inner : inner.element());
  binding.parameters[0] = Type::list(binding.result);
}

Vector resize_lists(const Call& call) {
  PackedRows lists(call, 0);
  const Vector sizes = to_lane(call.arguments[1], call.row_count, Lane::kInt64, call.arena);
  const std::string null = null_item(call.site.type.element());
  const PackedItems fills = call.arguments.size() == 3 ? argument_items(call, 2) : PackedItems();
  return build_values(call, [&](std::size_t row, std::string& result) {
    if (lists.is_null(row)) return false;
    const std::int64_t size = sizes.is_valid(row) ? sizes.values<std::int64_t>()[row] : 0;
    if (size < 0) throw Error(ErrorCode::kInvalidArgument, "a list cannot have {} elements", size);
    const std::vector<Bytes>& items = lists.items(row);
    const Bytes fill = fills.bytes != nullptr ? fills[row] : null;
    check_result_size(static_cast<UInt128>(size) * fill.size());
    for (std::size_t i = 0; i < static_cast<std::size_t>(size); ++i) result += i < items.size() ? items[i] : fill;
    return true;
  });
}

// list_select() takes positions, and list_where() a mask.
Vector pick_elements(const Call& call) {
  PackedRows lists(call, 0);
  const ListColumn picks = unpack_list_argument(call, 1);
  const bool is_mask = argument_type(call, 1).element() == kBoolean;
  const Vector numbers = to_lane(picks.elements, picks.offsets[call.row_count], Lane::kInt64, call.arena);
  const std::string null = null_item(call.site.type.element());
  return build_values(call, [&](std::size_t row, std::string& result) {
    const std::vector<Bytes>& items = lists.items(row);
    for (std::size_t i = picks.offsets[row]; i < picks.offsets[row + 1]; ++i) {
      if (!numbers.is_valid(i))
        throw Error(ErrorCode::kInvalidArgument, "the second list of {}() cannot have a NULL",
                    call.site.function->info->name);
      const std::int64_t number = numbers.values<std::int64_t>()[i];
      const std::size_t position = is_mask ? i - picks.offsets[row] : static_cast<std::size_t>(number) - 1;
      if (!is_mask || number != 0) result += position < items.size() ? items[position] : null;
      check_result_size(result.size());
    }
    return true;
  });
}

Vector zip_lists(const Call& call) {
  const Schema& fields = call.site.type.element().fields();
  std::vector<PackedRows> lists = packed_arguments(call, fields.size());
  const Vector truncates = fields.size() < call.arguments.size()
                               ? to_lane(call.arguments.back(), call.row_count, Lane::kInt8, call.arena)
                               : null_vector(Lane::kInt8);
  std::vector<std::string> nulls;
  for (const Field& field : fields) nulls.push_back(null_item(field.type));
  std::vector<std::span<const Bytes>> items(fields.size());
  return build_values(call, [&](std::size_t row, std::string& result) {
    for (std::size_t i = 0; i < fields.size(); ++i) items[i] = lists[i].items(row);
    const auto [shortest, longest] = std::ranges::minmax(items, {}, &std::span<const Bytes>::size);
    const std::size_t length =
        (truncates.is_valid(row) && truncates.values<std::int8_t>()[row] != 0 ? shortest : longest).size();
    for (std::size_t position = 0; position < length; ++position) {
      result += packed::kValue;
      for (std::size_t i = 0; i < fields.size(); ++i)
        result += position < items[i].size() ? items[i][position] : nulls[i];
    }
    return true;
  });
}

void bind_zip(Binding& binding) {
  Schema fields;
  for (Type& list : std::span(binding.parameters)
                        .first(binding.parameters.size() - (binding.parameters.back() == kBoolean ? 1 : 0))) {
    if (list != kNull && list != kList && list != kArray)
      throw Error(ErrorCode::kTypeMismatch, "list_zip() takes lists, not {}", list.name());
    list = Type::list(fields.emplace_back("", list == kNull ? list : list.element()).type);
  }
  if (fields.empty()) throw Error(ErrorCode::kTypeMismatch, "list_zip() takes at least one list");
  binding.result = Type::list(Type::structure(std::move(fields)));
}

// An upper bound, so that a list too long is refused before it is made.
Int128 count_terms(Int128 distance, std::int64_t step) { return distance / step; }
Int128 count_terms(Int128 distance, const Interval& step) { return distance / core::interval_length(step) * 28 / 31; }

template <typename Step, bool kIncludesStop>
Vector make_series(const Call& call) {
  const std::size_t count = call.arguments.size();
  const detail::RowReader<std::int64_t> starts(call, 0);
  const detail::RowReader<std::int64_t> stops(call, count > 1 ? 1 : 0);
  const detail::RowReader<Step> steps(call, count - 1);
  return build_values(call, [&](std::size_t row, std::string& items) {
    std::int64_t term = count > 1 ? starts[row] : 0;
    Step step = steps[row];
    if constexpr (std::is_integral_v<Step>) {
      if (count < 3) step = 1;
      if (step == 0) return true;
    }
    const bool rises = series::ascends(term, stops[row], step);
    check_list_length(count_terms(Int128{stops[row]} - term, step), kBigInt);
    for (char item[1 + sizeof(term)] = {packed::kValue};
         term == stops[row] ? kIncludesStop : (term < stops[row]) == rises;) {
      packed::write_fixed(term, item + 1);
      items.append(item, sizeof(item));
      if (!series::advance(term, step)) break;
    }
    return true;
  });
}

template <bool kIncludesStop>
std::vector<ScalarFunction> series_overloads() {
  std::vector<ScalarFunction> overloads = {
      {.parameters = {kTimestamp, kTimestamp, kInterval},
       .result = Type::list(kTimestamp),
       .kernel = make_series<Interval, kIncludesStop>,
       .bind = [](Binding& binding) { binding.result = Type::list(timestamp_like(binding.arguments)); },
       .can_fail = true}};
  for (std::size_t count = 1; count <= 3; ++count) {
    overloads.push_back({.parameters = std::vector<Type>(count, kBigInt),
                         .result = Type::list(kBigInt),
                         .kernel = make_series<std::int64_t, kIncludesStop>,
                         .can_fail = true});
  }
  return overloads;
}

// Of a list, only the first dimension has a length.
Vector measure_dimension(const Call& call) {
  return map_rows<Bytes, std::int64_t>(call, [&](Bytes list, std::int64_t dimension) {
    const Type* type = &argument_type(call, 0);
    if (dimension == 1) return static_cast<std::int64_t>(packed::count_items(type->element(), list));
    for (std::int64_t level = 1; level < dimension && *type == kArray; ++level) type = &type->element();
    if (dimension < 1 || *type != kArray)
      throw Error(ErrorCode::kInvalidArgument, "{} has no fixed length in dimension {}", argument_type(call, 0).name(),
                  dimension);
    return static_cast<std::int64_t>(type->array_size());
  });
}

void register_joins(FunctionRegistry& registry) {
  ScalarFunction concatenation = {.parameters = {kList},
                                  .result = kList,
                                  .kernel = concatenate_lists,
                                  .bind = [](Binding& binding) { bind_concatenation(binding, Value()); },
                                  .sees_nulls = true,
                                  .is_variadic = true};
  registry.add_scalar({"list_concat",
                       {"list_cat", "array_concat", "array_cat"},
                       "list, ...",
                       "The lists end to end. A NULL counts as empty, though under `||` it gives NULL.",
                       {"list_concat([1], NULL, [2])", "[1, 2]"}},
                      {concatenation});
  concatenation.bind = [](Binding& binding) { bind_concatenation(binding, Value::varchar("")); };
  registry.add_overloads("concat", {concatenation});
  registry.add_overloads(
      "||", {{{kList, kList}, kList, concatenate_lists, [](Binding& binding) { bind_common_list(binding, 2); }}});
  registry.add_scalar({"list_append",
                       {"array_append", "array_push_back"},
                       "list, x",
                       "The list with x at its end.",
                       {"list_append([1], 2)", "[1, 2]"}},
                      {adder<0>()});
  registry.add_scalar({"list_prepend",
                       {"array_prepend"},
                       "x, list",
                       "The list with x at its start.",
                       {"list_prepend(0, [1])", "[0, 1]"}},
                      {adder<1>()});
  ScalarFunction push_front = adder<0>();
  push_front.kernel = [](const Call& call) {
    const PackedRows lists(call, 0);
    const PackedItems added = argument_items(call, 1);
    return build_values(call, [&](std::size_t row, std::string& items) {
      return !items.append(added[row]).append(lists.bytes(row)).empty();
    });
  };
  registry.add_scalar({"array_push_front", {}, "list, x", "The same.", {"array_push_front([1], 0)", "[0, 1]"}},
                      {push_front});
  registry.add_scalar(
      {"flatten", {}, "lists", "The inner lists end to end.", {"flatten([[1], NULL, [2, 3]])", "[1, 2, 3]"}},
      {{{kList}, kList, edit_items<open_lists>, bind_flatten}});
  registry.add_scalar(
      {"list_zip",
       {"array_zip"},
       "list, ...[, truncate]",
       "A tuple for each position of the longest list, or with `true` of the shortest.",
       {"list_zip([1, 2], ['a'])", "[(1, a), (2, NULL)]"}},
      {{.parameters = {kAnyType}, .kernel = zip_lists, .bind = bind_zip, .sees_nulls = true, .is_variadic = true}});
}

void register_edits(FunctionRegistry& registry) {
  registry.add_scalar(
      {"list_reverse", {"array_reverse"}, "list", "The elements from the last.", {"list_reverse([1, 2])", "[2, 1]"}},
      {{{kList}, kList, edit_items<reverse_items>}});
  registry.add_scalar({"array_pop_front", {}, "list", "All but the first element.", {"array_pop_front([1, 2])", "[2]"}},
                      {{{kList}, kList, edit_items<drop_first>}});
  registry.add_scalar({"array_pop_back", {}, "list", "All but the last element.", {"array_pop_back([1, 2])", "[1]"}},
                      {{{kList}, kList, edit_items<drop_last>}});
  ScalarFunction resize = {
      .parameters = {kList, kBigInt}, .result = kList, .kernel = resize_lists, .can_fail = true, .sees_nulls = true};
  ScalarFunction filling = resize;
  filling.parameters.emplace_back(kAnyType);
  filling.bind = [](Binding& binding) { binding.parameters[2] = binding.result.element(); };
  registry.add_scalar({"list_resize",
                       {"array_resize"},
                       "list, size[, fill]",
                       "The list cut, or padded, to the size.",
                       {"list_resize([1], 3, 0)", "[1, 0, 0]"}},
                      {resize, filling});
  registry.add_scalar(
      {"list_select",
       {"array_select"},
       "list, positions",
       "The element at each position.",
       {"list_select([5, 6], [2, 9])", "[6, NULL]"}},
      {{.parameters = {kList, Type::list(kBigInt)}, .result = kList, .kernel = pick_elements, .can_fail = true}});
  registry.add_scalar(
      {"list_where",
       {"array_where"},
       "list, mask",
       "The elements where the mask is true.",
       {"list_where([5, 6], [false, true])", "[6]"}},
      {{.parameters = {kList, Type::list(kBoolean)}, .result = kList, .kernel = pick_elements, .can_fail = true}});
}

}  // namespace

void register_list_functions(FunctionRegistry& registry) {
  register_joins(registry);
  register_edits(registry);
  registry.add_scalar({"range",
                       {},
                       "[start, ]stop[, step]",
                       "The integers or timestamps from the start, up to the stop.",
                       {"range(1, 7, 3)", "[1, 4]"}},
                      series_overloads<false>());
  registry.add_scalar({"generate_series",
                       {},
                       "[start, ]stop[, step]",
                       "The same, with the stop.",
                       {"generate_series(1, 7, 3)", "[1, 4, 7]"}},
                      series_overloads<true>());
  const Kernel length = [](const Call& call) {
    return map_rows<Bytes>(call, [&](Bytes list) {
      return static_cast<std::int64_t>(packed::count_items(argument_type(call, 0).element(), list));
    });
  };
  registry.add_scalar(
      {"array_length",
       {},
       "list[, dimension]",
       "The number of elements, as `length(list)` gives it.",
       {"array_length([5, 6], 1)", "2"}},
      {{{kList}, kBigInt, length},
       {.parameters = {kList, kBigInt}, .result = kBigInt, .kernel = measure_dimension, .can_fail = true},
       {.parameters = {kArray, kBigInt}, .result = kBigInt, .kernel = measure_dimension, .can_fail = true}});
  registry.add_overloads("length", {{{kList}, kBigInt, length}});
  registry.add_scalar({"cardinality", {}, "map", "The number of entries.", {"cardinality(MAP {'a': 1})", "1"}},
                      {{{kMap}, kUBigInt, length}});
}

}  // namespace tiercel
