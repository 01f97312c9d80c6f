// The names of types.
#include <algorithm>

#include "common/keywords.h"
#include "parser/grammar.h"
#include "parser/literals.h"

namespace tiercel::syntax {
namespace {

struct TypeSpelling {
  std::string_view name;
  TypeId id;
  bool is_keyword = false;  // Printed as the type's own name, rather than as it was typed.
};

constexpr TypeSpelling kSpellings[] = {
    {"integer", TypeId::kInteger, true},
    {"int", TypeId::kInteger, true},
    {"int4", TypeId::kInteger},
    {"int32", TypeId::kInteger},
    {"signed", TypeId::kInteger},
    {"integral", TypeId::kInteger},
    {"bigint", TypeId::kBigInt, true},
    {"int8", TypeId::kBigInt},
    {"int64", TypeId::kBigInt},
    {"long", TypeId::kBigInt},
    {"oid", TypeId::kBigInt},
    {"smallint", TypeId::kSmallInt, true},
    {"int2", TypeId::kSmallInt},
    {"int16", TypeId::kSmallInt},
    {"short", TypeId::kSmallInt},
    {"tinyint", TypeId::kTinyInt},
    {"int1", TypeId::kTinyInt},
    {"hugeint", TypeId::kHugeInt},
    {"int128", TypeId::kHugeInt},
    {"utinyint", TypeId::kUTinyInt},
    {"uint8", TypeId::kUTinyInt},
    {"usmallint", TypeId::kUSmallInt},
    {"uint16", TypeId::kUSmallInt},
    {"uinteger", TypeId::kUInteger},
    {"uint32", TypeId::kUInteger},
    {"ubigint", TypeId::kUBigInt},
    {"uint64", TypeId::kUBigInt},
    {"boolean", TypeId::kBoolean, true},
    {"bool", TypeId::kBoolean},
    {"logical", TypeId::kBoolean},
    {"decimal", TypeId::kDecimal, true},
    {"dec", TypeId::kDecimal, true},
    {"numeric", TypeId::kDecimal, true},
    {"float", TypeId::kFloat, true},
    {"real", TypeId::kFloat, true},
    {"float4", TypeId::kFloat},
    {"double", TypeId::kDouble, true},
    {"float8", TypeId::kDouble},
    {"varchar", TypeId::kVarchar, true},
    {"char", TypeId::kVarchar, true},
    {"character", TypeId::kVarchar, true},
    {"nchar", TypeId::kVarchar, true},
    {"text", TypeId::kVarchar},
    {"string", TypeId::kVarchar},
    {"bpchar", TypeId::kVarchar},
    {"nvarchar", TypeId::kVarchar},
    {"blob", TypeId::kBlob},
    {"bytea", TypeId::kBlob},
    {"binary", TypeId::kBlob},
    {"varbinary", TypeId::kBlob},
    {"date", TypeId::kDate},
    {"timestamp", TypeId::kTimestamp, true},
    {"datetime", TypeId::kTimestamp},
    {"timestamp_us", TypeId::kTimestamp},
    {"timestamptz", TypeId::kTimestampTz},
    {"timestamp_s", TypeId::kTimestampS},
    {"timestamp_ms", TypeId::kTimestampMs},
    {"timestamp_ns", TypeId::kTimestampNs},
    {"time", TypeId::kTime, true},
    {"uuid", TypeId::kUuid},
    {"guid", TypeId::kUuid},
    {"interval", TypeId::kInterval, true},
};

constexpr std::string_view kUnsupportedTypes[] = {
    "timetz", "time_ns", "uhugeint", "uint128", "bit", "bitstring", "bignum", "varint", "json", "variant", "geometry",
};

const TypeSpelling& find_spelling(const Name& name) {
  const auto matches = [&](std::string_view spelling) { return equal_ignoring_case(spelling, name.text); };
  const auto* found = std::ranges::find_if(kSpellings, matches, &TypeSpelling::name);
  if (found != std::end(kSpellings)) return *found;
  if (std::ranges::any_of(kUnsupportedTypes, matches)) {
    throw Error(ErrorCode::kUnsupported, "the type {} is not supported", upper_case(name.text)).at(name.span);
  }
  std::vector<std::string> names;
  for (const TypeSpelling& spelling : kSpellings) names.push_back(upper_case(spelling.name));
  throw Error(ErrorCode::kUnknownType, "type \"{}\" does not exist", name.text)
      .at(name.span)
      .suggest(closest_name(name.text, names));
}

int parse_whole_number(Parser& parser) {
  const Value value = parser.peek().kind == TokenKind::kNumber ? number_value(parser.peek().text) : Value();
  if (value.type() != TypeId::kInteger) parser.fail("a whole number");
  parser.advance();
  return static_cast<int>(value.as_integral());
}

// The numbers in parentheses after a type's name, if any.
std::vector<int> parse_modifiers(Parser& parser) {
  std::vector<int> modifiers;
  if (parser.accept({"(", ")"}) || !parser.is("(")) return modifiers;
  parse_parenthesized_list(parser, [&] { modifiers.push_back(parse_whole_number(parser)); });
  return modifiers;
}

Type decimal_type(const std::vector<int>& modifiers) {
  if (modifiers.empty()) return Type::decimal(18, 3);
  const int precision = modifiers[0];
  const int scale = modifiers.size() > 1 ? modifiers[1] : 0;
  if (precision < 1 || precision > kMaxDecimalPrecision) {
    throw Error(ErrorCode::kInvalidArgument, "the width of a DECIMAL must be between 1 and {}", kMaxDecimalPrecision);
  }
  if (scale > precision)
    throw Error(ErrorCode::kInvalidArgument, "the scale of a DECIMAL cannot be greater than its width");
  return Type::decimal(precision, scale);
}

Type modified_type(TypeId id, const std::vector<int>& modifiers) {
  const bool takes_one = id == TypeId::kFloat || id == TypeId::kVarchar || id == TypeId::kTimestamp;
  if (modifiers.size() > (id == TypeId::kDecimal ? 2 : takes_one ? 1 : 0)) {
    throw Error(ErrorCode::kInvalidArgument, "too many modifiers for this type");
  }
  if (id == TypeId::kDecimal) return decimal_type(modifiers);
  if (modifiers.empty()) return id;
  const int size = modifiers[0];
  if (id == TypeId::kFloat) {
    if (size < 1 || size > 53)
      throw Error(ErrorCode::kInvalidArgument, "the precision of a FLOAT must be from 1 to 53 bits");
    return size <= 24 ? TypeId::kFloat : TypeId::kDouble;
  }
  if (id != TypeId::kTimestamp) return id;
  if (size > 9) throw Error(ErrorCode::kInvalidArgument, "the precision of a TIMESTAMP must be from 0 to 9 places");
  return size == 0 ? TypeId::kTimestampS : size <= 3 ? TypeId::kTimestampMs : size <= 6 ? id : TypeId::kTimestampNs;
}

std::string type_text(const TypeSpelling& spelling, const Name& name, const std::vector<int>& modifiers) {
  std::string text = name.text;
  if (spelling.is_keyword) text = spelling.id == TypeId::kDecimal ? "DECIMAL" : Type(spelling.id).name();
  if (modifiers.empty()) return text;
  return modifiers.size() == 1 ? fmt::format("{}({})", text, modifiers[0])
                               : fmt::format("{}({}, {})", text, modifiers[0], modifiers[1]);
}

TypeName parse_flat_type(Parser& parser) {
  if (parser.accept("\"null\"")) return {TypeId::kNull, "\"NULL\""};
  if (!parser.is_name() && !parser.is("binary")) parser.fail("a type");
  if (parser.is_any({"char", "character"}, 1)) parser.accept("national");
  const Name name = parser.take_name();
  const TypeSpelling& spelling = find_spelling(name);
  if (spelling.id == TypeId::kDouble) parser.accept("precision");
  if (spelling.id == TypeId::kVarchar) parser.accept("varying");
  if (spelling.id == TypeId::kInterval && accept_interval_unit(parser) && parser.accept("to") &&
      !accept_interval_unit(parser))
    parser.fail("a unit of time");
  const std::vector<int> modifiers = parse_modifiers(parser);
  if (spelling.id == TypeId::kTime && parser.is("with") && parser.is("time", 1))
    parser.refuse("the type TIME WITH TIME ZONE");
  const bool has_zone = spelling.id == TypeId::kTimestamp && parser.accept({"with", "time", "zone"});
  if (spelling.id == TypeId::kTimestamp || spelling.id == TypeId::kTime) parser.accept({"without", "time", "zone"});
  const Type type = has_zone ? TypeId::kTimestampTz : modified_type(spelling.id, modifiers);
  const bool is_refined = spelling.id == TypeId::kTimestamp && (has_zone || !modifiers.empty());
  return {type, is_refined ? type.name() : type_text(spelling, name, modifiers)};
}

// (a INTEGER, b TEXT), or the same without the names. `text` gets them as they were typed.
Schema parse_fields(Parser& parser, bool has_names, std::string& text) {
  Schema fields;
  parse_parenthesized_list(parser, [&] {
    std::string name = has_names ? parser.expect_label("a field name").text : "";
    TypeName type = parse_type(parser);
    text += fmt::format("{}{}{}", fields.empty() ? "(" : ", ", has_names ? name_to_sql(name) + ' ' : "", type.text);
    fields.push_back({std::move(name), std::move(type.type)});
  });
  text += ')';
  return fields;
}

TypeName parse_composite_type(Parser& parser) {
  std::string text = upper_case(parser.take_name().text);
  const std::string word = text;
  if (word == "ENUM") {
    std::vector<std::string> labels;
    parse_parenthesized_list(parser, [&] {
      if (parser.peek().kind != TokenKind::kString) parser.fail("a string");
      labels.push_back(parser.take_string());
    });
    const Type type = Type::enumeration(std::move(labels));
    return {type, type.name()};
  }
  Schema fields = parse_fields(parser, word != "MAP" && word != "TUPLE", text);
  if (word == "UNION") return {Type::tagged_union(std::move(fields)), text};
  if (word != "MAP") return {Type::structure(std::move(fields)), text};
  if (fields.size() != 2) throw Error(ErrorCode::kInvalidArgument, "a MAP takes a key type and a value type");
  return {Type::map(fields[0].type, fields[1].type), text};
}

// [], [3], ARRAY or ARRAY[3], any number of times.
void parse_list_suffixes(Parser& parser, TypeName& name) {
  while (parser.is_any({"[", "array"})) {
    parser.accept("array");
    std::optional<std::size_t> size;
    if (parser.accept("[") && !parser.accept("]")) {
      size = static_cast<std::size_t>(parse_whole_number(parser));
      parser.expect("]");
    }
    name.type = size ? Type::array(name.type, *size) : Type::list(name.type);
    name.text += size ? fmt::format("[{}]", *size) : "[]";
  }
}

}  // namespace

TypeName parse_type(Parser& parser) {
  const TokenStream::Nesting nesting(parser);
  const std::uint32_t begin = parser.begin();
  const bool is_composite = parser.is_any({"struct", "row", "tuple", "map", "union", "enum"}) && parser.is("(", 1);
  try {
    TypeName name = is_composite ? parse_composite_type(parser) : parse_flat_type(parser);
    parse_list_suffixes(parser, name);
    return name;
  } catch (Error& error) {
    error.at(parser.span_from(begin));
    throw;
  }
}

}  // namespace tiercel::syntax
