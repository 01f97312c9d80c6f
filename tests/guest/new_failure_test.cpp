// Fails the first operator new of a statement, then the second, until a run meets no fault. Each failure must be an
// error, leave the database usable and leak nothing.
#include <atomic>
#include <cstdlib>
#include <new>

#include "host.h"

namespace {

// Only this thread's allocations fail, so that the n-th is the same each time.
constinit thread_local std::int64_t allocations_until_failure = 0;
constinit thread_local bool keeps_failing = false;
constinit thread_local bool has_failed = false;
constinit std::atomic<std::int64_t> live_allocations = 0;

}  // namespace

void* operator new(std::size_t bytes) {
  if ((allocations_until_failure > 0 && --allocations_until_failure == 0) || (has_failed && keeps_failing)) {
    has_failed = true;
    throw std::bad_alloc();
  }
  void* block = std::malloc(bytes);
  if (block == nullptr) throw std::bad_alloc();
  ++live_allocations;
  return block;
}
void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept try {
  return operator new(bytes);
} catch (const std::bad_alloc&) {
  return nullptr;
}
void operator delete(void* block) noexcept {
  if (block != nullptr) --live_allocations;
  std::free(block);
}
void operator delete(void* block, std::size_t) noexcept { operator delete(block); }

namespace tiercel::test {
namespace {

struct Step {
  const char* name;
  const char* sql;  // It can be repeated.
};

constexpr Step kSteps[] = {
    {"query", "SELECT s, count(*), rank() OVER (ORDER BY s) FROM t JOIN range(9) ON i = range GROUP BY s"},
    {"nested", "SELECT list_transform([i], lambda x: {'a': x + 1})::VARCHAR FROM t"},
    {"analyze", "EXPLAIN ANALYZE FROM t WHERE i + 1 > 1 OR i * 2 = 0"},
    {"spill", "SET force_spilling = true; FROM t ORDER BY s"},
    {"time_limit", "SET max_execution_time = 600000; SELECT 1"},
    {"change", "UPDATE t SET s = s || '' WHERE i = 1"},
    {"create", "CREATE OR REPLACE TABLE u AS FROM t; CHECKPOINT"},
    {"attach", "ATTACH IF NOT EXISTS 'other.db'; DETACH other"},
    {"read_csv", "FROM 't.csv'"},
    {"read_gzip", "FROM 't.csv.gz'"},
    {"read_json", "FROM 't.json'"},
    {"read_parquet", "FROM 't.parquet' WHERE i > 0"},
    {"read_arrow", "FROM 't.arrow'"},
    {"write_csv", "COPY t TO 'out.csv'"},
    {"write_json", "COPY t TO 'out.json'"},
    {"write_parquet", "COPY t TO 'out.parquet'"},
    {"write_arrow", "COPY t TO 'out.arrow'"},
    {"write_folder", "COPY t TO 'out' (PARTITION_BY i, OVERWRITE)"},
};

constexpr const char* kSetUp = R"(
  SET threads = 1;
  CREATE OR REPLACE TABLE t AS SELECT i, 'a text that is not inlined ' || i AS s FROM range(2) r(i);
  COPY t TO 't.csv'; COPY t TO 't.csv.gz'; COPY t TO 't.json'; COPY t TO 't.parquet'; COPY t TO 't.arrow')";

// Returns whether the n-th allocation came.
bool run_with_failure(const Host& host, const char* sql, std::int64_t n, bool is_lasting) {
  allocations_until_failure = n;
  keeps_failing = is_lasting;
  ArrowArrayStream stream{};
  tiercel_error* error = tiercel_query_arrow(host.connection(), sql, &stream);
  if (stream.release != nullptr) stream.release(&stream);
  allocations_until_failure = 0;
  const bool came = std::exchange(has_failed, false);
  const std::string message = Host::message_of(error);
  // A statement may do without what it could not have, such as upkeep after its commit.
  EXPECT_TRUE(message == "ok" || (came && message.starts_with("out_of_memory"))) << n << ": " << message;
  return came;
}

class NewFailure : public testing::TestWithParam<Step> {};

TEST_P(NewFailure, IsAnErrorAndLeaksNothing) {
  const ScratchFolder folder;
  const auto sweep = [](bool with_failures) {
    const Host host("guest.db");
    ASSERT_EQ(host.run(kSetUp), "ok");
    for (std::int64_t n = 1; with_failures && !HasFailure(); ++n) {
      if (!run_with_failure(host, GetParam().sql, n, false)) break;
      run_with_failure(host, GetParam().sql, n, true);
    }
    EXPECT_EQ(host.run(GetParam().sql), "ok");
    EXPECT_TRUE(host.holds("(SELECT sum(length(s)) FROM t) = 56"));
  };
  sweep(false);  // Fills what lasts as long as the process.
  const std::int64_t live_before = live_allocations;
  sweep(true);
  EXPECT_EQ(live_allocations, live_before);
}

INSTANTIATE_TEST_SUITE_P(Statements, NewFailure, testing::ValuesIn(kSteps),
                         [](const auto& info) { return info.param.name; });

}  // namespace
}  // namespace tiercel::test
