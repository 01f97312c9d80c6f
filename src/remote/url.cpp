#include "remote/url.h"

#include <fmt/core.h>

#include <memory>

#include "remote/curl_library.h"
#include "remote/plain_text.h"

namespace tiercel {
namespace {

std::string part_of(CURLU* url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  if (curl().url_get(url, part, &text, flags) != CURLUE_OK) return {};
  const std::unique_ptr<char, void (*)(void*)> owner(text, curl().free);
  return text;
}

// People paste spaces and letters as a browser shows them.
std::string encode_strays(std::string_view text) { return percent_encode(text, "!$%&'()*+,/:;=?@[]"); }

}  // namespace

std::optional<Url> Url::parse(const std::string& text) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl().url(), curl().url_cleanup);
  if (!parsed) throw std::bad_alloc();
  CURLU* url = parsed.get();
  if (text.find('\0') != std::string::npos) return std::nullopt;
  if (curl().url_set(url, CURLUPART_URL, text.c_str(), CURLU_ALLOW_SPACE) != CURLUE_OK) return std::nullopt;
  const std::string scheme = part_of(url, CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https") return std::nullopt;
  const std::string port = part_of(url, CURLUPART_PORT, CURLU_NO_DEFAULT_PORT);
  return Url{.origin = scheme + "://" + ascii_lower(part_of(url, CURLUPART_HOST)) + (port.empty() ? "" : ":") + port,
             .path = encode_strays(part_of(url, CURLUPART_PATH)),
             .query = encode_strays(part_of(url, CURLUPART_QUERY)),
             .user = part_of(url, CURLUPART_USER, CURLU_URLDECODE),
             .password = part_of(url, CURLUPART_PASSWORD, CURLU_URLDECODE)};
}

std::string percent_encode(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char c : text) {
    if (is_ascii_alphanumeric(c) || c == '-' || c == '.' || c == '_' || c == '~' || kept.find(c) != kept.npos) {
      encoded += c;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return encoded;
}

}  // namespace tiercel
