// Measuring, cutting and joining text. Positions and lengths count characters, from 1.
#include <algorithm>

#include "functions/families.h"
#include "functions/text_result.h"
#include "functions/trends.h"
#include "functions/utf8.h"
#include "types/text_pattern.h"

namespace tiercel {
namespace {

using enum TypeId;
using Text = std::string_view;

void analyze_length(CallSite& site) { site.facts.range = {0, site.arguments[0].facts.max_string_bytes}; }
void analyze_part(CallSite& site) { site.facts.max_string_bytes = site.arguments[0].facts.max_string_bytes; }

// The last argument is a count of characters, where it is not negative.
void analyze_counted_part(CallSite& site) {
  analyze_part(site);
  const IntegerRange counts = site.arguments.back().facts.range;
  if (counts.min >= 0) {
    site.facts.max_string_bytes =
        static_cast<std::size_t>(std::min<Int128>(site.facts.max_string_bytes, 4 * counts.max));
  }
}

Int128 length_of(Text text) { return static_cast<Int128>(count_characters(text)); }

Text substring(Text text, std::int64_t start, Int128 length) {
  const Int128 from = start < 0 ? length_of(text) + start : Int128{start} - 1;
  return length < 0 ? characters(text, from + length, from) : characters(text, from, from + length);
}

// Up to four leading ASCII characters are in the StringRef itself, so no row has to follow its pointer.
std::optional<Vector> short_prefixes(const Call& call) {
  if (!call.site.use_fast_paths || !call.arguments[0].is_flat() || bound_argument(call, 1) != IntegerRange{1, 1})
    return {};
  const IntegerRange lengths = bound_argument(call, 2);
  if (lengths.min != lengths.max || !IntegerRange{1, 4}.contains(lengths)) return {};
  const auto length = static_cast<std::uint64_t>(lengths.min);
  const std::uint64_t prefix_bits = ~std::uint64_t{0} >> (64 - 8 * length) << 32;
  const auto* texts = call.arguments[0].values<StringRef>();
  auto* out = call.arena.allocate<StringRef>(call.row_count);
  std::uint64_t all_bits = 0;
  for (std::size_t row = 0; row < call.row_count; ++row) {
    const std::uint64_t words[2] = {(texts[row].head_word() & prefix_bits) | std::min(texts[row].size(), length), 0};
    std::memcpy(static_cast<void*>(out + row), words, sizeof(words));
    all_bits |= words[0];
  }
  return (all_bits & 0x8080808000000000) == 0 ? std::optional(flat_vector(out)) : std::nullopt;
}

Vector substring_with_length(const Call& call) {
  if (const std::optional<Vector> result = short_prefixes(call)) return *result;
  return map_rows<Text, std::int64_t, std::int64_t>(
      call, [](Text text, std::int64_t start, std::int64_t length) { return substring(text, start, length); });
}

Text left(Text text, std::int64_t count) { return characters(text, 0, count < 0 ? length_of(text) + count : count); }

Text right(Text text, std::int64_t count) {
  return characters(text, count < 0 ? -Int128{count} : length_of(text) - count, text.size());
}

enum class Ends : std::uint8_t { kLeft, kRight, kBoth };

template <typename Removes>
Text trim(Text text, Ends ends, Removes removes) {
  while (ends != Ends::kRight && !text.empty()) {
    const std::size_t size = skip_characters(text, 0, 1);
    if (!removes(text.substr(0, size))) break;
    text.remove_prefix(size);
  }
  while (ends != Ends::kLeft && !text.empty()) {
    std::size_t last = text.size() - 1;
    while (last > 0 && is_continuation_byte(text[last])) --last;
    if (!removes(text.substr(last))) break;
    text = text.substr(0, last);
  }
  return text;
}

template <Ends kEnds>
std::vector<ScalarFunction> trim_overloads() {
  const Kernel spaces = per_row(
      [](Text text) { return trim(text, kEnds, [](Text c) { return is_space_separator(first_code_point(c)); }); });
  const Kernel listed = per_row(
      [](Text text, Text list) { return trim(text, kEnds, [&](Text c) { return list.find(c) != Text::npos; }); });
  return {{.parameters = {kVarchar}, .result = kVarchar, .kernel = spaces, .analyze = analyze_part},
          {.parameters = {kVarchar, kVarchar}, .result = kVarchar, .kernel = listed, .analyze = analyze_part}};
}

// NULL counts as empty. Where || must give NULL, the row is not active.
Vector concatenate_rows(const Call& call) {
  return compute_rows(call, [&](std::size_t row) {
    return join_pieces(call.arena, [&](auto visit) {
      for (const Vector& argument : call.arguments) visit(argument.is_valid(row) ? text_at(argument, row) : Text());
    });
  });
}

void analyze_concatenation(CallSite& site) {
  std::size_t size = 0;
  for (const Analysis& argument : site.arguments) size += argument.facts.max_string_bytes;
  site.facts.max_string_bytes = std::min(size, kMaxStringBytes);
  if (site.function->sees_nulls) site.facts.nullable = false;
}

void bind_as_text(Binding& binding) { std::ranges::fill(binding.parameters, kVarchar); }

void bind_concatenation_operator(Binding& binding) {
  if (binding.parameters[0] == kNull || binding.parameters[1] == kNull) {
    binding.constant = Value();
  } else if (binding.parameters[0] == kBlob && binding.parameters[1] == kBlob) {
    binding.result = kBlob;
  } else {
    bind_as_text(binding);
  }
}

Text replace(Text text, Text from, Text to, Arena& arena) {
  if (from.empty() || text.empty()) return text;
  if (from.size() == 1 && to.size() == 1) {
    char* const out = allocate_result_text(text.size(), arena);
    return {out, std::ranges::replace_copy(text, out, from[0], to[0]).out};
  }
  return join_pieces(arena, [&](auto visit) {
    Text rest = text;
    for (std::size_t at = 0; (at = find_substring(rest, from)) != Text::npos; rest.remove_prefix(at + from.size())) {
      visit(rest.substr(0, at));
      visit(to);
    }
    visit(rest);
  });
}

Text repeat(Text text, std::int64_t count, Arena& arena) {
  if (count <= 0 || text.empty()) return {};
  char* const out = allocate_result_text(UInt128{text.size()} * static_cast<UInt128>(count), arena);
  char* end = out;
  for (std::int64_t i = 0; i < count; ++i) end = std::ranges::copy(text, end).out;
  return {out, end};
}

void register_measures(FunctionRegistry& registry) {
  const Kernel byte_count = per_row([](Text text) { return static_cast<std::int32_t>(text.size()); });
  registry.add_scalar({.name = "length",
                       .aliases = {"len", "char_length", "character_length"},
                       .parameters = "text",
                       .doc = "The number of characters.",
                       .example = {"length('café')", "4"}},
                      {{.parameters = {kVarchar},
                        .result = kBigInt,
                        .kernel = per_row([](Text text) { return static_cast<std::int32_t>(count_characters(text)); }),
                        .analyze = analyze_length}});
  registry.add_scalar(
      {.name = "strlen", .parameters = "text", .doc = "The number of bytes.", .example = {"strlen('café')", "5"}},
      {{.parameters = {kVarchar}, .result = kBigInt, .kernel = byte_count, .analyze = analyze_length}});
  registry.add_scalar(
      {.name = "bit_length", .parameters = "text", .doc = "The number of bits.", .example = {"bit_length('é')", "16"}},
      {{{kVarchar}, kBigInt, per_row([](Text text) { return static_cast<std::int64_t>(text.size()) * 8; })}});
  registry.add_scalar({.name = "octet_length",
                       .parameters = "blob",
                       .doc = "The number of bytes.",
                       .example = {"octet_length('a\\xFF'::BLOB)", "2"}},
                      {{.parameters = {kBlob}, .result = kBigInt, .kernel = byte_count, .analyze = analyze_length}});
}

void register_parts(FunctionRegistry& registry) {
  const auto counted = [](std::vector<Type> parameters, Kernel kernel) {
    return ScalarFunction{
        .parameters = std::move(parameters), .result = kVarchar, .kernel = kernel, .analyze = analyze_counted_part};
  };
  registry.add_scalar(
      {.name = "substring",
       .aliases = {"substr"},
       .parameters = "text, start[, length]",
       .doc = "The characters from start on. A negative start counts from the end; a negative length reaches back.",
       .example = {"substring('tiercel', 2, 3)", "ier"},
       .trend = prefix_trend},
      {counted({kVarchar, kBigInt, kBigInt}, substring_with_length),
       {.parameters = {kVarchar, kBigInt},
        .result = kVarchar,
        .kernel = per_row([](Text text, std::int64_t start) { return substring(text, start, kInt128Max / 2); }),
        .analyze = analyze_part}});
  registry.add_scalar({.name = "left",
                       .parameters = "text, count",
                       .doc = "The first characters, or all but the last if count is negative.",
                       .example = {"left('tiercel', 4)", "tier"},
                       .trend = prefix_trend},
                      {counted({kVarchar, kBigInt}, per_row([](Text text, std::int64_t n) { return left(text, n); }))});
  registry.add_scalar(
      {.name = "right",
       .parameters = "text, count",
       .doc = "The last characters, or all but the first if count is negative.",
       .example = {"right('tiercel', 3)", "cel"}},
      {counted({kVarchar, kBigInt}, per_row([](Text text, std::int64_t n) { return right(text, n); }))});
  registry.add_scalar({.name = "trim",
                       .parameters = "text[, characters]",
                       .doc = "The text without spaces, or the given characters, at either end.",
                       .example = {"trim('--a-b-', '-')", "a-b"}},
                      trim_overloads<Ends::kBoth>());
  registry.add_scalar({.name = "ltrim",
                       .parameters = "text[, characters]",
                       .doc = "The text without spaces, or the given characters, at its start.",
                       .example = {"ltrim('007', '0')", "7"}},
                      trim_overloads<Ends::kLeft>());
  registry.add_scalar({.name = "rtrim",
                       .parameters = "text[, characters]",
                       .doc = "The text without spaces, or the given characters, at its end.",
                       .example = {"rtrim('1.500', '0')", "1.5"}},
                      trim_overloads<Ends::kRight>());
}

void register_builders(FunctionRegistry& registry) {
  registry.add_scalar({.name = "||",
                       .parameters = "x, y",
                       .doc = "Two blobs, or any two values as text, end to end.",
                       .example = {"'row ' || 7", "row 7"}},
                      {{.parameters = {kAnyType, kAnyType},
                        .result = kVarchar,
                        .kernel = concatenate_rows,
                        .bind = bind_concatenation_operator,
                        .analyze = analyze_concatenation}});
  registry.add_scalar({.name = "concat",
                       .parameters = "x, ...",
                       .doc = "The values as text, end to end. NULLs are left out.",
                       .example = {"concat('a', NULL, 1)", "a1"}},
                      {{.parameters = {kAnyType},
                        .result = kVarchar,
                        .kernel = concatenate_rows,
                        .bind = bind_as_text,
                        .analyze = analyze_concatenation,
                        .sees_nulls = true,
                        .is_variadic = true}});
  registry.add_scalar(
      {.name = "replace",
       .parameters = "text, from, to",
       .doc = "The text with each occurrence of from changed.",
       .example = {"replace('a-b-c', '-', '+')", "a+b+c"}},
      {{{kVarchar, kVarchar, kVarchar}, kVarchar, per_row([](const Call& call, Text text, Text from, Text to) {
          return replace(text, from, to, call.arena);
        })}});
  const Kernel repeated =
      per_row([](const Call& call, Text text, std::int64_t n) { return repeat(text, n, call.arena); });
  registry.add_scalar({.name = "repeat",
                       .parameters = "text, count",
                       .doc = "Text or a blob, so many times.",
                       .example = {"repeat('ab', 3)", "ababab"}},
                      {{.parameters = {kVarchar, kBigInt}, .result = kVarchar, .kernel = repeated, .can_fail = true},
                       {.parameters = {kBlob, kBigInt}, .result = kBlob, .kernel = repeated, .can_fail = true}});
}

template <LetterCase kCase>
std::vector<ScalarFunction> case_overloads() {
  return {{{kVarchar}, kVarchar, per_row([](const Call& call, Text text) {
             return change_case(text, kCase, call.arena);
           })}};
}

void register_characters(FunctionRegistry& registry) {
  registry.add_scalar({.name = "lower",
                       .aliases = {"lcase"},
                       .parameters = "text",
                       .doc = "In lower case.",
                       .example = {"lower('ÉTÉ')", "été"}},
                      case_overloads<LetterCase::kLower>());
  registry.add_scalar({.name = "upper",
                       .aliases = {"ucase"},
                       .parameters = "text",
                       .doc = "In upper case.",
                       .example = {"upper('été')", "ÉTÉ"}},
                      case_overloads<LetterCase::kUpper>());
  registry.add_scalar({.name = "chr",
                       .parameters = "code",
                       .doc = "The character of a Unicode code point.",
                       .example = {"chr(233)", "é"}},
                      {{.parameters = {kInteger},
                        .result = kVarchar,
                        .kernel = per_row([](const Call& call, std::int32_t code) {
                          const Text text = encode_code_point(code, call.arena);
                          return core::Checked<Text>{text, text.empty() ? core::Status::kInvalid : core::Status::kOk};
                        }),
                        .can_fail = true}});
  registry.add_scalar(
      {.name = "ascii",
       .parameters = "text",
       .doc = "The Unicode code point of the first character, or 0 if there is none.",
       .example = {"ascii('A')", "65"}},
      {{{kVarchar}, kInteger, per_row([](Text text) { return text.empty() ? 0 : first_code_point(text); })}});
}

}  // namespace

void register_text_functions(FunctionRegistry& registry) {
  register_measures(registry);
  register_parts(registry);
  register_builders(registry);
  register_characters(registry);
}

}  // namespace tiercel
