#include "shell/json_values.h"

#include <fmt/core.h>

#include <cmath>

namespace tiercel::shell {
namespace {

using Text = std::optional<std::string_view>;

// JSON has no number for NaN or infinity, so those are strings.
void append_flat(Text text, tiercel_type type, std::string& out) {
  if (!text) {
    out += "null";
  } else if (type == TIERCEL_TYPE_BOOLEAN || type == TIERCEL_TYPE_JSON) {
    out += *text;
  } else if (is_number(type) && !text->ends_with("nan") && !text->ends_with("inf")) {
    // DECIMAL(2,2) spells a half as ".50", which JSON does not allow.
    const std::size_t sign = text->starts_with('-') ? 1 : 0;
    out.append(text->substr(0, sign)).append((*text)[sign] == '.' ? "0" : "").append(text->substr(sign));
  } else {
    append_json_string(*text, out);
  }
}

template <typename T>
T element(const ArrowArray& array, std::size_t buffer, std::int64_t slot) {
  return static_cast<const T*>(array.buffers[buffer])[slot];
}

bool is_null(const ArrowArray& array, std::int64_t slot) {
  if (array.n_buffers == 0) return true;
  return array.buffers[0] != nullptr && (element<std::uint8_t>(array, 0, slot / 8) >> (slot % 8) & 1) == 0;
}

}  // namespace

void append_json_string(std::string_view text, std::string& out) {
  out += '"';
  for (const char c : text) {
    if (c == '\n') {
      out += "\\n";
    } else if (static_cast<unsigned char>(c) < 0x20) {
      out += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      if (c == '"' || c == '\\') out += '\\';
      out += c;
    }
  }
  out += '"';
}

void JsonValues::append(Result& result, std::size_t column, tiercel_type type, std::string& out) {
  if (type < TIERCEL_TYPE_LIST || type > TIERCEL_TYPE_UNION) {
    return append_flat(Row::current(result.handle()).get<Text>(column), type, out);
  }
  ArrowOwner<ArrowSchema> schema;
  ArrowOwner<ArrowArray> array;
  detail::check(tiercel_get_arrow(result.handle(), column, schema.get(), array.get()));
  append_item(*schema, *array, 0, out);
}

// The engine bounds how deeply types nest.
void JsonValues::append_item(const ArrowSchema& schema, const ArrowArray& array, std::int64_t row, std::string& out) {
  const std::string_view format = schema.format;
  const std::int64_t slot = array.offset + row;
  if (format.starts_with("+us")) {
    const auto member = element<std::uint8_t>(array, 0, slot);
    std::string value;
    append_item(*schema.children[member], *array.children[member], slot, value);
    if (value == "null") return void(out += value);
    append_json_string(schema.children[member]->name, out += '{');
    out += ':' + value + '}';
  } else if (is_null(array, slot)) {
    out += "null";
  } else if (format == "+s") {
    append_fields(schema, array, slot, out);
  } else if (format.starts_with('+')) {
    const bool is_map = format == "+m";
    const auto offset = [&](std::int64_t at) -> std::int64_t {
      return format.starts_with("+w:") ? at * std::stoll(schema.format + 3) : element<std::int32_t>(array, 1, at);
    };
    out += is_map ? '{' : '[';
    for (std::int64_t begin = offset(slot), end = offset(slot + 1), item = begin; item < end; ++item) {
      if (item > begin) out += ',';
      (this->*(is_map ? &JsonValues::append_entry : &JsonValues::append_item))(*schema.children[0], *array.children[0],
                                                                               item, out);
    }
    out += is_map ? '}' : ']';
  } else if (schema.metadata == nullptr && schema.dictionary == nullptr && (format == "i" || format == "l")) {
    out +=
        std::to_string(format == "i" ? element<std::int32_t>(array, 1, slot) : element<std::int64_t>(array, 1, slot));
  } else if (format == "g" && std::isfinite(element<double>(array, 1, slot))) {
    const std::string digits = fmt::format("{}", element<double>(array, 1, slot));
    out.append(digits).append(digits.find_first_of(".e") == digits.npos ? ".0" : "");
  } else if (schema.metadata == nullptr && format == "u") {
    const char* bytes = static_cast<const char*>(array.buffers[2]);
    append_json_string(
        {bytes + element<std::int32_t>(array, 1, slot), bytes + element<std::int32_t>(array, 1, slot + 1)}, out);
  } else {
    append_spelled(schema, array, row, out);
  }
}

void JsonValues::append_fields(const ArrowSchema& schema, const ArrowArray& array, std::int64_t slot,
                               std::string& out) {
  out += '{';
  for (std::int64_t i = 0; i < schema.n_children; ++i) {
    if (i > 0) out += ',';
    append_json_string(schema.children[i]->name, out);
    append_item(*schema.children[i], *array.children[i], slot, out += ':');
  }
  out += '}';
}

void JsonValues::append_entry(const ArrowSchema& schema, const ArrowArray& array, std::int64_t row, std::string& out) {
  std::string key;
  append_item(*schema.children[0], *array.children[0], array.offset + row, key);
  key.starts_with('"') ? void(out += key) : append_json_string(key, out);
  append_item(*schema.children[1], *array.children[1], array.offset + row, out += ':');
}

void JsonValues::append_spelled(const ArrowSchema& schema, const ArrowArray& array, std::int64_t row,
                                std::string& out) {
  if (!echo_) echo_ = Database().connect().prepare("SELECT ?");
  detail::check(tiercel_bind_arrow(echo_->handle(), 1, &schema, &array, static_cast<std::size_t>(row)));
  Result echoed = echo_->query();
  for (const Row value : echoed) append_flat(value.get<Text>(0), tiercel_column_type(echoed.handle(), 0), out);
}

}  // namespace tiercel::shell
