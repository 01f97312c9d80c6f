#include "execution/window/rank_filter.h"

#include <algorithm>
#include <limits>

#include "execution/aggregate/group_table.h"
#include "execution/sort/order_key.h"
#include "execution/spill/budget.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

using Score = std::int64_t;  // The lower, the earlier.
constexpr Score kBestScore = std::numeric_limits<Score>::min();
constexpr Score kWorstScore = std::numeric_limits<Score>::max();

// A worker's heaps take no more than this share of the memory limit, or it stops filtering.
constexpr std::size_t kMemoryShare = 16;

// Never descends as values ascend.
template <typename T>
Score score_of(const T& value) {
  if constexpr (std::is_same_v<T, StringRef>) {
    std::uint64_t prefix = 0;
    std::memcpy(&prefix, value.data(), std::min(value.size(), sizeof(prefix)));
    return static_cast<Score>(__builtin_bswap64(prefix)) ^ kBestScore;
  } else if constexpr (sizeof(order_key(value)) > sizeof(Score)) {
    return static_cast<Score>(std::clamp<Int128>(order_key(value), kBestScore, kWorstScore));
  } else {
    return order_key(value);
  }
}

// The root is the greatest.
void replace_root(Score* heap, std::size_t size, Score score) {
  std::size_t parent = 0;
  for (std::size_t child = 1; child < size; child = 2 * parent + 1) {
    if (child + 1 < size) child += heap[child + 1] > heap[child] ? 1 : 0;
    if (heap[child] <= score) break;
    heap[parent] = heap[child];
    parent = child;
  }
  heap[parent] = score;
}

std::vector<AggregateArgument> describe_columns(const ColumnList& columns, const ColumnTable& table) {
  std::vector<AggregateArgument> described;
  for (const ColumnId column : columns) described.push_back({table[column].type, table[column].facts});
  return described;
}

}  // namespace

class RankFilter::Local final : public LocalSink {
 public:
  Local(const RankFilter& filter, std::unique_ptr<LocalSink> output)
      : filter_(filter),
        context_(filter.partitions_.context()),
        output_(std::move(output)),
        arena_(context_.memory),
        scratch_(context_.memory),
        table_(filter.partitions_, arena_),
        heaps_(context_.memory),
        max_partitions_(context_.memory.limit_bytes() / kMemoryShare / context_.scheduler.thread_count() /
                        (filter.limit_ * sizeof(Score))) {
    const std::optional<std::size_t> domain =
        filter.partition_positions_.empty() ? 1 : filter.partitions_.codec().domain();
    is_direct_ = domain && *domain <= max_partitions_ &&
                 static_cast<double>(*domain * filter.limit_) <= filter.partitions_.expected_worker_rows();
    is_filtering_ = is_direct_ || !filter.partition_positions_.empty();
    if (is_direct_) heaps_.resize(*domain * filter.limit_, kWorstScore);
  }

  void begin_morsel(std::size_t sequence) override { sequence_ = sequence; }

  void consume(const Batch& batch) override {
    Batch rows = batch;
    if (is_filtering_ && !filter(rows, /*learns=*/true)) return;
    Batch copy = copy_batch(rows, arena_);
    // The copy lasts only as long as this does.
    for (std::size_t c = 0; c < copy.columns.size(); ++c) copy.columns[c].stable = rows.columns[c].stable;
    kept_.emplace_back(sequence_, std::move(copy));
    if (arena_.reserved_bytes() > max_kept_bytes_) pass_on();
  }

  void close() override {
    pass_on();
    output_->close();
  }

 private:
  void pass_on() {
    for (auto& [sequence, rows] : kept_) {
      context_.check_interrupt();
      if (is_filtering_ && !filter(rows, /*learns=*/false)) continue;
      output_->begin_morsel(sequence);
      output_->consume(rows);
    }
    kept_.clear();
    arena_ = Arena(context_.memory);
  }

  // Returns whether any row is left.
  bool filter(Batch& rows, bool learns) {
    scratch_.reset();
    const RowIndex* partitions = find_partitions(rows);
    if (!is_filtering_) return true;
    const std::size_t count = rows.row_count;
    const std::size_t limit = filter_.limit_;
    const Score* scores = score_rows(rows);
    Score* const heaps = heaps_.data();
    auto* passes = scratch_.allocate<std::int8_t>(count);
    for (std::size_t i = 0; i < count; ++i) passes[i] = scores[i] <= heaps[partitions[i] * limit] ? 1 : 0;
    auto* mask = scratch_.allocate<std::uint64_t>(mask_words(count));
    bytes_to_mask(passes, count, mask);
    if (count_set_bits(mask, count) == 0) return false;
    if (learns) {
      for_each_set_bit(mask, count, [&](std::size_t i) {
        Score* heap = heaps + partitions[i] * limit;
        if (scores[i] < heap[0]) replace_root(heap, limit, scores[i]);
      });
    }
    filter_batch(rows, mask, scratch_);
    return true;
  }

  const RowIndex* find_partitions(const Batch& rows) {
    if (filter_.partition_positions_.empty()) return scratch_.allocate_zeroed<RowIndex>(rows.row_count);
    const KeyCodec& codec = filter_.partitions_.codec();
    auto* keys = scratch_.allocate<Vector>(codec.key_count());
    for (std::size_t k = 0; k < codec.key_count(); ++k) keys[k] = rows.columns[filter_.partition_positions_[k]];
    if (is_direct_) return codec.encode_in_domain(keys, rows.row_count, scratch_);
    auto* encoded = scratch_.allocate<Vector>(codec.column_count());
    codec.encode(keys, rows.row_count, encoded, scratch_);
    const RowIndex* partitions = table_.find_or_add(encoded, rows.row_count, scratch_);
    is_filtering_ = table_.size() <= max_partitions_ && may_pay_off();
    if (is_filtering_) heaps_.resize(table_.size() * filter_.limit_, kWorstScore);
    return partitions;
  }

  // Not if the rows within the limit are a large share of all.
  bool may_pay_off() const {
    constexpr double kFewRows = 256 * 1024;
    return static_cast<double>(table_.size() * filter_.limit_) <=
           std::max(kFewRows, filter_.partitions_.expected_worker_rows() / 4);
  }

  const Score* score_rows(const Batch& rows) {
    const std::size_t count = rows.row_count;
    const SortKey& key = filter_.key_;
    const Vector values =
        to_layout(rows.columns[filter_.key_position_], count, context_.columns[key.column].layout(), scratch_);
    auto* scores = scratch_.allocate<Score>(count);
    const Score flip = key.descending ? -1 : 0;
    dispatch_lane(values.lane, [&]<typename T>(T) {
      for (std::size_t i = 0; i < count; ++i) scores[i] = score_of(values.values<T>()[i]) ^ flip;
    });
    if (values.validity == nullptr) return scores;
    const Score null_score = key.nulls_first ? kBestScore : kWorstScore;
    for (std::size_t i = 0; i < count; ++i) scores[i] = test_bit(values.validity, i) ? scores[i] : null_score;
    return scores;
  }

  const RankFilter& filter_;
  QueryContext& context_;
  std::unique_ptr<LocalSink> output_;
  Arena arena_;
  Arena scratch_;
  GroupTable table_;
  GroupArray<Score> heaps_;  // Those that are not full yet are padded with the worst score.
  std::size_t max_partitions_;
  bool is_direct_ = false;  // The packed keys number the partitions, so the table is not used.
  bool is_filtering_ = true;
  std::size_t max_kept_bytes_ = thread_share_bytes(context_) / 2;
  std::size_t sequence_ = 0;
  std::vector<std::pair<std::size_t, Batch>> kept_;  // With their morsels.
};

RankFilter::RankFilter(const PlanNode& node, QueryContext& context)
    : partitions_(describe_columns(node.as<Window>()->partition, context.columns), node.estimated_rows,
                  node.estimated_rows, context),
      partition_positions_(positions_of(node.as<Window>()->partition, node.inputs[0]->outputs)),
      key_(node.as<Window>()->order[0]),
      key_position_(positions_of({key_.column}, node.inputs[0]->outputs)[0]),
      limit_(node.as<Window>()->rank_limit.value()) {}

std::unique_ptr<LocalSink> RankFilter::open(std::unique_ptr<LocalSink> output) const {
  return std::make_unique<Local>(*this, std::move(output));
}

}  // namespace tiercel
