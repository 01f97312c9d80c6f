// Casts to and from nested types and ENUM. Each takes its values apart, casts the parts as columns, and packs them.
#include <algorithm>

#include "common/error.h"
#include "functions/nested/nested_support.h"
#include "types/nested_text.h"
#include "types/packed_item.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

using enum TypeId;
using Text = std::string_view;

Vector cast_part(const Call& call, Vector part, const Type& from, const Type& to, std::size_t count) {
  return cast_vector(part, from, to, count, call.site.null_on_error, call.arena);
}

// Fails, or under TRY_CAST makes NULL, the active rows that `is_sound` rejects. Returns the rows that are left.
template <typename IsSound>
const std::uint64_t* keep_sound_rows(const Call& call, IsSound is_sound) {
  const Vector verdicts = compute_rows(call, [&](std::size_t row) {
    return is_sound(row) ? core::Checked<bool>{true} : core::failure<bool>(core::Status::kInvalid);
  });
  return verdicts.validity != nullptr ? verdicts.validity : call.active;
}

// Packs elements that have their final type, and checks what an array or a map asks of them.
Vector finish_lists(const Call& call, const ListColumn& lists, const std::uint64_t* rows) {
  const Type& type = call.site.type;
  if (type == kArray) {
    const auto has_size = [&](std::size_t row) {
      return lists.offsets[row + 1] - lists.offsets[row] == type.array_size();
    };
    rows = intersect_validity(rows, keep_sound_rows(call, has_size), call.row_count, call.arena);
  }
  const Vector result = pack_lists(lists, rows, type, call.row_count, call.arena);
  for (std::size_t row = 0; type == kMap && row < call.row_count; ++row) {
    if (result.is_valid(row)) check_map_keys(type, result.values<StringRef>()[row].view());
  }
  return result;
}

Vector cast_lists(const Call& call) {
  ListColumn lists = unpack_list_argument(call, 0);
  lists.elements = cast_part(call, lists.elements, argument_type(call, 0).element(), call.site.type.element(),
                             lists.offsets[call.row_count]);
  return finish_lists(call, lists, call.active);
}

// For each field of `to`, its source: by name, or by position if either has no names.
std::vector<std::optional<std::size_t>> match_fields(const Type& from, const Type& to) {
  const bool by_position = from.is_tuple() || to.is_tuple();
  std::vector<std::optional<std::size_t>> sources;
  for (const Field& field : to.fields()) sources.push_back(by_position ? sources.size() : from.find_field(field.name));
  if (by_position && from.fields().size() != to.fields().size()) {
    throw Error(ErrorCode::kTypeMismatch, "cannot cast {} to {}, which has a different size", from.name(), to.name());
  }
  if (!from.fields().empty() && std::ranges::count(sources, std::optional<std::size_t>()) == std::ssize(sources)) {
    throw Error(ErrorCode::kTypeMismatch, "cannot cast {} to {}: they need at least one matching member", from.name(),
                to.name());
  }
  return sources;
}

std::vector<Vector> cast_fields(const Call& call, std::span<const Vector> given,
                                std::span<const std::optional<std::size_t>> sources) {
  const Schema& from = argument_type(call, 0).fields();
  std::vector<Vector> fields;
  for (const std::optional<std::size_t>& source : sources) {
    const Type& to = call.site.type.fields()[fields.size()].type;
    fields.push_back(source ? cast_part(call, given[*source], from[*source].type, to, call.row_count)
                            : null_vector(to.full_lane()));
  }
  return fields;
}

Vector cast_structs(const Call& call) {
  const Type& from = argument_type(call, 0);
  const std::vector<Vector> given = unpack_fields(active_argument(call, 0), from, call.row_count, call.arena);
  return pack_structs(cast_fields(call, given, match_fields(from, call.site.type)), nullptr, call.site.type,
                      call.row_count, call.arena);
}

Vector struct_to_map(const Call& call) {
  const Type& from = argument_type(call, 0);
  const Type& entry = call.site.type.element();
  const std::vector<Vector> given = unpack_fields(active_argument(call, 0), from, call.row_count, call.arena);
  std::vector<PackedItems> entries;
  for (const Field& field : from.fields()) {
    const Vector name = constant_vector(Value::varchar(field.name), call.arena);
    const Vector parts[] = {cast_vector(name, kVarchar, entry.fields()[0].type, call.row_count, false, call.arena),
                            cast_part(call, given[entries.size()], field.type, entry.fields()[1].type, call.row_count)};
    entries.push_back(
        pack_items(pack_structs(parts, nullptr, entry, call.row_count, call.arena), entry, call.row_count, call.arena));
  }
  return join_items(entries, nullptr, call.row_count, call.arena);
}

// Unions.

// The member that a value of the type converts to most cheaply.
std::size_t choose_member(const Type& from, const Type& to) {
  std::optional<std::size_t> best;
  int best_cost = 0;
  bool is_tied = false;
  for (std::size_t member = 1; member < to.fields().size(); ++member) {
    const Type& type = to.fields()[member].type;
    const std::optional<int> cost = type == from ? -1 : implicit_cast_cost(from, type);
    if (!cost || (best && *cost > best_cost)) continue;
    is_tied = best && *cost == best_cost;
    best = member;
    best_cost = *cost;
  }
  if (best && !is_tied) return *best;
  throw Error(ErrorCode::kConversion, "cannot cast {} to {}: {}", from.name(), to.name(),
              best ? "the member is ambiguous" : "no member takes it")
      .hint("use union_value(tag := value)");
}

Vector to_union(const Call& call) {
  const Type& to = call.site.type;
  const std::size_t member = choose_member(argument_type(call, 0), to);
  std::vector<Vector> fields;
  for (const Field& field : to.fields()) fields.push_back(null_vector(field.type.full_lane()));
  fields[0] = constant_vector(Value::integral(kUTinyInt, member - 1), call.arena);
  fields[member] =
      cast_part(call, active_argument(call, 0), argument_type(call, 0), to.fields()[member].type, call.row_count);
  return pack_structs(fields, nullptr, to, call.row_count, call.arena);
}

Vector cast_unions(const Call& call) {
  const Type& from = argument_type(call, 0);
  const Type& to = call.site.type;
  std::vector<std::optional<std::size_t>> sources(to.fields().size());
  std::vector<std::int32_t> new_tags;
  for (std::size_t member = 1; member < from.fields().size(); ++member) {
    const std::optional<std::size_t> target = to.find_field(from.fields()[member].name);
    if (!target) {
      throw Error(ErrorCode::kConversion, "cannot cast {} to {}, which has no member \"{}\"", from.name(), to.name(),
                  from.fields()[member].name);
    }
    sources[*target] = member;
    new_tags.push_back(static_cast<std::int32_t>(*target - 1));
  }
  const std::vector<Vector> given = unpack_fields(active_argument(call, 0), from, call.row_count, call.arena);
  std::vector<Vector> fields = cast_fields(call, given, sources);
  fields[0] = compute_rows(call, [&](std::size_t row) {
    return new_tags.at(static_cast<std::size_t>(given[0].values<std::int16_t>()[row]));
  });
  fields[0].validity = call.active;
  return pack_structs(fields, nullptr, to, call.row_count, call.arena);
}

// To and from text.

Vector nested_as_text(const Call& call) {
  return map_rows<Text>(call, [&](Text bytes) {
    return keep_text(Value::bytes(argument_type(call, 0), std::string(bytes)).to_string(), call.arena);
  });
}

// The texts of one column of parts. A part with no data is NULL.
Vector cast_texts(const Call& call, std::span<const Text> parts, const Type& to) {
  auto* texts = call.arena.allocate<StringRef>(parts.size());
  auto* validity = call.arena.allocate_zeroed<std::uint64_t>(mask_words(parts.size()));
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const bool is_verbatim = (to.is_nested() && !parts[i].starts_with('\'') && !parts[i].starts_with('"')) ||
                             parts[i].find_first_of("'\"") == Text::npos;
    texts[i] = is_verbatim ? StringRef(parts[i]) : copy_string(unquote_part(parts[i]), call.arena);
    if (parts[i].data() != nullptr && !is_null_word(parts[i])) set_bit(validity, i);
  }
  return cast_part(call, flat_vector(texts, validity), kVarchar, to, parts.size());
}

Vector text_to_lists(const Call& call) {
  const Type& to = call.site.type;
  const bool is_map = to == kMap;
  const auto* texts = active_argument(call, 0).values<StringRef>();
  auto* offsets = call.arena.allocate_zeroed<std::uint64_t>(call.row_count + 1);
  std::vector<TextPart> parts;
  std::vector<Text> keys;
  std::vector<Text> values;
  const std::uint64_t* rows = keep_sound_rows(call, [&](std::size_t row) {
    if (!split_nested_text(texts[row].view(), is_map ? '{' : '[', is_map ? '=' : '\0', parts)) return false;
    for (const TextPart& part : parts) {
      if (is_map) keys.push_back(part.name);
      values.push_back(part.value);
    }
    offsets[row + 1] = parts.size();
    return true;
  });
  for (std::size_t row = 0; row < call.row_count; ++row) offsets[row + 1] += offsets[row];
  if (!is_map) return finish_lists(call, {offsets, cast_texts(call, values, to.element())}, rows);
  const Schema& entry = to.element().fields();
  const Vector columns[] = {cast_texts(call, keys, entry[0].type), cast_texts(call, values, entry[1].type)};
  return finish_lists(call, {offsets, pack_structs(columns, nullptr, to.element(), values.size(), call.arena)}, rows);
}

Vector text_to_structs(const Call& call) {
  const Type& to = call.site.type;
  const auto* texts = active_argument(call, 0).values<StringRef>();
  std::vector<std::vector<Text>> columns(to.fields().size(), std::vector<Text>(call.row_count));
  std::vector<TextPart> parts;
  const std::uint64_t* rows = keep_sound_rows(call, [&](std::size_t row) {
    const bool by_position = split_nested_text(texts[row].view(), '(', '\0', parts);
    if (!by_position && !split_nested_text(texts[row].view(), '{', ':', parts)) return false;
    if (by_position && parts.size() > 1 && parts.back().value.empty()) parts.pop_back();
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const std::optional<std::size_t> field = by_position ? i : to.find_field(unquote_part(parts[i].name));
      if (!field || *field >= columns.size()) return false;
      columns[*field][row] = parts[i].value;
    }
    return true;
  });
  std::vector<Vector> fields;
  for (const Field& field : to.fields()) fields.push_back(cast_texts(call, columns[fields.size()], field.type));
  return pack_structs(fields, rows, to, call.row_count, call.arena);
}

// Enums.

Vector from_enum(const Call& call) {
  const std::vector<std::string>& labels = argument_type(call, 0).labels();
  Vector texts = map_rows<std::int64_t>(
      call, [&](std::int64_t code) { return keep_text(labels.at(static_cast<std::size_t>(code)), call.arena); });
  texts.validity = call.active;
  return cast_part(call, texts, kVarchar, call.site.type, call.row_count);
}

Vector text_to_enum(const Call& call) {
  return map_rows<Text>(call, [&](Text label) -> core::Checked<std::int32_t> {
    const std::optional<std::size_t> code = call.site.type.find_label(label);
    if (!code) return core::failure<std::int32_t>(core::Status::kInvalid);
    return {static_cast<std::int32_t>(*code)};
  });
}

}  // namespace

const ScalarFunction* composite_cast(const Type& from, const Type& to) {
  static const ScalarFunction kLists = {.kernel = cast_lists, .can_fail = true};
  static const ScalarFunction kStructs = {
      .kernel = cast_structs,
      .analyze = [](CallSite& site) { match_fields(site.arguments[0].type, site.type); },
      .can_fail = true};
  static const ScalarFunction kStructToMap = {.kernel = struct_to_map, .can_fail = true};
  static const ScalarFunction kToUnion = {.kernel = to_union, .can_fail = true};
  static const ScalarFunction kUnions = {.kernel = cast_unions, .can_fail = true};
  static const ScalarFunction kToText = {.kernel = nested_as_text};
  static const ScalarFunction kTextToLists = {.kernel = text_to_lists, .can_fail = true};
  static const ScalarFunction kTextToStructs = {.kernel = text_to_structs, .can_fail = true};
  static const ScalarFunction kFromEnum = {.kernel = from_enum,
                                           .analyze = [](CallSite& site) { site.can_fail = site.type != kVarchar; }};
  static const ScalarFunction kTextToEnum = {.kernel = text_to_enum, .can_fail = true};

  if (to == kUnion) return from == kUnion ? &kUnions : &kToUnion;
  if (from == kEnum) return &kFromEnum;
  if (from == kVarchar && to == kEnum) return &kTextToEnum;
  if (from == kVarchar && to.is_nested()) return to == kStruct ? &kTextToStructs : &kTextToLists;
  if (from.is_nested() && to == kVarchar) return &kToText;
  if (from.has_elements() && to.has_elements() && (from != kMap || to != kArray)) return &kLists;
  if (from == kStruct && to == kStruct) return &kStructs;
  return from == kStruct && to == kMap && !from.is_tuple() ? &kStructToMap : nullptr;
}

}  // namespace tiercel
