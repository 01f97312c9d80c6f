#include "execution/write/change_sinks.h"

#include <algorithm>
#include <limits>

#include "types/vector_ops.h"

namespace tiercel {
namespace {

// Ids that fill at least one place in so many of their range are sorted by placing them in an array.
constexpr std::size_t kMaxPlacesPerRow = 16;

// The position of the first row with each id, in the order of the ids.
std::span<const RowIndex> order_by_id(std::span<const RowId> rows, Arena& arena) {
  const auto [least, greatest] = std::ranges::minmax(rows);
  const auto place_count = static_cast<std::size_t>(greatest - least) + 1;
  auto* order = arena.allocate<RowIndex>(rows.size() + 1);
  std::size_t count = 0;
  Arena scratch(arena.pool());
  if (place_count / kMaxPlacesPerRow <= rows.size()) {
    auto* places = scratch.allocate_zeroed<RowIndex>(place_count);  // A position plus one.
    for (std::size_t i = rows.size(); i > 0; --i) places[rows[i - 1] - least] = static_cast<RowIndex>(i);
    for (const RowIndex place : std::span(places, place_count)) {
      order[count] = place - 1;
      count += place == 0 ? 0 : 1;
    }
    return {order, count};
  }
  const std::span pairs(scratch.allocate<std::pair<RowId, RowIndex>>(rows.size()), rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) pairs[i] = {rows[i], static_cast<RowIndex>(i)};
  std::ranges::sort(pairs);
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    if (i == 0 || pairs[i].first != pairs[i - 1].first) order[count++] = pairs[i].second;
  }
  return {order, count};
}

// A few rows are not worth waking a thread for.
void for_each_column(std::size_t column_count, std::size_t row_count, QueryContext& context,
                     FunctionRef<void(std::size_t)> visit) {
  if (row_count <= 8 * kBatchRows) {
    for (std::size_t column = 0; column < column_count; ++column) visit(column);
    return;
  }
  context.scheduler.parallel_for(column_count, [&](std::size_t column, std::size_t) {
    context.check_interrupt();
    visit(column);
  });
}

class MergeRouter final : public Sink {
 public:
  struct Route {
    RowAction action;
    std::size_t first_column;
    std::size_t column_count;
    Sink* sink;  // Null for kFail.
  };

  MergeRouter(std::vector<Route> routes, MemoryPool& memory) : routes_(std::move(routes)), memory_(memory) {}

  std::unique_ptr<LocalSink> open_local() override { return std::make_unique<Local>(routes_, memory_); }

  void finish() override {
    for (const Route& route : routes_) {
      if (route.sink != nullptr) route.sink->finish();
    }
  }

 private:
  class Local final : public LocalSink {
   public:
    Local(const std::vector<Route>& routes, MemoryPool& memory) : routes_(routes), arena_(memory) {
      for (const Route& route : routes) {
        if (route.sink != nullptr) locals_.push_back(route.sink->open_local());
      }
    }

    void begin_morsel(std::size_t sequence) override {
      for (const auto& local : locals_) local->begin_morsel(sequence);
    }

    void consume(const Batch& batch) override {
      arena_.reset();
      const auto* actions = to_lane(batch.columns[0], batch.row_count, Lane::kInt8, arena_).values<RowAction>();
      auto local = locals_.begin();
      for (const Route& route : routes_) {
        LocalSink* sink = route.sink != nullptr ? (local++)->get() : nullptr;
        select(route, batch, actions);
        if (selected_.row_count == 0) continue;
        if (sink == nullptr) {
          throw Error(ErrorCode::kConstraint, "{}", value_at(selected_.columns[0], TypeId::kVarchar, 0).to_string());
        }
        sink->consume(selected_);
      }
    }

    void end_morsel() override {
      for (const auto& local : locals_) local->end_morsel();
    }

    void close() override {
      for (const auto& local : locals_) local->close();
    }

   private:
    void select(const Route& route, const Batch& batch, const RowAction* actions) {
      auto* wanted = arena_.allocate<std::int8_t>(batch.row_count);
      std::transform(actions, actions + batch.row_count, wanted,
                     [action = route.action](RowAction own) { return own == action; });
      auto* mask = arena_.allocate<std::uint64_t>(mask_words(batch.row_count));
      bytes_to_mask(wanted, batch.row_count, mask);
      const auto columns = std::span(batch.columns).subspan(route.first_column, route.column_count);
      selected_.columns.assign(columns.begin(), columns.end());
      selected_.row_count = batch.row_count;
      filter_batch(selected_, mask, arena_);
    }

    const std::vector<Route>& routes_;
    std::vector<std::unique_ptr<LocalSink>> locals_;  // Of the routes that have a sink.
    Arena arena_;
    Batch selected_;
  };

  std::vector<Route> routes_;
  MemoryPool& memory_;
};

}  // namespace

class RowIdCollector::Local final : public LocalSink {
 public:
  explicit Local(RowIdCollector& collector) : collector_(collector), arena_(collector.memory_) {}

  void consume(const Batch& batch) override {
    arena_.reset();
    rows_.insert({to_lane(batch.columns[0], batch.row_count, Lane::kInt64, arena_).values<RowId>(), batch.row_count});
    arrived_ += batch.row_count;
  }

  void close() override {
    const std::scoped_lock lock(collector_.mutex_);
    if (collector_.rows_.size() < rows_.size()) std::swap(collector_.rows_, rows_);
    collector_.rows_.unite(rows_);
    collector_.arrived_ += arrived_;
  }

 private:
  RowIdCollector& collector_;
  Arena arena_;
  RowIdSet rows_;
  std::uint64_t arrived_ = 0;
};

std::unique_ptr<LocalSink> RowIdCollector::open_local() { return std::make_unique<Local>(*this); }

UpdateCollector::UpdateCollector(ColumnList columns, QueryContext& context)
    : columns_(std::move(columns)), context_(context), batches_(columns_.size(), context), vectors_(columns_.size()) {
  for (std::size_t column = 0; column < columns_.size(); ++column) arenas_.emplace_back(context.memory);
}

void UpdateCollector::finish() {
  batches_.finish();
  if (batches_.row_count() == 0) return;
  if (batches_.row_count() >= std::numeric_limits<RowIndex>::max()) {
    throw Error(ErrorCode::kLimitExceeded, "one statement cannot update {} rows", batches_.row_count());
  }
  concatenate_columns();
  if (std::ranges::adjacent_find(rows_, std::greater_equal<>()) != rows_.end()) sort_rows();
}

void UpdateCollector::concatenate_columns() {
  for_each_column(columns_.size(), batches_.row_count(), context_, [&](std::size_t column) {
    const ColumnLayout layout = column == 0 ? ColumnLayout{Lane::kInt64} : context_.columns[columns_[column]].layout();
    vectors_[column] = batches_.concatenate_column(column, layout, arenas_[column]);
  });
  rows_ = {vectors_[0].values<RowId>(), batches_.row_count()};
}

void UpdateCollector::sort_rows() {
  Arena scratch(context_.memory);
  const std::span<const RowIndex> order = order_by_id(rows_, scratch);
  for_each_column(columns_.size(), order.size(), context_, [&](std::size_t column) {
    vectors_[column] = gather(vectors_[column], order.data(), order.size(), arenas_[column]);
  });
  rows_ = {vectors_[0].values<RowId>(), order.size()};
}

std::unique_ptr<Sink> make_merge_router(const MergeRows& merge, FunctionRef<Sink&(RowAction, std::size_t)> sink_of,
                                        MemoryPool& memory) {
  std::vector<MergeRouter::Route> routes;
  std::size_t first_column = 1;
  for (const auto& [action, column_count] : merge.routes) {
    Sink* sink = action == RowAction::kFail ? nullptr : &sink_of(action, first_column);
    routes.push_back({action, first_column, column_count, sink});
    first_column += column_count;
  }
  return std::make_unique<MergeRouter>(std::move(routes), memory);
}

}  // namespace tiercel
