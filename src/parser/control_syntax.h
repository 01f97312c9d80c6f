// The statements that steer a session or a whole database. They have no expression, so they run as they were parsed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "parser/parser.h"

namespace tiercel::syntax {

struct TransactionControl {
  enum class Action : std::uint8_t { kBegin, kBeginReadOnly, kCommit, kRollback, kSavepoint, kRelease, kRollbackTo };
  Action action = Action::kBegin;
  std::string savepoint;
};

// CHECKPOINT and VACUUM.
struct Checkpoint {
  std::string database;            // Empty for that of the table, or else the current one.
  std::vector<std::string> table;  // That of VACUUM, if it names one.
};

struct Analyze {
  std::vector<std::string> table;  // Empty for all.
};

struct Optimize {
  std::vector<std::string> table;
};

struct Attach {
  std::string path;
  std::string name;  // Empty if it follows from the path.
  bool or_replace = false;
  bool if_not_exists = false;
  std::optional<bool> read_only;
  std::optional<std::uint64_t> row_group_rows;
};

struct Detach {
  std::string name;
  bool if_exists = false;
};

struct Use {
  std::vector<std::string> qualifiers;
};

struct CopyDatabase {
  std::string source;
  std::string target;
  bool copies_definitions = true;
  bool copies_rows = true;
};

struct IntegrityCheck {
  std::string database;  // Empty for the current one.
};

// Its values are credentials, which no message may show.
struct CreateSecret {
  struct Option {
    std::string name;  // In lower case.
    std::vector<std::string> values;
    std::vector<std::string> keys;  // One for each value of a MAP.
  };
  std::string name;  // Empty for the default secret of its type.
  bool or_replace = false;
  bool if_not_exists = false;
  std::vector<Option> options;
};

struct DropSecret {
  std::string name;
  bool if_exists = false;
};

struct Prepare {
  std::string name;
  tiercel::Statement statement;
};

struct Deallocate {
  std::string name;
};

using Control = std::variant<TransactionControl, Checkpoint, Analyze, Optimize, Attach, Detach, Use, CopyDatabase,
                             IntegrityCheck, Prepare, Deallocate, CreateSecret, DropSecret>;

}  // namespace tiercel::syntax
