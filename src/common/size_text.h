#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>

namespace tiercel {

// "512 bytes" or "1.5 GiB". It rounds down, as DuckDB does.
inline std::string size_text(std::uint64_t bytes) {
  constexpr const char* kUnits[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  if (bytes < 1024) return fmt::format("{} byte{}", bytes, bytes == 1 ? "" : "s");
  std::size_t unit = 0;
  for (; bytes >= 1024 * 1024; bytes /= 1024) ++unit;
  return fmt::format("{}.{} {}", bytes / 1024, bytes % 1024 * 10 / 1024, kUnits[unit]);
}

// "2GB", "512 MiB", or "50%" of the physical memory, in bytes. Zero if it is no size.
double parse_size_text(std::string_view text);

}  // namespace tiercel
