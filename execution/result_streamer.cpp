#include "execution/result_streamer.h"

#include <algorithm>

#include "execution/pipeline_cursor.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{2} << 20;
constexpr std::size_t kQueuedChunksPerWorker = 8;
constexpr std::size_t kMaxScrapRows = 512;

}  // namespace

struct ResultStreamer::Worker {
  std::unique_ptr<PipelineCursor> cursor;
  std::unique_ptr<ChunkBuilder> builder;
  bool in_morsel = false;
  std::size_t morsel = 0;
  std::size_t batch_count = 0;  // In this morsel.
  bool builder_has_rows = false;
  Piece scrap;  // The morsel's first batch, while it is small and no other has come.
};

ResultStreamer::ResultStreamer(const Pipeline& pipeline, std::size_t morsel_count, QueryContext& context)
    : pipeline_(pipeline),
      morsel_count_(morsel_count),
      context_(context),
      workers_(std::min(morsel_count, context.scheduler.thread_count())) {
  budget_bytes_ = std::min(workers_.size() * kQueuedChunksPerWorker * kChunkBytes, context.memory.limit_bytes() / 8);
}

ResultStreamer::~ResultStreamer() = default;

std::unique_ptr<ResultChunk> ResultStreamer::next(MakeBuilder make_builder) {
  while (front() == nullptr) {
    if (outputs_.empty() && next_morsel_ == morsel_count_) return nullptr;
    context_.scheduler.parallel_for(workers_.size(), [&](std::size_t slot, std::size_t) {
      try {
        produce(workers_[slot], make_builder);
      } catch (...) {
        const std::scoped_lock lock(mutex_);
        failed_ = true;
        throw;
      }
    });
  }
  if (front()->chunk) return pop().chunk;

  if (!scrap_builder_) scrap_builder_ = make_builder();
  do {
    scrap_builder_->append(pop().scrap);
  } while (front() != nullptr && !front()->chunk && scrap_builder_->size_bytes() < kChunkBytes);
  return scrap_builder_->take();
}

ResultStreamer::Piece* ResultStreamer::front() {
  for (; !outputs_.empty(); outputs_.erase(outputs_.begin())) {
    MorselOutput& output = outputs_.begin()->second;
    if (!output.pieces.empty()) return &output.pieces.front();
    if (!output.complete) break;
  }
  return nullptr;
}

ResultStreamer::Piece ResultStreamer::pop() {
  std::deque<Piece>& pieces = outputs_.begin()->second.pieces;
  Piece piece = std::move(pieces.front());
  pieces.pop_front();
  queued_bytes_ -= piece.size_bytes;
  return piece;
}

void ResultStreamer::produce(Worker& worker, MakeBuilder make_builder) {
  while (worker.in_morsel ? may_continue(worker) : claim_morsel(worker)) {
    // Up to the end of a chunk or of the morsel.
    while (true) {
      const Batch* batch = worker.cursor->next();
      if (batch == nullptr) {
        flush(worker, true);
        break;
      }
      if (worker.batch_count++ == 0 && batch->row_count <= kMaxScrapRows) {
        worker.scrap.scrap_memory = std::make_unique<Arena>(context_.memory);
        worker.scrap.scrap = copy_batch(*batch, *worker.scrap.scrap_memory);
        for (Vector& column : worker.scrap.scrap.columns) column.stable = false;  // The copy is freed once it is read.
        worker.scrap.size_bytes = worker.scrap.scrap_memory->reserved_bytes();
        continue;
      }
      if (!worker.builder) worker.builder = make_builder();
      add_batch(worker, *batch);
      if (worker.builder->size_bytes() >= kChunkBytes) {
        flush(worker, false);
        break;
      }
    }
  }
}

bool ResultStreamer::claim_morsel(Worker& worker) {
  {
    const std::scoped_lock lock(mutex_);
    if (failed_ || next_morsel_ == morsel_count_ || queued_bytes_ > budget_bytes_) return false;
    worker.morsel = next_morsel_++;
    outputs_[worker.morsel];
  }
  if (!worker.cursor) worker.cursor = std::make_unique<PipelineCursor>(pipeline_, context_, nullptr);
  worker.in_morsel = true;
  worker.batch_count = 0;
  worker.cursor->start(worker.morsel);
  return true;
}

// The morsel that the client is waiting for goes on even when later ones have filled the queue.
bool ResultStreamer::may_continue(const Worker& worker) {
  const std::scoped_lock lock(mutex_);
  const auto& [first_morsel, first_output] = *outputs_.begin();
  return !failed_ && (queued_bytes_ <= budget_bytes_ || (first_morsel == worker.morsel && first_output.pieces.empty()));
}

void ResultStreamer::add_batch(Worker& worker, const Batch& batch) {
  if (worker.scrap.scrap_memory) worker.builder->append(std::exchange(worker.scrap, {}).scrap);
  worker.builder->append(batch);
  worker.builder_has_rows = true;
}

void ResultStreamer::flush(Worker& worker, bool morsel_complete) {
  Piece piece = std::exchange(worker.scrap, {});
  if (std::exchange(worker.builder_has_rows, false)) {
    piece.size_bytes = worker.builder->size_bytes();
    piece.chunk = worker.builder->take();
  }
  worker.in_morsel = !morsel_complete;

  const std::scoped_lock lock(mutex_);
  MorselOutput& output = outputs_[worker.morsel];
  output.complete = morsel_complete;
  if (piece.chunk || piece.scrap_memory) {
    queued_bytes_ += piece.size_bytes;
    output.pieces.push_back(std::move(piece));
  }
  if (output.complete && output.pieces.empty()) outputs_.erase(worker.morsel);
}

}  // namespace tiercel
