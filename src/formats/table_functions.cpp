#include "formats/table_functions.h"

#include "common/ascii.h"
#include "formats/csv/csv_source.h"
#include "formats/many_files.h"
#include "formats/parquet/parquet_source.h"
#include "formats/range_source.h"

namespace tiercel {
namespace {

std::shared_ptr<const TableSource> open_arrow(const TableFunctionCall& call, const SourceContext& context) {
  return open_files("arrow", call, context);
}

constexpr TableFunction kReadArrow{"read_arrow", true, open_arrow};
constexpr TableFunction kReadParquet{"read_parquet", true, open_parquet};
constexpr TableFunction kReadCsv{"read_csv", true, open_csv};

}  // namespace

const std::vector<TableFunction>& table_functions() {
  static const std::vector<TableFunction> functions = {
      {"range", false, open_range},
      {"generate_series", false, open_generate_series},
      kReadParquet,
      {"parquet_scan", true, open_parquet},
      kReadArrow,
      kReadCsv,
      {"read_csv_auto", true, open_csv},
  };
  return functions;
}

const TableFunction* table_function_for_file(std::string_view path) {
  const std::string name = ascii_lower(shown_path(path));
  if (name.ends_with(".parquet")) return &kReadParquet;
  if (find_file_format(extension_of(path)) == find_file_format("arrow")) return &kReadArrow;
  for (const std::string_view extension : {".csv", ".tsv", ".csv.gz", ".tsv.gz"}) {
    if (name.ends_with(extension)) return &kReadCsv;
  }
  return nullptr;
}

}  // namespace tiercel
