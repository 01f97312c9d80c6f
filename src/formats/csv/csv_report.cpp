#include "formats/csv/csv_report.h"

#include <algorithm>

#include "formats/csv/csv_layout.h"
#include "formats/files/file_opening.h"
#include "formats/files/text_compression.h"
#include "formats/piece_source.h"
#include "formats/text_encoding.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace csv {
namespace {

std::string literal(std::string text) { return Value::varchar(std::move(text)).to_sql(); }
std::string text_of(std::optional<char> character) { return character ? std::string(1, *character) : ""; }
Value shown(const std::string& text) { return Value::varchar(text.empty() ? "(empty)" : text); }
Value text_or_null(const std::string& text) {
  return text.empty() ? Value::null(TypeId::kVarchar) : Value::varchar(text);
}

class Report {
 public:
  Report(const std::string& path, const std::vector<NamedArgument>& given, CsvLayout layout, MemoryPool& memory)
      : path_(path),
        given_(given),
        layout_(std::move(layout)),
        dialect_(layout_.table.dialect),
        window_(memory),
        arena_(memory) {
    window_.attach(*layout_.table.file);
  }

  std::vector<std::pair<std::string, Value>> fields() {
    const std::uint64_t skipped = line_number_at(window_.file(), layout_.table_begin) - 1;
    return {
        {"Delimiter", shown(dialect_.delimiter)},           {"Quote", shown(text_of(dialect_.quote))},
        {"Escape", shown(text_of(dialect_.escape))},        {"NewLineDelimiter", Value::varchar(line_end())},
        {"Comment", shown(text_of(dialect_.comment))},      {"SkipRows", Value::integral(TypeId::kUInteger, skipped)},
        {"HasHeader", Value::boolean(layout_.has_header)},  {"Columns", columns()},
        {"DateFormat", text_or_null(format_of(true))},      {"TimestampFormat", text_or_null(format_of(false))},
        {"UserArguments", text_or_null(given_arguments())}, {"Prompt", Value::varchar(prompt(skipped))}};
  }

 private:
  std::string_view text_at(std::uint64_t offset) {
    return window_.fetch(offset, std::min(offset + kBlockBytes, window_.file().size_bytes()));
  }

  std::string line_end() {
    std::string_view text = text_at(layout_.table_begin);
    text.remove_prefix(std::min(text.find_first_of("\r\n"), text.size()));
    return text.starts_with("\r\n") ? "\\r\\n" : text.starts_with('\r') ? "\\r" : "\\n";
  }

  Value columns() const {
    const Type entry = Type::structure({{"name", TypeId::kVarchar}, {"type", TypeId::kVarchar}});
    std::vector<Value> entries;
    for (const Field& field : layout_.schema) {
      entries.push_back(Value::nested(entry, {Value::varchar(field.name), Value::varchar(field.type.name())}));
    }
    return Value::nested(Type::list(entry), entries);
  }

  // The one that was given. Failing that, a column of dates that has an order shows it, with its first value's mark.
  std::string format_of(bool of_dates) {
    const Rows rows({&window_.file(), layout_.table.rows_begin, text_at(layout_.table.rows_begin)}, dialect_,
                    BlankLines::kSkip, arena_);
    for (std::size_t column = 0; column < layout_.readings.size(); ++column) {
      const Reading& reading = layout_.readings[column];
      if (of_dates ? reading.type != TypeId::kDate : !reading.type.is_timestamp()) continue;
      if (reading.format) return reading.format->text;
      for (std::size_t row = 0; of_dates && reading.day_order != DayOrder::kUnknown && row < rows.size(); ++row) {
        const std::string_view text = rows.trimmed_field(row, column);
        const std::optional<WrittenMoment> moment = read_moment(text);
        if (!moment || !moment->has_open_order) continue;
        const char mark = text[text.find_first_of("-/.")];
        const bool is_day_first = reading.day_order == DayOrder::kDayFirst;
        return fmt::format("%{1}{0}%{2}{0}%{3}", mark, is_day_first ? 'd' : 'm', is_day_first ? 'm' : 'd',
                           text.size() - text.rfind(mark) == 3 ? 'y' : 'Y');
      }
    }
    return "";
  }

  std::string given_arguments() const {
    std::string text;
    for (const NamedArgument& option : given_)
      text += fmt::format("{}{}={}", text.empty() ? "" : ", ", option.name, option.value.to_sql());
    return text;
  }

  // Spellings of numbers and dates may differ between columns, so they are left to be worked out again.
  std::string prompt(std::uint64_t skipped) const {
    std::string types;
    for (const Field& field : layout_.schema) {
      types += fmt::format("{}{}: {}", types.empty() ? "" : ", ", literal(field.name), literal(field.type.name()));
    }
    const std::pair<std::string_view, std::string> found[] = {{"delim", literal(dialect_.delimiter)},
                                                              {"quote", literal(text_of(dialect_.quote))},
                                                              {"escape", literal(text_of(dialect_.escape))},
                                                              {"skip", std::to_string(skipped)},
                                                              {"header", layout_.has_header ? "true" : "false"},
                                                              {"columns", "{" + types + "}"}};
    std::string text = "FROM read_csv(" + literal(shown_path(path_));
    for (const auto& [name, value] : found) text += fmt::format(", {}={}", name, value);
    for (const NamedArgument& option : given_) {
      const auto is_named = [&](const auto& known) { return known.first == option.name; };
      if (std::ranges::none_of(found, is_named) && !option.name.ends_with("names") && !option.name.ends_with("types")) {
        text += fmt::format(", {}={}", option.name, option.value.to_sql());
      }
    }
    return text + ");";
  }

  const std::string& path_;
  const std::vector<NamedArgument>& given_;
  CsvLayout layout_;
  const Dialect& dialect_;
  FileWindow window_;
  Arena arena_;
};

}  // namespace
}  // namespace csv

std::shared_ptr<const TableSource> open_sniff_csv(const TableFunctionCall& call, const SourceContext& context) {
  const std::vector<std::string> patterns = patterns_of("sniff_csv", call);
  const std::vector<std::string> paths = context.files->glob(patterns.front());
  if (patterns.size() != 1 || paths.size() != 1) {
    throw Error(ErrorCode::kInvalidArgument, "sniff_csv() takes the path of exactly one file");
  }
  TextCompression compression = compression_by_extension(paths[0]);
  std::vector<NamedArgument> options;
  for (const NamedArgument& option : call.named_arguments) {
    if (option.name == "compression") {
      compression = compression_option(option).value_or(compression);
    } else {
      options.push_back(option);
    }
  }
  std::shared_ptr<const File> file = open_input(paths[0], context);
  if (compression != TextCompression::kNone) file = decompress(*file, compression, context);
  SourceContext settling = context;
  settling.guesses = nullptr;

  Schema schema;
  std::vector<Value> row;
  csv::Report report(paths[0], call.named_arguments, csv::find_layout({file, options, settling}), context.memory);
  for (auto& [name, value] : report.fields()) {
    schema.push_back({name, value.type()});
    row.push_back(std::move(value));
  }
  const std::size_t row_counts[] = {1};
  return make_piece_source(std::move(schema), row_counts, [row](const PieceRows&, std::size_t column, Arena& arena) {
    Vector value = constant_vector(row[column], arena);
    value.stable = false;
    return value;
  });
}

}  // namespace tiercel
