// Streams one pipeline's rows to the client, in order and with back-pressure.
//
// No thread runs between calls. When nothing is ready, next() runs a wave: all workers produce until the queue holds
// its budget, then stop where they are, even inside a morsel, and go on from there in the next wave.
#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "execution/executor.h"
#include "execution/pipeline.h"

namespace tiercel {

class ResultStreamer {
 public:
  using MakeBuilder = FunctionRef<std::unique_ptr<ChunkBuilder>()>;

  ResultStreamer(const Pipeline& pipeline, std::size_t morsel_count, QueryContext& context);
  ~ResultStreamer();

  // Null after the last chunk.
  std::unique_ptr<ResultChunk> next(MakeBuilder make_builder);

 private:
  // A chunk, or all of a morsel's rows if they are too few to deserve one. Neighbouring scraps share a chunk.
  struct Piece {
    std::unique_ptr<ResultChunk> chunk;
    std::unique_ptr<Arena> scrap_memory;
    Batch scrap;
    std::size_t size_bytes = 0;
  };
  struct MorselOutput {
    std::deque<Piece> pieces;
    bool complete = false;
  };
  struct Worker;

  void produce(Worker& worker, MakeBuilder make_builder);
  bool claim_morsel(Worker& worker);
  bool may_continue(const Worker& worker);
  void add_batch(Worker& worker, const Batch& batch);
  void flush(Worker& worker, bool morsel_complete);

  // The next piece in order, if it is ready.
  Piece* front();
  Piece pop();

  const Pipeline& pipeline_;
  std::size_t morsel_count_;
  QueryContext& context_;
  std::size_t budget_bytes_;
  std::vector<Worker> workers_;
  std::unique_ptr<ChunkBuilder> scrap_builder_;

  std::mutex mutex_;                             // Guards the rest during a wave.
  std::map<std::size_t, MorselOutput> outputs_;  // Of claimed morsels, but for those that ended without a row.
  std::size_t next_morsel_ = 0;
  std::size_t queued_bytes_ = 0;
  bool failed_ = false;
};

}  // namespace tiercel
