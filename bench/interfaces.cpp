// What each way of reading a result costs: for one row, where the fixed cost of a statement shows, and for many.
#include <benchmark/benchmark.h>

#include <cstdlib>

#include "tiercel/tiercel.hpp"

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

void read_arrow(Connection& connection, const char* sql) {
  ArrowArrayStream stream;
  check(tiercel_query_arrow(connection.handle(), sql, &stream));
  for (ArrowArray batch; stream.get_next(&stream, &batch) == 0 && batch.release != nullptr;) batch.release(&batch);
  stream.release(&stream);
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
BENCHMARK(interface<read_c_rows>)->Apply(small_and_large);
BENCHMARK(interface<read_cpp_rows>)->Apply(small_and_large);
BENCHMARK(interface<read_shell_table>)->Apply(small_and_large);
BENCHMARK(interface<read_shell_csv>)->Apply(small_and_large);

}  // namespace
