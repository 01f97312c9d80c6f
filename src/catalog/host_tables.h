// The tables that the host has lent to one session, and its callback for names that nothing else knows.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tiercel {

class TableSource;

class HostTables {
 public:
  // Is called for each use in a statement.
  using Opener = std::function<std::shared_ptr<const TableSource>()>;
  // Gives null for a name that it does not know.
  using Replacement = std::function<std::shared_ptr<const TableSource>(const std::string& name)>;

  // The case of a name does not matter.
  void add(std::string_view name, Opener open);
  void remove(std::string_view name);
  // Null if there is none.
  const Opener* find(std::string_view name) const;
  std::vector<std::string> names() const;
  // Grows with each change of the names.
  std::uint64_t version() const { return version_; }

  Replacement replacement;
  // Is asked first, for the SQL of a query. It gives "" for a name that it does not know.
  std::function<std::string(const std::string& name)> replacement_query;

 private:
  std::map<std::string, Opener> tables_;
  std::uint64_t version_ = 0;
};

}  // namespace tiercel
