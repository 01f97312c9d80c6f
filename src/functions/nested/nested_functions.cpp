// The functions behind the syntax of nested values: literals, subscripts, slices and fields.
#include <algorithm>

#include "common/error.h"
#include "functions/families.h"
#include "functions/nested/nested_support.h"
#include "types/packed_item.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

using enum TypeId;
using Bytes = std::string_view;

// Making values.

Vector pack_arguments(const Call& call) {
  std::vector<PackedItems> columns;
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    columns.push_back(pack_items(call.arguments[i], argument_type(call, i), call.row_count, call.arena));
  }
  return join_items(columns, nullptr, call.row_count, call.arena);
}

// Of no arguments, and of any number.
std::vector<ScalarFunction> packers(void (*bind)(Binding&), bool takes_names = false) {
  ScalarFunction packer = {.kernel = pack_arguments,
                           .bind = bind,
                           .analyze = [](CallSite& site) { site.facts.nullable = false; },
                           .sees_nulls = true,
                           .takes_names = takes_names};
  std::vector<ScalarFunction> overloads = {packer};
  packer.parameters = {kAnyType};
  packer.is_variadic = true;
  overloads.push_back(packer);
  return overloads;
}

Type unify_elements(Binding& binding) {
  const Type element = unify(binding.arguments);
  std::ranges::fill(binding.parameters, element);
  return element;
}

Schema named_fields(const Binding& binding) {
  Schema fields;
  for (const Operand& argument : binding.arguments) {
    if (argument.name.empty()) throw Error(ErrorCode::kInvalidQuery, "each field needs a name, as in name := value");
    fields.push_back({std::string(argument.name), argument.type});
  }
  return fields;
}

void bind_row(Binding& binding) {
  Schema fields;
  for (const Operand& argument : binding.arguments) fields.push_back({"", argument.type});
  binding.result = Type::structure(std::move(fields));
}

Vector make_maps(const Call& call) {
  const ListColumn keys = unpack_list_argument(call, 0);
  const ListColumn values = unpack_list_argument(call, 1);
  if (!std::equal(keys.offsets, keys.offsets + call.row_count + 1, values.offsets)) {
    throw Error(ErrorCode::kInvalidArgument, "the map key list does not align with the map value list");
  }
  const Type& type = call.site.type;
  const Vector columns[] = {keys.elements, values.elements};
  const Vector entries = pack_structs(columns, nullptr, type.element(), keys.offsets[call.row_count], call.arena);
  const Vector maps = pack_lists({keys.offsets, entries}, nullptr, type, call.row_count, call.arena);
  for (const StringRef& map : std::span(maps.values<StringRef>(), call.row_count)) check_map_keys(type, map.view());
  return maps;
}

// Taking them apart.

// Calls find(row, bytes) for the item that each active row of the first argument gives.
template <typename Find>
Vector extract_items(const Call& call, Find find) {
  const Vector values = active_argument(call, 0);
  auto* items = call.arena.allocate<Bytes>(call.row_count);
  for (std::size_t row = 0; row < call.row_count; ++row) {
    items[row] = values.is_valid(row) ? find(row, values.values<StringRef>()[row].view()) : Bytes();
  }
  return unpack_items({items, call.row_count}, call.site.type, call.arena);
}

// Walks the lists of one type, in constant time if their elements have one size.
class ListWalker {
 public:
  explicit ListWalker(const Type& list) : element_(list.element()), stride_(element_.packed_bytes().value_or(0)) {}

  std::int64_t length(Bytes list) const {
    return static_cast<std::int64_t>(stride_ != 0 ? list.size() / stride_ : packed::count_items(element_, list));
  }
  // The first `count` items, or all that there are.
  Bytes head(Bytes list, std::int64_t count) const {
    const auto wanted = static_cast<std::size_t>(std::clamp<std::int64_t>(count, 0, std::ssize(list)));
    if (stride_ != 0) return list.substr(0, wanted * stride_);
    Bytes rest = list;
    for (std::size_t i = 0; i < wanted && !rest.empty(); ++i) packed::take_item(element_, rest);
    return list.substr(0, list.size() - rest.size());
  }
  Bytes after(Bytes list, std::int64_t count) const { return list.substr(head(list, count).size()); }

  // Both ends are included, count from 1, and count from the end if they are negative.
  Bytes slice(Bytes list, std::int64_t first, std::int64_t last) const {
    const std::int64_t count = first < 0 || last < 0 ? length(list) : 0;
    return after(head(list, last < 0 ? count + last + 1 : last), first < 0 ? count + first : first - 1);
  }

 private:
  const Type& element_;
  std::size_t stride_;
};

Vector extract_elements(const Call& call) {
  const ListWalker walker(argument_type(call, 0));
  const detail::RowReader<std::int64_t> positions(call, 1);
  return extract_items(call,
                       [&](std::size_t row, Bytes list) { return walker.slice(list, positions[row], positions[row]); });
}

Vector slice_lists(const Call& call) {
  const ListWalker walker(call.site.type);
  return map_rows<Bytes, std::int64_t, std::int64_t>(
      call, [&](Bytes list, std::int64_t first, std::int64_t last) { return walker.slice(list, first, last); });
}

Vector slice_lists_by_step(const Call& call) {
  const ListWalker walker(call.site.type);
  std::vector<Bytes> items;
  return map_rows<Bytes, std::int64_t, std::int64_t, std::int64_t>(
      call, [&](Bytes list, std::int64_t first, std::int64_t last, std::int64_t step) {
        if (step == 0) throw Error(ErrorCode::kInvalidArgument, "the slice step cannot be zero");
        Bytes rest = step > 0 ? walker.slice(list, first, last) : walker.slice(list, last, first);
        char* const start = allocate_result_text(rest.size(), call.arena);
        for (items.clear(); !rest.empty();) items.push_back(packed::take_item(call.site.type.element(), rest));
        if (step < 0) std::ranges::reverse(items);
        char* out = start;
        for (Int128 i = 0; i < items.size(); i += step < 0 ? -Int128{step} : step)
          out = std::ranges::copy(items[static_cast<std::size_t>(i)], out).out;
        return Bytes(start, out);
      });
}

// By name, or in a tuple by its position from 1.
std::size_t field_position(const Type& type, const Value* key) {
  if (key == nullptr || key->is_null()) throw Error(ErrorCode::kInvalidQuery, "the name of a field must be a constant");
  if (key->type() != kVarchar) {
    if (key->as_integral() >= 1 && key->as_integral() <= type.fields().size())
      return static_cast<std::size_t>(key->as_integral() - 1);
  } else if (const std::optional<std::size_t> position = type.find_field(key->as_string())) {
    return *position;
  }
  std::vector<std::string> names;
  for (const Field& field : type.fields()) names.push_back(field.name);
  throw Error(ErrorCode::kUnknownColumn, "{} has no field \"{}\"", type.name(), key->to_string())
      .suggest(closest_name(key->to_string(), names));
}

std::vector<ScalarFunction> field_extractors() {
  ScalarFunction extractor = {
      .kernel =
          [](const Call& call) {
            const std::size_t field = field_position(argument_type(call, 0), call.site.arguments[1].constant);
            return unpack_field(active_argument(call, 0), argument_type(call, 0), field, call.row_count, call.arena);
          },
      .bind =
          [](Binding& binding) {
            const Type& type = binding.parameters[0];
            if (binding.parameters[1] != kVarchar && !type.is_tuple() &&
                binding.function->info->name != "struct_extract_at") {
              throw Error(ErrorCode::kTypeMismatch, "the fields of {} are chosen by name", type.name());
            }
            binding.result = type.fields()[field_position(type, binding.arguments[1].constant)].type;
          },
      .analyze = may_give_null,
      .folded_argument = 1};
  std::vector<ScalarFunction> overloads;
  for (const auto& [whole, key] : {std::pair(kStruct, kVarchar), {kStruct, kBigInt}, {kUnion, kVarchar}}) {
    extractor.parameters = {whole, key};
    overloads.push_back(extractor);
  }
  return overloads;
}

void append_comparable(const Type& type, Bytes items, std::string& key) {
  for (std::size_t position = 0; !items.empty(); ++position) {
    const Type& part = type.fields().at(type.has_fields() ? position : 0).type;
    const Bytes item = packed::take_item(part, items);
    const std::size_t end = key.size() + item.size();
    if (part.is_nested() && !packed::is_null(item)) {
      append_comparable(part, item.substr(1, item.size() - (part.has_fields() ? 1 : 2)), key += packed::kValue);
    } else {
      key += packed::comparable(part, item);
    }
    key.resize(end);  // Zeros end a list, and stand for an interval's months and days.
  }
}

Vector make_comparison_keys(const Call& call) {
  const PackedRows values(call, 0);
  return build_values(call, [&](std::size_t row, std::string& key) {
    append_comparable(call.site.type, values.bytes(row), key);
    return true;
  });
}

void register_makers(FunctionRegistry& registry) {
  registry.add_scalar({.name = "list_value",
                       .aliases = {"list_pack"},
                       .parameters = "x, ...",
                       .doc = "`[x, ...]`: a list.",
                       .example = {"[1, 2.5]", "[1.0, 2.5]"}},
                      packers([](Binding& binding) { binding.result = Type::list(unify_elements(binding)); }));
  registry.add_scalar({.name = "array_value",
                       .parameters = "x, ...",
                       .doc = "An array, whose type has its size.",
                       .example = {"typeof(array_value(1, 2))", "INTEGER[2]"}},
                      packers([](Binding& binding) {
                        binding.result = Type::array(unify_elements(binding), binding.arguments.size());
                      }));
  registry.add_scalar({.name = "struct_pack",
                       .parameters = "name := x, ...",
                       .doc = "`{name: x, ...}`: a struct.",
                       .example = {"{a: 1, b: 'x'}", "{'a': 1, 'b': x}"}},
                      packers([](Binding& binding) { binding.result = Type::structure(named_fields(binding)); }, true));
  registry.add_scalar({.name = "row",
                       .parameters = "x, ...",
                       .doc = "`(x, y, ...)`: a tuple, which is a struct without names.",
                       .example = {"(1, 'x')", "(1, x)"}},
                      packers(bind_row));
  registry.add_scalar(
      {.name = "map",
       .parameters = "[keys, values]",
       .doc = "`MAP {key: value, ...}`. No key may be NULL or repeat.",
       .example = {"map(['a', 'b'], [1, 2])", "{a=1, b=2}"}},
      {{.bind = [](Binding& binding) { binding.constant = Value::nested(Type::map(kNull, kNull), {}); }},
       {.parameters = {kList, kList},
        .kernel = make_maps,
        .bind =
            [](Binding& binding) {
              binding.result = Type::map(binding.parameters[0].element(), binding.parameters[1].element());
            },
        .can_fail = true}});
}

void register_parts(FunctionRegistry& registry) {
  registry.add_scalar({.name = "struct_extract",
                       .aliases = {"union_extract"},
                       .parameters = "struct, name",
                       .doc = "`struct.name`: a field, or a member of a union.",
                       .example = {"struct_extract({a: 1, b: 2}, 'b')", "2"}},
                      field_extractors());
  registry.add_scalar({"struct_extract_at",
                       {},
                       "struct, position",
                       "`tuple[position]`: the same, from 1.",
                       {"struct_extract_at({a: 5, b: 6}, 2)", "6"}},
                      {field_extractors()[1]});
  registry.add_overloads("array_extract", field_extractors());
  registry.add_overloads("array_extract",
                         {{.parameters = {kList, kBigInt},
                           .kernel = extract_elements,
                           .bind = [](Binding& binding) { binding.result = binding.parameters[0].element(); },
                           .analyze = may_give_null}});
  registry.add_overloads("array_slice", {{{kList, kBigInt, kBigInt}, kList, slice_lists},
                                         {.parameters = {kList, kBigInt, kBigInt, kBigInt},
                                          .result = kList,
                                          .kernel = slice_lists_by_step,
                                          .can_fail = true}});
}

}  // namespace

void register_nested_functions(FunctionRegistry& registry) {
  register_makers(registry);
  register_parts(registry);
  std::vector<ScalarFunction> keys;
  for (const TypeId kind : {kList, kArray, kMap, kStruct, kUnion}) keys.push_back({{kind}, kind, make_comparison_keys});
  registry.add_scalar({"comparison_key",
                       {},
                       "nested",
                       "The one form that it shares with all the values that equal it.",
                       {"comparison_key([-0.0::DOUBLE])", "[0.0]"}},
                      std::move(keys));
}

}  // namespace tiercel
