// Keeps docs/functions.md equal to what the registry says. Run with TIERCEL_UPDATE_DOCS=1 to rewrite it.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <iterator>

#include "functions/aggregate/aggregate_function.h"
#include "functions/families.h"
#include "functions/window/window_function.h"

namespace tiercel {
namespace {

constexpr const char* kPath = "docs/functions.md";

constexpr std::string_view kIntroduction = R"(# Functions
This page is generated from the registry; see [Adding a function](adding-a-function.md).

Names, result types and implicit casts are DuckDB 2.0's. A NULL argument gives NULL, unless the description says
otherwise. Positions and lengths in text count characters, from 1. A field of an infinite date is NULL.
)";

std::string table_row(const FunctionInfo& info) {
  const bool is_operator = info.name.front() < 'a' || info.name.front() > 'z';
  std::string name = is_operator ? fmt::format("`{}`", info.name) : fmt::format("`{}({})`", info.name, info.parameters);
  if (!info.aliases.empty()) name += fmt::format(", also `{}`", fmt::join(info.aliases, "`, `"));
  std::string row = "|";
  for (const std::string& cell :
       {name, std::string(info.doc), fmt::format("`{}`", info.example.sql), fmt::format("`{}`", info.example.result)}) {
    row += ' ';
    for (const char c : cell) row += c == '|' ? "\\|" : std::string(1, c);
    row += " |";
  }
  return row + "\n";
}

std::string section(std::string_view title, const std::vector<const FunctionInfo*>& functions) {
  std::string text =
      fmt::format("\n## {}\n| Name | Description | Example | Result |\n| --- | --- | --- | --- |\n", title);
  for (const FunctionInfo* info : functions) text += table_row(*info);
  return text;
}

std::string reference_page() {
  std::string page(kIntroduction);
  FunctionRegistry registry;
  for (const FunctionFamily& family : function_families()) {
    const std::ptrdiff_t earlier_count = std::ssize(registry.scalar_functions());
    family.register_functions(registry);
    const std::vector<const FunctionInfo*> all = registry.scalar_functions();
    page += section(family.title, {all.begin() + earlier_count, all.end()});
  }
  std::vector<const FunctionInfo*> aggregates;
  for (const AggregateFunction& function : aggregate_functions()) aggregates.push_back(&function.info);
  std::vector<const FunctionInfo*> windows;
  for (const WindowFunction& function : window_functions()) windows.push_back(&function.info);
  return page + section("Aggregates", aggregates) + section("Window functions", windows);
}

TEST(FunctionReference, IsCurrent) {
  const std::string page = reference_page();
  if (std::getenv("TIERCEL_UPDATE_DOCS") != nullptr) std::ofstream(kPath) << page;
  std::ifstream file(kPath);
  EXPECT_TRUE(std::string(std::istreambuf_iterator<char>(file), {}) == page)
      << kPath << " is out of date; run this test with TIERCEL_UPDATE_DOCS=1";
}

}  // namespace
}  // namespace tiercel
