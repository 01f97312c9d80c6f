#include "shell/printers.h"

#include <fmt/core.h>

#include <algorithm>

#include "shell/aligned_table.h"
#include "shell/output.h"

namespace tiercel::shell {
namespace {

using Text = std::optional<std::string_view>;

void write_if_full(std::string& out) {
  constexpr std::size_t kBufferBytes = 1 << 16;
  if (out.size() < kBufferBytes) return;
  write_output(out);
  out.clear();
}

// The empty string is quoted, which tells it from NULL.
void append_csv_field(std::string_view text, std::string& out) {
  const auto is_special = [](char c) { return c == ',' || c == '"' || c == '\n' || c == '\r'; };
  if (!text.empty() && std::ranges::none_of(text, is_special)) {
    out += text;
    return;
  }
  out += '"';
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  out += '"';
}

void print_csv(Result& result, bool header) {
  const std::vector<Column> columns = result.columns();
  std::string out;
  const auto append_line = [&](const auto& text_of) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (const Text text = text_of(i)) append_csv_field(*text, out);
      out += i + 1 < columns.size() ? ',' : '\n';
    }
    write_if_full(out);
  };
  if (header) append_line([&](std::size_t i) { return Text(columns[i].name); });
  for (const Row row : result) append_line([&](std::size_t i) { return row.get<Text>(i); });
  write_output(out);
}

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

// JSON has no number for NaN or infinity, so those are strings.
void append_json_value(Text text, tiercel_type type, std::string& out) {
  if (!text) {
    out += "null";
  } else if (type == TIERCEL_TYPE_BOOLEAN || (is_number(type) && !text->ends_with("nan") && !text->ends_with("inf"))) {
    // DECIMAL(2,2) spells a half as ".50", which JSON does not allow.
    const std::size_t sign = text->starts_with('-') ? 1 : 0;
    out.append(text->substr(0, sign)).append((*text)[sign] == '.' ? "0" : "").append(text->substr(sign));
  } else {
    append_json_string(*text, out);
  }
}

void print_json(Result& result) {
  const std::vector<Column> columns = result.columns();
  std::string out = "[";
  std::string_view row_separator;
  for (const Row row : result) {
    out += std::exchange(row_separator, ",\n");
    for (std::size_t i = 0; i < columns.size(); ++i) {
      out += i == 0 ? '{' : ',';
      append_json_string(columns[i].name, out);
      out += ':';
      append_json_value(row.get<Text>(i), columns[i].type, out);
    }
    out += '}';
    write_if_full(out);
  }
  write_output(out + "]\n");
}

void print_plan(Result& result) {
  for (const auto& [key, plan] : result.rows<std::string_view, std::string>()) {
    write_output(plan.ends_with('\n') ? plan : plan + '\n');
  }
}

}  // namespace

Mode mode_named(std::string_view name) {
  if (name == "table" || name == "box" || name == "duckbox") return Mode::kTable;
  if (name == "csv") return Mode::kCsv;
  if (name == "json") return Mode::kJson;
  if (name == "markdown") return Mode::kMarkdown;
  throw Error(TIERCEL_ERROR_INVALID_ARGUMENT,
              fmt::format("the mode is table, csv, json or markdown, not \"{}\"", name));
}

void print_result(Result& result, const PrintOptions& options) {
  if (result.kind() == TIERCEL_RESULT_STATUS) return;
  if (result.kind() == TIERCEL_RESULT_PLAN) return print_plan(result);
  switch (options.mode) {
    case Mode::kTable:
      return print_box_table(result, options.header, options.max_table_rows);
    case Mode::kCsv:
      return print_csv(result, options.header);
    case Mode::kJson:
      return print_json(result);
    case Mode::kMarkdown:
      return print_markdown_table(result, options.header);
  }
}

}  // namespace tiercel::shell
