#include "execution/write/table_writer.h"

#include <algorithm>
#include <atomic>

#include "execution/write/batch_holder.h"
#include "execution/write/key_survey.h"
#include "execution/write/row_checker.h"
#include "execution/write/row_group_queue.h"
#include "storage/row_group.h"

namespace tiercel {
namespace {

constexpr std::size_t kWaitingRowGroupsPerThread = 3;

class ParallelTableWriter final : public TableWriter {
 public:
  ParallelTableWriter(const RowRules& rules, FewRows few_rows, Arrival arrival, const StorageContext& storage,
                      QueryContext& context)
      : rules_(rules),
        schema_(rules.table->table.schema()),
        few_rows_(few_rows),
        arrival_(arrival),
        storage_(storage),
        context_(context),
        plain_arena_(context.memory),
        queue_(storage.row_group_rows, kRowGroupRows * kWaitingRowGroupsPerThread * context.scheduler.thread_count(),
               max_group_bytes(context)) {}

  std::unique_ptr<LocalSink> open_local() override { return std::make_unique<Local>(*this); }

  void finish() override {
    queue_.close();
    if (few_rows_ == FewRows::kKeepPlain && row_count() <= kBatchRows && encoded_.empty()) keep_plain();
    encode_ready_groups();
  }

  std::vector<RowGroupPtr> take_row_groups() override {
    std::vector<RowGroupPtr> row_groups;
    for (auto& [position, row_group] : std::exchange(encoded_, {})) {
      if (arrival_ == Arrival::kSorted) {
        KeySpan span = *row_group->key_span->get();
        span.place_in_run = row_groups.size();
        row_group->key_span->set(std::move(span));
      }
      row_groups.push_back(std::move(row_group));
    }
    return row_groups;
  }

  const Batch& plain_rows() const override { return plain_rows_; }
  std::uint64_t row_count() const override { return row_count_.load(std::memory_order_relaxed); }

 private:
  class Local final : public LocalSink {
   public:
    explicit Local(ParallelTableWriter& writer)
        : writer_(writer),
          holder_(writer.schema_.size(), max_group_bytes(writer.context_) / 4, writer.context_.memory),
          checker_(writer.rules_, writer.context_.memory, writer.context_.optimizations),
          scratch_(writer.context_.memory) {}

    void begin_morsel(std::size_t sequence) override {
      sequence_ = sequence;
      writer_.queue_.begin_morsel(sequence);
    }

    void consume(const Batch& batch) override {
      scratch_.reset();
      checker_.check(batch, scratch_);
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
    RowChecker checker_;
    Arena scratch_;
    std::size_t sequence_ = 0;
  };

  std::vector<std::vector<VectorPiece>> pieces_of(const std::vector<HeldRows>& group, Arena& arena) const {
    std::vector<std::vector<VectorPiece>> columns(schema_.size());
    for (std::size_t c = 0; c < columns.size(); ++c) {
      columns[c].reserve(group.size());
      for (const HeldRows& rows : group) {
        Vector piece = slice(rows.columns[c], rows.first_row, rows.row_count, arena);
        piece.stable = false;
        columns[c].push_back({piece, rows.row_count});
      }
    }
    return columns;
  }

  RowGroupPtr encode(const std::vector<HeldRows>& group) const {
    Arena arena(context_.memory);
    StorageContext storage = storage_;
    const MemoryPool& memory = context_.memory;
    if (arrival_ == Arrival::kStaged && memory.available_bytes() > memory.limit_bytes() / 4 * 3) storage.file = nullptr;
    RowGroupPtr row_group = encode_row_group(schema_, pieces_of(group, arena), storage);
    if (arrival_ == Arrival::kSorted) row_group->key_span->set(span_of_sorted(group));
    return row_group;
  }

  KeySpan span_of_sorted(const std::vector<HeldRows>& group) const {
    KeySurvey survey(rules_, context_.memory, context_.optimizations);
    const auto add = [&](const HeldRows& rows, std::size_t row) {
      survey.add(1, [&](std::size_t column, Arena& arena) { return slice(rows.columns[column], row, 1, arena); });
    };
    add(group.front(), group.front().first_row);
    add(group.back(), group.back().first_row + group.back().row_count - 1);
    KeySpan span = survey.finish();
    span.is_sorted = true;
    return span;
  }

  // So few rows make at most one group.
  void keep_plain() {
    plain_group_ = queue_.take();
    if (!plain_group_) return;
    plain_rows_.row_count = row_count();
    for (const std::vector<VectorPiece>& pieces : pieces_of(plain_group_->rows, plain_arena_)) {
      const ColumnLayout layout{schema_[plain_rows_.columns.size()].type.full_lane()};
      plain_rows_.columns.push_back(pieces.size() == 1 ? pieces[0].vector : concatenate(pieces, layout, plain_arena_));
    }
  }

  void encode_ready_groups() {
    while (const std::optional<PendingRowGroup> group = queue_.take()) {
      context_.check_interrupt();
      RowGroupPtr row_group = encode(group->rows);
      const std::scoped_lock lock(mutex_);
      encoded_.emplace(group->position, std::move(row_group));
    }
  }

  const RowRules& rules_;
  Schema schema_;
  FewRows few_rows_;
  Arrival arrival_;
  StorageContext storage_;
  QueryContext& context_;
  Arena plain_arena_;
  std::optional<PendingRowGroup> plain_group_;
  Batch plain_rows_;
  RowGroupQueue queue_;
  std::atomic<std::uint64_t> row_count_ = 0;
  std::mutex mutex_;
  std::map<PendingRowGroup::Position, RowGroupPtr> encoded_;  // Guarded by mutex_.
};

}  // namespace

std::unique_ptr<TableWriter> make_table_writer(const RowRules& rules, FewRows few_rows, Arrival arrival,
                                               const StorageContext& storage, QueryContext& context) {
  return std::make_unique<ParallelTableWriter>(rules, few_rows, arrival, storage, context);
}

}  // namespace tiercel
