// Tiercel's C++20 interface: a header-only layer over tiercel.h, whose rules on ownership and threads it shares.
//
//   tiercel::Connection connection = tiercel::Database().connect();
//   connection.execute("CREATE TABLE sales AS FROM 'sales.parquet'");
//   for (auto [name, total] : connection.query("SELECT name, sum(amount) FROM sales WHERE year = ? GROUP BY ALL", 2024)
//                                 .rows<std::string_view, double>()) { ... }
//
// Values are read and bound as bool, any integer type, float, double, std::string, std::string_view, Blob, Date,
// Timestamp, Time, Decimal and Interval, or as a std::optional of one where NULL may occur. A conversion that would
// lose more than rounding throws.
#pragma once

#include <chrono>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "tiercel/arrow_owner.hpp"
#include "tiercel/tiercel.h"

// The inline namespace keeps these classes apart from the engine's own in a static link.
namespace tiercel {
inline namespace v1 {

using Date = std::chrono::sys_days;
using Timestamp = std::chrono::sys_time<std::chrono::microseconds>;
using Time = std::chrono::hh_mm_ss<std::chrono::microseconds>;
using Blob = std::span<const std::byte>;
using Decimal = tiercel_decimal;
using Interval = tiercel_interval;

// Bytes [begin, end) of SQL text.
struct Position {
  std::size_t begin = 0;
  std::size_t end = 0;
};

// what() has the code's name, what failed, the line of SQL with the place marked, and the hint.
class Error : public std::runtime_error {
 public:
  Error(tiercel_code code, const std::string& message)
      : std::runtime_error(tiercel_code_name(code) + (": " + message)), code_(code) {}
  explicit Error(const tiercel_error* error)
      : std::runtime_error(tiercel_error_message(error)),
        code_(tiercel_error_code(error)),
        hint_(tiercel_error_hint(error)) {
    if (Position position; tiercel_error_position(error, &position.begin, &position.end)) position_ = position;
  }

  tiercel_code code() const noexcept { return code_; }
  const std::string& hint() const noexcept { return hint_; }
  std::optional<Position> position() const noexcept { return position_; }

 private:
  tiercel_code code_;
  std::string hint_;
  std::optional<Position> position_;
};

namespace detail {

template <auto kRelease>
struct Releaser {
  void operator()(auto* handle) const noexcept { kRelease(handle); }
};
template <typename T, auto kRelease>
using Handle = std::unique_ptr<T, Releaser<kRelease>>;

[[noreturn]] inline void throw_error(tiercel_error* error) {
  const Handle<tiercel_error, tiercel_error_free> owner(error);
  throw Error(error);
}

inline void check(tiercel_error* error) {
  if (error != nullptr) throw_error(error);
}

// Calls a C function whose last parameter is its output.
template <typename Output, typename Function, typename... Arguments>
Output call(Function function, Arguments... arguments) {
  Output output{};
  check(function(arguments..., &output));
  return output;
}

// C would stop reading at a zero byte, and so act on other text than the caller gave.
inline std::string c_string(std::string_view text) {
  if (text.find('\0') != std::string_view::npos)
    throw Error(TIERCEL_ERROR_INVALID_ARGUMENT, "the text holds a zero byte");
  return std::string(text);
}

template <typename T>
inline constexpr bool kIsOptional = false;
template <typename T>
inline constexpr bool kIsOptional<std::optional<T>> = true;

// Whether a T points into the current row.
template <typename T>
inline constexpr bool kIsView = std::same_as<T, std::string_view> || std::same_as<T, Blob>;
template <typename T>
inline constexpr bool kIsView<std::optional<T>> = kIsView<T>;

[[noreturn]] inline void throw_too_narrow(tiercel_result* result, std::size_t column) {
  const char* text = nullptr;
  check(tiercel_get_text(result, column, &text, nullptr));
  throw Error(TIERCEL_ERROR_OUT_OF_RANGE, "the value " + std::string(text) + " of column \"" +
                                              tiercel_column_name(result, column) + "\" does not fit the C++ type");
}

template <typename T>
T read_number(tiercel_result* result, std::size_t column) {
  if constexpr (std::floating_point<T>) {
    const auto value = call<double>(tiercel_get_double, result, column);
    if (std::isfinite(value) && std::abs(value) > std::numeric_limits<T>::max()) throw_too_narrow(result, column);
    return static_cast<T>(value);
  } else if constexpr (std::is_signed_v<T>) {
    const auto value = call<std::int64_t>(tiercel_get_int64, result, column);
    if (!std::in_range<T>(value)) throw_too_narrow(result, column);
    return static_cast<T>(value);
  } else {
    const auto value = call<std::uint64_t>(tiercel_get_uint64, result, column);
    if (!std::in_range<T>(value)) throw_too_narrow(result, column);
    return static_cast<T>(value);
  }
}

template <typename T>
T read(tiercel_result* result, std::size_t column) {
  if constexpr (kIsOptional<T>) {
    if (tiercel_is_null(result, column) && column < tiercel_column_count(result)) return std::nullopt;
    return read<typename T::value_type>(result, column);
  } else if constexpr (std::same_as<T, bool>) {
    return call<bool>(tiercel_get_boolean, result, column);
  } else if constexpr (std::is_arithmetic_v<T>) {
    return read_number<T>(result, column);
  } else if constexpr (std::same_as<T, std::string_view> || std::same_as<T, std::string>) {
    const char* text = nullptr;
    const auto size = call<std::size_t>(tiercel_get_text, result, column, &text);
    return T(text, size);
  } else if constexpr (std::same_as<T, Blob>) {
    const void* bytes = nullptr;
    const auto size = call<std::size_t>(tiercel_get_bytes, result, column, &bytes);
    return Blob(static_cast<const std::byte*>(bytes), size);
  } else if constexpr (std::same_as<T, Date>) {
    return Date(std::chrono::days(call<std::int32_t>(tiercel_get_date, result, column)));
  } else if constexpr (std::same_as<T, Timestamp>) {
    return Timestamp(std::chrono::microseconds(call<std::int64_t>(tiercel_get_timestamp, result, column)));
  } else if constexpr (std::same_as<T, Time>) {
    return Time(std::chrono::microseconds(call<std::int64_t>(tiercel_get_time, result, column)));
  } else if constexpr (std::same_as<T, Decimal>) {
    return call<Decimal>(tiercel_get_decimal, result, column);
  } else {
    static_assert(std::same_as<T, Interval>, "a value cannot be read as this type");
    return call<Interval>(tiercel_get_interval, result, column);
  }
}

// Calls give(bind, append, arguments...) with the two C functions that take a value of this type.
template <typename T>
tiercel_error* give_value(const T& value, const auto& give) {
  if constexpr (std::same_as<T, std::nullopt_t> || std::same_as<T, std::nullptr_t>) {
    return give(tiercel_bind_null, tiercel_append_null);
  } else if constexpr (kIsOptional<T>) {
    return value ? give_value(*value, give) : give(tiercel_bind_null, tiercel_append_null);
  } else if constexpr (std::same_as<T, bool>) {
    return give(tiercel_bind_boolean, tiercel_append_boolean, value);
  } else if constexpr (std::integral<T>) {
    if (std::in_range<std::int64_t>(value))
      return give(tiercel_bind_int64, tiercel_append_int64, static_cast<std::int64_t>(value));
    return give(tiercel_bind_uint64, tiercel_append_uint64, static_cast<std::uint64_t>(value));
  } else if constexpr (std::floating_point<T>) {
    return give(tiercel_bind_double, tiercel_append_double, static_cast<double>(value));
  } else if constexpr (std::convertible_to<const T&, std::string_view>) {
    if constexpr (std::is_pointer_v<T>) {
      if (value == nullptr) return give(tiercel_bind_null, tiercel_append_null);
    }
    const std::string_view text = value;
    return give(tiercel_bind_text, tiercel_append_text, text.data(), text.size());
  } else if constexpr (std::convertible_to<const T&, Blob>) {
    const Blob bytes = value;
    return give(tiercel_bind_blob, tiercel_append_blob, bytes.data(), bytes.size());
  } else if constexpr (std::convertible_to<T, Date>) {
    const auto days = Date(value).time_since_epoch().count();
    if (!std::in_range<std::int32_t>(days)) throw Error(TIERCEL_ERROR_OUT_OF_RANGE, "the date is out of range");
    return give(tiercel_bind_date, tiercel_append_date, static_cast<std::int32_t>(days));
  } else if constexpr (std::convertible_to<T, Timestamp>) {
    return give(tiercel_bind_timestamp, tiercel_append_timestamp, Timestamp(value).time_since_epoch().count());
  } else if constexpr (std::same_as<T, Time>) {
    return give(tiercel_bind_time, tiercel_append_time, value.to_duration().count());
  } else if constexpr (std::same_as<T, Decimal>) {
    return give(tiercel_bind_decimal, tiercel_append_decimal, value);
  } else {
    static_assert(std::same_as<T, Interval>, "SQL has no type for this value");
    return give(tiercel_bind_interval, tiercel_append_interval, value);
  }
}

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

  // Parameters are numbered from 1.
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
