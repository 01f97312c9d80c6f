#include "shell/printers.h"

#include <fmt/core.h>

#include <algorithm>

#include "shell/aligned_table.h"
#include "shell/json_values.h"

namespace tiercel::shell {
namespace {

using Text = std::optional<std::string_view>;

void append_quoted(std::string_view prefix, std::string_view text, std::string& out) {
  out.append(1, '"').append(prefix);
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  out += '"';
}

// The empty string is quoted, which tells it from NULL.
void append_csv_field(std::string_view text, std::string& out) {
  const auto is_special = [](char c) { return c == ',' || c == '"' || c == '\n' || c == '\r'; };
  if (text.empty() || std::ranges::any_of(text, is_special)) return append_quoted("", text, out);
  out += text;
}

// Always quoted, since a spreadsheet may split at other delimiters too.
void append_spreadsheet_text(std::string_view text, std::string& out) {
  const std::size_t first = text.find_first_not_of(' ');
  const bool is_formula = first != text.npos && std::string_view("=+-@\t\r\n").find(text[first]) != text.npos;
  append_quoted(is_formula ? "'" : "", text, out);
}

void print_csv(Result& result, const PrintOptions& options, Output& output) {
  const bool for_spreadsheet = options.mode == Mode::kSpreadsheet;
  const std::vector<Column> columns = result.columns();
  std::string out;
  const auto append_field = [&](std::size_t i, Text text, bool is_text) {
    if (text && is_text && for_spreadsheet) {
      append_spreadsheet_text(*text, out);
    } else if (text && text == options.null_text) {
      append_quoted("", *text, out);
    } else if (text) {
      append_csv_field(*text, out);
    } else if (options.null_text && !options.null_text->empty()) {
      append_csv_field(*options.null_text, out);
    }
    out += i + 1 < columns.size() ? ',' : '\n';
  };
  for (std::size_t i = 0; options.header && i < columns.size(); ++i) append_field(i, columns[i].name, true);
  for (const Row row : result) {
    for (std::size_t i = 0; i < columns.size(); ++i) append_field(i, row.get<Text>(i), !is_number(columns[i].type));
    output.write_if_full(out);
  }
  output.write(out);
}

void print_json(Result& result, Output& output) {
  const std::vector<Column> columns = result.columns();
  std::vector<std::string> keys;
  for (const Column& column : columns) {
    std::string key = keys.empty() ? "{" : ",";
    append_json_string(column.name, key);
    keys.push_back(key + ':');
  }
  JsonValues values;
  std::string out = "[";
  std::string_view row_separator;
  for (auto row = result.begin(); row != result.end(); ++row) {
    out += std::exchange(row_separator, ",\n");
    for (std::size_t i = 0; i < columns.size(); ++i) values.append(result, i, columns[i].type, out += keys[i]);
    out += '}';
    output.write_if_full(out);
  }
  output.write(out + "]\n");
}

void print_plan(Result& result, Output& output) {
  for (const auto& [key, plan] : result.rows<std::string_view, std::string>()) {
    output.write(plan.ends_with('\n') ? plan : plan + '\n');
  }
}

}  // namespace

Mode mode_named(std::string_view name) {
  if (name == "table" || name == "box" || name == "duckbox") return Mode::kTable;
  if (name == "csv") return Mode::kCsv;
  if (name == "spreadsheet") return Mode::kSpreadsheet;
  if (name == "json") return Mode::kJson;
  if (name == "markdown") return Mode::kMarkdown;
  throw Error(TIERCEL_ERROR_INVALID_ARGUMENT,
              fmt::format("the mode is table, csv, spreadsheet, json or markdown, not \"{}\"", name));
}

void print_result(Result& result, const PrintOptions& options, Output& output) {
  if (result.kind() == TIERCEL_RESULT_STATUS) return;
  if (result.kind() == TIERCEL_RESULT_PLAN) return print_plan(result, output);
  switch (options.mode) {
    case Mode::kTable:
      return print_box_table(result, options, output);
    case Mode::kCsv:
    case Mode::kSpreadsheet:
      return print_csv(result, options, output);
    case Mode::kJson:
      return print_json(result, output);
    case Mode::kMarkdown:
      return print_markdown_table(result, options, output);
  }
}

}  // namespace tiercel::shell
