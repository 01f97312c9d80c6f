// Merges workers' blocks. Rows that cannot share a key with any other are yielded as they are.
#include <algorithm>

#include "execution/aggregate/group_sources.h"
#include "execution/aggregate/group_table.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

// The table for so many rows fits a core's own cache.
constexpr std::size_t kMergedMorselRows = 8 * kBatchRows;
constexpr std::size_t kFinishedMorselRows = 16 * kBatchRows;

// The morsels are either ranges of partitions, or each of `finished` and then one for all of `unpartitioned`.
struct MergeWork {
  std::vector<BlockSlice> finished;
  std::vector<BlockSlice> unpartitioned;
  std::vector<GroupBlock*> blocks;
  std::size_t partitions_per_morsel = 0;
};

class BlockMergeStream final : public MorselStream {
 public:
  BlockMergeStream(const GroupingPlan& plan, const MergeWork& work)
      : plan_(plan), work_(work), arena_(plan.context().memory), table_(plan, arena_) {}

  void start(std::size_t morsel) override {
    if (morsel < work_.finished.size()) {
      output_ = work_.finished[morsel];
      return;
    }
    table_.clear();
    for (const BlockSlice& slice : work_.unpartitioned) stage(slice);
    if (const std::size_t width = work_.partitions_per_morsel; width != 0) {
      for (const GroupBlock* block : work_.blocks) stage(block->partitions(morsel * width, (morsel + 1) * width));
    }
    merge_staged();
    output_ = {nullptr, 0, table_.size()};
  }

  bool next(Batch& groups) override {
    const std::size_t count = std::min(kBatchRows, output_.count);
    if (count == 0) return false;
    arena_.reset();
    if (output_.block != nullptr) {
      output_.block->read(output_.first, count, groups);
      widen_words(plan_.codec(), groups, arena_);
    } else {
      table_.read(output_.first, count, groups, arena_);
    }
    output_.first += count;
    output_.count -= count;
    return true;
  }

 private:
  std::size_t column_count() const { return plan_.codec().column_count() + plan_.state_count(); }

  // Slices are short, so they are joined into batches. Their memory is fetched while the batch fills.
  void stage(BlockSlice slice) {
    while (slice.count != 0) {
      const BlockSlice piece{slice.block, slice.first, std::min(slice.count, kBatchRows - staged_rows_)};
      prefetch(piece);
      staged_.push_back(piece);
      staged_rows_ += piece.count;
      slice.first += piece.count;
      slice.count -= piece.count;
      if (staged_rows_ == kBatchRows) merge_staged();
    }
  }

  void prefetch(const BlockSlice& slice) const {
    constexpr std::size_t kLineBytes = 64;
    constexpr std::size_t kMaxBytes = 16 * kLineBytes;
    for (std::size_t i = 0; i < column_count(); ++i) {
      const Vector column = slice.block->column(i, slice.first);
      const std::size_t bytes = std::min(slice.count * lane_bytes(column.lane), kMaxBytes);
      for (std::size_t at = 0; at <= bytes; at += kLineBytes) __builtin_prefetch(column.values<char>() + at);
    }
  }

  Vector join_staged(std::size_t column) {
    pieces_.clear();
    Lane lane = column < plan_.codec().word_count() ? Lane::kInt64 : Lane::kInt8;
    for (const BlockSlice& slice : staged_) {
      pieces_.push_back({slice.block->column(column, slice.first), slice.count});
      lane = std::max(lane, pieces_.back().vector.lane);
    }
    Vector joined = concatenate(pieces_, {.lane = lane, .nullable = false}, arena_);
    joined.stable = true;
    return joined;
  }

  void merge_staged() {
    if (staged_rows_ == 0) return;
    plan_.context().check_interrupt();
    arena_.reset();
    auto* columns = arena_.allocate<Vector>(column_count());
    for (std::size_t i = 0; i < column_count(); ++i) columns[i] = join_staged(i);
    const RowIndex* groups = table_.find_or_add(columns, staged_rows_, arena_);
    table_.states().merge(GroupedRows::scattered(staged_rows_, groups), columns + plan_.codec().column_count(), arena_);
    staged_.clear();
    staged_rows_ = 0;
  }

  const GroupingPlan& plan_;
  const MergeWork& work_;
  Arena arena_;
  GroupTable table_;  // Blocks are stable, so it keeps no text in the arena.
  std::vector<BlockSlice> staged_;
  std::size_t staged_rows_ = 0;
  std::vector<VectorPiece> pieces_;
  BlockSlice output_{};  // Of the table, if it has no block.
};

class BlockMerge final : public Source {
 public:
  BlockMerge(const GroupingPlan& plan, std::vector<GroupBlock*> blocks)
      : plan_(plan), work_{.blocks = std::move(blocks)} {}

  std::size_t prepare() override {
    std::size_t row_count = 0;
    for (const GroupBlock* block : work_.blocks) row_count += block->row_count();
    if (work_.blocks.size() == 1 && work_.blocks[0]->order() != KeyOrder::kAny) {
      add_finished(work_.blocks[0]->all());
    } else if (row_count <= kMergedMorselRows) {
      for (const GroupBlock* block : work_.blocks) work_.unpartitioned.push_back(block->all());
    } else if (!split_disjoint_blocks()) {
      partition_blocks();
      const std::size_t morsel_count = std::min(std::bit_ceil(row_count / kMergedMorselRows + 1), kPartitionCount);
      work_.partitions_per_morsel = kPartitionCount / morsel_count;
      return morsel_count;
    }
    return work_.finished.size() + (work_.unpartitioned.empty() ? 0 : 1);
  }

  std::unique_ptr<MorselStream> open() override { return std::make_unique<BlockMergeStream>(plan_, work_); }

  void describe(Details& details) const override {
    const auto ascends = [](const GroupBlock* block) { return block->order() == KeyOrder::kAscending; };
    const bool clustered = !work_.blocks.empty() && std::ranges::all_of(work_.blocks, ascends);
    details.emplace_back("Method", work_.partitions_per_morsel != 0 ? "partitions" : clustered ? "runs" : "hash table");
  }

 private:
  void add_finished(BlockSlice slice) {
    for (std::size_t done = 0; done < slice.count; done += kFinishedMorselRows) {
      work_.finished.push_back({slice.block, slice.first + done, std::min(kFinishedMorselRows, slice.count - done)});
    }
  }

  // If the blocks ascend and overlap at most in their ends, only their first and last rows need a merge.
  bool split_disjoint_blocks() {
    std::vector<std::pair<std::int64_t, std::int64_t>> ranges;
    for (const GroupBlock* block : work_.blocks) {
      if (block->order() != KeyOrder::kAscending) return false;
      ranges.emplace_back(block->first_word_at(0), block->first_word_at(block->row_count() - 1));
    }
    std::ranges::sort(ranges);
    for (std::size_t i = 1; i < ranges.size(); ++i) {
      if (ranges[i].first < ranges[i - 1].second) return false;
    }
    for (const GroupBlock* block : work_.blocks) {
      const std::size_t last = block->row_count() - 1;
      work_.unpartitioned.push_back({block, 0, 1});
      if (last == 0) continue;
      work_.unpartitioned.push_back({block, last, 1});
      add_finished({block, 1, last - 1});
    }
    return true;
  }

  void partition_blocks() {
    std::vector<GroupBlock*> pending;
    std::ranges::remove_copy_if(work_.blocks, std::back_inserter(pending), &GroupBlock::is_partitioned);
    plan_.context().scheduler.parallel_for(pending.size(), [&](std::size_t task, std::size_t /*worker*/) {
      plan_.context().check_interrupt();
      Arena scratch(plan_.context().memory);
      Batch groups;
      pending[task]->read(0, pending[task]->row_count(), groups);
      widen_words(plan_.codec(), groups, scratch);
      *pending[task] = GroupBlock::partitioned(groups, plan_.codec(), scratch);
    });
  }

  const GroupingPlan& plan_;
  MergeWork work_;
};

}  // namespace

std::unique_ptr<Source> merge_blocks(const GroupingPlan& plan, std::vector<GroupBlock*> blocks) {
  return std::make_unique<BlockMerge>(plan, std::move(blocks));
}

}  // namespace tiercel
