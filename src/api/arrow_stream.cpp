#include "api/arrow_stream.h"

#include <cerrno>
#include <limits>
#include <mutex>
#include <optional>
#include <utility>

#include "api/c_error.h"
#include "formats/arrow/arrow_export.h"

namespace tiercel {
namespace {

struct ArrowChunk final : ResultChunk {
  ArrowOwner<ArrowArray> array;
};

// A batch is the host's once it has read it, so a host that keeps a whole result must not run into memory_limit.
// The first batches come from the database's pool, whose pages are warm, and the others from a pool with no limit.
class BatchMemory {
 public:
  explicit BatchMemory(std::shared_ptr<MemoryPool> memory) : memory_(std::move(memory)) {}

  // The pool for the next batch, after one of so many bytes.
  std::shared_ptr<MemoryPool> after(std::size_t bytes) {
    constexpr std::size_t kShareOfLimit = 16;
    const std::scoped_lock lock(mutex_);
    total_bytes_ += bytes;
    if (total_bytes_ > memory_->limit_bytes() / kShareOfLimit) {
      memory_ = std::make_shared<MemoryPool>();
      memory_->set_limit_bytes(std::numeric_limits<std::size_t>::max());
    }
    return memory_;
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<MemoryPool> memory_;  // Guarded by mutex_, as is total_bytes_.
  std::size_t total_bytes_ = 0;
};

class ArrowChunkBuilder final : public ChunkBuilder {
 public:
  ArrowChunkBuilder(const Schema& schema, BatchMemory& memory) : schema_(schema), memory_(memory) { start(0); }

  void append(const Batch& batch) override { builder_->append(batch); }
  std::size_t size_bytes() const override { return builder_->size_bytes(); }
  std::unique_ptr<ResultChunk> take() override {
    const std::size_t bytes = size_bytes();
    auto chunk = std::make_unique<ArrowChunk>();
    builder_->finish(*chunk->array.get());
    start(bytes);
    return chunk;
  }

 private:
  void start(std::size_t finished_bytes) {
    std::shared_ptr<MemoryPool> pool = memory_.after(finished_bytes);
    if (std::exchange(pool_, pool.get()) != pool.get()) builder_.emplace(schema_, std::move(pool));
  }

  const Schema& schema_;
  BatchMemory& memory_;
  const MemoryPool* pool_ = nullptr;  // The builder's.
  std::optional<ArrowBatchBuilder> builder_;
};

int errno_of(tiercel_code code) {
  switch (code) {
    case TIERCEL_OK:
      return 0;
    case TIERCEL_ERROR_OUT_OF_MEMORY:
      return ENOMEM;
    case TIERCEL_ERROR_INTERRUPTED:
      return ECANCELED;
    case TIERCEL_ERROR_IO:
    case TIERCEL_ERROR_CORRUPT_FILE:
      return EIO;
    default:
      return EINVAL;
  }
}

class ResultStream {
 public:
  ResultStream(Result result, std::string sql)
      : result_(std::move(result)), memory_(result_.memory()), sql_(std::move(sql)), first_chunk_(fetch()) {}

  int get_schema(ArrowSchema* out) {
    return report(guard([&] { export_arrow_schema(result_.schema(), cleared(out)); }));
  }

  int get_next(ArrowArray* out) {
    return report(guard(sql_, [&] {
      ArrowArray& array = cleared(out);
      const std::unique_ptr<ResultChunk> chunk = first_chunk_ ? std::move(first_chunk_) : fetch();
      if (chunk) array = static_cast<ArrowChunk&>(*chunk).array.take();
    }));
  }

  const Result& result() const { return result_; }
  const char* last_error() const { return last_error_ ? last_error_->message.c_str() : nullptr; }

 private:
  std::unique_ptr<ResultChunk> fetch() {
    return result_.next_chunk([this] { return std::make_unique<ArrowChunkBuilder>(result_.schema(), memory_); });
  }

  int report(tiercel_error* error) {
    last_error_.reset(error);
    return errno_of(tiercel_error_code(error));
  }

  Result result_;
  BatchMemory memory_;
  std::string sql_;
  std::unique_ptr<ResultChunk> first_chunk_;
  std::unique_ptr<tiercel_error, void (*)(tiercel_error*)> last_error_{nullptr, tiercel_error_free};
};

ResultStream* state_of(ArrowArrayStream* stream) { return static_cast<ResultStream*>(stream->private_data); }

void release_stream(ArrowArrayStream* stream) {
  delete state_of(stream);
  *stream = {};
}

}  // namespace

const Result* result_of(const ArrowArrayStream* stream) {
  if (stream == nullptr || stream->release != release_stream) return nullptr;
  return &static_cast<const ResultStream*>(stream->private_data)->result();
}

void export_arrow_stream(Result result, std::string sql, ArrowArrayStream& out) {
  auto state = std::make_unique<ResultStream>(std::move(result), std::move(sql));
  out = {.get_schema = [](ArrowArrayStream* self, ArrowSchema* schema) { return state_of(self)->get_schema(schema); },
         .get_next = [](ArrowArrayStream* self, ArrowArray* array) { return state_of(self)->get_next(array); },
         .get_last_error = [](ArrowArrayStream* self) { return state_of(self)->last_error(); },
         .release = release_stream,
         .private_data = state.release()};
}

}  // namespace tiercel
