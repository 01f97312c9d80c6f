// The database that one file of tests runs on, with its named connections.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "script.h"
#include "tiercel/tiercel.hpp"

namespace tiercel::sql_runner {

class Subject {
 public:
  // With a path, the database is reopened after every statement that allows it: by turns cleanly, which writes a
  // checkpoint, and as after a crash, which replays the log.
  Subject(std::string path, Database::Settings settings);

  Connection& connection(const std::string& name);
  // A `load` or `restart` record.
  void follow(const Record& record);
  // Takes note of a statement that has run.
  void after(const Record& record);

 private:
  void note(const Record& record, const std::vector<std::string>& words);
  void close(bool crashes);
  void open();

  const bool keeps_reopening_;
  std::string path_;  // Empty in memory.
  Database::Settings settings_;
  std::optional<Database> database_;
  std::map<std::string, Connection> connections_;

  // What a reopening would lose.
  std::vector<std::string> assignments_;  // SET and RESET, which are run again.
  std::set<std::string> in_transaction_;
  bool has_session_state_ = false;  // Temporary objects, attached databases, prepared statements, or another schema.
  bool crashes_next_ = false;
};

}  // namespace tiercel::sql_runner
