// A connection for any number of Python threads, which take turns. Every method is called with the GIL.
//
// `find` is asked for the tables that the database lacks, and gives None, a Source, or the SQL of a query.
#pragma once

#include <unordered_map>

#include "python/callbacks.h"
#include "python/result.h"

namespace tiercel::python {

class Connection {
 public:
  Connection(const nb::bytes& path, const nb::dict& settings);
  Connection(const Connection&) = delete;
  ~Connection();

  // Another connection to the same database.
  std::unique_ptr<Connection> duplicate() const;
  void close();
  bool is_closed() const { return !handle_; }
  void interrupt() const { tiercel_interrupt(handle_.get()); }
  bool in_transaction();

  // Without parameters, `sql` may be several statements.
  Result execute(const nb::str& sql, nb::handle parameters, nb::handle find);
  // These give the number of changed rows, or -1. Unless a transaction is open, all the runs are one.
  std::int64_t execute_rows(const nb::str& sql, const nb::tuple& rows, nb::handle find);
  std::int64_t execute_stream(const nb::str& sql, nb::handle capsule, nb::handle find);

  // These run nothing.
  bool is_query(const nb::str& sql);
  std::vector<std::string> column_names(const nb::str& sql, nb::handle find);

  void register_source(const nb::str& name, nb::handle source);
  void unregister(const nb::str& name);
  void create_function(const nb::str& name, nb::handle call, FunctionOptions options) const;
  void remove_function(const nb::str& name) const;

 private:
  using DatabaseHandle = std::shared_ptr<tiercel_database>;
  using Statement = std::unique_ptr<tiercel_statement, void (*)(tiercel_statement*)>;
  class Use;

  explicit Connection(DatabaseHandle database);
  DatabaseHandle database() const;
  Statement prepare(const char* sql) const;
  tiercel_statement* cached_statement(const char* sql);
  nb::object find(const char* name) const;

  // These two change with both the GIL and the turn held.
  DatabaseHandle database_;
  ConnectionHandle handle_;

  Turn turn_;  // Guards the rest.
  std::unordered_map<std::string, Statement> statements_;
  nb::handle find_;
  std::string found_query_;
};

}  // namespace tiercel::python
