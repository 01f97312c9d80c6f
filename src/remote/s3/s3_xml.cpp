#include "remote/s3/s3_xml.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <charconv>

namespace tiercel {
namespace {

using Entity = std::pair<std::string_view, char>;
constexpr Entity kEntities[] = {{"amp", '&'}, {"lt", '<'}, {"gt", '>'}, {"quot", '"'}, {"apos", '\''}};
constexpr std::size_t kMaxReferenceBytes = 12;

// Of what stands between "&" and ";". Empty if that means nothing.
std::string resolve(std::string_view reference) {
  const auto* entity = std::ranges::find(kEntities, reference, &Entity::first);
  if (entity != std::end(kEntities)) return {entity->second};
  if (!reference.starts_with('#')) return {};
  const bool is_hex = reference.starts_with("#x");
  utf8proc_int32_t code = -1;
  std::from_chars(reference.data() + (is_hex ? 2 : 1), reference.data() + reference.size(), code, is_hex ? 16 : 10);
  utf8proc_uint8_t bytes[4];
  return {bytes, bytes + utf8proc_encode_char(code, bytes)};
}

std::string unescape(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::size_t end = text[i] == '&' ? text.substr(i, kMaxReferenceBytes).find(';') : text.npos;
    const std::string resolved = end == text.npos ? "" : resolve(text.substr(i + 1, end - 1));
    if (resolved.empty()) {
      plain += text[i];
    } else {
      plain += resolved;
      i += end;
    }
  }
  return plain;
}

}  // namespace

std::vector<std::string> xml_texts(std::string_view xml, std::string_view name) {
  const std::string opening = fmt::format("<{}>", name);
  std::vector<std::string> texts;
  for (std::size_t begin = 0; (begin = xml.find(opening, begin)) != xml.npos;) {
    begin += opening.size();
    texts.push_back(unescape(xml.substr(begin, xml.find('<', begin) - begin)));
  }
  return texts;
}

std::string xml_text(std::string_view xml, std::string_view name) {
  std::vector<std::string> texts = xml_texts(xml, name);
  return texts.empty() ? "" : std::move(texts.front());
}

std::string xml_escape(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const auto* entity = std::ranges::find(kEntities, c, &Entity::second);
    escaped += entity == std::end(kEntities) ? std::string{c} : fmt::format("&{};", entity->first);
  }
  return escaped;
}

}  // namespace tiercel
