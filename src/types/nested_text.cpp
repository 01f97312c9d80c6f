#include "types/nested_text.h"

#include <fmt/format.h>

#include <span>

#include "common/ascii.h"
#include "common/keywords.h"

namespace tiercel {
namespace {

constexpr std::string_view kSpace = " \t\n\r\f\v";
constexpr std::string_view kOpening = "[{(";
constexpr std::string_view kClosing = "]})";

std::string part_type_name(const Type& type) { return type == TypeId::kNull ? "\"NULL\"" : type.name(); }

std::string field_list(std::string_view word, std::span<const Field> fields) {
  std::vector<std::string> parts;
  for (const Field& field : fields) {
    parts.push_back((field.name.empty() ? "" : syntax::name_to_sql(field.name) + ' ') + part_type_name(field.type));
  }
  return parts.empty() ? std::string(word) : fmt::format("{}({})", word, fmt::join(parts, ", "));
}

std::string_view trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(kSpace);
  return first == std::string_view::npos ? text.substr(0, 0)
                                         : text.substr(first, text.find_last_not_of(kSpace) + 1 - first);
}

void append_quoted(std::string_view text, std::string& out) {
  out += '\'';
  for (const char c : text) {
    if (c == '\'' || c == '\\') out += '\\';
    out += c;
  }
  out += '\'';
}

void append_nested(const Value& value, std::string& out);

void append_part(const Value& value, std::string& out) {
  if (value.is_null()) {
    out += "NULL";
  } else if (value.type().is_nested()) {
    append_nested(value, out);
  } else {
    const std::string text = value.to_string();
    const bool is_plain = !text.empty() && trimmed(text).size() == text.size() && !is_null_word(text) &&
                          text.find_first_of("[]{}(),:='\"\\") == std::string::npos;
    is_plain || value.type() == TypeId::kJson ? void(out += text) : append_quoted(text, out);
  }
}

void append_nested(const Value& value, std::string& out) {
  const Type& type = value.type();
  const std::vector<Value> parts = value.elements();
  if (type == TypeId::kUnion) {
    out += parts.at(static_cast<std::size_t>(parts.at(0).as_integral()) + 1).to_string();
    return;
  }
  const std::size_t bracket = type.is_tuple() ? 2 : type == TypeId::kStruct || type == TypeId::kMap ? 1 : 0;
  out += kOpening[bracket];
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (i != 0) out += ", ";
    if (type == TypeId::kMap) {
      const std::vector<Value> entry = parts[i].elements();
      append_part(entry.at(0), out);
      append_part(entry.at(1), out += '=');
      continue;
    }
    if (bracket == 1) {
      append_quoted(type.fields()[i].name, out);
      out += ": ";
    }
    append_part(parts[i], out);
  }
  if (type.is_tuple() && parts.size() == 1) out += ',';
  out += kClosing[bracket];
}

// The position of the quote that closes the one at `start`, or npos.
std::size_t closing_quote(std::string_view text, std::size_t start) {
  for (std::size_t i = start + 1; i < text.size(); i += text[i] == '\\' ? 2 : 1) {
    if (text[i] == text[start]) return i;
  }
  return std::string_view::npos;
}

bool is_quote(char c) { return c == '\'' || c == '"'; }

bool escapes_quote(std::string_view text, std::size_t i) {
  return text[i] == '\\' && i + 1 < text.size() && is_quote(text[i + 1]);
}

// The first `wanted` outside quotes and brackets, the size if there is none, or npos if something is left open.
std::size_t find_outside(std::string_view text, char wanted) {
  std::string closers;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (escapes_quote(text, i)) {
      ++i;
    } else if (is_quote(c)) {
      i = closing_quote(text, i);
      if (i == std::string_view::npos) return i;
    } else if (closers.empty() && c == wanted) {
      return i;
    } else if (const std::size_t bracket = kOpening.find(c); bracket != std::string_view::npos) {
      closers += kClosing[bracket];
    } else if (!closers.empty() && c == closers.back()) {
      closers.pop_back();
    }
  }
  return closers.empty() ? text.size() : std::string_view::npos;
}

}  // namespace

std::string composite_type_name(const Type& type) {
  switch (type.id()) {
    case TypeId::kList:
      return part_type_name(type.element()) + "[]";
    case TypeId::kArray:
      return fmt::format("{}[{}]", part_type_name(type.element()), type.array_size());
    case TypeId::kMap: {
      const Schema& entry = type.element().fields();
      return fmt::format("MAP({}, {})", part_type_name(entry[0].type), part_type_name(entry[1].type));
    }
    case TypeId::kStruct:
      return field_list(type.is_tuple() ? "TUPLE" : "STRUCT", type.fields());
    case TypeId::kUnion:
      return field_list("UNION", std::span(type.fields()).subspan(1));
    default: {
      std::vector<std::string> labels;
      for (const std::string& label : type.labels()) labels.push_back(syntax::in_quotes(label, '\''));
      return fmt::format("ENUM({})", fmt::join(labels, ", "));
    }
  }
}

std::string nested_to_text(const Value& value) {
  std::string text;
  append_nested(value, text);
  return text;
}

bool split_nested_text(std::string_view text, char open, char separator, std::vector<TextPart>& parts) {
  parts.clear();
  text = trimmed(text);
  if (!text.starts_with(open)) return false;
  text.remove_prefix(1);
  if (text.empty() || find_outside(text, kClosing[kOpening.find(open)]) != text.size() - 1) return false;
  text = trimmed(text.substr(0, text.size() - 1));
  for (bool has_more = !text.empty(); has_more;) {
    const std::size_t comma = find_outside(text, ',');
    const std::string_view part = text.substr(0, comma);
    const std::size_t cut = separator != 0 ? find_outside(part, separator) : 0;
    if (separator != 0 && cut >= part.size()) return false;
    parts.push_back({trimmed(part.substr(0, cut)), trimmed(part.substr(separator != 0 ? cut + 1 : 0))});
    has_more = comma < text.size();
    if (has_more) text.remove_prefix(comma + 1);
  }
  return true;
}

bool is_null_word(std::string_view part) { return equal_ignoring_case(part, "null"); }

std::string unquote_part(std::string_view part) {
  std::string text;
  std::size_t depth = 0;  // Within brackets, quotes belong to the text.
  for (std::size_t i = 0; i < part.size(); ++i) {
    const std::size_t end = is_quote(part[i]) ? closing_quote(part, i) : std::string_view::npos;
    if (end == std::string_view::npos) {
      if (depth == 0 && escapes_quote(part, i)) ++i;
      if (kOpening.find(part[i]) != std::string_view::npos) ++depth;
      if (depth != 0 && kClosing.find(part[i]) != std::string_view::npos) --depth;
      text += part[i];
    } else if (depth != 0) {
      text += part.substr(i, end + 1 - i);
      i = end;
    } else {
      while (++i < end) text += part[part[i] == '\\' ? ++i : i];
    }
  }
  return text;
}

}  // namespace tiercel
