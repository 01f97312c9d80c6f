// The entry point, and the table of functions that it fills. No exception leaves any of them.
#include <charconv>
#include <cstring>

#include "api/adbc/metadata.h"
#include "api/adbc/objects.h"

namespace tiercel::adbc {
namespace {

Status guard(AdbcError* error, const auto& body) noexcept {
  try {
    body();
    return Status::kOk;
  } catch (...) {
    return report_exception(error);
  }
}

template <typename State>
State& state_of(Handle<State>* handle) {
  if (required(handle, "handle")->state != nullptr) return *handle->state;
  throw Failure(Status::kInvalidState, "the handle is released, or was never made");
}

Connection& connection_of(AdbcConnection* handle) { return state_of(handle).client()->connection; }

OptionalName optional(const char* name) { return name != nullptr ? OptionalName(name) : std::nullopt; }

template <typename Node>
ArrowOwner<Node> take(Node* node) {
  return node != nullptr ? ArrowOwner<Node>::moved_from(*node) : ArrowOwner<Node>();
}

// Makes an entry of a lambda that takes all its arguments but the error.
template <typename Body, typename... Arguments>
Entry<Arguments...> make_entry(void (Body::*)(Arguments...) const) {
  return [](Arguments... arguments, AdbcError* error) { return guard(error, [&] { Body()(arguments...); }); };
}
template <typename Body>
auto entry(Body /*body*/) {
  return make_entry<Body>(&Body::operator());
}

template <typename... Arguments>
void refuse(Status (*&slot)(Arguments...)) {
  slot = [](Arguments... arguments) {
    return guard(std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...)), [] {
      throw Failure(Status::kNotImplemented, "partitions, statistics, Substrait and binary options are not supported");
    });
  };
}

template <typename State>
void create(Handle<State>* handle) {
  required(handle, "handle")->state = new State();
}

template <typename State>
void release(Handle<State>* handle) {
  delete &state_of(handle);
  handle->state = nullptr;
}

template <typename State>
std::string option_of(Handle<State>* handle, const char* key) {
  return state_of(handle).get_option(required(key, "key"));
}

// It gives the size that it needs, and writes only if there is so much room.
void copy_option(std::string_view value, void* out, std::size_t* size) {
  if (*required(size, "length") >= value.size() && !value.empty()) {
    std::memcpy(required(out, "value"), value.data(), value.size());
  }
  *size = value.size();
}

template <typename Number>
void parse_option(const std::string& text, Number* out) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), *required(out, "value"));
  if (error == std::errc() && end == text.data() + text.size()) return;
  throw Failure(Status::kNotFound, "the option's value \"{}\" is not a number of that type", text);
}

template <typename Object>
void fill_options(OptionGetters<Object>& get, OptionSetters<Object>& set) {
  using Key = const char*;
  get.text = entry(
      [](Object* self, Key key, char* out, std::size_t* size) { copy_option(option_of(self, key) + '\0', out, size); });
  get.bytes = entry([](Object* self, Key key, std::uint8_t* out, std::size_t* size) {
    copy_option(option_of(self, key), out, size);
  });
  get.real = entry([](Object* self, Key key, double* out) { parse_option(option_of(self, key), out); });
  get.integer = entry([](Object* self, Key key, std::int64_t* out) { parse_option(option_of(self, key), out); });
  refuse(set.bytes);
  set.real = entry([](Object* self, Key key, double value) {
    state_of(self).set_option(required(key, "key"), fmt::format("{}", value).c_str());
  });
  set.integer = entry([](Object* self, Key key, std::int64_t value) {
    state_of(self).set_option(required(key, "key"), std::to_string(value).c_str());
  });
}

template <typename Object>
auto option_setter() {
  return entry(
      [](Object* self, const char* key, const char* value) { state_of(self).set_option(required(key, "key"), value); });
}

void fill_connection(AdbcDriver& driver) {
  using Self = AdbcConnection*;
  using Name = const char*;
  driver.connection_new = entry([](Self self) { create(self); });
  driver.connection_init = entry([](Self self, AdbcDatabase* database) { state_of(self).open(state_of(database)); });
  driver.connection_set_option = option_setter<AdbcConnection>();
  driver.connection_release = entry([](Self self) { release(self); });
  driver.connection_commit = entry([](Self self) { state_of(self).end_transaction(/*commits=*/true); });
  driver.connection_rollback = entry([](Self self) { state_of(self).end_transaction(/*commits=*/false); });
  driver.connection_get_info =
      entry([](Self self, const std::uint32_t* codes, std::size_t count, ArrowArrayStream* out) {
        const auto wanted = codes != nullptr ? std::optional(std::span(codes, count)) : std::nullopt;
        *required(out, "out") = get_info(connection_of(self), wanted).take();
      });
  driver.connection_get_objects = entry([](Self self, Depth depth, Name catalog, Name schema, Name table, Name* types,
                                           Name column, ArrowArrayStream* out) {
    required(out, "out");
    ObjectFilter filter{optional(catalog), optional(schema), optional(table), optional(column)};
    if (types != nullptr) filter.table_types.emplace();
    for (; types != nullptr && *types != nullptr; ++types) filter.table_types->emplace_back(*types);
    *out = get_objects(connection_of(self), depth, filter).take();
  });
  driver.connection_get_table_schema = entry([](Self self, Name catalog, Name schema, Name table, ArrowSchema* out) {
    required(out, "schema");
    *out = get_table_schema(connection_of(self), optional(catalog), optional(schema), required(table, "table")).take();
  });
  driver.connection_get_table_types = entry([](Self self, ArrowArrayStream* out) {
    required(out, "out");
    *out = get_table_types(connection_of(self)).take();
  });
  refuse(driver.connection_read_partition);
}

void fill_statement(AdbcDriver& driver) {
  using Self = AdbcStatement*;
  driver.statement_new = entry([](AdbcConnection* connection, Self self) {
    required(self, "statement");
    self->state = new DriverStatement(state_of(connection).client());
  });
  driver.statement_release = entry([](Self self) { release(self); });
  driver.statement_set_option = option_setter<AdbcStatement>();
  driver.statement_set_sql_query =
      entry([](Self self, const char* sql) { state_of(self).set_sql(required(sql, "query")); });
  driver.statement_prepare = entry([](Self self) { state_of(self).prepare(); });
  driver.statement_bind =
      entry([](Self self, ArrowArray* batch, ArrowSchema* schema) { state_of(self).bind(take(schema), take(batch)); });
  driver.statement_bind_stream = entry([](Self self, ArrowArrayStream* rows) { state_of(self).bind(take(rows)); });
  driver.statement_execute_query = entry([](Self self, ArrowArrayStream* out, std::int64_t* changed_rows) {
    ArrowStream result;
    const std::int64_t count = state_of(self).execute(out != nullptr ? &result : nullptr);
    if (out != nullptr) *out = result.take();
    if (changed_rows != nullptr) *changed_rows = count;
  });
  driver.statement_get_parameter_schema = entry([](Self self, ArrowSchema* out) {
    required(out, "schema");
    *out = state_of(self).parameter_schema().take();
  });
  refuse(driver.statement_execute_partitions);
  refuse(driver.statement_set_substrait_plan);
}

void fill_version_100(AdbcDriver& driver) {
  driver.private_data = nullptr;
  driver.release = entry([](AdbcDriver* /*self*/) {});
  driver.database_new = entry([](AdbcDatabase* self) { create(self); });
  driver.database_init = entry([](AdbcDatabase* self) { state_of(self).open(); });
  driver.database_set_option = option_setter<AdbcDatabase>();
  driver.database_release = entry([](AdbcDatabase* self) { release(self); });
  fill_connection(driver);
  fill_statement(driver);
}

void fill_version_110(AdbcDriver& driver) {
  driver.error_get_detail_count = [](const AdbcError* /*error*/) { return 0; };
  driver.error_get_detail = [](const AdbcError* /*error*/, int /*index*/) { return AdbcErrorDetail{}; };
  driver.error_from_array_stream = [](ArrowArrayStream* /*stream*/, Status* /*status*/) -> const AdbcError* {
    return nullptr;
  };
  fill_options(driver.database_getters, driver.database_setters);
  fill_options(driver.connection_getters, driver.connection_setters);
  fill_options(driver.statement_getters, driver.statement_setters);
  driver.connection_cancel = entry([](AdbcConnection* self) { connection_of(self).interrupt(); });
  driver.statement_cancel = entry([](AdbcStatement* self) { state_of(self).cancel(); });
  driver.statement_execute_schema = entry([](AdbcStatement* self, ArrowSchema* out) {
    required(out, "schema");
    *out = state_of(self).result_schema().take();
  });
  refuse(driver.connection_get_statistics);
  refuse(driver.connection_get_statistic_names);
}

}  // namespace

extern "C" TIERCEL_API Status AdbcDriverInit(int version, void* driver, AdbcError* error) {
  return guard(error, [&] {
    if (version != kVersion100 && version != kVersion110) {
      throw Failure(Status::kNotImplemented, "only ADBC 1.0 and 1.1 are supported");
    }
    AdbcDriver& table = *static_cast<AdbcDriver*>(required(driver, "driver"));
    fill_version_100(table);
    if (version == kVersion110) fill_version_110(table);
  });
}

}  // namespace tiercel::adbc
