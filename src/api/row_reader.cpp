#include "api/row_reader.h"

#include "types/text.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

// Any type but text and blobs.
char* format_fixed_width(const Cell& cell, const Type& type, char* out) {
  if (type.is_integral()) return format_integral(type, cell.integral(), out);
  if (type == TypeId::kFloat) return format_float(static_cast<float>(cell.floating()), out);
  if (type == TypeId::kDouble) return format_double(cell.floating(), out);
  return format_interval(cell.interval(), out);
}

}  // namespace

struct RowReader::Chunk final : ResultChunk {
  explicit Chunk(MemoryPool& memory) : arena(memory) {}

  Arena arena;
  std::vector<Batch> batches;
  std::size_t row_count = 0;
};

class RowReader::Builder final : public ChunkBuilder {
 public:
  explicit Builder(MemoryPool& memory) : memory_(memory) {}

  void append(const Batch& batch) override {
    if (!chunk_) chunk_ = std::make_unique<Chunk>(memory_);
    Batch& copy = chunk_->batches.emplace_back(copy_batch(batch, chunk_->arena));
    for (Vector& column : copy.columns) column = flatten(column, copy.row_count, chunk_->arena);
    chunk_->row_count += copy.row_count;
  }
  std::size_t size_bytes() const override { return chunk_ ? chunk_->arena.reserved_bytes() : 0; }
  std::unique_ptr<ResultChunk> take() override { return std::move(chunk_); }

 private:
  MemoryPool& memory_;
  std::unique_ptr<Chunk> chunk_;
};

RowReader::RowReader(Result result) : result_(std::move(result)), texts_(result_.schema().size()) { fetch_chunk(); }

RowReader::~RowReader() = default;

bool RowReader::next_batch() {
  batch_ = nullptr;
  if (buffered_rows_ == 0) fetch_chunk();
  if (buffered_rows_ == 0) return false;
  batch_ = next_batch_++;
  row_ = 0;
  --buffered_rows_;
  return true;
}

void RowReader::fetch_chunk() {
  chunk_.reset();
  next_batch_ = result_.take_flat_rows();
  if (next_batch_ != nullptr) {
    buffered_rows_ = next_batch_->row_count;
    return;
  }
  std::unique_ptr<ResultChunk> chunk =
      result_.next_chunk([this] { return std::make_unique<Builder>(*result_.memory()); });
  chunk_.reset(static_cast<Chunk*>(chunk.release()));
  next_batch_ = chunk_ ? chunk_->batches.data() : nullptr;
  buffered_rows_ = chunk_ ? chunk_->row_count : 0;
}

const std::string& RowReader::text(std::size_t column) {
  const Type& type = result_.schema()[column].type;
  std::string& text = texts_[column];
  if (type == TypeId::kVarchar) return text = cell(column).bytes();
  if (type == TypeId::kBlob) return text.assign(std::string_view(format_blob(cell(column).bytes())));
  if (type.is_string()) return text = Value::bytes(type, std::string(cell(column).bytes())).to_string();
  if (type == TypeId::kEnum) return text = Value::integral(type, cell(column).integral()).to_string();
  char formatted[kMaxFormattedBytes];
  return text.assign(formatted, format_fixed_width(cell(column), type, formatted));
}

}  // namespace tiercel
