// The named rewrites and fast paths, which `SET disabled_optimizations` switches off. The names are listed in
// optimizations.cpp. An answer never depends on them.
#pragma once

#include <bitset>
#include <span>
#include <string>
#include <string_view>

namespace tiercel {

struct OptimizationInfo {
  std::string_view name;
  std::string_view doc;
};
std::span<const OptimizationInfo> all_optimizations();

class Optimizations {
 public:
  // From "", "all", or names separated by commas. Throws kInvalidArgument on an unknown name.
  static Optimizations without(std::string_view disabled_names);

  // A search by name: ask once for each operator, not for each batch.
  bool enabled(std::string_view name) const;
  std::string disabled_names() const;

 private:
  std::bitset<128> disabled_;
};

}  // namespace tiercel
