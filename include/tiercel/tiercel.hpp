// Tiercel's C++20 interface: a header-only layer over tiercel.h, whose rules on ownership and threads it shares.
//
//   tiercel::Connection connection = tiercel::Database().connect();
//   connection.execute("CREATE TABLE sales AS FROM 'sales.parquet'");
//   for (auto [name, total] : connection.query("SELECT name, sum(amount) FROM sales WHERE year = ? GROUP BY ALL", 2024)
//                                 .rows<std::string_view, double>()) { ... }
#pragma once

#include "tiercel/functions.hpp"
#include "tiercel/values.hpp"

namespace tiercel {
inline namespace v1 {
namespace detail {

// One pass over a result, which yields decode(result) for each row.
template <typename Value, Value (*kDecode)(tiercel_result*)>
class RowIterator {
 public:
  using value_type = Value;
  using difference_type = std::ptrdiff_t;

  explicit RowIterator(tiercel_result* result) : result_(result) { ++*this; }

  Value operator*() const { return kDecode(result_); }
  RowIterator& operator++() {
    check(tiercel_next_row(result_, &has_row_));
    return *this;
  }
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t) const { return !has_row_; }

 private:
  tiercel_result* result_;
  bool has_row_ = false;
};

}  // namespace detail

// The current row of a result. It, and any std::string_view or Blob read from it, lasts until the next row.
class Row {
 public:
  static Row current(tiercel_result* result) { return Row(result); }

  bool is_null(std::size_t column) const { return tiercel_is_null(result_, column); }
  template <typename T>
  T get(std::size_t column) const {
    return detail::read<T>(result_, column);
  }
  // The first column of exactly this name.
  template <typename T>
  T get(std::string_view name) const {
    for (std::size_t column = 0; column < tiercel_column_count(result_); ++column) {
      if (name == tiercel_column_name(result_, column)) return get<T>(column);
    }
    throw Error(TIERCEL_ERROR_UNKNOWN_COLUMN, "the result has no column \"" + std::string(name) + "\"");
  }

 private:
  explicit Row(tiercel_result* result) : result_(result) {}

  tiercel_result* result_;
};

// A result's rows as tuples, for one pass. It keeps the result alive, so a range-for over a temporary is safe.
template <typename... Ts>
class Rows {
 public:
  explicit Rows(std::shared_ptr<tiercel_result> result) : result_(std::move(result)) {
    if (const std::size_t count = tiercel_column_count(result_.get()); count != sizeof...(Ts)) {
      throw Error(TIERCEL_ERROR_INVALID_ARGUMENT,
                  "the result has " + std::to_string(count) + " columns, not " + std::to_string(sizeof...(Ts)));
    }
  }

  auto begin() const { return detail::RowIterator<std::tuple<Ts...>, decode>(result_.get()); }
  std::default_sentinel_t end() const { return {}; }

  std::vector<std::tuple<Ts...>> to_vector() const {
    static_assert(!(detail::kIsView<Ts> || ...), "a view lasts for one row only: read std::string instead");
    std::vector<std::tuple<Ts...>> rows;
    for (std::tuple<Ts...> row : *this) rows.push_back(std::move(row));
    return rows;
  }

 private:
  static std::tuple<Ts...> decode(tiercel_result* result) {
    return [&]<std::size_t... kColumns>(std::index_sequence<kColumns...>) {
      return std::tuple<Ts...>{detail::read<Ts>(result, kColumns)...};
    }(std::index_sequence_for<Ts...>());
  }

  std::shared_ptr<tiercel_result> result_;
};

struct Column {
  std::string name;
  tiercel_type type;
  std::string type_name;
};

// A stream of rows, computed as they are read. Reading throws if the query fails in mid-stream.
class Result {
 public:
  explicit Result(tiercel_result* owned) : result_(owned, tiercel_result_free) {}
  Result(Result&&) noexcept = default;
  Result& operator=(Result&&) noexcept = default;

  tiercel_result_kind kind() const { return tiercel_result_kind_of(handle()); }
  std::vector<Column> columns() const {
    std::vector<Column> columns;
    for (std::size_t i = 0; i < tiercel_column_count(handle()); ++i) {
      columns.push_back(
          {tiercel_column_name(handle(), i), tiercel_column_type(handle(), i), tiercel_column_type_name(handle(), i)});
    }
    return columns;
  }
  // Those that the statement inserted, updated, deleted or copied, or -1.
  std::int64_t changed_rows() const { return tiercel_changed_rows(handle()); }
  // At least this many rows follow the current one.
  std::size_t buffered_rows() const { return tiercel_buffered_rows(handle()); }

  auto begin() { return detail::RowIterator<Row, Row::current>(handle()); }
  std::default_sentinel_t end() { return {}; }

  // One type for each column.
  template <typename... Ts>
  Rows<Ts...> rows() {
    return Rows<Ts...>(result_);
  }

  // The only value of a result that has one column and one row.
  template <typename T>
  T value() {
    static_assert(!detail::kIsView<T>, "a view lasts for one row only: read std::string instead");
    const Rows<T> all(result_);
    auto row = all.begin();
    if (row == all.end()) throw Error(TIERCEL_ERROR_CARDINALITY, "the result has no row");
    std::tuple<T> only = *row;
    if (++row != all.end()) throw Error(TIERCEL_ERROR_CARDINALITY, "the result has more than one row");
    return std::get<0>(std::move(only));
  }

  tiercel_result* handle() const { return result_.get(); }

 private:
  std::shared_ptr<tiercel_result> result_;
};

// A statement that is parsed once. Each execution takes a value for every parameter, or none to use those bound before.
class Statement {
 public:
  explicit Statement(tiercel_statement* owned) : statement_(owned) {}

  std::size_t parameter_count() const { return tiercel_parameter_count(handle()); }

  tiercel_statement_kind kind() const { return tiercel_statement_kind_of(handle()); }
  // The columns of its result, without running it.
  ArrowOwner<ArrowSchema> schema() const {
    return ArrowOwner(detail::call<ArrowSchema>(tiercel_statement_schema, handle()));
  }

  // Parameters are numbered from 1.
  Statement& bind_arrow(std::size_t number, const ArrowSchema& schema, const ArrowArray& array, std::size_t row) {
    detail::check(tiercel_bind_arrow(handle(), number, &schema, &array, row));
    return *this;
  }
  Statement& bind(std::size_t number, const ArrowValue& value) {
    return bind_arrow(number, *value.schema, *value.array, 0);
  }
  Statement& bind(std::size_t number, const auto& value) {
    detail::check(detail::give_value(value, [&](auto to_parameter, auto, auto... arguments) {
      return to_parameter(handle(), number, arguments...);
    }));
    return *this;
  }
  Statement& bind(std::string_view name, const auto& value) {
    return bind(detail::call<std::size_t>(tiercel_parameter_number, handle(), detail::c_string(name).c_str()), value);
  }

  Result query(const auto&... parameters) {
    bind_all(parameters...);
    return Result(detail::call<tiercel_result*>(tiercel_execute, handle()));
  }
  ArrowStream query_arrow(const auto&... parameters) {
    bind_all(parameters...);
    return ArrowStream(detail::call<ArrowArrayStream>(tiercel_execute_arrow, handle()));
  }
  // Runs to the end, and drops any rows.
  void execute(const auto&... parameters) {
    bind_all(parameters...);
    detail::check(tiercel_execute(handle(), nullptr));
  }

  // Once for each row of the stream, all or none. Returns the sum of the changed rows, or -1.
  std::int64_t execute_many(ArrowArrayStream* parameters) {
    return detail::call<std::int64_t>(tiercel_execute_many, handle(), parameters);
  }

  tiercel_statement* handle() const { return statement_.get(); }

 private:
  void bind_all(const auto&... parameters) {
    if constexpr (sizeof...(parameters) != 0) {
      if (sizeof...(parameters) != parameter_count()) {
        throw Error(TIERCEL_ERROR_INVALID_ARGUMENT, "the statement has " + std::to_string(parameter_count()) +
                                                        " parameters, not " + std::to_string(sizeof...(parameters)));
      }
      std::size_t number = 0;
      (bind(++number, parameters), ...);
    }
  }

  detail::Handle<tiercel_statement, tiercel_statement_free> statement_;
};

// Adds many rows to one table. Call flush() at the end: the destructor drops the rows that still wait.
class Appender {
 public:
  explicit Appender(tiercel_appender* owned) : appender_(owned) {}

  // A value for each column. A row that cannot be cast throws, and is dropped alone.
  void append_row(const auto&... values) {
    try {
      (append(values), ...);
    } catch (...) {
      tiercel_appender_drop_row(handle());
      throw;
    }
    detail::check(tiercel_appender_end_row(handle()));
  }
  void flush() { detail::check(tiercel_appender_flush(handle())); }

  // The caller still owns and releases these.
  void append_arrow(const ArrowSchema& schema, const ArrowArray& batch) {
    detail::check(tiercel_append_arrow(handle(), &schema, &batch));
  }
  void append_arrow(ArrowArrayStream* stream) { detail::check(tiercel_append_arrow_stream(handle(), stream)); }

  tiercel_appender* handle() const { return appender_.get(); }

 private:
  void append(const auto& value) {
    detail::check(detail::give_value(
        value, [&](auto, auto to_row, auto... arguments) { return to_row(handle(), arguments...); }));
  }

  detail::Handle<tiercel_appender, tiercel_appender_free> appender_;
};

// Without parameters, `sql` may hold several statements, and the result is that of the last.
class Connection {
 public:
  explicit Connection(tiercel_connection* owned) : connection_(owned) {}

  Statement prepare(std::string_view sql) {
    return Statement(detail::call<tiercel_statement*>(tiercel_prepare, handle(), detail::c_string(sql).c_str()));
  }

  [[nodiscard]] Result query(std::string_view sql) {
    return Result(detail::call<tiercel_result*>(tiercel_query, handle(), detail::c_string(sql).c_str()));
  }
  [[nodiscard]] Result query(std::string_view sql, const auto&... parameters) {
    return prepare(sql).query(parameters...);
  }

  [[nodiscard]] ArrowStream query_arrow(std::string_view sql) {
    return ArrowStream(detail::call<ArrowArrayStream>(tiercel_query_arrow, handle(), detail::c_string(sql).c_str()));
  }
  [[nodiscard]] ArrowStream query_arrow(std::string_view sql, const auto&... parameters) {
    return prepare(sql).query_arrow(parameters...);
  }

  // Runs to the end, and drops any rows.
  void execute(std::string_view sql) { detail::check(tiercel_query(handle(), detail::c_string(sql).c_str(), nullptr)); }
  void execute(std::string_view sql, const auto&... parameters) { prepare(sql).execute(parameters...); }

  // For the named columns of a table, or for all. The others take their defaults.
  [[nodiscard]] Appender appender(std::string_view table, std::vector<std::string> columns = {}) {
    std::vector<const char*> names;
    for (std::string& column : columns) names.push_back((column = detail::c_string(column)).c_str());
    return Appender(detail::call<tiercel_appender*>(tiercel_appender_create, handle(), detail::c_string(table).c_str(),
                                                    names.data(), names.size()));
  }

  // The host's Arrow data as a table of this connection. Each takes over what it is given. A table is held whole, for
  // any number of queries; a stream is read by one scan; a producer makes a stream for each scan.
  void register_table(std::string_view name, ArrowArrayStream* stream) {
    detail::check(tiercel_register_table(handle(), detail::c_string(name).c_str(), stream));
  }
  void register_stream(std::string_view name, ArrowArrayStream* stream) {
    detail::check(tiercel_register_stream(handle(), detail::c_string(name).c_str(), stream));
  }
  void register_producer(std::string_view name, const tiercel_arrow_producer& producer) {
    detail::check(tiercel_register_producer(handle(), detail::c_string(name).c_str(), &producer));
  }
  void unregister(std::string_view name) {
    detail::check(tiercel_unregister(handle(), detail::c_string(name).c_str()));
  }

  bool in_transaction() const { return tiercel_in_transaction(handle()); }

  // Safe from any thread.
  void interrupt() const noexcept { tiercel_interrupt(handle()); }

  tiercel_connection* handle() const { return connection_.get(); }

 private:
  detail::Handle<tiercel_connection, tiercel_disconnect> connection_;
};

class Database {
 public:
  using Settings = std::vector<std::pair<std::string, std::string>>;

  explicit Database(std::string_view path = ":memory:", const Settings& settings = {}) {
    std::vector<const char*> names;
    std::vector<const char*> values;
    for (const auto& [name, value] : settings) {
      names.push_back(name.c_str());
      values.push_back(value.c_str());
    }
    database_.reset(detail::call<tiercel_database*>(tiercel_open_with, detail::c_string(path).c_str(), names.data(),
                                                    values.data(), names.size()));
  }

  // The connection keeps the data alive, so it may outlive this object.
  Connection connect() const { return Connection(detail::call<tiercel_connection*>(tiercel_connect, handle())); }

  // The host's functions, for all connections. Their SQL types follow from their C++ types: bool, integers, float,
  // double, std::string, std::string_view, Blob, Date and Timestamp. A row with a NULL is passed over unless that
  // parameter is a std::optional. Several threads may call one at once, and what it throws fails only the statement.

  // `function` computes one row.
  void create_function(std::string_view name, auto function, Volatility volatility = Volatility::kStable) {
    const std::string text = detail::c_string(name);
    const tiercel_scalar_function callbacks = detail::scalar_function(text, std::move(function), volatility);
    detail::check(tiercel_create_scalar_function(handle(), &callbacks));
  }
  // Each group starts from copies of `initial`, which has add(arguments...), merge(const State&) and result() const.
  template <typename State>
  void create_aggregate(std::string_view name, State initial = {}) {
    const std::string text = detail::c_string(name);
    const tiercel_aggregate_function callbacks = detail::aggregate_function(text, std::move(initial));
    detail::check(tiercel_create_aggregate_function(handle(), &callbacks));
  }
  // `function` returns a range of tuples, with a value for each of the columns. It is read as the query needs it.
  void create_table_function(std::string_view name, std::vector<std::string> columns, auto function) {
    const std::string text = detail::c_string(name);
    const tiercel_table_function callbacks = detail::table_function(text, std::move(columns), std::move(function));
    detail::check(tiercel_create_table_function(handle(), &callbacks));
  }
  void remove_function(std::string_view name) {
    detail::check(tiercel_remove_function(handle(), detail::c_string(name).c_str()));
  }

  tiercel_database* handle() const { return database_.get(); }

 private:
  detail::Handle<tiercel_database, tiercel_close> database_;
};

// Views into a script: its statements that a semicolon ends, and the unfinished one after them, if any.
struct SplitScript {
  std::vector<std::string_view> complete;
  std::string_view rest;
};

inline SplitScript split_statements(std::string_view script) {
  if (script.empty()) return {};
  SplitScript pieces{.complete = {}, .rest = script};
  const auto found = [](void* context, std::size_t begin, std::size_t end) {
    auto& pieces = *static_cast<SplitScript*>(context);
    pieces.complete.push_back(pieces.rest.substr(begin, end - begin));
  };
  pieces.rest.remove_prefix(
      detail::call<std::size_t>(tiercel_split_script, script.data(), script.size(), +found, &pieces));
  return pieces;
}

inline bool holds_credentials(std::string_view sql) {
  return !sql.empty() && detail::call<bool>(tiercel_holds_credentials, sql.data(), sql.size());
}

}  // namespace v1
}  // namespace tiercel
