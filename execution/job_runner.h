// Runs jobs on demand: a pipeline first runs whatever it needs, then spreads its morsels over the workers.
#pragma once

#include "execution/pipeline.h"

namespace tiercel {

class Profiler;

class JobRunner {
 public:
  // `profiler` may be null.
  JobRunner(PipelineGraph& graph, QueryContext& context, Profiler* profiler)
      : graph_(graph), context_(context), profiler_(profiler) {}

  // Feeds and finishes the job's sink, unless that was done before.
  void run(Job& job);

  // Runs the jobs that the pipeline needs and prepares its source. Returns the number of morsels.
  std::size_t prepare(const Pipeline& pipeline);

 private:
  struct Worker;
  struct Progress;

  void run_morsels(const Pipeline& pipeline, const Step<Sink>& target, Progress& progress, Worker& worker);
  std::size_t prepare_source(const Pipeline& pipeline);

  PipelineGraph& graph_;
  QueryContext& context_;
  Profiler* profiler_;
};

}  // namespace tiercel
