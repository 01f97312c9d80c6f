#include "catalog/host_tables.h"

#include "common/ascii.h"
#include "common/error.h"

namespace tiercel {

void HostTables::add(std::string_view name, Opener open) {
  tables_[ascii_lower(name)] = std::move(open);
  ++version_;
}

void HostTables::remove(std::string_view name) {
  if (tables_.erase(ascii_lower(name)) == 0) {
    throw Error(ErrorCode::kUnknownTable, "no table is registered as \"{}\"", name)
        .suggest(closest_name(name, names()));
  }
  ++version_;
}

const HostTables::Opener* HostTables::find(std::string_view name) const {
  if (tables_.empty()) return nullptr;
  const auto found = tables_.find(ascii_lower(name));
  return found != tables_.end() ? &found->second : nullptr;
}

std::vector<std::string> HostTables::names() const {
  std::vector<std::string> names;
  for (const auto& [name, open] : tables_) names.push_back(name);
  return names;
}

}  // namespace tiercel
