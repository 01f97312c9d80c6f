#include "execution/write/file_sink.h"

#include <algorithm>
#include <set>

#include "execution/write/batch_holder.h"
#include "execution/write/piece_queue.h"
#include "formats/copy/partition_splitter.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

using Position = PieceQueue::Position;

// Enough text for a compressor to work well.
constexpr std::size_t kTextPieceRows = 8 * kBatchRows;
// So many rows are split into partitions at a time, and each partition's share of them is a piece.
constexpr std::size_t kPartitionedGroupRows = 256 * kBatchRows;
constexpr std::size_t kMaxGroupBytes = std::size_t{128} << 20;
constexpr std::size_t kMaxWaitingBytesPerThread = std::size_t{32} << 20;

class OrderedSink : public FileSink {
 public:
  OrderedSink(const CopyTarget& target, CopyOutput& output, const SourceContext& files, QueryContext& context)
      : target_(target),
        context_(context),
        pieces_(
            output, [this](Position position) { return skip_finished(position); },
            std::min(kMaxWaitingBytesPerThread, max_group_bytes(context) / 2) * context.scheduler.thread_count(),
            files) {}

  std::uint64_t row_count() const override { return row_count_; }

  void finish() override {
    pieces_.write_ready(true);
    TIERCEL_CHECK(pieces_.is_empty());
  }

 protected:
  virtual Position skip_finished(Position position) = 0;

  PlacedPiece encode(PieceEncoder& encoder, std::span<const Batch> batches, std::string folder = "") {
    context_.check_interrupt();
    std::unique_ptr<FilePiece> piece = encoder.encode(batches);
    if (target_.compression != TextCompression::kNone) {
      piece->bytes = compress(piece->bytes.view(), target_.compression, context_.memory);
    }
    for (const Batch& batch : batches) row_count_.fetch_add(batch.row_count, std::memory_order_relaxed);
    return {std::move(folder), std::move(piece)};
  }

  void add(Position position, PlacedPiece piece) {
    std::vector<PlacedPiece> pieces;
    pieces.push_back(std::move(piece));
    pieces_.add(position, std::move(pieces));
  }

  const CopyTarget& target_;
  QueryContext& context_;
  PieceQueue pieces_;

 private:
  std::atomic<std::uint64_t> row_count_ = 0;
};

// Each batch is a piece.
class BatchSink final : public OrderedSink {
 public:
  using OrderedSink::OrderedSink;

  std::unique_ptr<LocalSink> open_local() override { return std::make_unique<Local>(*this); }

 private:
  class Local final : public LocalSink {
   public:
    explicit Local(BatchSink& sink) : sink_(sink), encoder_(sink.target_.writer->make_encoder()) {}

    void begin_morsel(std::size_t sequence) override { next_ = {sequence, 0}; }
    void consume(const Batch& batch) override {
      sink_.add(next_, sink_.encode(*encoder_, {&batch, 1}));
      ++next_.second;
    }
    void end_morsel() override {
      {
        const std::scoped_lock lock(sink_.mutex_);
        sink_.ends_.insert(next_);
      }
      sink_.pieces_.write_ready(false);
    }
    void close() override {}

   private:
    BatchSink& sink_;
    std::unique_ptr<PieceEncoder> encoder_;
    Position next_;
  };

  Position skip_finished(Position position) override {
    const std::scoped_lock lock(mutex_);
    while (ends_.erase(position) != 0) position = {position.first + 1, 0};
    return position;
  }

  std::mutex mutex_;
  std::set<Position> ends_;  // Guarded by mutex_. Of each morsel that has ended, the position after its last piece.
};

// Gathers rows into groups. A group is one piece, or some for each partition that it has rows of.
class GroupSink final : public OrderedSink {
 public:
  GroupSink(const CopyTarget& target, const ColumnList& columns, CopyOutput& output, const SourceContext& files,
            QueryContext& context)
      : OrderedSink(target, output, files, context),
        columns_(columns),
        piece_rows_(target.writer->piece_rows() == 0 ? kTextPieceRows : target.writer->piece_rows()),
        group_rows_(is_partitioned() ? std::max(kPartitionedGroupRows, piece_rows_) : piece_rows_),
        group_bytes_(std::min(kMaxGroupBytes, max_group_bytes(context) / (is_partitioned() ? 2 : 1))),
        groups_(group_rows_, 3 * std::max(group_rows_, 64 * kBatchRows) * context.scheduler.thread_count(),
                group_bytes_) {}

  std::unique_ptr<LocalSink> open_local() override { return std::make_unique<Local>(*this); }

  void finish() override {
    groups_.close();
    encode_ready_groups(*target_.writer->make_encoder());
    OrderedSink::finish();
  }

 private:
  class Local final : public LocalSink {
   public:
    explicit Local(GroupSink& sink)
        : sink_(sink),
          holder_(sink.columns_.size(), sink.group_bytes_ / 4, sink.context_.memory),
          encoder_(sink.target_.writer->make_encoder()) {}

    void begin_morsel(std::size_t sequence) override {
      sequence_ = sequence;
      sink_.groups_.begin_morsel(sequence);
    }
    void consume(const Batch& batch) override {
      sink_.groups_.add(sequence_, holder_.hold(batch));
      sink_.encode_ready_groups(*encoder_);
    }
    void end_morsel() override {
      sink_.groups_.end_morsel(sequence_);
      sink_.encode_ready_groups(*encoder_);
    }
    void close() override { sink_.encode_ready_groups(*encoder_); }

   private:
    GroupSink& sink_;
    BatchHolder holder_;
    std::unique_ptr<PieceEncoder> encoder_;
    std::size_t sequence_ = 0;
  };

  bool is_partitioned() const { return !target_.partition_columns.empty(); }
  Position skip_finished(Position position) override { return groups_.skip_finished(position); }

  void encode_ready_groups(PieceEncoder& encoder) {
    while (std::optional<PendingRowGroup> group = groups_.take()) {
      pieces_.add(group->position, encode_group(encoder, std::exchange(group->rows, {})));
    }
  }

  std::vector<PlacedPiece> encode_group(PieceEncoder& encoder, const std::vector<HeldRows>& group) {
    Arena arena(context_.memory);
    std::vector<Batch> batches;
    for (const HeldRows& rows : group) {
      Batch& batch = batches.emplace_back(Batch{.row_count = rows.row_count});
      for (std::size_t c = 0; c < columns_.size(); ++c) {
        batch.columns.emplace_back(slice(rows.columns[c], rows.first_row, rows.row_count, arena)).stable = false;
      }
    }
    if (is_partitioned()) return encode_partitions(encoder, joined(batches, arena));
    std::vector<PlacedPiece> pieces;
    pieces.push_back(encode(encoder, batches));
    return pieces;
  }

  // It may have more than kBatchRows rows.
  Batch joined(std::span<const Batch> batches, Arena& arena) const {
    Batch whole;
    for (const Batch& batch : batches) whole.row_count += batch.row_count;
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      std::vector<VectorPiece> parts;
      for (const Batch& batch : batches) parts.push_back({batch.columns[c], batch.row_count});
      whole.columns.push_back(concatenate(parts, context_.columns[columns_[c]].layout(), arena));
    }
    return whole;
  }

  std::vector<PlacedPiece> encode_partitions(PieceEncoder& encoder, const Batch& whole) {
    std::vector<PlacedPiece> pieces;
    Arena arena(context_.memory);
    for (const PartitionRows& partition :
         split_into_partitions(target_, whole.columns, whole.row_count, context_.memory)) {
      for (std::span<const RowIndex> rest = partition.rows; !rest.empty(); arena.reset()) {
        const std::size_t count = std::min(piece_rows_, rest.size());
        PlacedPiece& placed =
            pieces.emplace_back(encode(encoder, gathered(whole, rest.first(count), arena), partition.folder));
        // There may be very many, and an encoder leaves room to spare.
        PieceBytes exact(context_.memory);
        exact.append(placed.piece->bytes.view());
        placed.piece->bytes = std::move(exact);
        rest = rest.subspan(count);
      }
    }
    return pieces;
  }

  std::vector<Batch> gathered(const Batch& whole, std::span<const RowIndex> rows, Arena& arena) const {
    std::vector<Batch> batches;
    for (std::size_t first = 0; first < rows.size(); first += kBatchRows) {
      Batch& batch = batches.emplace_back(Batch{.row_count = std::min(kBatchRows, rows.size() - first)});
      auto* padded = arena.allocate<RowIndex>(batch.row_count);
      std::ranges::copy(rows.subspan(first, batch.row_count), padded);
      for (const std::size_t column : target_.written_columns) {
        batch.columns.push_back(gather(whole.columns[column], padded, batch.row_count, arena));
      }
    }
    return batches;
  }

  const ColumnList& columns_;
  std::size_t piece_rows_;
  std::size_t group_rows_;
  std::size_t group_bytes_;
  RowGroupQueue groups_;
};

}  // namespace

std::unique_ptr<FileSink> make_file_sink(const CopyTarget& target, const ColumnList& columns, CopyOutput& output,
                                         const SourceContext& files, QueryContext& context) {
  const bool takes_any_batch = target.writer->piece_rows() == 0 && target.compression == TextCompression::kNone;
  if (takes_any_batch && target.partition_columns.empty())
    return std::make_unique<BatchSink>(target, output, files, context);
  return std::make_unique<GroupSink>(target, columns, output, files, context);
}

}  // namespace tiercel
