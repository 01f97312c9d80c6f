// A plan cut into pipelines, as data. Each step names the plan node that it stands for, so that a profile, or another
// backend, can walk it.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "execution/backend.h"
#include "execution/join/filter_builder.h"
#include "execution/operator.h"
#include "execution/scan/join_filter.h"

namespace tiercel {

template <typename OperatorKind>
struct Step {
  OperatorKind* op = nullptr;
  const PlanNode* node = nullptr;  // Null for a step that the plan does not show.
  const Offload* standby_for = nullptr;

  // Whether another backend does this step's work.
  bool is_idle() const { return standby_for != nullptr && !standby_for->declined(); }
};

struct Job;
class Profiler;
class ProgressMeter;

struct Pipeline {
  Step<Source> source;
  std::vector<Step<Stage>> stages;
  // Jobs that must finish first, from the source upwards.
  std::vector<Job*> needs;
  // Filters that the source can use. Their jobs run first too, unless they are waiting for this pipeline.
  std::vector<JoinFilterId> wanted_filters;
  const Offload* offload = nullptr;            // The source, if it is one.
  const RepeatingSource* repeating = nullptr;  // Likewise.

  ProgressMeter* meter = nullptr;
  double share = 0;                 // Of the plan's work, by the estimates.
  mutable double morsel_share = 0;  // Known once the source is prepared.

  // Whether the pipeline has to be prepared and run once more.
  bool repeats() const {
    return (offload != nullptr && offload->has_more()) || (repeating != nullptr && repeating->has_more());
  }
};

// The pipelines that feed one sink. They run one after another, each on all threads.
struct Job {
  enum class State : std::uint8_t { kWaiting, kRunning, kDone };

  std::vector<Pipeline> pipelines;
  Step<Sink> sink;
  State state = State::kWaiting;
  // If set, says after the job whether a pipeline that needs it is sure to yield no row.
  std::function<bool()> starves_consumers;
};

struct PipelineGraph {
  Profiler* profiler = nullptr;  // For operators that run pipelines of their own.
  FilterDemands filter_demands;
  JoinFilters join_filters;
  std::unordered_map<JoinFilterId, Job*> filter_jobs;
  std::vector<std::unique_ptr<Operator>> operators;
  std::vector<Step<Operator>> described;
  std::deque<Job> jobs;
  // Yields the columns of QueryPlan::result. Its sink is the caller's.
  Job root;
};

// Fills an empty graph. `backend` may be null.
void lower_plan(const QueryPlan& plan, QueryContext& context, Backend* backend, PipelineGraph& graph);

}  // namespace tiercel
