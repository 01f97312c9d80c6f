// A database whose queries are run both on the device and on the CPU.
#pragma once

#include <optional>
#include <set>
#include <sstream>

#include "tests/gpu/test_device.h"
#include "tiercel/tiercel.hpp"

namespace tiercel::gpu {

inline constexpr const char* kTables = R"(
  CREATE TABLE probe AS SELECT range AS id, nullif(range % 53, 7) AS k, range % 5 AS v FROM range(300);
  CREATE TABLE build AS SELECT range AS id, nullif(range * 7 % 31 * 2, 4) AS k, range % 4 AS w FROM range(70))";

inline bool has(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

// Those that an analyzed plan names, but for the projections that make text of a result.
inline std::set<std::string> devices_in(const std::string& plan) {
  std::set<std::string> devices;
  std::istringstream lines(plan);
  bool in_projection = false;
  for (std::string line; std::getline(lines, line);) {
    if (line.ends_with(" rows)")) in_projection = has(line, "PROJECTION");
    if (has(line, "Device: GPU") || (has(line, "Device: ") && !in_projection))
      devices.insert(line.substr(line.size() - 3));
  }
  return devices;
}

class Session {
 public:
  explicit Session(const std::string& setup = kTables) { execute("SET gpu = 'off';" + setup); }

  void execute(const std::string& sql) { connection_.execute(sql); }

  // The query has one column of text.
  std::vector<std::string> rows(const std::string& mode, const std::string& sql) {
    execute("SET gpu = '" + mode + "'");
    std::vector<std::string> texts;
    for (const auto& [text] : connection_.query(sql).rows<std::optional<std::string>>()) {
      texts.push_back(text.value_or("NULL"));
    }
    return texts;
  }

  std::string plan(const std::string& mode, const std::string& sql) {
    execute("SET gpu = '" + mode + "'");
    std::string text;
    for (const auto& [key, value] : connection_.query("EXPLAIN ANALYZE " + sql).rows<std::string, std::string>()) {
      text += value;
    }
    return text;
  }

  // Expects the CPU's answer from the device, and returns the plan.
  std::string expect_offloaded(const std::string& sql) {
    EXPECT_EQ(rows("force", sql), rows("off", sql)) << sql;
    std::string text = plan("force", sql);
    EXPECT_EQ(devices_in(text), std::set<std::string>{"GPU"}) << text;
    return text;
  }

 private:
  tiercel::Database database_{":memory:"};
  tiercel::Connection connection_ = database_.connect();
};

}  // namespace tiercel::gpu
