// What a durable commit of one row costs, beside SQLite in WAL mode with full syncs. The files go to $TMPDIR.
#include <benchmark/benchmark.h>
#include <sqlite3.h>
#include <unistd.h>

#include <filesystem>

#include "tiercel/tiercel.hpp"

namespace {

constexpr const char* kCreate = "CREATE TABLE events (id BIGINT PRIMARY KEY, note VARCHAR)";
constexpr const char* kInsert = "INSERT INTO events VALUES (?, 'something happened')";

struct Folder {
  Folder() { std::filesystem::create_directory(path); }
  ~Folder() { std::filesystem::remove_all(path); }

  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("tiercel_commits_" + std::to_string(::getpid()));
};

void tiercel_commit(benchmark::State& state) {
  const Folder folder;
  tiercel::Connection connection = tiercel::Database((folder.path / "events.db").string()).connect();
  connection.execute(kCreate);
  tiercel::Statement insert = connection.prepare(kInsert);
  for (std::int64_t id = 0; state.KeepRunning(); ++id) insert.execute(id);
}

void sqlite_commit(benchmark::State& state) {
  const Folder folder;
  sqlite3* database = nullptr;
  const auto expect = [&](int status, int wanted = SQLITE_OK) {
    if (status != wanted) throw std::runtime_error(sqlite3_errmsg(database));
  };
  expect(sqlite3_open((folder.path / "events.db").c_str(), &database));
  for (const char* sql : {"PRAGMA journal_mode = WAL", "PRAGMA synchronous = FULL", kCreate}) {
    expect(sqlite3_exec(database, sql, nullptr, nullptr, nullptr));
  }
  sqlite3_stmt* insert = nullptr;
  expect(sqlite3_prepare_v2(database, kInsert, -1, &insert, nullptr));
  for (std::int64_t id = 0; state.KeepRunning(); ++id) {
    expect(sqlite3_bind_int64(insert, 1, id));
    expect(sqlite3_step(insert), SQLITE_DONE);
    expect(sqlite3_reset(insert));
  }
  sqlite3_finalize(insert);
  sqlite3_close(database);
}

// Enough for SQLite to reuse its log several times, which is its faster state.
constexpr int kCommitCount = 10'000;
BENCHMARK(tiercel_commit)->Iterations(kCommitCount)->UseRealTime()->Unit(benchmark::kMicrosecond);
BENCHMARK(sqlite_commit)->Iterations(kCommitCount)->UseRealTime()->Unit(benchmark::kMicrosecond);

}  // namespace
