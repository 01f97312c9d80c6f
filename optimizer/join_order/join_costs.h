// What a tree of hash joins costs, in nanoseconds, given that each build side sends a filter to the scans below it.
#pragma once

#include "optimizer/join_order/join_graph.h"

namespace tiercel {

// The work of one pipeline that shrinks with its rows, and the leaves on which a filter would shrink them.
struct PipelineWork {
  LeafSet leaves;
  double nanoseconds;
};

struct JoinCandidate {
  LeafSet leaves = 0;
  LeafSet build = 0;  // The leaves of the build side, or none for a single leaf.
  double rows = 0;
  double width = 0;
  double cost = 0;
  LeafSet neighbours = 0;
  LeafSet filtered = 0;                 // The leaves that a join in this tree sends a filter to.
  std::vector<PipelineWork> pipelines;  // The last one yields the result.
};

class JoinCosts {
 public:
  JoinCosts(const JoinGraph& graph, const Estimator& estimator, bool has_join_filters);

  JoinCandidate scan(std::size_t leaf) const;
  // Whether the two can be joined this way round, which an attached leaf may forbid.
  bool can_join(const JoinCandidate& probe, const JoinCandidate& build) const;
  // Makes `best` that join if it is cheaper than what `best` holds, or if that holds nothing. `rows` is for the result.
  void offer(const JoinCandidate& probe, const JoinCandidate& build, double rows, JoinCandidate& best) const;

 private:
  // The filters that one join sends: the share of rows that they pass together, and where they are tested.
  struct Reduction {
    double share = 1;
    LeafSet targets = 0;
    bool has_keys = false;
    bool has_inequality = false;
  };
  struct AttachedKey {
    LeafSet filterable_required;  // Where a filter from the attached leaf would be tested.
    bool is_filterable;           // Whether the attached leaf could test a filter.
    double required_distinct;
    double domain;
  };

  Reduction reduction(const JoinCandidate& probe, const JoinCandidate& build) const;
  Reduction inner_reduction(const JoinCandidate& probe, const JoinCandidate& build) const;

  const JoinGraph& graph_;
  bool has_join_filters_;
  std::vector<double> scanned_rows_;
  std::vector<std::vector<AttachedKey>> attached_keys_;
  LeafSet mirrorable_ = 0;  // The attached leaves that may probe.
};

}  // namespace tiercel
