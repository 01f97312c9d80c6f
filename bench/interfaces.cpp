// What each way of reading a result costs: for one row, where the fixed cost of a statement shows, and for many.
// Then the host's functions and data, each beside the built-in way to the same answer.
#include <benchmark/benchmark.h>

#include <cstdlib>

#include "api/adbc/adbc_abi.h"
#include "tiercel/tiercel.hpp"

extern "C" tiercel::adbc::Status AdbcDriverInit(int version, void* driver, tiercel::adbc::AdbcError* error);

namespace {

using tiercel::Connection;

struct Query {
  const char* sql;
  std::int64_t row_count;
};

constexpr Query kQueries[] = {
    {"SELECT 1, 2.5, 'three'", 1},
    {"SELECT range, range / 4, CASE range % 2 WHEN 0 THEN 'even' ELSE 'odd' END FROM range(2000000)", 2'000'000},
};

void check(tiercel_error* error) {
  if (error != nullptr) throw tiercel::Error(error);
}

void drain(ArrowArrayStream& stream) {
  for (ArrowArray batch; stream.get_next(&stream, &batch) == 0 && batch.release != nullptr;) batch.release(&batch);
  stream.release(&stream);
}

void read_arrow(Connection& connection, const char* sql) {
  ArrowArrayStream stream;
  check(tiercel_query_arrow(connection.handle(), sql, &stream));
  drain(stream);
}

void adbc(benchmark::State& state) {
  using namespace tiercel::adbc;
  const auto require = [](Status status) {
    if (status != Status::kOk) throw std::runtime_error("an ADBC call failed");
  };
  AdbcDriver driver{};
  AdbcDatabase database{};
  AdbcConnection connection{};
  AdbcStatement statement{};
  require(AdbcDriverInit(kVersion110, &driver, nullptr));
  require(driver.database_new(&database, nullptr));
  require(driver.database_init(&database, nullptr));
  require(driver.connection_new(&connection, nullptr));
  require(driver.connection_init(&connection, &database, nullptr));
  require(driver.statement_new(&connection, &statement, nullptr));
  const Query& query = kQueries[state.range(0)];
  for ([[maybe_unused]] auto iteration : state) {
    ArrowArrayStream stream;
    require(driver.statement_set_sql_query(&statement, query.sql, nullptr));
    require(driver.statement_execute_query(&statement, &stream, nullptr, nullptr));
    drain(stream);
  }
  state.SetItemsProcessed(state.iterations() * query.row_count);
  require(driver.statement_release(&statement, nullptr));
  require(driver.connection_release(&connection, nullptr));
  require(driver.database_release(&database, nullptr));
}

struct Sum {
  void add(double value) { sum += value; }
  void merge(const Sum& other) { sum += other.sum; }
  double result() const { return sum; }
  double sum = 0;
};

// `stored` and `host` have the same four million rows.
Connection connect_with_host() {
  tiercel::Database database;
  database.create_function("host_square", [](double x) { return x * x + 1; });
  database.create_aggregate<Sum>("host_sum");
  Connection connection = database.connect();
  connection.execute(
      "CREATE TABLE stored AS SELECT (hash(range) % 1000)::BIGINT k, 'name ' || k % 100 AS name, random() x "
      "FROM range(4000000)");
  connection.register_table("host", connection.query_arrow("FROM stored").get());
  return connection;
}

void host(benchmark::State& state, const char* sql) {
  static Connection connection = connect_with_host();
  for ([[maybe_unused]] auto iteration : state) connection.execute(sql);
}

void read_c_rows(Connection& connection, const char* sql) {
  tiercel_result* result = nullptr;
  check(tiercel_query(connection.handle(), sql, &result));
  bool has_row = false;
  for (check(tiercel_next_row(result, &has_row)); has_row; check(tiercel_next_row(result, &has_row))) {
    std::int64_t integer = 0;
    double real = 0;
    const char* text = nullptr;
    check(tiercel_get_int64(result, 0, &integer));
    check(tiercel_get_double(result, 1, &real));
    check(tiercel_get_text(result, 2, &text, nullptr));
  }
  tiercel_result_free(result);
}

void read_cpp_rows(Connection& connection, const char* sql) {
  for (auto row : connection.query(sql).rows<std::int64_t, double, std::string_view>()) benchmark::DoNotOptimize(row);
}

// Starting the process is included.
void run_shell(const std::string& flag, const char* sql) {
  const std::string command = "'" TIERCEL_SHELL "' " + flag + " -c \"" + sql + "\" > /dev/null";
  if (std::system(command.c_str()) != 0) throw std::runtime_error("failed: " + command);
}

void read_shell_table(Connection& /*connection*/, const char* sql) { run_shell("-table", sql); }
void read_shell_csv(Connection& /*connection*/, const char* sql) { run_shell("-csv", sql); }

template <void (*kRead)(Connection&, const char*)>
void interface(benchmark::State& state) {
  const Query& query = kQueries[state.range(0)];
  Connection connection = tiercel::Database().connect();
  for ([[maybe_unused]] auto iteration : state) kRead(connection, query.sql);
  state.SetItemsProcessed(state.iterations() * query.row_count);
}

void small_and_large(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgName("large")->Arg(0)->Arg(1)->UseRealTime()->Unit(benchmark::kMicrosecond);
}

BENCHMARK(interface<read_arrow>)->Apply(small_and_large);
BENCHMARK(adbc)->Apply(small_and_large);
BENCHMARK(interface<read_c_rows>)->Apply(small_and_large);
BENCHMARK(interface<read_cpp_rows>)->Apply(small_and_large);
BENCHMARK(interface<read_shell_table>)->Apply(small_and_large);
BENCHMARK(interface<read_shell_csv>)->Apply(small_and_large);

void in_real_time(benchmark::internal::Benchmark* benchmark) {
  benchmark->UseRealTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(host, scalar_built_in, "SELECT sum(x * x + 1) FROM stored")->Apply(in_real_time);
BENCHMARK_CAPTURE(host, scalar_host, "SELECT sum(host_square(x)) FROM stored")->Apply(in_real_time);
BENCHMARK_CAPTURE(host, aggregate_built_in, "SELECT sum(x) FROM stored GROUP BY k")->Apply(in_real_time);
BENCHMARK_CAPTURE(host, aggregate_host, "SELECT host_sum(x) FROM stored GROUP BY k")->Apply(in_real_time);
BENCHMARK_CAPTURE(host, filter_stored, "SELECT sum(x) FROM stored WHERE k < 100")->Apply(in_real_time);
BENCHMARK_CAPTURE(host, filter_arrow, "SELECT sum(x) FROM host WHERE k < 100")->Apply(in_real_time);
BENCHMARK_CAPTURE(host, integer_groups_arrow, "SELECT sum(x) FROM host GROUP BY k")->Apply(in_real_time);
BENCHMARK_CAPTURE(host, text_groups_stored, "SELECT sum(x) FROM stored GROUP BY name")->Apply(in_real_time);
BENCHMARK_CAPTURE(host, text_groups_arrow, "SELECT sum(x) FROM host GROUP BY name")->Apply(in_real_time);

}  // namespace
