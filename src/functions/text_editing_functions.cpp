// Slicing, splitting, padding and rewriting text. Positions and lengths count characters, from 1.
#include <unordered_map>

#include "common/error.h"
#include "functions/families.h"
#include "functions/text_result.h"
#include "functions/trends.h"
#include "functions/utf8.h"
#include "types/text_pattern.h"

namespace tiercel {
namespace {

using enum TypeId;
using std::int64_t;
using Text = std::string_view;

// Both ends are included, and a negative one counts from the last character.
Text slice(Text text, int64_t first, int64_t last) {
  const Int128 length = first < 0 || last < 0 ? count_characters(text) : 0;
  return characters(text, first < 0 ? length + first : Int128{first} - 1, last < 0 ? length + last + 1 : last);
}

// An empty separator parts the characters.
Text split_part(Text text, Text separator, int64_t index) {
  if (index == 0 || separator.empty()) return index == 0 ? Text() : slice(text, index, index);
  const auto find = [&](Text rest) {
    return separator.size() == 1 ? rest.find(separator[0]) : find_substring(rest, separator);
  };
  if (index < 0) {
    std::size_t at = 0;
    for (Text rest = text; (at = find(rest)) != Text::npos; rest.remove_prefix(at + separator.size())) ++index;
    if ((index += 2) <= 0) return {};
  }
  for (; index > 1; --index) {
    const std::size_t at = find(text);
    if (at == Text::npos) return {};
    text.remove_prefix(at + separator.size());
  }
  return text.substr(0, find(text));
}

template <bool kOnLeft>
Vector pad(const Call& call) {
  return map_rows<Text, std::int32_t, Text>(call, [&](Text text, std::int32_t length, Text fill) {
    const int64_t missing = length - static_cast<int64_t>(count_characters(text));
    if (missing <= 0) return characters(text, 0, length);
    if (fill.empty()) throw Error(ErrorCode::kInvalidArgument, "text cannot be padded with the empty string");
    const auto fill_length = static_cast<int64_t>(count_characters(fill));
    const Text rest = characters(fill, 0, missing % fill_length);
    const std::size_t size = text.size() + static_cast<std::size_t>(missing / fill_length) * fill.size() + rest.size();
    char* const out = allocate_result_text(size, call.arena);
    char* end = kOnLeft ? out : std::ranges::copy(text, out).out;
    for (int64_t i = 0; i < missing / fill_length; ++i) end = std::ranges::copy(fill, end).out;
    end = std::ranges::copy(rest, end).out;
    if (kOnLeft) std::ranges::copy(text, end);
    return Text(out, size);
  });
}

Text reverse(Text text, Arena& arena) {
  char* const out = allocate_result_text(text.size(), arena);
  if (is_ascii(text) && text.find('\r') == Text::npos) {
    std::ranges::reverse_copy(text, out);
    return {out, text.size()};
  }
  for (std::size_t offset = 0, end = 0; offset < text.size(); offset = end) {
    end = skip_graphemes(text, offset, 1);
    std::ranges::copy(text.substr(offset, end - offset), out + text.size() - end);
  }
  return {out, text.size()};
}

Vector translate(const Call& call) {
  std::unordered_map<std::int32_t, Text> replacements;
  std::optional<std::pair<Text, Text>> known;
  return map_rows<Text, Text, Text>(call, [&](Text text, Text from, Text to) {
    if (known != std::pair(from, to)) {
      known = {from, to};
      replacements.clear();
      while (!from.empty()) replacements.emplace(first_code_point(take_character(from)), take_character(to));
    }
    return join_pieces(call.arena, [&](auto visit) {
      for (Text rest = text; !rest.empty();) {
        const Text character = take_character(rest);
        const auto found = replacements.find(first_code_point(character));
        visit(found == replacements.end() ? character : found->second);
      }
    });
  });
}

Text overlay(Text text, Text inserted, int64_t start, Int128 count, Arena& arena) {
  return join_pieces(arena, [&](auto visit) {
    visit(characters(text, 0, Int128{start} - 1));
    visit(inserted);
    visit(characters(text, start - 1 + count, text.size()));
  });
}

Vector join_with_separator(const Call& call) {
  const Vector& separator = call.arguments.front();
  return compute_rows(call, [&](std::size_t row) -> std::optional<Text> {
    if (!separator.is_valid(row)) return std::nullopt;
    return join_pieces(call.arena, [&](auto visit) {
      bool is_first = true;
      for (const Vector& argument : call.arguments.subspan(1)) {
        if (!argument.is_valid(row)) continue;
        if (!std::exchange(is_first, false)) visit(text_at(separator, row));
        visit(text_at(argument, row));
      }
    });
  });
}

// Graphemes [first, last), from 0.
Text graphemes(Text text, Int128 first, Int128 last) {
  const auto clamp = [&](Int128 index) { return static_cast<std::size_t>(std::clamp<Int128>(index, 0, text.size())); };
  if (last <= first) return {};
  const std::size_t begin = skip_graphemes(text, 0, clamp(first));
  return text.substr(begin, skip_graphemes(text, begin, clamp(last) - clamp(first)) - begin);
}

int64_t count_graphemes(Text text) {
  int64_t count = 0;
  for (std::size_t offset = 0; offset < text.size(); offset = skip_graphemes(text, offset, 1)) ++count;
  return count;
}

Text grapheme_substring(Text text, int64_t start, Int128 length) {
  const Int128 from = start < 0 ? count_graphemes(text) + start : Int128{start} - 1;
  return length < 0 ? graphemes(text, from + length, from) : graphemes(text, from, from + length);
}

void register_cuts(FunctionRegistry& registry) {
  registry.add_scalar(
      {.name = "array_slice",
       .aliases = {"list_slice"},
       .parameters = "text, first, last",
       .doc = "`text[first:last]`: both ends are included, may be left out, and count from the end if negative.",
       .example = {"'tiercel'[2:-4]", "ier"},
       .trend = prefix_trend},
      {{{kVarchar, kBigInt, kBigInt}, kVarchar, per_row([](Text text, int64_t a, int64_t b) {
          return slice(text, a, b);
        })}});
  registry.add_scalar(
      {"array_extract",
       {"list_extract", "list_element"},
       "text, position",
       "`text[position]`: one character.",
       {"'tiercel'[-1]", "l"}},
      {{{kVarchar, kBigInt}, kVarchar, per_row([](Text text, int64_t at) { return slice(text, at, at); })}});
  registry.add_scalar({.name = "split_part",
                       .parameters = "text, separator, index",
                       .doc = "One of the parts between separators, from 1 or from -1; empty if there is none.",
                       .example = {"split_part('a,b,c', ',', 2)", "b"}},
                      {{{kVarchar, kVarchar, kBigInt}, kVarchar, per_row([](Text text, Text separator, int64_t index) {
                          return split_part(text, separator, index);
                        })}});
}

void register_rewrites(FunctionRegistry& registry) {
  registry.add_scalar(
      {"lpad",
       {},
       "text, length, fill",
       "The text cut, or filled on the left, to a length.",
       {"lpad('7', 3, '0')", "007"}},
      {{.parameters = {kVarchar, kInteger, kVarchar}, .result = kVarchar, .kernel = pad<true>, .can_fail = true}});
  registry.add_scalar(
      {"rpad",
       {},
       "text, length, fill",
       "The text cut, or filled on the right, to a length.",
       {"rpad('7', 3, '0')", "700"}},
      {{.parameters = {kVarchar, kInteger, kVarchar}, .result = kVarchar, .kernel = pad<false>, .can_fail = true}});
  registry.add_scalar(
      {"reverse", {}, "text", "The graphemes from last to first.", {"reverse('café')", "éfac"}},
      {{{kVarchar}, kVarchar, per_row([](const Call& call, Text text) { return reverse(text, call.arena); })}});
  registry.add_scalar(
      {.name = "translate",
       .parameters = "text, from, to",
       .doc = "Each character of from changed to the one at its place in to, or dropped if there is none.",
       .example = {"translate('12345', '143', 'ax')", "a2x5"}},
      {{{kVarchar, kVarchar, kVarchar}, kVarchar, translate}});
  registry.add_scalar(
      {"overlay",
       {},
       "text, inserted, start[, count]",
       "The text with some characters replaced.",
       {"overlay('hello' PLACING 'u' FROM 2)", "hullo"}},
      {{{kVarchar, kVarchar, kBigInt}, kVarchar, per_row([](const Call& call, Text text, Text inserted, int64_t start) {
          return overlay(text, inserted, start, count_characters(inserted), call.arena);
        })},
       {{kVarchar, kVarchar, kBigInt, kBigInt},
        kVarchar,
        per_row([](const Call& call, Text text, Text inserted, int64_t start, int64_t count) {
          return overlay(text, inserted, start, count, call.arena);
        })}});
  registry.add_scalar({.name = "concat_ws",
                       .parameters = "separator, x, ...",
                       .doc = "The values as text, with the separator between them. NULLs are left out.",
                       .example = {"concat_ws(', ', 'a', NULL, 1)", "a, 1"}},
                      {{.parameters = {kAnyType, kAnyType},
                        .result = kVarchar,
                        .kernel = join_with_separator,
                        .bind = [](Binding& binding) { std::ranges::fill(binding.parameters, kVarchar); },
                        .sees_nulls = true,
                        .is_variadic = true}});
}

void register_unicode(FunctionRegistry& registry) {
  registry.add_scalar(
      {"unicode",
       {"ord"},
       "text",
       "The code point of the first character, or -1 if there is none.",
       {"unicode('é')", "233"}},
      {{{kVarchar}, kInteger, per_row([](Text text) { return text.empty() ? -1 : first_code_point(text); })}});
  registry.add_scalar({"nfc_normalize",
                       {},
                       "text",
                       "In Unicode's composed normal form.",
                       {"length(nfc_normalize('e' || chr(769)))", "1"}},
                      {{{kVarchar}, kVarchar, per_row([](const Call& call, Text text) {
                          return compose(text, Accents::kKeep, call.arena);
                        })}});
  registry.add_scalar({"strip_accents", {}, "text", "Without accents.", {"strip_accents('Mühleisen')", "Muhleisen"}},
                      {{{kVarchar}, kVarchar, per_row([](const Call& call, Text text) {
                          return compose(text, Accents::kStrip, call.arena);
                        })}});
  registry.add_scalar({"length_grapheme",
                       {},
                       "text",
                       "The number of graphemes: characters as a reader sees them.",
                       {"length_grapheme('e' || chr(769))", "1"}},
                      {{{kVarchar}, kBigInt, per_row([](Text text) { return count_graphemes(text); })}});
  registry.add_scalar({"substring_grapheme",
                       {},
                       "text, start[, length]",
                       "As substring, in graphemes.",
                       {"substring_grapheme('tiercel', 2, 3)", "ier"}},
                      {{{kVarchar, kBigInt, kBigInt}, kVarchar, per_row([](Text text, int64_t start, int64_t length) {
                          return grapheme_substring(text, start, length);
                        })},
                       {{kVarchar, kBigInt}, kVarchar, per_row([](Text text, int64_t start) {
                          return grapheme_substring(text, start, kInt128Max / 2);
                        })}});
  registry.add_scalar(
      {"left_grapheme", {}, "text, count", "As left, in graphemes.", {"left_grapheme('tiercel', 4)", "tier"}},
      {{{kVarchar, kBigInt}, kVarchar, per_row([](Text text, int64_t count) {
          return graphemes(text, 0, count < 0 ? count_graphemes(text) + count : count);
        })}});
  registry.add_scalar(
      {"right_grapheme", {}, "text, count", "As right, in graphemes.", {"right_grapheme('tiercel', 3)", "cel"}},
      {{{kVarchar, kBigInt}, kVarchar, per_row([](Text text, int64_t count) {
          return graphemes(text, count < 0 ? -Int128{count} : count_graphemes(text) - count, text.size());
        })}});
}

}  // namespace

void register_text_editing_functions(FunctionRegistry& registry) {
  register_cuts(registry);
  register_rewrites(registry);
  register_unicode(registry);
}

}  // namespace tiercel
