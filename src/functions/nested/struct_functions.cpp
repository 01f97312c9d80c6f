// Functions of structs, unions and enums.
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

// struct_insert(), struct_update() and struct_concat(). Of the fields with one name, the last holds.
enum class Merge : std::uint8_t { kInsert, kUpdate, kConcatenate };

template <Merge kMerge>
void bind_merge(Binding& binding) {
  const Type first = binding.parameters[0];
  Schema fields;
  for (const Operand& argument : binding.arguments) {
    if (kMerge == Merge::kConcatenate || &argument == binding.arguments.data()) {
      if (argument.type != kStruct || argument.type.is_tuple() != first.is_tuple()) {
        throw Error(ErrorCode::kTypeMismatch, "expected structs that all have names or all have none, not {}",
                    argument.type.name());
      }
      fields.insert(fields.end(), argument.type.fields().begin(), argument.type.fields().end());
    } else if (argument.name.empty() || first.is_tuple()) {
      throw Error(ErrorCode::kInvalidQuery, "each field needs a name, as in name := value");
    } else {
      const std::optional<std::size_t> known =
          kMerge == Merge::kUpdate ? first.find_field(argument.name) : std::nullopt;
      (known ? fields[*known] : fields.emplace_back()) = Field{std::string(argument.name), argument.type};
    }
  }
  binding.result = Type::structure(std::move(fields));
  // A kernel sees no names, so each new value comes as a union of one member.
  for (std::size_t i = 1; kMerge != Merge::kConcatenate && i < binding.arguments.size(); ++i) {
    binding.parameters[i] = Type::tagged_union({{std::string(binding.arguments[i].name), binding.parameters[i]}});
  }
}

Vector merge_structs(const Call& call) {
  const Type& result = call.site.type;
  std::vector<Vector> fields(result.fields().size());
  for (std::size_t i = 0, next = 0; i < call.arguments.size(); ++i) {
    const Type& type = argument_type(call, i);
    const std::vector<Vector> given = unpack_fields(call.arguments[i], type, call.row_count, call.arena);
    for (std::size_t field = type == kUnion ? 1 : 0; field < given.size(); ++field) {
      fields[result.is_tuple() ? next++ : result.find_field(type.fields()[field].name).value_or(0)] = given[field];
    }
  }
  return pack_structs(fields, nullptr, result, call.row_count, call.arena);
}

template <Merge kMerge>
std::vector<ScalarFunction> merger() {
  return {{.parameters = std::vector<Type>(kMerge == Merge::kConcatenate ? 1 : 2, kAnyType),
           .kernel = merge_structs,
           .bind = bind_merge<kMerge>,
           .sees_nulls = true,
           .is_variadic = true,
           .takes_names = true}};
}

// Each field that can be compared with the needle is, in one type.
void bind_search(Binding& binding) {
  const Type tuple = binding.parameters[0];
  if (!tuple.is_tuple()) throw Error(ErrorCode::kTypeMismatch, "only a tuple can be searched, not {}", tuple.name());
  std::vector<Type> types;
  Operand common = binding.arguments[1];
  std::vector<bool> compared;
  for (const Field& field : tuple.fields()) {
    const auto is_whole = [](const Type& type) { return type.is_integer() || type == kBoolean; };
    const bool fits = (is_whole(common.type) && is_whole(field.type)) || common.type == kNull || field.type == kNull ||
                      implicit_cast_cost(common.type, field.type) || implicit_cast_cost(field.type, common.type);
    const Operand operands[] = {{common.type}, {field.type}};
    if (fits) common = {unify(operands)};
    compared.push_back(fits);
  }
  for (const Field& field : tuple.fields()) types.push_back(compared[types.size()] ? common.type : field.type);
  binding.parameters = {tuple.with_field_types(std::move(types)), common.type};
}

template <typename Result>
Vector search_fields(const Call& call, Result result) {
  PackedRows tuples(call, 0);
  const Type& type = argument_type(call, 1);
  const PackedItems needles = argument_items(call, 1);
  return compute_rows(call, [&](std::size_t row) {
    const std::vector<Bytes>& items = tuples.items(row);
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (argument_type(call, 0).fields()[i].type == type &&
          packed::comparable(type, items[i]) == packed::comparable(type, needles[row]))
        return result(static_cast<std::int32_t>(i + 1));
    }
    return result(0);
  });
}

Value list_of_texts(std::span<const std::string> texts) {
  std::vector<Value> values;
  for (const std::string& text : texts) values.push_back(Value::varchar(text));
  return Value::nested(Type::list(kVarchar), values);
}

std::vector<std::string> field_names(const Type& type) {
  if (type.is_tuple()) throw Error(ErrorCode::kTypeMismatch, "the fields of {} have no names", type.name());
  std::vector<std::string> names;
  for (const Field& field : std::span(type.fields()).subspan(type == kUnion ? 1 : 0)) names.push_back(field.name);
  return names;
}

void register_structs(FunctionRegistry& registry) {
  registry.add_scalar({"struct_insert",
                       {},
                       "struct, name := x, ...",
                       "The struct with more fields.",
                       {"struct_insert({a: 1}, b := 2)", "{'a': 1, 'b': 2}"}},
                      merger<Merge::kInsert>());
  registry.add_scalar({"struct_update",
                       {},
                       "struct, name := x, ...",
                       "The struct with those fields replaced or added.",
                       {"struct_update({a: 1}, a := 'x')", "{'a': x}"}},
                      merger<Merge::kUpdate>());
  registry.add_scalar(
      {"struct_concat", {}, "struct, ...", "The fields of all.", {"struct_concat({a: 1}, {b: 2})", "{'a': 1, 'b': 2}"}},
      merger<Merge::kConcatenate>());
  registry.add_scalar(
      {"struct_keys", {}, "struct", "A list of the names of its fields.", {"struct_keys({a: 1})", "[a]"}},
      {{{kStruct},
        Type::list(kVarchar),
        [](const Call& call) {
          const Value names = list_of_texts(field_names(argument_type(call, 0)));
          return compute_rows(call, [bytes = keep_text(names.as_string(), call.arena)](std::size_t) { return bytes; });
        },
        [](Binding& binding) { field_names(binding.parameters[0]); }}});
  registry.add_scalar(
      {"struct_values", {}, "struct", "A tuple of its fields.", {"struct_values({a: 1, b: 2})", "(1, 2)"}},
      {{.parameters = {kStruct},
        .bind =
            [](Binding& binding) {
              Schema fields = binding.parameters[0].fields();
              for (Field& field : fields) field.name.clear();
              binding.result = Type::structure(std::move(fields));
            },
        .analyze = keeps_bytes}});
  const ScalarFunction contains = {
      {kStruct, kAnyType},
      kBoolean,
      [](const Call& call) { return search_fields(call, [](std::int32_t position) { return position != 0; }); },
      bind_search};
  registry.add_scalar({"struct_contains",
                       {"struct_has"},
                       "tuple, x",
                       "Whether a field equals x.",
                       {"struct_contains((1, 2), 2)", "true"}},
                      {contains});
  registry.add_overloads("contains", {contains});
  registry.add_scalar({"struct_position",
                       {"struct_indexof"},
                       "tuple, x",
                       "The position of the first such field, or NULL.",
                       {"struct_position((5, 6), 6)", "2"}},
                      {{.parameters = {kStruct, kAnyType},
                        .result = kInteger,
                        .kernel =
                            [](const Call& call) {
                              return search_fields(call, [](std::int32_t position) {
                                return position != 0 ? std::optional(position) : std::nullopt;
                              });
                            },
                        .bind = bind_search,
                        .analyze = may_give_null,
                        .sees_nulls = true}});
}

void register_unions(FunctionRegistry& registry) {
  registry.add_scalar(
      {"union_value", {}, "tag := x", "A union of one member.", {"typeof(union_value(n := 1))", "UNION(n INTEGER)"}},
      {{.parameters = {kAnyType},
        .kernel =
            [](const Call& call) {
              const Vector fields[] = {constant_vector(Value::integral(kUTinyInt, 0), call.arena), call.arguments[0]};
              return pack_structs(fields, nullptr, call.site.type, call.row_count, call.arena);
            },
        .bind =
            [](Binding& binding) {
              if (binding.arguments[0].name.empty())
                throw Error(ErrorCode::kInvalidQuery, "the member needs a tag, as in tag := value");
              binding.result = Type::tagged_union({{std::string(binding.arguments[0].name), binding.parameters[0]}});
            },
        .sees_nulls = true,
        .takes_names = true}});
  registry.add_scalar(
      {"union_tag",
       {},
       "union",
       "The tag of its member, as an ENUM.",
       {"union_tag('x'::UNION(n INTEGER, s TEXT))", "s"}},
      {{.parameters = {kUnion},
        .kernel =
            [](const Call& call) {
              return unpack_field(active_argument(call, 0), argument_type(call, 0), 0, call.row_count, call.arena);
            },
        .bind = [](Binding& binding) { binding.result = Type::enumeration(field_names(binding.parameters[0])); }}});
}

// Only the type of its argument matters.
ScalarFunction of_labels(Type result, void (*bind)(Binding&)) {
  return {.parameters = {kEnum}, .result = std::move(result), .bind = bind};
}

template <bool kLast>
void bind_end_label(Binding& binding) {
  const std::vector<std::string>& labels = binding.parameters[0].labels();
  binding.constant = labels.empty() ? Value::null(kVarchar) : Value::varchar(kLast ? labels.back() : labels.front());
}

Vector list_labels_between(const Call& call) {
  const std::span<const std::string> labels = argument_type(call, 0).labels();
  const detail::RowReader<std::int64_t> firsts(call, 0);
  const detail::RowReader<std::int64_t> lasts(call, 1);
  return build_values(call, [&](std::size_t row, std::string& items) {
    const auto first = static_cast<std::size_t>(call.arguments[0].is_valid(row) ? firsts[row] : 0);
    const std::size_t end = call.arguments[1].is_valid(row) ? static_cast<std::size_t>(lasts[row]) + 1 : labels.size();
    items = list_of_texts(labels.subspan(first, std::max(first, end) - first)).as_string();
    return true;
  });
}

void register_enums(FunctionRegistry& registry) {
  registry.add_scalar(
      {"enum_code", {}, "x", "The position of its label, from 0.", {"enum_code('b'::ENUM('a', 'b'))", "1"}},
      {{.parameters = {kEnum},
        .bind =
            [](Binding& binding) {
              const std::size_t count = binding.parameters[0].labels().size();
              binding.result = count < 256 ? kUTinyInt : count < 65'536 ? kUSmallInt : kUInteger;
            },
        .analyze = keeps_bytes}});
  registry.add_scalar(
      {"enum_first", {}, "x", "The first label of its type.", {"enum_first(NULL::ENUM('a', 'b'))", "a"}},
      {of_labels(kVarchar, bind_end_label<false>)});
  registry.add_scalar({"enum_last", {}, "x", "The last.", {"enum_last(NULL::ENUM('a', 'b'))", "b"}},
                      {of_labels(kVarchar, bind_end_label<true>)});
  registry.add_scalar({"enum_range", {}, "x", "A list of all.", {"enum_range(NULL::ENUM('a', 'b'))", "[a, b]"}},
                      {of_labels(Type::list(kVarchar), [](Binding& binding) {
                        binding.constant = list_of_texts(binding.parameters[0].labels());
                      })});
  registry.add_scalar({"enum_range_boundary",
                       {},
                       "first, last",
                       "A list of the labels between two; NULL stands for either end.",
                       {"enum_range_boundary('b'::ENUM('a', 'b', 'c'), NULL)", "[b, c]"}},
                      {{.parameters = {kAnyType, kAnyType},
                        .result = Type::list(kVarchar),
                        .kernel = list_labels_between,
                        .bind =
                            [](Binding& binding) {
                              const Type type = unify(binding.arguments);
                              if (type != kEnum)
                                throw Error(ErrorCode::kTypeMismatch, "enum_range_boundary() takes values of one ENUM");
                              binding.parameters = {type, type};
                            },
                        .sees_nulls = true}});
}

}  // namespace

void register_struct_functions(FunctionRegistry& registry) {
  register_structs(registry);
  register_unions(registry);
  register_enums(registry);
}

}  // namespace tiercel
