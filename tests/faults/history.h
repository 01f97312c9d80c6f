// A database whose content follows from the number of commits that it has had, so that a lost, repeated or partial
// commit always shows. The trials in trials.h and the tests of several processes run on any kind of it.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "common/error.h"
#include "common/file_system.h"

namespace tiercel::test {

// One process's view. Its methods throw Error when the database does.
class History {
 public:
  virtual ~History() = default;

  // Checks all of the latest content, and returns its number of commits. Throws std::logic_error if it is wrong.
  virtual int read() = 0;
  // Makes the next commit. Some are too large for the log, and some leave most of the file free.
  virtual void commit() = 0;
  virtual void checkpoint() = 0;
};

using OpenHistory = std::function<std::unique_ptr<History>(FileSystem& file_system, const std::string& path)>;

// Returns the Error that the action throws, if any.
template <typename Action>
std::optional<Error> error_of(const Action& action) {
  try {
    action();
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  }
}

}  // namespace tiercel::test
