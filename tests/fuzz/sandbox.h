// A database that is bounded in time and memory, and scratch files for it to read.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "tiercel/tiercel.h"

namespace tiercel::fuzz {

class Sandbox {
 public:
  // SQL that an input can steer gets kNone, so that it reaches no file and no host.
  enum class Access : bool { kNone, kFiles };

  Sandbox(const std::string& path, Access access);

  // Reads the whole result as Arrow. Returns whether it succeeded, and throws on an internal error.
  bool run(const std::string& sql);
  // Throws on any error.
  void require(const std::string& sql);

 private:
  bool succeeded(tiercel_error* error);

  std::unique_ptr<tiercel_database, void (*)(tiercel_database*)> database_{nullptr, tiercel_close};
  std::unique_ptr<tiercel_connection, void (*)(tiercel_connection*)> connection_{nullptr, tiercel_disconnect};
  std::string last_error_;
};

// In a folder that is removed when the process exits.
std::string scratch_path(std::string_view name);
std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace tiercel::fuzz
