// Runs an optimized plan once. It is used by one thread at a time, and no work goes on between its calls.
#pragma once

#include <memory>

#include "execution/operator.h"
#include "plan/profile.h"

namespace tiercel {

class Backend;
class ProgressMeter;

// Some consecutive rows of a result, in the form that the client asked for.
class ResultChunk {
 public:
  virtual ~ResultChunk() = default;
};

// Turns batches into chunks, inside a worker.
class ChunkBuilder {
 public:
  virtual ~ChunkBuilder() = default;
  // The batch has the columns of QueryPlan::result, and must be copied.
  virtual void append(const Batch& batch) = 0;
  // Of the rows appended since the last take().
  virtual std::size_t size_bytes() const = 0;
  // Called only after an append().
  virtual std::unique_ptr<ResultChunk> take() = 0;
};

class Executor {
 public:
  // The arguments outlive the executor. Profiling times every batch.
  Executor(const QueryPlan& plan, QueryContext& context, bool profiling = false, Backend* backend = nullptr);
  ~Executor();

  // Has the work that follows add up to 1 on the meter, which outlives the executor.
  void report_to(ProgressMeter& meter);

  // Feeds the columns of QueryPlan::result to the sink, and finishes it.
  void run(Sink& sink);

  // Computes and keeps the whole result, so that next_chunk() only hands it out.
  void run_ahead();

  // Does the work that precedes the first chunk, such as a grouping or a sort, which next_chunk() otherwise does.
  void start_streaming();

  // The next chunk of the result in order, or null after the last. Workers run ahead by a bounded number of bytes.
  // They call `make_builder` at once. After an exception the executor can only be destroyed.
  std::unique_ptr<ResultChunk> next_chunk(FunctionRef<std::unique_ptr<ChunkBuilder>()> make_builder);

  // Runs the plan, drops its rows and returns the measurements. It needs `profiling`.
  PlanProfile analyze();
  // The measurements of a run().
  PlanProfile take_profile();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tiercel
