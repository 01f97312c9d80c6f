#include "api/arrow_stream.h"

#include <cerrno>
#include <utility>

#include "api/c_error.h"
#include "formats/arrow/arrow_export.h"

namespace tiercel {
namespace {

struct ArrowChunk final : ResultChunk {
  ~ArrowChunk() override {
    if (array.release != nullptr) array.release(&array);
  }

  ArrowArray array{};
};

class ArrowChunkBuilder final : public ChunkBuilder {
 public:
  explicit ArrowChunkBuilder(const Result& result) : builder_(result.schema(), result.memory()) {}

  void append(const Batch& batch) override { builder_.append(batch); }
  std::size_t size_bytes() const override { return builder_.size_bytes(); }
  std::unique_ptr<ResultChunk> take() override {
    auto chunk = std::make_unique<ArrowChunk>();
    builder_.finish(chunk->array);
    return chunk;
  }

 private:
  ArrowBatchBuilder builder_;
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

class ArrowStream {
 public:
  ArrowStream(Result result, std::string sql)
      : result_(std::move(result)), sql_(std::move(sql)), first_chunk_(fetch()) {}

  int get_schema(ArrowSchema* out) {
    return report(guard([&] { export_arrow_schema(result_.schema(), cleared(out)); }));
  }

  int get_next(ArrowArray* out) {
    return report(guard(sql_, [&] {
      ArrowArray& array = cleared(out);
      const std::unique_ptr<ResultChunk> chunk = first_chunk_ ? std::move(first_chunk_) : fetch();
      if (chunk) array = std::exchange(static_cast<ArrowChunk&>(*chunk).array, {});
    }));
  }

  const char* last_error() const { return last_error_ ? last_error_->message.c_str() : nullptr; }

 private:
  std::unique_ptr<ResultChunk> fetch() {
    return result_.next_chunk([this] { return std::make_unique<ArrowChunkBuilder>(result_); });
  }

  int report(tiercel_error* error) {
    last_error_.reset(error);
    return errno_of(tiercel_error_code(error));
  }

  Result result_;
  std::string sql_;
  std::unique_ptr<ResultChunk> first_chunk_;
  std::unique_ptr<tiercel_error, void (*)(tiercel_error*)> last_error_{nullptr, tiercel_error_free};
};

ArrowStream* state_of(ArrowArrayStream* stream) { return static_cast<ArrowStream*>(stream->private_data); }

void release_stream(ArrowArrayStream* stream) {
  delete state_of(stream);
  *stream = {};
}

}  // namespace

void export_arrow_stream(Result result, std::string sql, ArrowArrayStream& out) {
  auto state = std::make_unique<ArrowStream>(std::move(result), std::move(sql));
  out = {.get_schema = [](ArrowArrayStream* self, ArrowSchema* schema) { return state_of(self)->get_schema(schema); },
         .get_next = [](ArrowArrayStream* self, ArrowArray* array) { return state_of(self)->get_next(array); },
         .get_last_error = [](ArrowArrayStream* self) { return state_of(self)->last_error(); },
         .release = release_stream,
         .private_data = state.release()};
}

}  // namespace tiercel
