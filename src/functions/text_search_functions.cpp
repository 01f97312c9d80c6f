// LIKE, and the other searches in text.
#include "common/error.h"
#include "common/interruption.h"
#include "functions/families.h"
#include "functions/row_adapter.h"
#include "functions/utf8.h"

namespace tiercel {
namespace {

using enum TypeId;
using Text = std::string_view;

// After a mismatch only the latest % is retried, since whatever an earlier one could absorb, it can too. So the time is
// at most the product of the lengths. No escape ends the pattern.
bool like(Text text, Text pattern, Text escape) {
  constexpr std::size_t kLongMismatchBytes = 16;
  std::size_t at = 0;
  std::size_t next = 0;
  std::size_t retry_at = 0;
  std::size_t retry_next = Text::npos;
  // Where what follows the % could next match.
  const auto first_candidate = [&](std::size_t from) {
    const char wanted = pattern[retry_next];
    const bool is_literal = wanted != '%' && wanted != '_' && !escape.starts_with(wanted);
    return is_literal ? std::min(text.find(wanted, from), text.size()) : from;
  };
  while (at < text.size()) {
    if (next < pattern.size()) {
      const bool escaped = !escape.empty() && pattern[next] == escape.front();
      const char wanted = pattern[next + (escaped ? 1 : 0)];
      next += escaped ? 2 : 1;
      if (!escaped && wanted == '%') {
        if (next == pattern.size()) return true;
        retry_next = next;
        at = retry_at = first_candidate(at);
        continue;
      }
      if (!escaped && wanted == '_') {
        at = skip_characters(text, at, 1);
        continue;
      }
      if (wanted == text[at++]) continue;
    }
    if (retry_next == Text::npos) return false;
    if (at - retry_at > kLongMismatchBytes) throw_if_interrupted();
    at = retry_at = first_candidate(skip_characters(text, retry_at, 1));
    next = retry_next;
  }
  return next == pattern.size() || (escape != "%" && pattern.find_first_not_of('%', next) == Text::npos);
}

void check_escape(Text pattern, Text escape) {
  if (escape.size() > 1) throw Error(ErrorCode::kInvalidArgument, "the ESCAPE of LIKE must be empty or one character");
  if (escape.empty()) return;
  // npos + 1 is 0, which is right for a pattern of nothing but escapes.
  if ((pattern.size() - (pattern.find_last_not_of(escape.front()) + 1)) % 2 != 0) {
    throw Error(ErrorCode::kInvalidArgument, "a LIKE pattern must not end with its escape character");
  }
}

// Escapes are found before the case is folded, so that a letter can be one.
Text fold_pattern(Text pattern, Text escape, Arena& arena) {
  std::string result;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const bool escaped = !escape.empty() && pattern[i] == escape.front();
    if (escaped) ++i;
    if (escaped || pattern[i] == '\\') result += '\\';
    result += pattern[i];
  }
  return change_case(result, LetterCase::kLower, arena);
}

Vector ilike_with_escape(const Call& call) {
  return map_rows<Text, Text, Text>(call, [&](Text text, Text pattern, Text escape) {
    check_escape(pattern, escape);
    return like(change_case(text, LetterCase::kLower, call.arena), fold_pattern(pattern, escape, call.arena), "\\");
  });
}

Vector ilike(const Call& call) {
  const auto lower = [&](Text text) { return change_case(text, LetterCase::kLower, call.arena); };
  if (!call.arguments[1].is_constant()) {
    return map_rows<Text, Text>(call, [&](Text text, Text pattern) { return like(lower(text), lower(pattern), ""); });
  }
  const Text pattern = lower(call.arguments[1].values<StringRef>()->view());
  if (const std::optional<TextPattern> simple =
          call.site.use_fast_paths ? TextPattern::from_like(pattern) : std::nullopt) {
    return map_rows<Text>(call, [&](Text text) { return simple->matches(lower(text)); });
  }
  return map_rows<Text>(call, [&](Text text) { return like(lower(text), pattern, ""); });
}

const std::string* constant_needle(const CallSite& site) {
  const Value* constant = site.arguments[1].constant;
  return constant != nullptr && !constant->is_null() ? &constant->as_string() : nullptr;
}

std::optional<ColumnFilter> like_as_filter(const CallSite& site) {
  const std::string* pattern = constant_needle(site);
  std::optional<TextPattern> simple = pattern != nullptr ? TextPattern::from_like(*pattern) : std::nullopt;
  if (!simple) return std::nullopt;
  return TextMatch{std::move(*simple)};
}

enum class Place : std::uint8_t { kStart, kAnywhere, kEnd };

template <Place kPlace>
std::optional<ColumnFilter> search_as_filter(const CallSite& site) {
  const std::string* needle = constant_needle(site);
  if (needle == nullptr || needle->empty()) return std::nullopt;
  if (kPlace == Place::kStart) return TextMatch{{.prefix = *needle}};
  return kPlace == Place::kEnd ? TextMatch{{.suffix = *needle}} : TextMatch{{.middles = {*needle}}};
}

std::size_t find(Text text, Text needle) { return needle.empty() ? 0 : find_substring(text, needle); }

template <Place kPlace>
std::vector<ScalarFunction> search_overloads() {
  return {{.parameters = {kVarchar, kVarchar},
           .result = kBoolean,
           .kernel = per_row([](Text text, Text needle) {
             if (kPlace == Place::kAnywhere) return find(text, needle) != Text::npos;
             return kPlace == Place::kStart ? text.starts_with(needle) : text.ends_with(needle);
           }),
           .as_filter = search_as_filter<kPlace>}};
}

ScalarFunction with_escape(Kernel kernel) {
  return {.parameters = {kVarchar, kVarchar, kVarchar}, .result = kBoolean, .kernel = kernel, .can_fail = true};
}

}  // namespace

void register_text_search_functions(FunctionRegistry& registry) {
  registry.add_scalar({.name = "like",
                       .aliases = {"~~", "like_escape"},
                       .parameters = "text, pattern[, escape]",
                       .doc = "LIKE: whether the whole text matches, where `%` is any characters and `_` is one.",
                       .example = {"'tiercel' LIKE 't_e%l'", "true"}},
                      {{.parameters = {kVarchar, kVarchar},
                        .result = kBoolean,
                        .kernel = per_row([](Text text, Text pattern) { return like(text, pattern, ""); }),
                        .as_filter = like_as_filter},
                       with_escape(per_row([](Text text, Text pattern, Text escape) {
                         check_escape(pattern, escape);
                         return like(text, pattern, escape);
                       }))});
  registry.add_scalar({.name = "ilike",
                       .aliases = {"~~*", "ilike_escape"},
                       .parameters = "text, pattern[, escape]",
                       .doc = "ILIKE: the same, ignoring case.",
                       .example = {"'ÉTÉ' ILIKE 'é%'", "true"}},
                      {{{kVarchar, kVarchar}, kBoolean, ilike}, with_escape(ilike_with_escape)});
  registry.add_scalar({.name = "contains",
                       .parameters = "text, part",
                       .doc = "Whether the part occurs in the text.",
                       .example = {"contains('tiercel', 'erc')", "true"}},
                      search_overloads<Place::kAnywhere>());
  registry.add_scalar({.name = "starts_with",
                       .aliases = {"prefix", "^@"},
                       .parameters = "text, part",
                       .doc = "Whether the text starts with the part.",
                       .example = {"starts_with('tiercel', 'tie')", "true"}},
                      search_overloads<Place::kStart>());
  registry.add_scalar({.name = "ends_with",
                       .aliases = {"suffix"},
                       .parameters = "text, part",
                       .doc = "Whether the text ends with the part.",
                       .example = {"ends_with('tiercel', 'tie')", "false"}},
                      search_overloads<Place::kEnd>());
  registry.add_scalar(
      {.name = "strpos",
       .aliases = {"position", "instr"},
       .parameters = "text, part",
       .doc = "The character at which the part first occurs, from 1; or 0 if it does not.",
       .example = {"strpos('tiercel', 'e')", "3"}},
      {{{kVarchar, kVarchar}, kBigInt, per_row([](Text text, Text needle) {
          const std::size_t at = find(text, needle);
          return static_cast<std::int64_t>(at == Text::npos ? 0 : count_characters(text.substr(0, at)) + 1);
        })}});
}

}  // namespace tiercel
