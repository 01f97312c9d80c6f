// The file formats. A format reads one opened file and encodes rows; many_files.h and COPY do the rest for all of them.
#pragma once

#include <optional>
#include <span>

#include "formats/table_functions.h"

namespace tiercel {

class FileWriter;

// What a text file shows of values that could be read in two ways, such as 1.200 and 01/02/2024.
struct Habits {
  bool decimal_point = false;
  bool decimal_comma = false;
  bool day_first = false;
  bool month_first = false;
  bool are_wanted = false;  // It has such values, and nothing that settles them.

  void add(const Habits& other) {
    decimal_point |= other.decimal_point;
    decimal_comma |= other.decimal_comma;
    day_first |= other.day_first;
    month_first |= other.month_first;
  }
};

// One file to be read. Threads open the files of a statement at once, so a reader should not use the scheduler if
// `one_of_many` is set. Only `file` and `context` may be kept.
struct FileRequest {
  // Already decompressed. It holds a descriptor only while it is in use, so a source simply keeps it.
  std::shared_ptr<const File> file;
  // Without those that many_files.h takes. A bare option of COPY is true, a list in parentheses is a list, and * is
  // '*'.
  const std::vector<NamedArgument>& options;
  const SourceContext& context;
  // For COPY FROM: the columns to be filled. CSV takes them by position and JSON by name, and each yields just these
  // columns, in these types or in others that COPY then casts. Formats that store their types ignore it.
  const Schema* table = nullptr;
  // For formats that infer types: what other files have settled. A column that has one of these names takes that type
  // if its values fit, and otherwise a wider one, so sampling can be cut short.
  const Schema* settled = nullptr;
  // If so, a column in which no value was seen may be given TypeId::kNull, to leave its type to the other files.
  // A file that has no columns at all may be given no source.
  bool one_of_many = false;
  // Where a reader may note the file's habits. If it wants those of the other files, it is opened again with them.
  Habits* habits = nullptr;
  Habits habits_of_others;
};

struct FileFormat {
  std::string_view name;        // As COPY's FORMAT says it, in lower case.
  std::string_view extensions;  // Separated by spaces. The first is that of the files that COPY names itself.
  // Its types are inferred and not stored, and a whole file may be compressed with gzip or zstd.
  bool is_text = false;
  // Its files are read together as under union_by_name, whatever that option says.
  bool unites_columns = false;
  // The source's scans need not be thread-safe to make, and there may be thousands at once, so they should be light.
  std::shared_ptr<const TableSource> (*open)(const FileRequest& request) = nullptr;
  // Throws for an option or a type that it does not support. `options` lacks those of COPY itself, and a text format's
  // compression. `extension` is that of the path, in lower case and without .gz or .zst, such as "tsv".
  std::unique_ptr<FileWriter> (*make_writer)(const Schema& schema, const std::vector<NamedArgument>& options,
                                             std::string_view extension, MemoryPool& memory) = nullptr;
  // Throws if an option of reading names a column that none of the files has. It may be null.
  void (*check_column_options)(const std::vector<NamedArgument>& options, const Schema& columns) = nullptr;
};

std::span<const FileFormat> file_formats();
// By its name or one of its extensions, in any case. Null if there is none.
const FileFormat* find_file_format(std::string_view name);
// In lower case, without its dot, and before any .gz or .zst.
std::string extension_of(std::string_view path);

}  // namespace tiercel
