// A connection to PostgreSQL, for one thread at a time. Every wait can be interrupted. Every failure throws, and leaves
// the connection of no more use. No message repeats the connection string.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "common/function_ref.h"
#include "common/socket_wait.h"

struct pg_conn;
struct pg_result;

namespace tiercel::postgres {

struct ResultColumn {
  std::string name;
  std::uint32_t type_id = 0;  // Of the base type, for a domain.
  int type_modifier = -1;
};

// The text is UTF-8 without a zero byte.
std::string quote_name(std::string_view name);
std::string quote_literal(std::string_view text);

class Connection {
 public:
  // `interrupted` outlives it.
  Connection(const std::string& connection_string, const std::atomic<bool>& interrupted);

  int major_version() const;
  bool stores_utf8() const;

  // Runs any number of statements, and returns the rows of the last as text. A NULL is empty.
  std::vector<std::vector<std::string>> run(const std::string& sql);
  // These two take exactly one query.
  std::vector<ResultColumn> describe(const std::string& query);
  // Passes on each row in COPY's binary format: a count of fields, and the size and bytes of each.
  void copy_rows(const std::string& query, FunctionRef<void(std::string_view)> take_row);

 private:
  using Result = std::unique_ptr<pg_result, void (*)(pg_result*)>;

  pg_conn* handle() const { return handle_.get(); }
  void finish_connecting();
  bool wait(SocketUse use) const;
  void require(bool has_succeeded) const;
  void receive_more() const;
  // `dry_reads` counts the calls since the last whole row.
  void receive_rows(std::size_t dry_reads) const;
  void finish_sending(int is_queued) const;
  Result next_result() const;
  Result last_result() const;

  const std::atomic<bool>& interrupted_;
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> handle_;
};

}  // namespace tiercel::postgres
