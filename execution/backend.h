// Another device that can run parts of a plan. Lowering offers it each subtree from the top down, and one that it takes
// becomes a source of ordinary batches. The CPU's own pipelines for that subtree stand by, in case it gives up.
#pragma once

#include <memory>
#include <vector>

#include "execution/operator.h"
#include "plan/profile.h"

namespace tiercel {

class BatchCollection;

// Yields the rows of one plan node.
class Offload : public Source {
 public:
  // The subtrees that it leaves to the CPU. They run before it.
  virtual std::vector<const PlanNode*> host_inputs() const = 0;
  virtual void provide(const PlanNode& host_input, const BatchCollection& rows) = 0;

  // Rows come a window at a time. While this is true after a window's morsels, prepare() is called for the next.
  virtual bool has_more() const = 0;
  // True once prepare() has given up, which it does only before the first row.
  virtual bool declined() const = 0;
};

// It serves one execution, and outlives its offloads.
class Backend {
 public:
  virtual ~Backend() = default;
  // Null leaves the node to the CPU. Its inputs are then offered in turn.
  virtual std::unique_ptr<Offload> offer(const PlanNode& node) = 0;
  // Adds to EXPLAIN ANALYZE why nodes stayed on the CPU.
  virtual void describe(PlanProfile& profile) const = 0;
};

}  // namespace tiercel
