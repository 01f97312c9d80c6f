#include "execution/executor.h"

#include <numeric>
#include <optional>

#include "execution/job_runner.h"
#include "execution/profiler.h"
#include "execution/result_streamer.h"
#include "execution/spill/spillable_rows.h"

namespace tiercel {
namespace {

class DiscardingSink final : public Sink {
 public:
  std::unique_ptr<LocalSink> open_local() override { return std::make_unique<Local>(); }
  void finish() override {}

 private:
  class Local final : public LocalSink {
    void consume(const Batch& /*batch*/) override {}
    void close() override {}
  };
};

}  // namespace

struct Executor::State {
  State(QueryContext& context, bool profiling)
      : context(context), runner(graph, context, profiling ? &profiler : nullptr) {
    if (profiling) graph.profiler = &profiler;
  }

  QueryContext& context;
  Backend* backend = nullptr;
  PipelineGraph graph;
  Profiler profiler;
  JobRunner runner;
  std::size_t next_pipeline = 0;
  std::optional<ResultStreamer> streamer;
  std::size_t result_width = 0;
  std::unique_ptr<SpillableRows> kept_rows;
};

Executor::Executor(const QueryPlan& plan, QueryContext& context, bool profiling, Backend* backend)
    : state_(std::make_unique<State>(context, profiling)) {
  state_->result_width = plan.result.size();
  state_->backend = backend;
  lower_plan(plan, context, backend, state_->graph);
}

Executor::~Executor() = default;

void Executor::report_to(ProgressMeter& meter) {
  std::vector<Pipeline*> pipelines;
  double total = 0;
  const auto weigh = [&](Job& job) {
    for (Pipeline& pipeline : job.pipelines) {
      pipeline.meter = &meter;
      pipeline.share = 1 + (pipeline.source.node != nullptr ? pipeline.source.node->estimated_rows : 0);
      total += pipeline.share;
      pipelines.push_back(&pipeline);
    }
  };
  for (Job& job : state_->graph.jobs) weigh(job);
  weigh(state_->graph.root);
  for (Pipeline* pipeline : pipelines) pipeline->share /= total;
}

void Executor::run(Sink& sink) {
  state_->graph.root.sink = {&sink, nullptr};
  state_->runner.run(state_->graph.root);
}

void Executor::run_ahead() {
  State& state = *state_;
  std::vector<std::size_t> positions(state.result_width);
  std::iota(positions.begin(), positions.end(), 0);
  state.kept_rows = std::make_unique<SpillableRows>(positions, "a result", state.context);
  run(*state.kept_rows);
  std::unique_ptr<Source> scan = state.kept_rows->scan(std::move(positions));
  state.graph.root.pipelines = {{.source = {scan.get(), nullptr}}};
  state.graph.operators.push_back(std::move(scan));
}

void Executor::start_streaming() {
  State& state = *state_;
  if (state.next_pipeline == state.graph.root.pipelines.size()) return;
  const Pipeline& pipeline = state.graph.root.pipelines[state.next_pipeline];
  state.streamer.emplace(pipeline, state.runner.prepare(pipeline), state.context);
}

std::unique_ptr<ResultChunk> Executor::next_chunk(FunctionRef<std::unique_ptr<ChunkBuilder>()> make_builder) {
  State& state = *state_;
  state.context.check_interrupt();
  while (true) {
    if (state.streamer) {
      if (std::unique_ptr<ResultChunk> chunk = state.streamer->next(make_builder)) return chunk;
      state.streamer.reset();
      if (!state.graph.root.pipelines[state.next_pipeline].repeats()) ++state.next_pipeline;
    }
    if (state.next_pipeline == state.graph.root.pipelines.size()) return nullptr;
    start_streaming();
  }
}

PlanProfile Executor::analyze() {
  DiscardingSink sink;
  run(sink);
  return take_profile();
}

PlanProfile Executor::take_profile() {
  PlanProfile& profile = state_->profiler.profile();
  for (const Step<Operator>& step : state_->graph.described) {
    if (!step.is_idle()) step.op->describe(profile[step.node].details);
  }
  if (state_->backend != nullptr) state_->backend->describe(profile);
  return std::move(profile);
}

}  // namespace tiercel
