#include "formats/file_format.h"

#include "common/ascii.h"
#include "common/error.h"
#include "formats/arrow/ipc/ipc_source.h"
#include "formats/arrow/ipc/ipc_writer.h"
#include "formats/csv/csv_source.h"
#include "formats/csv/csv_writer.h"
#include "formats/json/json_source.h"
#include "formats/json/json_writer.h"
#include "formats/parquet/parquet_source.h"
#include "formats/parquet/parquet_writer.h"

namespace tiercel {
namespace {

constexpr FileFormat kFormats[] = {
    // Delimited text.
    {.name = "csv",
     .extensions = "csv tsv",
     .is_text = true,
     .open = open_csv_file,
     .make_writer = make_csv_writer,
     .check_column_options = check_csv_column_options},
    // Lines or an array of records.
    {.name = "json",
     .extensions = "json jsonl ndjson",
     .is_text = true,
     .unites_columns = true,
     .open = open_json_file,
     .make_writer = make_json_writer},
    // Row groups of column chunks.
    {.name = "parquet", .extensions = "parquet", .open = open_parquet_file, .make_writer = make_parquet_writer},
    // Arrow IPC files.
    {.name = "arrow", .extensions = "arrow feather ipc", .open = open_arrow_file, .make_writer = make_arrow_writer},
    // Arrow IPC streams.
    {.name = "arrows", .extensions = "arrows", .open = open_arrow_file, .make_writer = make_arrow_stream_writer},
};

}  // namespace

std::span<const FileFormat> file_formats() { return kFormats; }

const FileFormat* find_file_format(std::string_view name) {
  if (name.find(' ') != std::string_view::npos) return nullptr;
  const std::string word = fmt::format(" {} ", ascii_lower(name));
  for (const FileFormat& format : kFormats) {
    if (fmt::format(" {} {} ", format.name, format.extensions).find(word) != std::string::npos) return &format;
  }
  return nullptr;
}

std::string extension_of(std::string_view path) {
  std::string name = ascii_lower(shown_path(path));
  for (const std::string_view suffix : {".gz", ".zst"}) {
    if (name.ends_with(suffix)) name.resize(name.size() - suffix.size());
  }
  const std::size_t dot = name.find_last_of("./");
  return dot == std::string::npos || name[dot] == '/' ? "" : name.substr(dot + 1);
}

}  // namespace tiercel
