#include "execution/write/table_writer.h"

#include <algorithm>
#include <atomic>

#include "execution/write/row_group_queue.h"

namespace tiercel {
namespace {

constexpr std::size_t kWaitingRowGroupsPerThread = 3;

// Copies batches into arenas that are freed as soon as their rows have been encoded.
class BatchHolder {
 public:
  BatchHolder(std::size_t column_count, MemoryPool& memory) : memory_(memory), dictionaries_(column_count) {}

  HeldRows hold(const Batch& batch) {
    if (arena_ == nullptr || arena_rows_ >= kArenaRows) {
      arena_ = std::make_shared<Arena>(memory_);
      arena_rows_ = 0;
      std::ranges::fill(dictionaries_, nullptr);
    }
    arena_rows_ += batch.row_count;
    auto* columns = arena_->allocate<Vector>(batch.columns.size());
    for (std::size_t c = 0; c < batch.columns.size(); ++c) {
      Vector column = batch.columns[c];
      if (column.is_dictionary() && !column.stable) keep_dictionary(column, batch.row_count, dictionaries_[c]);
      columns[c] = copy_vector(column, batch.row_count, *arena_);
    }
    return {arena_, columns, 0, batch.row_count};
  }

 private:
  static constexpr std::size_t kArenaRows = kRowGroupRows / 2;
  static constexpr std::size_t kMaxEntriesPerRow = 8;

  // Codes are cheaper to copy and to encode than their values, and a dictionary usually serves many batches.
  void keep_dictionary(Vector& column, std::size_t row_count, const Dictionary*& kept) {
    const Dictionary& dictionary = *column.dictionary;
    if (kept == nullptr || kept->id != dictionary.id) {
      if (dictionary.size > row_count * kMaxEntriesPerRow) return;
      Vector entries = dictionary.values;
      entries.stable = false;
      kept = new (arena_->allocate<Dictionary>(1))
          Dictionary{dictionary.id, copy_vector(entries, dictionary.size, *arena_), dictionary.size, dictionary.sorted};
    }
    column.dictionary = kept;
    column.stable = true;
  }

  MemoryPool& memory_;
  std::shared_ptr<Arena> arena_;
  std::size_t arena_rows_ = 0;
  std::vector<const Dictionary*> dictionaries_;  // For each column, the one last copied into arena_.
};

bool has_null(const Vector& column, std::size_t row_count) {
  if (column.validity == nullptr) return false;
  return column.is_constant() ? !column.is_valid(0) : count_set_bits(column.validity, row_count) != row_count;
}

class ParallelTableWriter final : public TableWriter {
 public:
  ParallelTableWriter(std::string table_name, Schema schema, std::vector<bool> not_null, const StorageContext& storage,
                      QueryContext& context)
      : table_name_(std::move(table_name)),
        schema_(std::move(schema)),
        not_null_(std::move(not_null)),
        storage_(storage),
        context_(context),
        queue_(storage.row_group_rows, kRowGroupRows * kWaitingRowGroupsPerThread * context.scheduler.thread_count()) {}

  std::unique_ptr<LocalSink> open_local() override { return std::make_unique<Local>(*this); }

  void finish() override {
    queue_.close();
    encode_ready_groups();
  }

  std::vector<RowGroupPtr> take_row_groups() override {
    std::vector<RowGroupPtr> row_groups;
    for (auto& [position, row_group] : std::exchange(encoded_, {})) row_groups.push_back(std::move(row_group));
    return row_groups;
  }

  std::uint64_t row_count() const override { return row_count_.load(std::memory_order_relaxed); }

 private:
  class Local final : public LocalSink {
   public:
    explicit Local(ParallelTableWriter& writer)
        : writer_(writer), holder_(writer.schema_.size(), writer.context_.memory) {}

    void begin_morsel(std::size_t sequence) override {
      sequence_ = sequence;
      writer_.queue_.begin_morsel(sequence);
    }

    void consume(const Batch& batch) override {
      writer_.check_not_null(batch);
      writer_.row_count_.fetch_add(batch.row_count, std::memory_order_relaxed);
      writer_.queue_.add(sequence_, holder_.hold(batch));
      writer_.encode_ready_groups();
    }

    void end_morsel() override {
      writer_.queue_.end_morsel(sequence_);
      writer_.encode_ready_groups();
    }

    void close() override { writer_.encode_ready_groups(); }

   private:
    ParallelTableWriter& writer_;
    BatchHolder holder_;
    std::size_t sequence_ = 0;
  };

  void check_not_null(const Batch& batch) const {
    for (std::size_t c = 0; c < not_null_.size(); ++c) {
      if (not_null_[c] && has_null(batch.columns[c], batch.row_count)) {
        throw Error(ErrorCode::kConstraint, "NOT NULL constraint failed: {}.{}", table_name_, schema_[c].name);
      }
    }
  }

  RowGroupPtr encode(const std::vector<HeldRows>& group) const {
    Arena arena(context_.memory);
    std::vector<std::vector<VectorPiece>> columns(schema_.size());
    for (std::size_t c = 0; c < columns.size(); ++c) {
      columns[c].reserve(group.size());
      for (const HeldRows& rows : group) {
        Vector piece = slice(rows.columns[c], rows.first_row, rows.row_count, arena);
        piece.stable = false;
        columns[c].push_back({piece, rows.row_count});
      }
    }
    return encode_row_group(schema_, columns, storage_);
  }

  void encode_ready_groups() {
    while (const std::optional<PendingRowGroup> group = queue_.take()) {
      context_.check_interrupt();
      RowGroupPtr row_group = encode(group->rows);
      const std::scoped_lock lock(mutex_);
      encoded_.emplace(group->position, std::move(row_group));
    }
  }

  std::string table_name_;
  Schema schema_;
  std::vector<bool> not_null_;
  StorageContext storage_;
  QueryContext& context_;
  RowGroupQueue queue_;
  std::atomic<std::uint64_t> row_count_ = 0;
  std::mutex mutex_;
  std::map<PendingRowGroup::Position, RowGroupPtr> encoded_;  // Guarded by mutex_.
};

}  // namespace

std::unique_ptr<TableWriter> make_table_writer(std::string table_name, Schema schema, std::vector<bool> not_null,
                                               const StorageContext& storage, QueryContext& context) {
  return std::make_unique<ParallelTableWriter>(std::move(table_name), std::move(schema), std::move(not_null), storage,
                                               context);
}

}  // namespace tiercel
