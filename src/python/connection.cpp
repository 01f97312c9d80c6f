#include "python/connection.h"

#include "python/parameters.h"
#include "python/signal_watch.h"

namespace tiercel::python {
namespace {

constexpr std::size_t kMaxCachedStatements = 128;

[[noreturn]] void throw_closed() { throw Failure("closed: the connection is closed"); }

// Releasing a handle may checkpoint a file or wait for workers.
template <typename Handle>
std::shared_ptr<Handle> shared_handle(Handle* handle, void (*release)(Handle*)) {
  return {handle, [release](Handle* last) {
            const WithoutGil unlocked;
            release(last);
          }};
}

std::shared_ptr<tiercel_database> open_database(const nb::bytes& path, const nb::dict& settings) {
  if (std::strlen(path.c_str()) != path.size())
    throw Failure(TIERCEL_ERROR_INVALID_ARGUMENT, "the path holds a zero byte");
  std::vector<const char*> names;
  std::vector<const char*> values;
  for (const auto [name, value] : settings) {
    names.push_back(c_string(name));
    values.push_back(c_string(value));
  }
  const char* file = path.c_str();
  const WithoutGil unlocked;
  tiercel_database* database = nullptr;
  check(tiercel_open_with(file, names.data(), values.data(), names.size(), &database));
  return shared_handle(database, tiercel_close);
}

void run(tiercel_connection* connection, const char* sql) {
  const WithoutGil unlocked;
  check(tiercel_query(connection, sql, nullptr));
}

void roll_back_if_open(tiercel_connection* connection) noexcept {
  const WithoutGil unlocked;
  while (tiercel_in_transaction(connection)) {
    tiercel_error* error = tiercel_query(connection, "ROLLBACK", nullptr);
    const bool was_interrupted = tiercel_error_code(error) == TIERCEL_ERROR_INTERRUPTED;
    tiercel_error_free(error);
    if (!was_interrupted) return;
  }
}

// Runs the statement to its end.
std::int64_t count_changes(tiercel_statement* statement) {
  const WithoutGil unlocked;
  tiercel_result* handle = nullptr;
  check(tiercel_execute(statement, &handle));
  const std::unique_ptr<tiercel_result, void (*)(tiercel_result*)> result(handle, tiercel_result_free);
  for (bool has_row = true; has_row;) check(tiercel_next_row(handle, &has_row));
  return tiercel_changed_rows(handle);
}

}  // namespace

// One thread's turn at an open connection.
class Connection::Use {
 public:
  explicit Use(Connection& connection, nb::handle find = {}) : connection_(connection), lock_(connection.turn_) {
    if (connection.is_closed()) throw_closed();
    connection.find_ = find;
  }
  ~Use() { connection_.find_ = {}; }

 private:
  Connection& connection_;
  std::scoped_lock<Turn> lock_;
};

Connection::Connection(const nb::bytes& path, const nb::dict& settings) : Connection(open_database(path, settings)) {}

Connection::Connection(DatabaseHandle database) : database_(std::move(database)) {
  tiercel_connection* handle = nullptr;
  check(tiercel_connect(database_.get(), &handle));
  handle_ = shared_handle(handle, tiercel_disconnect);
  const tiercel_replacement_scan scan{.context = this,
                                      .find =
                                          [](void* context, const char* name, tiercel_arrow_producer* out) {
                                            return run_callback([&] {
                                              const nb::object found = static_cast<Connection*>(context)->find(name);
                                              if (!found.is_none()) *out = producer_of(found);
                                            });
                                          },
                                      .find_query =
                                          [](void* context, const char* name, const char** out) {
                                            return run_callback([&] {
                                              auto& self = *static_cast<Connection*>(context);
                                              const nb::object found = self.find(name);
                                              if (nb::isinstance<nb::str>(found))
                                                *out = self.found_query_.assign(c_string(found)).c_str();
                                            });
                                          }};
  check(tiercel_set_replacement_scan(handle, &scan));
}

// Results may outlive this, and would keep a transaction open.
Connection::~Connection() {
  if (handle_) roll_back_if_open(handle_.get());
}

Connection::DatabaseHandle Connection::database() const {
  if (!database_) throw_closed();
  return database_;
}

std::unique_ptr<Connection> Connection::duplicate() const {
  return std::unique_ptr<Connection>(new Connection(database()));
}

void Connection::close() {
  const std::scoped_lock lock(turn_);
  const DatabaseHandle database = std::move(database_);
  const ConnectionHandle handle = std::move(handle_);
  if (handle) roll_back_if_open(handle.get());
  statements_.clear();
}

bool Connection::in_transaction() {
  const Use use(*this);
  return tiercel_in_transaction(handle_.get());
}

nb::object Connection::find(const char* name) const { return find_.is_valid() ? find_(name) : nb::none(); }

Connection::Statement Connection::prepare(const char* sql) const {
  tiercel_statement* statement = nullptr;
  check(tiercel_prepare(handle_.get(), sql, &statement));
  return {statement, tiercel_statement_free};
}

// A statement that is run again gets a narrow plan, if it has one.
tiercel_statement* Connection::cached_statement(const char* sql) {
  std::string key = sql;
  if (const auto found = statements_.find(key); found != statements_.end()) return found->second.get();
  const WithoutGil unlocked;
  if (statements_.size() == kMaxCachedStatements) statements_.clear();
  return statements_.emplace(std::move(key), prepare(sql)).first->second.get();
}

Result Connection::execute(const nb::str& sql, nb::handle parameters, nb::handle find) {
  const char* text = c_string(sql);
  const Use use(*this, find);
  tiercel_statement* statement = parameters.is_none() ? nullptr : cached_statement(text);
  if (statement != nullptr) bind_parameters(statement, parameters);
  const SignalWatch watch(handle_.get());
  const WithoutGil unlocked;
  Owned<ArrowArrayStream> stream;
  check(statement != nullptr ? tiercel_execute_arrow(statement, &stream)
                             : tiercel_query_arrow(handle_.get(), text, &stream));
  return {handle_, stream};
}

std::int64_t Connection::execute_rows(const nb::str& sql, const nb::tuple& rows, nb::handle find) {
  const Use use(*this, find);
  tiercel_statement* statement = cached_statement(c_string(sql));
  const bool owns_transaction = !tiercel_in_transaction(handle_.get());
  try {
    const SignalWatch watch(handle_.get());
    if (owns_transaction) run(handle_.get(), "BEGIN");
    std::int64_t total = 0;
    for (const nb::handle row : rows) {
      bind_parameters(statement, row);
      const std::int64_t count = count_changes(statement);
      total = count < 0 ? -1 : total + count;
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    }
    if (owns_transaction) run(handle_.get(), "COMMIT");
    return total;
  } catch (...) {
    if (owns_transaction) roll_back_if_open(handle_.get());
    throw;
  }
}

std::int64_t Connection::execute_stream(const nb::str& sql, nb::handle capsule, nb::handle find) {
  const Use use(*this, find);
  tiercel_statement* statement = cached_statement(c_string(sql));
  Owned<ArrowArrayStream> stream;
  take_from_capsule<ArrowArrayStream>(capsule, stream);
  const SignalWatch watch(handle_.get());
  const WithoutGil unlocked;
  std::int64_t count = 0;
  check(tiercel_execute_many(statement, &stream, &count));
  return count;
}

bool Connection::is_query(const nb::str& sql) {
  const Use use(*this);
  const Statement statement = prepare(c_string(sql));
  return tiercel_statement_kind_of(statement.get()) == TIERCEL_STATEMENT_QUERY &&
         tiercel_parameter_count(statement.get()) == 0;
}

std::vector<std::string> Connection::column_names(const nb::str& sql, nb::handle find) {
  const char* text = c_string(sql);
  const Use use(*this, find);
  const SignalWatch watch(handle_.get());
  const WithoutGil unlocked;
  Owned<ArrowSchema> schema;
  check(tiercel_statement_schema(prepare(text).get(), &schema));
  std::vector<std::string> names;
  for (const ArrowSchema* field : std::span(schema.children, schema.n_children)) names.emplace_back(field->name);
  return names;
}

void Connection::register_source(const nb::str& name, nb::handle source) {
  const char* text = c_string(name);
  const Use use(*this);
  const tiercel_arrow_producer producer = producer_of(source);
  const WithoutGil unlocked;
  check(tiercel_register_producer(handle_.get(), text, &producer));
}

void Connection::unregister(const nb::str& name) {
  const char* text = c_string(name);
  const Use use(*this);
  const WithoutGil unlocked;
  check(tiercel_unregister(handle_.get(), text));
}

void Connection::create_function(const nb::str& name, nb::handle call, FunctionOptions options) const {
  python::create_function(database().get(), c_string(name), call, std::move(options));
}

void Connection::remove_function(const nb::str& name) const {
  const char* text = c_string(name);
  const DatabaseHandle handle = database();
  const WithoutGil unlocked;
  check(tiercel_remove_function(handle.get(), text));
}

}  // namespace tiercel::python
