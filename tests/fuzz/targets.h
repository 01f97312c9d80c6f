// What is fuzzed. A target takes any bytes, and may refuse them with any error but `internal`, for which it throws.
// Seeds are made from the project's own files, so the working directory is the project's root.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tiercel::fuzz {

using Inputs = std::vector<std::string>;

struct Target {
  std::string_view name;
  void (*run)(std::string_view input);
  Inputs (*make_seeds)();
};

std::span<const Target> all_targets();
const Target& find_target(std::string_view name);

// database_targets.cpp. Their inputs have no checksums that count, since a fuzzer would never get past them.
void run_database(std::string_view input);
Inputs database_seeds();
void run_log(std::string_view input);
Inputs log_seeds();

}  // namespace tiercel::fuzz
