// A program that embeds Tiercel through the C interface.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "common/system.h"
#include "tiercel/tiercel.h"

namespace tiercel::test {

class Host {
 public:
  explicit Host(const std::string& path = "") {
    EXPECT_EQ(tiercel_open(path.c_str(), &database_), nullptr);
    EXPECT_EQ(tiercel_connect(database_, &connection_), nullptr);
  }
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host() {
    tiercel_disconnect(connection_);
    tiercel_close(database_);
  }

  tiercel_connection* connection() const { return connection_; }

  // "ok", or the error's message.
  std::string run(const std::string& sql) const { return message_of(tiercel_query(connection_, sql.c_str(), nullptr)); }
  bool holds(const std::string& condition) const {
    return run("SELECT CASE WHEN " + condition + " THEN 1 ELSE error('no') END") == "ok";
  }

  static std::string message_of(tiercel_error* error) {
    std::string message = error != nullptr ? tiercel_error_message(error) : "ok";
    tiercel_error_free(error);
    return message;
  }

 private:
  tiercel_database* database_ = nullptr;
  tiercel_connection* connection_ = nullptr;
};

// The working directory while it lasts. It is in memory if it can be, where a sync costs nothing.
class ScratchFolder {
 public:
  ScratchFolder() {
    std::filesystem::create_directories(path_);
    std::filesystem::current_path(path_);
  }
  ~ScratchFolder() {
    std::filesystem::current_path(outer_);
    std::filesystem::remove_all(path_);
  }

 private:
  std::filesystem::path outer_ = std::filesystem::current_path();
  std::filesystem::path path_ = (std::filesystem::is_directory("/dev/shm") ? "/dev/shm/" : testing::TempDir()) +
                                "tiercel-guest-" + std::to_string(process_id());
};

}  // namespace tiercel::test
