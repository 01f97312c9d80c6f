// The first rows of an order. Each worker keeps candidates, and from time to time sorts them and drops all but the
// best. The last of those is then a bound that any further row must beat before it is copied.
#include <algorithm>
#include <list>
#include <mutex>

#include "execution/sort/sort.h"
#include "execution/sort/sort_kernels.h"
#include "execution/sort/sorted_rows.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

// Narrows the rows of a batch, key by key, to those that come strictly before one row.
class BoundFilter {
 public:
  BoundFilter(std::size_t row_count, Arena& arena)
      : row_count_(row_count),
        arena_(arena),
        before_(arena.allocate_zeroed<std::uint64_t>(mask_words(row_count))),
        tied_(arena.allocate<std::uint64_t>(mask_words(row_count))),
        beyond_(arena.allocate<std::uint64_t>(mask_words(row_count))) {
    fill_mask(tied_, row_count);
  }

  std::uint64_t* before() const { return before_; }

  // Both vectors are in one layout, and `bound` has one row. Returns whether any row still ties.
  bool apply(const SortColumn& key, const Vector& values, const Vector& bound) {
    return settle(key, values, bound, /*after=*/true) && settle(key, values, bound, /*after=*/false);
  }

  void admit_ties() {
    for (std::size_t i = 0; i < mask_words(row_count_); ++i) before_[i] |= tied_[i];
  }

 private:
  // Takes the rows that lie on one side of the bound out of those that tie.
  bool settle(const SortColumn& key, const Vector& values, const Vector& bound, bool after) {
    const bool nulls_lie_beyond = after != key.nulls_first;
    const bool bound_is_null = !bound.is_valid(0);
    if (!bound_is_null) select_beyond_bound(values, row_count_, bound.data, after != key.descending, beyond_, arena_);
    std::uint64_t any_tied = 0;
    for (std::size_t i = 0; i < mask_words(row_count_); ++i) {
      const std::uint64_t valid = values.validity == nullptr ? ~std::uint64_t{0} : values.validity[i];
      const std::uint64_t beyond = bound_is_null ? (nulls_lie_beyond ? 0 : valid)
                                                 : (nulls_lie_beyond ? beyond_[i] | ~valid : beyond_[i] & valid);
      if (!after) before_[i] |= tied_[i] & beyond;
      tied_[i] &= ~beyond;
      any_tied |= tied_[i];
    }
    return any_tied != 0;
  }

  std::size_t row_count_;
  Arena& arena_;
  std::uint64_t* before_;
  std::uint64_t* tied_;
  std::uint64_t* beyond_;
};

// One worker's candidates. The last column and key of `shape` is the morsel, which orders ties between workers.
class TopRows {
 public:
  TopRows(const SortShape& shape, std::uint64_t wanted_rows, TopNBound* scan_bound, QueryContext& context)
      : shape_(shape),
        wanted_rows_(wanted_rows),
        use_bound_(context.optimizations.enabled("top_n_bound")),
        scan_bound_(scan_bound),
        context_(context),
        scratch_(context.memory),
        kept_(context.memory),
        spare_(context.memory) {}

  void offer(const Batch& batch, std::int64_t morsel) {
    scratch_.reset();
    std::uint64_t* mask = bound_.empty() ? nullptr : rows_before_bound(batch, morsel);
    if (mask != nullptr) {
      const std::size_t selected_count = count_set_bits(mask, batch.row_count);
      if (selected_count == 0) return;
      if (selected_count / 2 > wanted_rows_) drop_rows_beaten_by_tail(batch, mask);
    }
    offered_.row_count = batch.row_count;
    offered_.columns.clear();
    for (const std::size_t position : shape_.input_positions) offered_.columns.push_back(batch.columns[position]);
    offered_.columns.push_back(constant_vector(Value::bigint(morsel), scratch_));
    if (mask != nullptr) filter_batch(offered_, mask, scratch_);
    keep(offered_);
    if (row_count_ / 2 >= wanted_rows_ && row_count_ >= kMinRowsToPrune) prune();
  }

  // The best rows. Their memory is this object's, which must last as long as the query.
  std::vector<Batch> take() {
    if (row_count_ > wanted_rows_) prune();
    for (Batch& batch : batches_) {
      for (Vector& column : batch.columns) column.stable = true;
    }
    return std::move(batches_);
  }

 private:
  static constexpr std::size_t kMinRowsToPrune = 128;

  // A row of the bound's own morsel that ties with it arrived after it, and so loses.
  std::uint64_t* rows_before_bound(const Batch& batch, std::int64_t morsel) {
    BoundFilter filter(batch.row_count, scratch_);
    for (const SortColumn& key : std::span(shape_.keys).first(shape_.keys.size() - 1)) {
      if (!filter.apply(key, key_values(batch, key), bound_[key.position])) return filter.before();
    }
    if (morsel < value_at(bound_.back(), TypeId::kBigInt, 0).as_integral()) filter.admit_ties();
    return filter.before();
  }

  // When the input runs against the order, as for the latest rows of a log, every row beats the bound. The last rows of
  // the batch are then a far better one.
  void drop_rows_beaten_by_tail(const Batch& batch, std::uint64_t* mask) {
    const SortColumn& key = shape_.keys[0];
    const Vector values = key_values(batch, key).codes();
    if (!is_integer_lane(values.lane) || values.validity != nullptr) return;
    const IntegerRange tail =
        measure_range(slice(values, batch.row_count - wanted_rows_, wanted_rows_, scratch_), wanted_rows_);
    const Int128 worst = key.descending ? tail.min : tail.max;
    auto* beaten = scratch_.allocate<std::uint64_t>(mask_words(batch.row_count));
    select_beyond_bound(values, batch.row_count, to_lane(flat_vector(&worst), 1, values.lane, scratch_).data,
                        !key.descending, beaten, scratch_);
    for (std::size_t i = 0; i < mask_words(batch.row_count); ++i) mask[i] &= ~beaten[i];
  }

  Vector key_values(const Batch& batch, const SortColumn& key) {
    const Vector& column = batch.columns[shape_.input_positions[key.position]];
    return to_layout(column, batch.row_count, shape_.layouts[key.position], scratch_);
  }

  void keep(const Batch& batch) {
    Batch& copy = batches_.emplace_back(copy_batch(batch, kept_));
    for (std::size_t c = 0; c < copy.columns.size(); ++c) copy.columns[c].stable = batch.columns[c].stable;
    row_count_ += batch.row_count;
  }

  void prune() {
    SortedRows(batches_, shape_, context_).read(0, wanted_rows_, shape_.layouts.size(), offered_, scratch_);
    std::swap(kept_, spare_);
    kept_.reset();
    batches_.clear();
    row_count_ = 0;
    keep(offered_);
    if (!use_bound_) return;
    bound_.clear();
    for (const Vector& column : batches_[0].columns) bound_.push_back(slice(column, wanted_rows_ - 1, 1, kept_));
    if (scan_bound_ != nullptr) scan_bound_->set(bound_[shape_.keys[0].position], scratch_);
  }

  const SortShape& shape_;
  std::uint64_t wanted_rows_;
  bool use_bound_;
  TopNBound* scan_bound_;
  QueryContext& context_;
  Arena scratch_;
  Arena kept_;   // Holds batches_.
  Arena spare_;  // Held them before the last pruning.
  Batch offered_;
  std::vector<Batch> batches_;
  std::size_t row_count_ = 0;
  std::vector<Vector> bound_;
};

class TopNOperator final : public SortedBreaker {
 public:
  TopNOperator(SortShape shape, RowWindow window, std::shared_ptr<TopNBound> scan_bound, QueryContext& context)
      : SortedBreaker(std::move(shape), window, context), scan_bound_(std::move(scan_bound)) {}

  std::unique_ptr<LocalSink> open_local() override {
    const std::scoped_lock lock(mutex_);
    return std::make_unique<Local>(*this, workers_.emplace_back(shape_, window_.end, scan_bound_.get(), context_));
  }

  bool satisfied() const override { return window_.empty(); }
  void finish() override { sort(best_); }

 private:
  class Local final : public LocalSink {
   public:
    Local(TopNOperator& owner, TopRows& rows) : owner_(owner), rows_(rows) {}

    void begin_morsel(std::size_t sequence) override {
      morsel_ = static_cast<std::int64_t>(owner_.scan_bound_ ? owner_.scan_bound_->place_of(sequence) : sequence);
    }

    void consume(const Batch& batch) override {
      if (!owner_.satisfied()) rows_.offer(batch, morsel_);
    }

    void close() override {
      std::vector<Batch> best = rows_.take();
      const std::scoped_lock lock(owner_.mutex_);
      std::ranges::move(best, std::back_inserter(owner_.best_));
    }

   private:
    TopNOperator& owner_;
    TopRows& rows_;
    std::int64_t morsel_ = 0;
  };

  std::shared_ptr<TopNBound> scan_bound_;
  std::mutex mutex_;
  std::list<TopRows> workers_;  // Guarded by mutex_, as is best_.
  std::vector<Batch> best_;
};

}  // namespace

std::unique_ptr<Breaker> make_top_n(const PlanNode& node, std::shared_ptr<TopNBound> scan_bound,
                                    QueryContext& context) {
  const TopN& top_n = *node.as<TopN>();
  SortShape shape(node, top_n.keys, context.columns);
  shape.keys.push_back({.position = shape.layouts.size()});
  shape.layouts.push_back({.lane = Lane::kInt64, .nullable = false});
  return std::make_unique<TopNOperator>(std::move(shape), RowWindow::of(top_n.offset, top_n.count),
                                        std::move(scan_bound), context);
}

}  // namespace tiercel
