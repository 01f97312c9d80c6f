// Connections that all see one snapshot of a PostgreSQL database, in read-only transactions. Threads share it.
// More are opened as threads need them. If the server refuses one, threads take turns on those that there are.
#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>

#include "remote/postgres/connection.h"

namespace tiercel::postgres {

class Snapshot {
 public:
  // Opens the first connection.
  Snapshot(std::string connection_string, const std::atomic<bool>& interrupted);

  // Allows more connections, each of which must be able to read `table` at once. Before any other thread has it.
  void share(const std::string& table);
  // Once `use` has thrown, every call does.
  void with_connection(FunctionRef<void(Connection&)> use);

 private:
  std::unique_ptr<Connection> take();
  std::unique_ptr<Connection> try_join() const;

  std::string connection_string_;
  const std::atomic<bool>& interrupted_;
  std::string joining_sql_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Connection>> idle_;
  std::size_t openable_count_ = 0;
  std::exception_ptr failure_;
};

}  // namespace tiercel::postgres
