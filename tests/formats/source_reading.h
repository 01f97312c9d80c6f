// Reads a source as the scan operator would, into text that tests can compare.
#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <string>
#include <vector>

#include "common/error.h"
#include "common/file.h"
#include "formats/table_functions.h"
#include "types/vector_ops.h"

namespace tiercel {

using TextColumn = std::vector<std::string>;

inline SourceContext local_context(MemoryPool& memory) {
  static Scheduler scheduler(2);
  return {memory, std::make_shared<FileAccess>(), scheduler, InterruptScope::flag()};
}

inline std::shared_ptr<const TableSource> open_path(const std::string& path, MemoryPool& memory,
                                                    std::vector<NamedArgument> options = {}) {
  return table_function_for_file(path)->open({{Value::varchar(path)}, std::move(options)}, local_context(memory));
}

inline std::unique_ptr<SourceScan> scan_all(const TableSource& source, MemoryPool& memory) {
  ScanOptions options{.columns = std::vector<std::size_t>(source.schema().size()), .memory = &memory};
  std::iota(options.columns.begin(), options.columns.end(), 0);
  return source.scan(options);
}

// Calls visit(column, vector, row_count) for each batch of a morsel.
template <typename Visit>
void visit_morsel(MorselReader& reader, std::size_t morsel, std::size_t column_count, MemoryPool& memory, Visit visit) {
  Arena arena(memory);
  const std::size_t row_count = reader.open(morsel);
  for (std::size_t first = 0; first < row_count; first += kBatchRows) {
    const RowSelection selection = RowSelection::range(first, std::min(kBatchRows, row_count - first));
    for (std::size_t column = 0; column < column_count; ++column) {
      arena.reset();
      visit(column, reader.read(column, selection, arena), selection.count);
    }
  }
}

enum class MorselOrder : std::uint8_t { kForward, kBackward };

// The rows come out in the source's order, whichever order the morsels are read in.
inline std::vector<TextColumn> read_as_text(const TableSource& source, MemoryPool& memory,
                                            MorselOrder order = MorselOrder::kForward) {
  const Schema& schema = source.schema();
  const auto scan = scan_all(source, memory);
  const auto reader = scan->make_reader();
  std::vector morsels(scan->morsel_count(), std::vector<TextColumn>(schema.size()));
  for (std::size_t i = 0; i < morsels.size(); ++i) {
    const std::size_t morsel = order == MorselOrder::kForward ? i : morsels.size() - 1 - i;
    visit_morsel(*reader, morsel, schema.size(), memory, [&](std::size_t column, Vector vector, std::size_t count) {
      for (std::size_t row = 0; row < count; ++row) {
        morsels[morsel][column].push_back(value_at(vector, schema[column].type, row).to_string());
      }
    });
  }
  std::vector<TextColumn> columns(schema.size());
  for (const std::vector<TextColumn>& morsel : morsels) {
    for (std::size_t c = 0; c < columns.size(); ++c)
      columns[c].insert(columns[c].end(), morsel[c].begin(), morsel[c].end());
  }
  return columns;
}

// The message of the Error that `action` throws, and its hint.
template <typename Action>
std::string failure_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.render("");
  }
  return "no error";
}

inline std::string bytes_of_file(const std::string& path) {
  const auto file = open_file(path);
  std::string bytes(file->size_bytes(), '\0');
  file->read(0, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

class ScratchFile {
 public:
  ScratchFile(std::string_view extension, std::string_view bytes)
      : path_(fmt::format("{}tiercel_formats_{}{}", testing::TempDir(), getpid(), extension)) {
    write(bytes);
  }
  ~ScratchFile() { std::remove(path_.c_str()); }

  const std::string& path() const { return path_; }

  void write(std::string_view bytes) const {
    std::remove(path_.c_str());
    const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path_.c_str(), "wb"), std::fclose);
    ASSERT_NE(file, nullptr);
    ASSERT_EQ(std::fwrite(bytes.data(), 1, bytes.size(), file.get()), bytes.size());
  }

 private:
  std::string path_;
};

}  // namespace tiercel
