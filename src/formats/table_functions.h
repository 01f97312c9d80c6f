// Files and generated rows behind the scan interface. Opening reads what the schema needs and no more.
// A missing or damaged file throws an Error that names it, at opening or during a scan.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/file.h"
#include "common/interruption.h"
#include "common/scheduler.h"
#include "types/table_source.h"
#include "types/value.h"

namespace tiercel {

class Spool;
class TypeGuesses;

struct NamedArgument {
  std::string name;  // In lower case.
  Value value;
};

struct TableFunctionCall {
  std::vector<Value> arguments;
  std::vector<NamedArgument> named_arguments;
  bool takes_hidden_columns = false;  // See TableSource::hidden_column_count().
};

// What a source has of its statement. It may keep a copy: all of it lasts as long as the statement.
struct SourceContext {
  MemoryPool& memory;
  std::shared_ptr<FileAccess> files;
  Scheduler& scheduler;
  const std::atomic<bool>& interrupted;
  TypeGuesses* guesses = nullptr;  // See type_widening.h. Without it, types are settled on every row.
  Spool* spool = nullptr;          // Without it, pipes and compressed files cannot be read.

  void check_interrupt() const { throw_if_interrupted(interrupted); }
};

struct TableFunction {
  std::string_view name;
  bool reads_files;  // So it is refused when enable_external_access is off.
  std::shared_ptr<const TableSource> (*open)(const TableFunctionCall& call, const SourceContext& context);
  // What a plan calls the source, if not by its first argument or by the function.
  std::string (*label)(const TableFunctionCall& call) = nullptr;
};

// range, generate_series, read_parquet, read_csv and their aliases.
const std::vector<TableFunction>& table_functions();

// The function that FROM 'path' stands for, by the file's extension, or null.
const TableFunction* table_function_for_file(std::string_view path);

}  // namespace tiercel
