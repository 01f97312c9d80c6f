#include "execution/job_runner.h"

#include <algorithm>
#include <optional>
#include <unordered_set>

#include "common/system.h"
#include "execution/pipeline_cursor.h"
#include "execution/profiler.h"
#include "execution/progress_meter.h"
#include "execution/spill/budget.h"

namespace tiercel {
namespace {

// Whether the job needs, directly or not, one that has begun and is waiting further up the call stack.
bool waits_for_running_job(const Job& job) {
  std::vector<const Job*> pending = {&job};
  std::unordered_set<const Job*> seen;
  while (!pending.empty()) {
    const Job* next = pending.back();
    pending.pop_back();
    if (next->state == Job::State::kRunning) return true;
    if (next->state == Job::State::kDone || !seen.insert(next).second) continue;
    for (const Pipeline& pipeline : next->pipelines) {
      pending.insert(pending.end(), pipeline.needs.begin(), pipeline.needs.end());
    }
  }
  return false;
}

std::string_view name_for_messages(const PlanNode* node) {
  if (node == nullptr) return "the statement";
  if (node->as<Join>()) return "a join";
  if (node->as<Aggregate>()) return "a grouping";
  if (node->as<Window>()) return "a window";
  if (node->as<Sort>() || node->as<TopN>()) return "a sort";
  return node->as<Limit>() ? "a LIMIT" : "a shared subquery";
}

}  // namespace

struct alignas(64) JobRunner::Worker {
  std::unique_ptr<LocalSink> local;
  bool closed = false;
  double sink_seconds = 0;
};

struct JobRunner::Progress {
  std::size_t first_sequence = 0;
  std::size_t morsel_count = 0;
  std::atomic<std::size_t> next_morsel = 0;
  std::atomic<bool> stopped = false;
};

std::size_t JobRunner::prepare(const Pipeline& pipeline) {
  const std::size_t morsel_count = prepare_source(pipeline);
  // How many instalments will follow is not known, so only the last counts.
  const double share = pipeline.repeats() ? 0 : pipeline.share;
  if (morsel_count != 0) pipeline.morsel_share = share / static_cast<double>(morsel_count);
  if (morsel_count == 0 && pipeline.meter != nullptr) pipeline.meter->add(share, 0);
  return morsel_count;
}

std::size_t JobRunner::prepare_source(const Pipeline& pipeline) {
  if (pipeline.source.is_idle()) return 0;
  // From the top down, so that an empty build side saves all the work below it.
  for (auto needed = pipeline.needs.rbegin(); needed != pipeline.needs.rend(); ++needed) {
    Job& job = **needed;
    run(job);
    if (job.starves_consumers && job.starves_consumers()) return 0;
  }
  for (const JoinFilterId filter : pipeline.wanted_filters) {
    const auto job = graph_.filter_jobs.find(filter);
    if (job == graph_.filter_jobs.end() || job->second->sink.is_idle()) continue;
    if (!waits_for_running_job(*job->second)) run(*job->second);
  }
  double seconds = 0;
  std::size_t morsel_count = 0;
  {
    const ScopedTimer timer(profiler_ != nullptr ? &seconds : nullptr);
    morsel_count = pipeline.source.op->prepare();
  }
  if (profiler_ != nullptr) profiler_->record(pipeline.source.node, 0, seconds);
  return morsel_count;
}

void JobRunner::run(Job& job) try {
  if (job.state == Job::State::kDone) return;
  check_stack_space();
  TIERCEL_CHECK(job.state == Job::State::kWaiting);
  job.state = Job::State::kRunning;

  Sink& sink = *job.sink.op;
  std::vector<Worker> workers(context_.scheduler.thread_count());
  const auto close = [&](Worker& worker) {
    const ScopedTimer timer(profiler_ != nullptr ? &worker.sink_seconds : nullptr);
    const ScopedSpan span(Profiler::timeline_of(profiler_), {nullptr, job.sink.node});
    if (worker.local && !std::exchange(worker.closed, true)) worker.local->close();
  };

  Progress progress;
  for (std::size_t next = 0; next < job.pipelines.size() && !progress.stopped && !sink.satisfied();) {
    const Pipeline& pipeline = job.pipelines[next];
    progress.first_sequence += progress.morsel_count;
    progress.morsel_count = prepare(pipeline);
    progress.next_morsel = 0;
    context_.scheduler.parallel_for(std::min(workers.size(), progress.morsel_count),
                                    [&](std::size_t slot, std::size_t) {
                                      run_morsels(pipeline, job.sink, progress, workers[slot]);
                                      if (&pipeline == &job.pipelines.back() && !pipeline.repeats())
                                        close(workers[slot]);
                                    });
    if (!pipeline.repeats()) ++next;
  }

  // Those that had no part in the last pipeline.
  std::vector<Worker*> unclosed;
  for (Worker& worker : workers) {
    if (worker.local && !worker.closed) unclosed.push_back(&worker);
  }
  context_.scheduler.parallel_for(unclosed.size(), [&](std::size_t i, std::size_t) { close(*unclosed[i]); });

  double seconds = 0;
  {
    const ScopedTimer timer(profiler_ != nullptr ? &seconds : nullptr);
    const ScopedSpan span(Profiler::timeline_of(profiler_), {nullptr, job.sink.node});
    sink.finish();
  }
  if (profiler_ != nullptr) {
    for (const Worker& worker : workers) seconds += worker.sink_seconds;
    profiler_->record(job.sink.node, 0, seconds);
  }
  job.state = Job::State::kDone;
} catch (const Error& error) {
  rethrow_for_operator(error, name_for_messages(job.sink.node));
}

void JobRunner::run_morsels(const Pipeline& pipeline, const Step<Sink>& target, Progress& progress, Worker& worker) {
  Sink& sink = *target.op;
  double* const sink_seconds = profiler_ != nullptr ? &worker.sink_seconds : nullptr;
  std::optional<PipelineCursor> cursor;
  try {
    while (!progress.stopped.load(std::memory_order_relaxed) && !sink.satisfied()) {
      const std::size_t morsel = progress.next_morsel.fetch_add(1, std::memory_order_relaxed);
      if (morsel >= progress.morsel_count) return;
      const ScopedSpan span(Profiler::timeline_of(profiler_), {pipeline.source.node, target.node}, 1);
      if (!cursor) cursor.emplace(pipeline, context_, profiler_);
      if (!worker.local) worker.local = sink.open_local();

      worker.local->begin_morsel(progress.first_sequence + morsel);
      cursor->start(morsel);
      while (const Batch* batch = cursor->next()) {
        const ScopedTimer timer(sink_seconds);
        worker.local->consume(*batch);
        if (sink.satisfied_by(*worker.local)) {
          progress.stopped.store(true, std::memory_order_relaxed);
          break;
        }
      }
      const ScopedTimer timer(sink_seconds);
      worker.local->end_morsel();
    }
  } catch (...) {
    progress.stopped.store(true, std::memory_order_relaxed);
    worker.closed = true;
    throw;
  }
}

}  // namespace tiercel
