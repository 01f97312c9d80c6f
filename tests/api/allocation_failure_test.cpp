// Runs statements on a database file, failing the first allocation of each, then the second, until one meets no fault.
#include <gtest/gtest.h>

#include <filesystem>

#include "api/connection.h"
#include "api/row_reader.h"
#include "common/error.h"
#include "common/system.h"

namespace tiercel {
namespace {

namespace fs = std::filesystem;

// The last two statements stay in the log until the database closes.
constexpr std::string_view kSetUp = R"(
  CREATE TABLE kinds (kind INTEGER PRIMARY KEY, name VARCHAR UNIQUE);
  INSERT INTO kinds SELECT range, 'the kind called ' || range FROM range(8);
  CREATE TABLE items (id BIGINT PRIMARY KEY, kind INTEGER REFERENCES kinds ON DELETE CASCADE, price DOUBLE, note VARCHAR);
  INSERT INTO items SELECT range, range % 7, range / 4, CASE WHEN range % 5 > 0 THEN 'a note on item ' || range END
    FROM range(600);
  CHECKPOINT;
  UPDATE items SET note = 'a patched note, too long to inline' WHERE id = 11;
  DELETE FROM items WHERE id = 12)";

struct Step {
  const char* name;
  const char* sql;
};

constexpr Step kSteps[] = {
    {"select", "SELECT name, count(DISTINCT note) FROM items JOIN kinds USING (kind) GROUP BY name ORDER BY name"},
    {"look_up", "SELECT note FROM items WHERE id = 123"},
    {"insert", "INSERT INTO items VALUES (-1, 3, 0.5, 'a new note that is long')"},
    {"insert_many", "INSERT INTO items SELECT id + 5000, kind, price, repeat(note, 200) FROM items"},
    {"upsert",
     "INSERT INTO kinds VALUES (1, 'one'), (9, 'nine') ON CONFLICT (kind) DO UPDATE SET name = excluded.name"},
    {"update", "UPDATE items SET price = price + 1, note = note || '!' WHERE id % 3 = 0"},
    {"delete_cascade", "DELETE FROM kinds WHERE kind = 2"},
    {"truncate", "TRUNCATE items"},
    {"merge",
     "MERGE INTO items USING (SELECT range * 200 AS n FROM range(5)) ON id = n "
     "WHEN MATCHED THEN UPDATE SET price = 0 WHEN NOT MATCHED THEN INSERT VALUES (n, 1, 2, 'merged')"},
    {"create_as", "CREATE TABLE notes AS SELECT note FROM items"},
    {"create_index", "CREATE UNIQUE INDEX by_note ON items (note)"},
    {"add_column", "ALTER TABLE items ADD COLUMN stock INTEGER DEFAULT 3"},
    {"change_type", "ALTER TABLE items ALTER price TYPE VARCHAR"},
    {"transaction",
     "BEGIN; DELETE FROM items WHERE id < 9 RETURNING note; "
     " INSERT INTO items VALUES (1, 1, 1, 'again'); COMMIT"},
    {"checkpoint", "CHECKPOINT"},
};

// One opening of the file. When it closes, all memory must be back.
class Opening {
 public:
  explicit Opening(const fs::path& path) {
    Settings settings = Settings::defaults();
    settings.thread_count = 1;  // So that the n-th allocation is the same each time.
    const auto database = std::make_shared<Database>(path.string(), std::move(settings));
    memory_ = database->memory();
    connection_.emplace(database);
  }
  ~Opening() {
    connection_.reset();
    EXPECT_EQ(memory_->used_bytes(), 0U);
  }

  const std::shared_ptr<MemoryPool>& memory() const { return memory_; }

  std::string run(std::string_view sql) {
    RowReader rows(connection_->run_script(sql));
    std::string text;
    while (rows.next_row()) {
      for (std::size_t column = 0; column < rows.result().schema().size(); ++column) {
        text += (rows.cell(column).is_null() ? "NULL" : rows.text(column)) + "|";
      }
    }
    return text;
  }

  // Nothing if it ran out of memory.
  std::optional<std::string> try_run(std::string_view sql) {
    try {
      return run(sql);
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::kOutOfMemory) << error.what();
      return std::nullopt;
    }
  }

  // A failure leaves an explicit transaction open and aborted, unless it came from COMMIT.
  void roll_back_if_open() {
    try {
      run("ROLLBACK");
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::kInvalidQuery) << error.what();
    }
  }

  std::string content() {
    return run("SELECT sql FROM duckdb_tables() UNION ALL SELECT sql FROM duckdb_indexes() ORDER BY ALL") +
           run("FROM kinds") + run("FROM items");
  }

 private:
  std::shared_ptr<MemoryPool> memory_;
  std::optional<Connection> connection_;
};

// Each try syncs several times, which costs nothing in memory.
fs::path scratch_root() { return fs::is_directory("/dev/shm") ? "/dev/shm" : testing::TempDir(); }

class AllocationFailure : public testing::TestWithParam<Step> {
 protected:
  AllocationFailure() {
    fs::create_directories(path_.parent_path());
    Opening database(path_);
    database.run(kSetUp);
    fs::copy(path_.parent_path(), folder_ / "start");
  }
  ~AllocationFailure() override { fs::remove_all(folder_); }

  const fs::path& fresh_copy() {
    fs::remove_all(path_.parent_path());
    fs::copy(folder_ / "start", path_.parent_path());
    return path_;
  }

  const fs::path folder_ = scratch_root() / fmt::format("tiercel-allocations-{}", process_id());
  const fs::path path_ = folder_ / "work" / "shop.db";
};

TEST_P(AllocationFailure, ChangesNothingAndCanBeRetried) {
  const std::string_view sql = GetParam().sql;
  const std::string before = Opening(fresh_copy()).content();
  const std::string answer = Opening(fresh_copy()).run(sql);
  const std::string after = Opening(path_).content();
  for (std::size_t n = 1; !HasFailure(); ++n) {
    SCOPED_TRACE(testing::Message() << "allocation " << n);
    {
      Opening database(fresh_copy());
      database.memory()->fail_allocation(n);
      std::optional<std::string> result = database.try_run(sql);
      if (database.memory()->has_pending_failure()) return;
      // A statement that has committed rightly ignores a failure in the upkeep that follows.
      if (!result) {
        if (sql.starts_with("BEGIN")) database.roll_back_if_open();
        ASSERT_EQ(database.content(), before);
        ASSERT_EQ(Opening(path_).content(), before);
        result = database.run(sql);
      }
      ASSERT_EQ(*result, answer);
    }
    ASSERT_EQ(Opening(path_).content(), after);
  }
}

INSTANTIATE_TEST_SUITE_P(Statements, AllocationFailure, testing::ValuesIn(kSteps),
                         [](const auto& info) { return info.param.name; });

TEST_F(AllocationFailure, WhileRedoingTheLogLeavesTheFileFree) {
  const std::string before = Opening(fresh_copy()).content();
  const std::string attach = fmt::format("ATTACH '{}' AS shop; USE shop", path_.string());
  for (std::size_t n = 1; !HasFailure(); ++n) {
    Opening database(":memory:");
    database.memory()->fail_allocation(n);
    if (database.try_run(attach)) return;
    database.run(attach);
    ASSERT_EQ(database.content(), before) << "allocation " << n;
  }
}

TEST_F(AllocationFailure, WhileClosingLosesNoCommit) {
  for (std::size_t n = 1; !HasFailure(); ++n) {
    std::optional<Opening> database(fresh_copy());
    database->run("INSERT INTO items VALUES (-1, 3, 0.5, 'the last word')");
    const std::string content = database->content();
    const std::shared_ptr<MemoryPool> memory = database->memory();
    memory->fail_allocation(n);
    database.reset();
    ASSERT_EQ(Opening(path_).content(), content) << "allocation " << n;
    if (memory->has_pending_failure()) return;
  }
}

}  // namespace
}  // namespace tiercel
