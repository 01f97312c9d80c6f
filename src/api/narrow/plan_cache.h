// Keeps a prepared statement's narrow plan, or the finding that it has none, for as long as the settings, the naming
// and the definitions of every database that its table's name was looked for in stay the same.
#pragma once

#include "api/connection.h"
#include "api/narrow/narrow_plan.h"

namespace tiercel {

class PlanCache {
 public:
  // The connection outlives this.
  PlanCache(Connection& connection, Statement statement);

  // Runs the statement whole, as run_statement() does, or gives nothing and leaves it to that.
  std::optional<Result> try_run(std::span<const Value> parameters);

 private:
  // Weak, so that a statement keeps no detached database open.
  struct Watched {
    std::weak_ptr<Store> store;
    std::shared_ptr<const Definitions> definitions;
  };
  using ConfigurationPtr = std::shared_ptr<const Configuration>;

  // Both give the transaction on the table's store, ready for the plan, or null.
  Transaction* revalidate(const ConfigurationPtr& configuration, const WriteContext& write);
  Transaction* rebuild(const ConfigurationPtr& configuration, const InterruptFlag& interrupted,
                       const WriteContext& write);
  Transaction* check_definitions();
  void watch(const std::shared_ptr<Store>& store);
  std::unique_ptr<NarrowPlan> make_plan(const Located& table, const InterruptFlag& interrupted) const;

  Connection& connection_;
  Statement statement_;
  std::optional<NarrowShape> shape_;
  bool has_run_ = false;  // A statement that runs only once would not repay its plan.

  std::weak_ptr<const Configuration> configuration_;
  std::uint64_t naming_version_ = 0;
  std::vector<Watched> watched_;  // The table's store is last. Empty if nothing is known.
  std::unique_ptr<NarrowPlan> plan_;
};

}  // namespace tiercel
