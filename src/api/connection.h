// One client's way into a database. One thread uses it at a time, apart from interrupt() and progress().
#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "api/interrupter.h"
#include "api/result.h"
#include "catalog/session.h"
#include "parser/parser.h"

namespace tiercel {

class Connection {
 public:
  explicit Connection(std::shared_ptr<Database> database)
      : database_(std::move(database)), session_(database_->attachments()) {}

  // Runs each statement in turn, and returns the result of the last.
  Result run_script(std::string_view sql);
  Result run(const Statement& statement, std::span<const Value> parameters);
  void interrupt() noexcept { interrupter_.interrupt(); }
  const ProgressMeter* progress() const noexcept { return interrupter_.progress(); }

  // For what runs statements of its own on this connection.
  const std::shared_ptr<Database>& database() const { return database_; }
  Session& session() { return session_; }
  InterruptFlag lowered_flag() { return interrupter_.lowered_flag(database_->max_execution_time()); }

 private:
  std::shared_ptr<Database> database_;
  Session session_;
  Interrupter interrupter_;
};

}  // namespace tiercel
