#include "execution/join/build_rows.h"

#include <algorithm>
#include <limits>
#include <new>

#include "execution/join/chunks.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

constexpr std::size_t kMaxBuildRows = std::numeric_limits<std::int32_t>::max();

}  // namespace

struct BuildRows::Target {
  std::byte* values;
  std::uint64_t* validity;  // Null if no piece has a NULL.
};

void BuildRows::Collector::add(const Batch& batch, std::size_t sequence, bool matchable, Arena& scratch) {
  auto* columns = values_.allocate<Vector>(layouts_.size());
  for (std::size_t i = 0; i < layouts_.size(); ++i) {
    const Vector laid_out = to_layout(batch.columns[i], batch.row_count, layouts_[i], scratch);
    Arena& arena = laid_out.lane == Lane::kString && !laid_out.stable ? strings_ : values_;
    new (columns + i)
        Vector(copy_vector(laid_out.is_dictionary() ? laid_out.codes() : laid_out, batch.row_count, arena));
  }
  pieces_.push_back({sequence, matchable, batch.row_count, columns});
}

void BuildRows::Collector::drain(FunctionRef<void(const Batch&)> visit) {
  Batch batch;
  for (const Piece& piece : std::exchange(pieces_, {})) {
    batch.row_count = piece.row_count;
    batch.columns.clear();
    for (std::size_t i = 0; i < layouts_.size(); ++i) {
      batch.columns.push_back(vector_in_layout(piece.columns[i].data, piece.columns[i].validity, layouts_[i]));
    }
    visit(batch);
  }
  values_ = Arena(values_.pool());
  strings_ = Arena(strings_.pool());
}

std::size_t BuildRows::text_bytes() const {
  std::size_t bytes = 0;
  for (const Collector& collector : collectors_) bytes += collector.text_bytes();
  return bytes;
}

void BuildRows::adopt(Collector&& collector) {
  const std::scoped_lock lock(mutex_);
  collectors_.push_back(std::move(collector));
}

void BuildRows::merge(const QueryContext& context) {
  std::vector<Piece> pieces;
  for (const Collector& collector : collectors_) {
    pieces.insert(pieces.end(), collector.pieces_.begin(), collector.pieces_.end());
  }
  std::stable_sort(pieces.begin(), pieces.end(), [](const Piece& a, const Piece& b) {
    return a.matchable != b.matchable ? a.matchable : a.sequence < b.sequence;
  });
  std::vector<std::size_t> starts;
  starts.reserve(pieces.size());
  for (const Piece& piece : pieces) {
    starts.push_back(row_count_);
    row_count_ += piece.row_count;
    if (piece.matchable) matchable_count_ = row_count_;
  }
  if (row_count_ > kMaxBuildRows) {
    throw Error(ErrorCode::kLimitExceeded, "the smaller side of a join has {} rows; the limit is {}", row_count_,
                kMaxBuildRows);
  }

  std::vector<Target> targets;
  for (std::size_t i = 0; i < layouts_.size(); ++i) {
    const bool has_nulls =
        std::any_of(pieces.begin(), pieces.end(), [&](const Piece& piece) { return piece.columns[i].validity; });
    targets.push_back({arena_.allocate<std::byte>(row_count_ * lane_bytes(layouts_[i].lane)),
                       has_nulls ? arena_.allocate<std::uint64_t>(mask_words(row_count_)) : nullptr});
    columns_.push_back(vector_in_layout(targets[i].values, targets[i].validity, layouts_[i]));
    columns_.back().stable = true;
  }
  for_each_chunk(row_count_, context,
                 [&](std::size_t begin, std::size_t end) { copy_rows(pieces, starts, targets, begin, end); });
  for (Collector& collector : collectors_) collector.values_ = Arena(context.memory);
}

void BuildRows::copy_rows(std::span<const Piece> pieces, std::span<const std::size_t> starts,
                          std::span<const Target> targets, std::size_t begin, std::size_t end) const {
  for (const Target& target : targets) {
    if (target.validity != nullptr) fill_mask(target.validity + begin / 64, end - begin);
  }
  auto index = static_cast<std::size_t>(std::upper_bound(starts.begin(), starts.end(), begin) - starts.begin()) - 1;
  for (std::size_t row = begin; row < end; ++index) {
    const std::size_t skipped = row - starts[index];
    const std::size_t count = std::min(pieces[index].row_count - skipped, end - row);
    for (std::size_t i = 0; i < targets.size(); ++i) {
      const Vector& column = pieces[index].columns[i];
      const std::size_t width = lane_bytes(layouts_[i].lane);
      std::memcpy(targets[i].values + row * width, column.values<std::byte>() + skipped * width, count * width);
      if (column.validity == nullptr) continue;
      for (std::size_t k = 0; k < count; ++k) {
        const std::uint64_t is_null = test_bit(column.validity, skipped + k) ? 0 : 1;
        targets[i].validity[(row + k) / 64] ^= is_null << ((row + k) % 64);
      }
    }
    row += count;
  }
}

}  // namespace tiercel
