#include "execution/sort/sorted_runs.h"

#include <algorithm>
#include <map>

#include "execution/sort/row_order.h"
#include "types/vector_hash.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

std::vector<ColumnLayout> key_layouts(const RunShape& shape) {
  std::vector<ColumnLayout> layouts;
  for (const SortColumn& key : shape.keys) layouts.push_back(shape.layouts[key.position]);
  return layouts;
}

// Walks the fences of one group of runs in order.
class PieceCutter {
 public:
  PieceCutter(std::size_t group, MergePlan& plan) : plan_(plan), piece_{group} {}

  // However much the runs overlap, at least half of a piece is new.
  bool is_full(std::size_t piece_bytes) const {
    return new_bytes_ != 0 && new_bytes_ >= overlap_bytes_ && new_bytes_ + overlap_bytes_ >= piece_bytes;
  }

  void add_page(std::size_t run, RowIndex fence, std::size_t bytes) {
    piece_.pages.push_back(fence);
    open_pages_[run] = {fence, bytes};
    new_bytes_ += bytes;
  }
  void end_run(std::size_t run) { open_pages_.erase(run); }

  void cut(std::optional<RowIndex> fence) {
    piece_.high = fence;
    plan_.overlap_bytes = std::max(plan_.overlap_bytes, overlap_bytes_);
    plan_.pieces.push_back(std::exchange(piece_, {.group = piece_.group, .low = fence}));
    new_bytes_ = overlap_bytes_ = 0;
    for (const auto& [run, page] : open_pages_) {
      piece_.pages.push_back(page.fence);
      overlap_bytes_ += page.bytes;
    }
  }

 private:
  struct OpenPage {
    RowIndex fence;
    std::size_t bytes;
  };

  MergePlan& plan_;
  RunPiece piece_;
  std::map<std::size_t, OpenPage> open_pages_;  // By run.
  std::size_t new_bytes_ = 0;
  std::size_t overlap_bytes_ = 0;
};

}  // namespace

RunShape::RunShape(std::vector<ColumnLayout> row_layouts, std::vector<SortColumn> row_keys, std::size_t extra_row_bytes)
    : layouts(std::move(row_layouts)), keys(std::move(row_keys)) {
  for (std::size_t i = 0; i < kOrdinalCount; ++i) {
    keys.push_back({.position = layouts.size()});
    layouts.push_back({.lane = Lane::kInt64, .nullable = false});
  }
  row_bytes = row_width(layouts) + RowOrder::kRowBytes + extra_row_bytes;
}

SortedRuns::SortedRuns(const RunShape& shape, OperatorBudget& budget)
    : shape_(shape), budget_(budget), fence_keys_(key_layouts(shape), budget.context().memory) {}

// Small pages let many runs merge at once. They grow with the input, so that the fences stay few.
std::size_t SortedRuns::choose_page_rows(std::size_t row_count, std::size_t text_bytes) {
  constexpr std::size_t kWorkerBytesPerFence = 128;
  constexpr std::size_t kLeastPageBytes = 4096;
  const std::size_t row_bytes = shape_.row_bytes + text_bytes / row_count;
  const std::size_t worker_bytes = budget_.worker_bytes();
  const std::uint64_t wanted = (total_bytes_ += row_count * row_bytes) / (worker_bytes / kWorkerBytesPerFence);
  const std::size_t page_bytes = std::clamp(wanted, std::max(worker_bytes / 512, kLeastPageBytes), worker_bytes / 16);
  return std::clamp<std::size_t>(page_bytes / row_bytes, 1, kBatchRows);
}

void SortedRuns::write(std::size_t run, const Batch& rows, std::span<const RowIndex> order, std::size_t text_bytes,
                       bool ends_run, TempWriter& writer) {
  if (order.empty()) return;
  const std::size_t page_rows = choose_page_rows(order.size(), text_bytes);
  Arena arena(budget_.context().memory);
  Arena scratch(arena.pool());
  auto* fence_rows = arena.allocate<RowIndex>(order.size() / page_rows + 2);
  std::vector<Page> pages;
  Batch batch;
  for (std::size_t first = 0; first < order.size(); first += page_rows) {
    budget_.context().check_interrupt();
    scratch.reset();
    gather_rows(rows, order.subspan(first, std::min(page_rows, order.size() - first)), batch, scratch);
    fence_rows[pages.size()] = order[first];
    pages.push_back(write_page(batch, writer, scratch));
  }
  fence_rows[pages.size()] = order.back();
  if (ends_run) pages.emplace_back();

  Batch keys{.row_count = pages.size()};
  for (const SortColumn& key : shape_.keys) {
    keys.columns.push_back(gather(rows.columns[key.position], fence_rows, keys.row_count, arena));
  }
  const std::scoped_lock lock(mutex_);
  fence_keys_.append(keys, arena);
  run_count_ = std::max(run_count_, run + 1);
  for (Page& page : pages) {
    largest_page_bytes_ = std::max(largest_page_bytes_, bytes_of(page));
    fences_.push_back({std::move(page), run});
  }
}

// Bit i is set if the fence at place i + 1 has the keys of the one before it.
const std::uint64_t* SortedRuns::mark_ties(const RowIndex* order, Arena& arena) const {
  const std::size_t count = fences_.size() - 1;
  auto* ties = arena.allocate<std::uint64_t>(mask_words(count));
  fill_mask(ties, count);
  const Batch keys = fence_keys_.rows();
  for (const Vector& key : std::span(keys.columns).first(keys.columns.size() - RunShape::kOrdinalCount)) {
    Arena scratch(arena.pool());
    keep_not_distinct(gather(key, order, count, scratch), gather(key, order + 1, count, scratch), count, ties, scratch);
  }
  return ties;
}

MergePlan SortedRuns::plan(std::size_t group_size, std::size_t piece_bytes, bool keeps_ties) const {
  MergePlan plan;
  if (fences_.empty()) return plan;
  std::vector<SortColumn> keys = shape_.keys;
  for (std::size_t i = 0; i < keys.size(); ++i) keys[i].position = i;
  Arena arena(budget_.context().memory);
  const RowIndex* order =
      RowOrder(fence_keys_.rows().columns, keys, fences_.size(), budget_.context()).rows(0, fences_.size(), arena);
  const std::uint64_t* ties = keeps_ties ? mark_ties(order, arena) : nullptr;

  std::vector<PieceCutter> cutters;
  while (cutters.size() * group_size < run_count_) cutters.emplace_back(cutters.size(), plan);
  for (std::size_t place = 0; place < fences_.size(); ++place) {
    const Fence& fence = fences_[order[place]];
    PieceCutter& cutter = cutters[fence.run / group_size];
    if (cutter.is_full(piece_bytes) && !(keeps_ties && test_bit(ties, place - 1))) cutter.cut(order[place]);
    if (fence.page.row_count == 0) {
      cutter.end_run(fence.run);
    } else {
      cutter.add_page(fence.run, order[place], bytes_of(fence.page));
    }
  }
  for (PieceCutter& cutter : cutters) cutter.cut(std::nullopt);
  return plan;
}

// The piece's bounds are sorted with its rows, as markers that come before the rows that they tie with.
MergedPiece::MergedPiece(const SortedRuns& runs, const RunPiece& piece, bool keeps_ties)
    : buffer_(runs.shape_.layouts, runs.budget_.context().memory), arena_(runs.budget_.context().memory) {
  QueryContext context = runs.budget_.serial_context();
  std::size_t row_count = 2;
  for (const RowIndex fence : piece.pages) row_count += runs.fences_[fence].page.row_count;
  buffer_.reserve(row_count);
  if (piece.low) add_marker(runs, *piece.low, keeps_ties);
  if (piece.high) add_marker(runs, *piece.high, keeps_ties);
  for (const RowIndex fence : piece.pages) {
    context.check_interrupt();
    arena_.reset();
    runs.fences_[fence].page.read(rows_, arena_);
    buffer_.append(rows_, arena_);
  }

  rows_ = buffer_.rows();
  const RowIndex* begin =
      RowOrder(rows_.columns, runs.shape_.keys, rows_.row_count, context).rows(0, rows_.row_count, arena_);
  const RowIndex* end = begin + rows_.row_count;
  if (piece.low) begin = std::find(begin, end, RowIndex{0}) + 1;
  if (piece.high) end = std::find(begin, end, RowIndex{piece.low ? 1U : 0U});
  order_ = {begin, end};
}

Batch MergedPiece::take_in_order(Arena& arena) {
  rows_.columns.resize(rows_.columns.size() - RunShape::kOrdinalCount);
  Batch ordered;
  gather_rows(std::exchange(rows_, {}), std::exchange(order_, {}), ordered, arena);
  buffer_.release_columns();
  arena_ = Arena(arena_.pool());
  return ordered;
}

void MergedPiece::add_marker(const SortedRuns& runs, RowIndex fence, bool keeps_ties) {
  const RunShape& shape = runs.shape_;
  Batch marker{.row_count = 1};
  for (const ColumnLayout& layout : shape.layouts) {
    // Zero, which no ordinal is below, or empty text.
    marker.columns.push_back(null_vector(layout.dictionary != nullptr ? Lane::kString : layout.lane));
    marker.columns.back().validity = nullptr;
  }
  const Batch keys = runs.fence_keys_.rows();
  for (std::size_t i = 0; i < shape.keys.size() - (keeps_ties ? RunShape::kOrdinalCount : 0); ++i) {
    marker.columns[shape.keys[i].position] = slice(keys.columns[i], fence, 1, arena_);
  }
  buffer_.append(marker, arena_);
}

}  // namespace tiercel
