#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tiercel {

// An http or https URL, taken apart.
struct Url {
  // Nothing if it is malformed or has another scheme.
  static std::optional<Url> parse(const std::string& text);

  // Without the user and password.
  std::string text() const { return origin + path + (query.empty() ? "" : "?") + query; }
  // With the port, unless that is the usual one.
  std::string host() const { return origin.substr(origin.find("://") + 3); }
  bool is_encrypted() const { return origin.starts_with("https:"); }

  std::string origin;  // "https://example.com:8443", in lower case.
  std::string path;    // It starts with a slash. It and the query are percent-encoded.
  std::string query;
  std::string user;
  std::string password;
};

// Encodes all but letters, digits, "-._~" and the characters of `kept`.
std::string percent_encode(std::string_view text, std::string_view kept = "");

}  // namespace tiercel
