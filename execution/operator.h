// The three kinds of operator. A pipeline is a source, any number of stages, and a sink.
//
// An operator holds the state that its workers share, and serves one execution. Each worker opens a stream of its own
// from it, claims morsels from a counter, and pulls each morsel's batches through the stages into the sink. Streams
// are pulled, not pushed, so a worker can stop between any two batches: that is how a result streams.
//
// A batch has 1 to kBatchRows rows, and the columns of its plan node's `outputs`, in that order.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "execution/query_context.h"
#include "plan/plan.h"

namespace tiercel {

class BatchStream {
 public:
  virtual ~BatchStream() = default;
  // The next batch of the current morsel, valid until the next call. Returns false when the morsel is finished, having
  // held back no row; it is then called again for the next morsel. The stream sets every field of `batch`.
  virtual bool next(Batch& batch) = 0;
};

class MorselStream : public BatchStream {
 public:
  virtual void start(std::size_t morsel) = 0;
};

class Operator {
 public:
  using Details = std::vector<std::pair<std::string, std::string>>;

  virtual ~Operator() = default;
  // Adds what EXPLAIN ANALYZE should show beyond rows and time. It is called last, after all streams are destroyed.
  virtual void describe(Details& /*details*/) const {}
};

class Source : public virtual Operator {
 public:
  // Called once, after the pipelines that this one needs and before open(). Returns the number of morsels.
  // Their order is the order of the rows.
  virtual std::size_t prepare() = 0;
  // Workers call this at once, as they do Stage::open() and Sink::open_local().
  virtual std::unique_ptr<MorselStream> open() = 0;
};

class Stage : public virtual Operator {
 public:
  virtual std::unique_ptr<BatchStream> open(BatchStream& input) = 0;
};

// One worker's end of a sink.
class LocalSink {
 public:
  virtual ~LocalSink() = default;
  // Morsels are numbered from 0 without gaps, in row order, across all the pipelines that feed the sink. Each is begun
  // and ended, even if it has no rows, and a worker's numbers ascend.
  virtual void begin_morsel(std::size_t /*sequence*/) {}
  virtual void consume(const Batch& batch) = 0;
  virtual void end_morsel() {}
  // Hands the worker's rows to the sink. Workers do this at once. It is not called after an error.
  virtual void close() = 0;
};

class Sink : public virtual Operator {
 public:
  // At most once for each thread of the scheduler, however many pipelines feed the sink; never, if there is no morsel.
  virtual std::unique_ptr<LocalSink> open_local() = 0;
  // Called once, on the calling thread, after every close() and before the local sinks are destroyed.
  // It may use the scheduler.
  virtual void finish() = 0;
  // True once no morsel that has yet to begin can matter, as under a LIMIT. Workers call it between morsels.
  virtual bool satisfied() const { return false; }
  // True once the rest of a morsel that has begun cannot matter either. Workers call it between batches.
  virtual bool satisfied_by(const LocalSink& /*local*/) const { return false; }
};

// An operator that takes all of its input before it yields a row.
class Breaker : public Sink, public Source {};

// A source that yields its rows in instalments: its pipeline is prepared and run again for as long as it has more.
class RepeatingSource : public Source {
 public:
  // False until the first prepare().
  virtual bool has_more() const = 0;
};

// The position of each of `wanted` in `columns`.
std::vector<std::size_t> positions_of(const ColumnList& wanted, const ColumnList& columns);

}  // namespace tiercel
