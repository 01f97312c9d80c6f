// As much of XML as S3's answers have: elements that hold text or other elements, and character references.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tiercel {

// The text of each element of that name, in order.
std::vector<std::string> xml_texts(std::string_view xml, std::string_view name);
// That of the first, or "".
std::string xml_text(std::string_view xml, std::string_view name);

std::string xml_escape(std::string_view text);

}  // namespace tiercel
