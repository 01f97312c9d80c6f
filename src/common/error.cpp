#include "common/error.h"

#include <algorithm>
#include <numeric>

#include "common/ascii.h"

namespace tiercel {
namespace {

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) != 0x80; }

std::size_t count_characters(std::string_view text) {
  return static_cast<std::size_t>(std::count_if(text.begin(), text.end(), starts_character));
}

// The line that holds the span, cut to a window around it, and a line of carets below.
std::string mark_span(std::string_view sql, SourceSpan span) {
  constexpr std::size_t kContextBytes = 60;
  const std::size_t begin = std::min<std::size_t>(span.begin, sql.size());
  const std::size_t line_begin = begin == 0 ? 0 : sql.rfind('\n', begin - 1) + 1;
  const std::size_t line_end = std::min(sql.find_first_of("\r\n", begin), sql.size());
  std::size_t end = std::clamp<std::size_t>(span.end, begin, std::min(line_end, begin + kContextBytes));
  while (end < line_end && !starts_character(sql[end])) ++end;

  std::size_t shown_begin = begin - std::min(begin - line_begin, kContextBytes);
  std::size_t shown_end = std::min(line_end, end + kContextBytes);
  while (shown_begin < begin && !starts_character(sql[shown_begin])) ++shown_begin;
  while (shown_end < line_end && !starts_character(sql[shown_end])) ++shown_end;

  const std::string_view opening = shown_begin > line_begin ? "..." : "";
  std::string line(sql.substr(shown_begin, shown_end - shown_begin));
  std::replace(line.begin(), line.end(), '\t', ' ');
  const std::string number = std::to_string(std::count(sql.begin(), sql.begin() + line_begin, '\n') + 1);
  const std::size_t indent = opening.size() + count_characters(sql.substr(shown_begin, begin - shown_begin));
  const std::size_t width = std::max<std::size_t>(1, count_characters(sql.substr(begin, end - begin)));
  return fmt::format("\n  {} | {}{}{}\n  {:{}} | {}{}", number, opening, line, shown_end < line_end ? "..." : "", "",
                     number.size(), std::string(indent, ' '), std::string(width, '^'));
}

// Insertions, deletions, substitutions and swaps of neighbours, ignoring case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> before(b.size() + 1), previous(b.size() + 1), current(b.size() + 1);
  std::iota(previous.begin(), previous.end(), 0);
  const auto same = [&](std::size_t i, std::size_t j) { return ascii_lower(a[i - 1]) == ascii_lower(b[j - 1]); };
  for (std::size_t i = 1; i <= a.size(); ++i) {
    current[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      current[j] = std::min({previous[j] + 1, current[j - 1] + 1, previous[j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) current[j] = std::min(current[j], before[j - 2] + 1);
    }
    before.swap(previous);
    previous.swap(current);
  }
  return previous[b.size()];
}

}  // namespace

std::string_view error_code_name(ErrorCode code) {
  switch (code) {
    case ErrorCode::kSyntax:
      return "syntax";
    case ErrorCode::kUnknownTable:
      return "unknown_table";
    case ErrorCode::kUnknownColumn:
      return "unknown_column";
    case ErrorCode::kUnknownFunction:
      return "unknown_function";
    case ErrorCode::kUnknownType:
      return "unknown_type";
    case ErrorCode::kUnknownSetting:
      return "unknown_setting";
    case ErrorCode::kAmbiguousName:
      return "ambiguous_name";
    case ErrorCode::kAlreadyExists:
      return "already_exists";
    case ErrorCode::kTypeMismatch:
      return "type_mismatch";
    case ErrorCode::kInvalidQuery:
      return "invalid_query";
    case ErrorCode::kInvalidArgument:
      return "invalid_argument";
    case ErrorCode::kConversion:
      return "conversion";
    case ErrorCode::kOutOfRange:
      return "out_of_range";
    case ErrorCode::kDivisionByZero:
      return "division_by_zero";
    case ErrorCode::kCardinality:
      return "cardinality";
    case ErrorCode::kConstraint:
      return "constraint";
    case ErrorCode::kConflict:
      return "conflict";
    case ErrorCode::kReadOnly:
      return "read_only";
    case ErrorCode::kPermission:
      return "permission";
    case ErrorCode::kIo:
      return "io";
    case ErrorCode::kCorruptFile:
      return "corrupt_file";
    case ErrorCode::kUnsupported:
      return "unsupported";
    case ErrorCode::kLimitExceeded:
      return "limit_exceeded";
    case ErrorCode::kOutOfMemory:
      return "out_of_memory";
    case ErrorCode::kInterrupted:
      return "interrupted";
    case ErrorCode::kInternal:
      break;
  }
  return "internal";
}

Error::Error(fmt::string_view format, fmt::format_args arguments, ErrorCode code)
    : code_(code), message_(fmt::vformat(format, arguments)) {}
Error::Error(const Error&) = default;
Error::Error(Error&&) noexcept = default;
Error& Error::operator=(const Error&) = default;
Error& Error::operator=(Error&&) noexcept = default;
Error::~Error() = default;

Error& Error::at(SourceSpan span) {
  if (!span_.known()) span_ = span;
  return *this;
}

Error& Error::hint(std::string text) {
  hint_ = std::move(text);
  return *this;
}

Error& Error::suggest(std::string_view name) {
  return name.empty() ? *this : hint(fmt::format("did you mean \"{}\"?", name));
}

std::string Error::render(std::string_view sql) const {
  std::string text = fmt::format("{}: {}", error_code_name(code_), message_);
  if (span_.known() && !sql.empty()) text += mark_span(sql, span_);
  if (!hint_.empty()) text += "\nhint: " + hint_;
  return text;
}

std::string closest_name(std::string_view name, const std::vector<std::string>& candidates) {
  constexpr std::size_t kMaxNameBytes = 256;  // The distance takes quadratic time.
  if (name.size() > kMaxNameBytes) return {};
  std::size_t best_distance = std::max<std::size_t>(1, name.size() * 2 / 5) + 1;
  std::string best;
  for (const std::string& candidate : candidates) {
    if (candidate.size() >= name.size() + best_distance) continue;
    const std::size_t distance = edit_distance(name, candidate);
    if (distance < best_distance) {
      best_distance = distance;
      best = candidate;
    }
  }
  return best;
}

void throw_failed_check(const char* condition, const char* file, int line) {
  const std::string_view path(file);
  throw Error(ErrorCode::kInternal, "check failed at {}:{}: {}", path.substr(path.rfind('/') + 1), line, condition)
      .hint("this is a bug in Tiercel; please report it with the statement that caused it");
}

}  // namespace tiercel
