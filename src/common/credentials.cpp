#include "common/credentials.h"

#include <algorithm>

#include "common/ascii.h"

namespace tiercel {
namespace {

constexpr std::size_t kNone = std::string_view::npos;
constexpr std::size_t kMaxUserInfoBytes = 4096;

std::size_t find_or_end(std::string_view text, std::string_view any_of, std::size_t from = 0) {
  return std::min(text.find_first_of(any_of, from), text.size());
}

void hide(std::string& text, std::size_t begin, std::size_t end) { text.replace(begin, end - begin, end - begin, '*'); }

bool is_signed(std::string_view query) {
  for (std::size_t begin = 0; begin < query.size(); begin = find_or_end(query, "&", begin) + 1) {
    const std::string_view name = query.substr(begin, find_or_end(query, "=&", begin) - begin);
    for (const std::string_view part : {"sig", "token", "key", "secret", "pass", "auth", "credential"}) {
      if (name.find(part) != kNone) return true;
    }
  }
  return false;
}

// In each of these, `text` is `shown` in lower case.
void hide_in_urls(std::string_view text, std::string& shown) {
  std::size_t searched_end = 0;  // For a query string.
  for (std::size_t mark = text.find("://"); mark != kNone; mark = text.find("://", mark + 1)) {
    const std::size_t begin = mark + 3;
    const std::string_view user_info = text.substr(begin, user_info_bytes(text.substr(begin)));
    // Over HTTP, a token often takes the place of the user.
    const bool is_http = text.substr(0, mark).ends_with("http") || text.substr(0, mark).ends_with("https");
    if (!user_info.empty() && (is_http || user_info.find(':') != kNone)) {
      hide(shown, begin, begin + user_info.size() - 1);
    }
    if (begin < searched_end) continue;
    searched_end = find_or_end(text, "?'\"\r\n", begin + user_info.size());
    if (searched_end == text.size() || text[searched_end] != '?') continue;
    const std::size_t query = searched_end + 1;
    searched_end = find_or_end(text, " '\"\r\n", query);
    if (is_signed(text.substr(query, searched_end - query))) hide(shown, query, searched_end);
  }
}

void hide_passwords(std::string_view text, std::string& shown) {
  constexpr std::string_view kKey = "password";
  const auto skip_spaces = [&](std::size_t from) { return std::min(text.find_first_not_of(" \t", from), text.size()); };
  for (std::size_t end = 0; (end = text.find(kKey, end)) != kNone;) {
    end = skip_spaces(end + kKey.size());
    if (end == text.size() || text[end] != '=') continue;
    const std::size_t begin = skip_spaces(end + 1);
    // Where a quoted or escaped value ends depends on how often it was quoted.
    end = find_or_end(text, " \t\r\n", begin);
    if (end != begin && (text[begin] == '\'' || text[begin] == '\\' || text[end - 1] == '\\')) {
      end = find_or_end(text, "\r\n", begin);
    }
    hide(shown, begin, end);
  }
}

}  // namespace

std::size_t user_info_bytes(std::string_view after_scheme) {
  std::string_view text = after_scheme.substr(0, kMaxUserInfoBytes);
  text = text.substr(0, find_or_end(text, "\r\n"));
  const std::string_view authority = text.substr(0, find_or_end(text, "/?# '\""));
  if (const std::size_t at = authority.rfind('@'); at != kNone) return at + 1;
  // What follows a colon is a port, or else a password with a character that should have been escaped.
  const std::size_t colon = authority.rfind(':');
  if (colon == kNone || authority.starts_with('[')) return 0;
  if (colon + 1 < authority.size() && authority.find_first_not_of("0123456789", colon + 1) == kNone) return 0;
  return text.rfind('@') + 1;
}

std::string hide_credentials(std::string_view text) {
  std::string shown(text);
  const std::string lower = ascii_lower(text);
  hide_in_urls(lower, shown);
  hide_passwords(lower, shown);
  return shown;
}

}  // namespace tiercel
