#include "common/size_text.h"

#include <algorithm>
#include <charconv>

#include "common/ascii.h"
#include "common/system.h"

namespace tiercel {
namespace {

// Zero if there is no such unit.
double unit_bytes(std::string_view unit) {
  struct Unit {
    std::string_view name;
    double bytes;
  };
  constexpr Unit kUnits[] = {{"b", 1},        {"bytes", 1},    {"k", 1e3},      {"kb", 1e3},    {"m", 1e6},
                             {"mb", 1e6},     {"g", 1e9},      {"gb", 1e9},     {"t", 1e12},    {"tb", 1e12},
                             {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}};
  if (unit == "%") return static_cast<double>(physical_memory_bytes()) / 100;
  const auto* found = std::ranges::find(kUnits, unit, &Unit::name);
  return found == std::end(kUnits) ? 0 : found->bytes;
}

}  // namespace

double parse_size_text(std::string_view text) {
  std::string spelling = ascii_lower(text);
  std::erase(spelling, ' ');
  double count = 0;
  const char* unit = std::from_chars(spelling.data(), spelling.data() + spelling.size(), count).ptr;
  return count * unit_bytes(unit);
}

}  // namespace tiercel
