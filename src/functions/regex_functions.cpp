// Regular expressions, in RE2's syntax, and GLOB. Matching takes time in proportion to the text, whatever the pattern.
#include <array>

#include "common/error.h"
#include "functions/families.h"
#include "functions/regex.h"
#include "functions/text_result.h"
#include "functions/utf8.h"

namespace tiercel {
namespace {

using enum TypeId;
using Text = std::string_view;

constexpr int kMaxGroup = 9;

template <RE2::Anchor kAnchor>
Vector match(const Call& call) {
  Regex& regex = Regex::of(call);
  return compute_rows(call, [&](std::size_t row) {
    const Text text = text_at(call.arguments[0], row);
    return regex.compile(text_at(call.arguments[1], row), options_at(call, 3, row))
        .Match(piece(text), 0, text.size(), kAnchor, nullptr, 0);
  });
}

// Literal text between optional anchors needs no automaton, and filters stored data directly.
std::optional<ColumnFilter> literal_as_filter(const CallSite& site) {
  const Value* constant = site.arguments[1].constant;
  if (constant == nullptr || constant->is_null()) return std::nullopt;
  Text pattern = constant->as_string();
  const bool at_start = pattern.starts_with('^');
  const bool at_end = !at_start && pattern.ends_with('$');
  pattern = pattern.substr(at_start ? 1 : 0, pattern.size() - (at_start || at_end ? 1 : 0));
  if (pattern.empty() || pattern.find_first_of("\\^$.|?*+()[]{}") != Text::npos) return std::nullopt;
  if (at_start) return TextMatch{{.prefix = std::string(pattern)}};
  return at_end ? TextMatch{{.suffix = std::string(pattern)}} : TextMatch{{.middles = {std::string(pattern)}}};
}

// A constant pattern that compiles cannot fail on any text.
void analyze_match(CallSite& site) {
  const Value* pattern = site.arguments[1].constant;
  if (pattern != nullptr && site.arguments.size() == 2) site.can_fail = !RE2(pattern->as_string(), RE2::Quiet).ok();
}

Vector extract(const Call& call) {
  Regex& regex = Regex::of(call);
  const bool has_group = call.arguments.size() > 2 && call.site.arguments[2].type == kInteger;
  const Vector groups = has_group ? argument_in_lane(call, 2, Lane::kInt32) : Vector();
  return compute_rows(call, [&](std::size_t row) {
    const int group = has_group ? groups.values<std::int32_t>()[groups.is_constant() ? 0 : row] : 0;
    if (group < 0 || group > kMaxGroup)
      throw Error(ErrorCode::kInvalidArgument, "the group must be from 0 to {}", kMaxGroup);
    const RE2& compiled = regex.compile(text_at(call.arguments[1], row), options_at(call, has_group ? 4 : 3, row));
    const Text text = text_at(call.arguments[0], row);
    std::array<re2::StringPiece, kMaxGroup + 1> found;
    if (!compiled.Match(piece(text), 0, text.size(), RE2::UNANCHORED, found.data(), group + 1)) return Text();
    return Text(found[group].data(), found[group].size());
  });
}

// An empty match is not taken where the one before it ended.
void replace_matches(const RE2& regex, Text text, Text rewrite, bool is_global, std::string& out) {
  std::array<re2::StringPiece, kMaxGroup + 1> found;
  const int group_count = 1 + RE2::MaxSubmatch(piece(rewrite));
  std::size_t copied = 0;
  bool has_matched = false;
  for (std::size_t from = 0; regex.Match(piece(text), from, text.size(), RE2::UNANCHORED, found.data(), group_count);) {
    const auto begin = static_cast<std::size_t>(found[0].data() - text.data());
    if (!found[0].empty() || !has_matched || begin != copied) {
      out.append(text.substr(copied, begin - copied));
      regex.Rewrite(&out, piece(rewrite), found.data(), group_count);
      check_result_size(out.size());
      copied = begin + found[0].size();
      has_matched = true;
    }
    if (!is_global || begin == text.size()) break;
    from = found[0].empty() ? skip_characters(text, begin, 1) : copied;
  }
  out.append(text.substr(copied));
}

Vector replace(const Call& call) {
  Regex& regex = Regex::of(call);
  std::string result;
  std::string problem;
  return compute_rows(call, [&](std::size_t row) {
    const Text options = options_at(call, 4, row);
    const RE2& compiled = regex.compile(text_at(call.arguments[1], row), options, true);
    const Text rewrite = text_at(call.arguments[2], row);
    if (!compiled.CheckRewriteString(piece(rewrite), &problem))
      throw Error(ErrorCode::kInvalidArgument, "invalid replacement: {}", problem);
    result.clear();
    replace_matches(compiled, text_at(call.arguments[0], row), rewrite, options.find('g') != Text::npos, result);
    return keep_text(result, call.arena);
  });
}

// Nothing for a pattern that is cut short, which matches no text.
std::optional<std::string> glob_as_regex(Text pattern) {
  const auto quote = [](Text character) { return fmt::format("\\x{{{:x}}}", first_code_point(character)); };
  std::string regex;
  while (!pattern.empty()) {
    const Text next = take_character(pattern);
    if (next == "*" || next == "?") {
      regex += next == "*" ? ".*" : ".";
    } else if (next == "[") {
      regex += pattern.starts_with('!') ? "[^" : "[";
      if (pattern.starts_with('!')) pattern.remove_prefix(1);
      const std::size_t end = pattern.find(']', 1);
      if (end == Text::npos) return std::nullopt;
      for (Text set = pattern.substr(0, end); !set.empty();) {
        regex += quote(take_character(set));
        if (set.size() < 2 || !set.starts_with('-')) continue;
        regex += take_character(set);
        regex += quote(take_character(set));
      }
      regex += ']';
      pattern.remove_prefix(end + 1);
    } else if (next == "\\" && pattern.empty()) {
      return std::nullopt;
    } else {
      regex += quote(next == "\\" ? take_character(pattern) : next);
    }
  }
  return regex;
}

Vector glob(const Call& call) {
  Regex& regex = Regex::of(call);
  std::optional<Text> known;
  std::optional<std::string> translated;
  return map_rows<Text, Text>(call, [&](Text text, Text pattern) {
    if (std::exchange(known, pattern) != pattern) translated = glob_as_regex(pattern);
    return translated && RE2::FullMatch(piece(text), regex.compile(*translated, "s"));
  });
}

ScalarFunction taking(std::vector<Type> parameters, TypeId result, Kernel kernel) {
  return {.parameters = std::move(parameters), .result = result, .kernel = kernel, .can_fail = true};
}

template <RE2::Anchor kAnchor>
std::vector<ScalarFunction> match_overloads() {
  ScalarFunction plain = taking({kVarchar, kVarchar}, kBoolean, match<kAnchor>);
  plain.analyze = analyze_match;
  if (kAnchor == RE2::UNANCHORED) plain.as_filter = literal_as_filter;
  return {plain, taking({kVarchar, kVarchar, kVarchar}, kBoolean, match<kAnchor>)};
}

}  // namespace

void register_regex_functions(FunctionRegistry& registry) {
  registry.add_scalar({.name = "regexp_matches",
                       .parameters = "text, pattern[, options]",
                       .doc = "`~`: whether the pattern occurs. Option `i` ignores case, `s` lets `.` match a newline, "
                              "and `l` takes the pattern literally.",
                       .example = {"regexp_matches('tiercel', 'E.c', 'i')", "true"}},
                      match_overloads<RE2::UNANCHORED>());
  registry.add_scalar({.name = "regexp_full_match",
                       .parameters = "text, pattern[, options]",
                       .doc = "SIMILAR TO: whether the whole text matches.",
                       .example = {"'tiercel' SIMILAR TO 't.*l'", "true"}},
                      match_overloads<RE2::ANCHOR_BOTH>());
  registry.add_scalar(
      {.name = "regexp_extract",
       .parameters = "text, pattern[, group][, options]",
       .doc = "The first match, or a group of it; empty if there is none.",
       .example = {"regexp_extract('order 66 of 99', '(\\d+) of', 1)", "66"}},
      {taking({kVarchar, kVarchar}, kVarchar, extract), taking({kVarchar, kVarchar, kInteger}, kVarchar, extract),
       taking({kVarchar, kVarchar, kVarchar}, kVarchar, extract),
       taking({kVarchar, kVarchar, kInteger, kVarchar}, kVarchar, extract)});
  registry.add_scalar(
      {.name = "regexp_replace",
       .parameters = "text, pattern, replacement[, options]",
       .doc = "The text with the first match replaced, or with option `g` all. `\\1` stands for a group.",
       .example = {"regexp_replace('a1b22', '(\\d+)', '<\\1>', 'g')", "a<1>b<22>"}},
      {taking({kVarchar, kVarchar, kVarchar}, kVarchar, replace),
       taking({kVarchar, kVarchar, kVarchar, kVarchar}, kVarchar, replace)});
  registry.add_scalar(
      {"regexp_escape", {}, "text", "A pattern that matches just this text.", {"regexp_escape('a.b')", "a\\.b"}},
      {{{kVarchar}, kVarchar, per_row([](const Call& call, Text text) {
          return keep_text(RE2::QuoteMeta(piece(text)), call.arena);
        })}});
  registry.add_scalar({"~~~",
                       {},
                       "text, pattern",
                       "GLOB: whether the whole text matches, with `*`, `?` and `[a-z]`.",
                       {"'a.csv' GLOB '*.[ct]sv'", "true"}},
                      {taking({kVarchar, kVarchar}, kBoolean, glob)});
}

}  // namespace tiercel
