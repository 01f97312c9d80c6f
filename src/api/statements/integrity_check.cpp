// PRAGMA integrity_check: the file as the disk has it, and then every table as this transaction sees it.
#include <algorithm>

#include "api/statements/databases.h"
#include "api/statements/validation.h"
#include "binder/table_queries.h"

namespace tiercel {
namespace {

// Reads every value, and looks for every row in every index.
class TableReader {
 public:
  TableReader(const CatalogEntry& entry, const Table& table, MemoryPool& memory)
      : entry_(entry), table_(table), arena_(memory) {}

  void check(const std::atomic<bool>& interrupted) {
    std::uint64_t row_count = 0;
    std::vector<RowId> rows(kBatchRows);
    for (RowId first = 0; first < table_.next_row_id(); first += kBatchRows) {
      if (interrupted) throw Error(ErrorCode::kInterrupted, "the statement was interrupted");
      const RowId end = std::min<RowId>(first + kBatchRows, table_.next_row_id());
      const std::size_t count = table_.list_rows(first, end, rows.data());
      if (count != 0) check_rows({rows.data(), count});
      row_count += count;
    }
    if (row_count == table_.row_count()) return;
    throw Error(ErrorCode::kCorruptFile, "it has {} rows, but counts {}", row_count, table_.row_count());
  }

 private:
  void check_rows(std::span<const RowId> rows) {
    arena_.reset();
    std::vector<Vector> columns;
    for (std::size_t i = 0; i < entry_.table.columns.size(); ++i) columns.push_back(table_.fetch(i, rows, arena_));
    for (const KeyDefinition& key : entry_.table.keys) {
      // A look-up visits all rows of a key, so the cost for a key with repeats would be quadratic.
      if (!key.is_unique()) continue;
      Batch keys{.row_count = rows.size()};
      for (const std::size_t position : entry_.table.positions_of(key)) keys.columns.push_back(columns[position]);
      check_index(key, keys, rows);
    }
  }

  void check_index(const KeyDefinition& key, const Batch& keys, std::span<const RowId> rows) {
    std::vector<bool> found(rows.size());
    table_.look_up(key.id, keys, [&](std::size_t i, RowId row) { found[i] = found[i] || row == rows[i]; }, arena_);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (found[i] || std::ranges::any_of(keys.columns, [&](const Vector& part) { return !part.is_valid(i); }))
        continue;
      throw Error(ErrorCode::kCorruptFile, "row {} is missing from the index \"{}\"", rows[i], key.name);
    }
  }

  const CatalogEntry& entry_;
  const Table& table_;
  Arena arena_;
};

void check_table(const Located& table, const StatementRun& statement, std::vector<std::string>& problems) {
  const auto report = [&](const Error& error) {
    problems.push_back(fmt::format("table \"{}\": {}", table.entry->name, error.message()));
  };
  try {
    TableReader(*table.entry, *table.transaction->view().table(table.entry->id), statement.scope->memory())
        .check(statement.write.interrupted);
    validate_rows(table, {}, statement, report);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kCorruptFile && error.code() != ErrorCode::kIo) throw;
    report(error);
  }
}

}  // namespace

Result perform(const syntax::IntegrityCheck& check, const StatementRun& statement) {
  const std::shared_ptr<Store> store = require_store(check.database, statement.session);
  Transaction& transaction = statement.session.transaction(store);
  std::vector<std::string> problems = store->check_file(statement.write);
  for (const auto& [id, entry] : transaction.view().definitions()->entries) {
    if (entry->kind == EntryKind::kTable) check_table({&transaction, entry}, statement, problems);
  }
  if (problems.empty()) problems.emplace_back("ok");
  BoundQuery lines{plan_lines("integrity_check", problems, statement.bind_context())};
  return run(lines, statement);
}

}  // namespace tiercel
