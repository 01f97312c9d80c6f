#include "formats/table_functions.h"

#include <algorithm>

#include "common/error.h"
#include "formats/csv/csv_report.h"
#include "formats/files/file_functions.h"
#include "formats/many_files.h"
#include "formats/parquet/metadata_functions.h"
#include "formats/postgres_functions.h"
#include "formats/range_source.h"

namespace tiercel {
namespace {

std::shared_ptr<const TableSource> open_arrow(const TableFunctionCall& call, const SourceContext& context) {
  return open_files("arrow", call, context);
}

std::shared_ptr<const TableSource> open_csv(const TableFunctionCall& call, const SourceContext& context) {
  return open_files("csv", call, context);
}

std::shared_ptr<const TableSource> open_parquet(const TableFunctionCall& call, const SourceContext& context) {
  return open_files("parquet", call, context);
}

std::shared_ptr<const TableSource> open_json(const TableFunctionCall& call, const SourceContext& context) {
  return open_files("json", call, context);
}

std::shared_ptr<const TableSource> open_ndjson(const TableFunctionCall& call, const SourceContext& context) {
  TableFunctionCall lines = call;
  lines.named_arguments.insert(lines.named_arguments.begin(), {"format", Value::varchar("newline_delimited")});
  return open_json(lines, context);
}

constexpr TableFunction kReadJson{"read_json", true, open_json};
constexpr TableFunction kReadArrow{"read_arrow", true, open_arrow};
constexpr TableFunction kReadParquet{"read_parquet", true, open_parquet};
constexpr TableFunction kReadCsv{"read_csv", true, open_csv};

}  // namespace

const std::vector<TableFunction>& table_functions() {
  static const std::vector<TableFunction> functions = {
      {"range", false, open_range},
      {"generate_series", false, open_generate_series},
      postgres_scan_function(),
      postgres_query_function(),
      {"glob", true, open_glob},
      {"read_text", true, open_read_text},
      {"read_blob", true, open_read_blob},
      kReadParquet,
      {"parquet_scan", true, open_parquet},
      {"parquet_metadata", true, open_parquet_metadata},
      {"parquet_schema", true, open_parquet_schema},
      kReadArrow,
      {"read_arrows", true, open_arrow},
      kReadJson,
      {"read_json_auto", true, open_json},
      {"read_ndjson", true, open_ndjson},
      {"read_ndjson_auto", true, open_ndjson},
      kReadCsv,
      {"read_csv_auto", true, open_csv},
      {"sniff_csv", true, open_sniff_csv},
  };
  return functions;
}

const TableFunction* table_function_for_file(std::string_view path) {
  const FileFormat* format = find_file_format(extension_of(path));
  if (format == nullptr) return nullptr;
  const auto found = std::ranges::find(table_functions(), fmt::format("read_{}", format->name), &TableFunction::name);
  return found == table_functions().end() ? nullptr : &*found;
}

}  // namespace tiercel
