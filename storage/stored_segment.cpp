#include "storage/stored_segment.h"

#include <algorithm>
#include <atomic>

#include "common/error.h"
#include "storage/buffer_pool.h"
#include "storage/disk/segment_extents.h"
#include "storage/extent_place.h"
#include "storage/segment_encoder.h"
#include "types/core/hash.h"

namespace tiercel {
namespace {

// With fewer rows, a sample would be a large share of the segment.
constexpr std::size_t kMinRowsForSample = 64 * kOutlineRows;

std::uint64_t new_segment_id() {
  static std::atomic<std::uint64_t> last_id = 0;
  return last_id.fetch_add(1, std::memory_order_relaxed) + 1;
}

// One of `total` positions from the i-th of `count` equal stretches.
RowIndex scattered_position(std::size_t i, std::size_t count, std::size_t total, std::uint64_t seed) {
  const std::size_t first = i * total / count;
  return static_cast<RowIndex>(first + core::hash_word(seed + i + 1) % ((i + 1) * total / count - first));
}

RowIndex* scattered_positions(std::size_t count, std::size_t total, std::uint64_t seed, Arena& arena) {
  auto* positions = arena.allocate<RowIndex>(count);
  for (std::size_t i = 0; i < count; ++i) positions[i] = scattered_position(i, count, total, seed);
  return positions;
}

// Of some rows that ascend. The result is flat, and depends only on the arena.
Vector copy_rows(const Segment& segment, std::span<const RowIndex> rows, Arena& arena) {
  const RowSelection selection = {rows.size(), rows[0], rows.back() - rows[0] + std::size_t{1}, rows.data()};
  return copy_vector(segment.read(0, selection, {.lane = segment.header().lane}, arena), rows.size(), arena);
}

class CachedSegment final : public StoredSegment, public std::enable_shared_from_this<CachedSegment> {
 public:
  explicit CachedSegment(SegmentPtr segment) : digest_(SegmentDigest::of(*segment)), frame_(std::move(segment)) {}
  CachedSegment(SegmentDigest digest, SegmentExtents extents, const StorageContext& context)
      : digest_(std::move(digest)), frame_(nullptr), extents_(std::move(extents)), context_(context), written_(true) {}
  CachedSegment(const CachedSegment&) = delete;
  ~CachedSegment() override {
    if (is_written()) context_.buffers->forget(extents_.outline(), frame_);
  }

  std::uint64_t id() const override { return id_; }
  std::size_t row_count() const override { return digest_.row_count; }
  std::size_t size_bytes() const override { return digest_.size_bytes; }
  const ZoneMap& zone() const override { return digest_.zone; }
  Lane lane() const override { return digest_.lane; }
  std::string_view min_text() const override { return digest_.min_text; }
  std::string_view max_text() const override { return digest_.max_text; }
  Encoding encoding() const override { return digest_.encoding; }
  bool has_dictionary() const override { return digest_.encoding == Encoding::kDictionaryText; }
  ZoneVerdict judge(const ColumnFilter& filter, const ColumnLayout& layout) const override {
    return digest_.judge(filter, layout);
  }

  DistinctSketch sketch() const override {
    const SegmentPtr segment = frame_.peek();
    return segment ? segment->sketch() : extents_.read_sketch(*context_.memory);
  }

  std::shared_ptr<const Dictionary> dictionary() const override {
    if (const SegmentPtr segment = frame_.peek()) return {segment, segment->dictionary()};
    return extents_.read_dictionary(digest_, *context_.memory);
  }

  std::shared_ptr<const Dictionary> cheap_dictionary() const override {
    return has_dictionary() && (frame_.peek() || extents_.has_only_values_apart()) ? dictionary() : nullptr;
  }

  // A small sample is drawn from the outline's rows even where the segment is at hand, so that plans do not depend on
  // what is in memory.
  Vector sample(std::size_t count, std::uint64_t seed, Arena& arena) const override {
    if (count > kOutlineRows || row_count() < kMinRowsForSample) {
      return copy_rows(*pin(), {scattered_positions(count, row_count(), seed, arena), count}, arena);
    }
    const std::span<RowIndex> rows(scattered_positions(count, kOutlineRows, seed, arena), count);
    SegmentPtr segment = frame_.peek();
    if (!segment) {
      if (const SegmentPtr stored = extents_.read_sample(digest_, kOutlineRows, *context_.memory)) {
        return copy_rows(*stored, rows, arena);
      }
      segment = pin();
    }
    for (RowIndex& row : rows) row = scattered_position(row, kOutlineRows, row_count(), 0);
    return copy_rows(*segment, rows, arena);
  }

  SegmentPtr pin() const override {
    if (SegmentPtr segment = frame_.try_pin()) return segment;
    const std::scoped_lock lock(transfer_mutex_);
    if (SegmentPtr segment = frame_.peek()) return segment;
    SegmentPtr segment = extents_.read_segment(digest_, *context_.memory);
    context_.buffers->admit_read(frame_, segment);
    return segment;
  }

  void list_missing_extents(std::vector<const Extent*>& extents) const override {
    if (!frame_.peek()) extents_.list(extents);
  }

  std::optional<ExtentPlace> place_of_unread_values() const {
    return !frame_.peek() && extents_.has_only_values_apart() ? place_of(extents_.values()) : std::nullopt;
  }

  void write_to(const StorageContext& context) const override {
    SegmentBundle bundle(context);
    bundle.add(shared_from_this());
    bundle.write();
  }

  // Nothing if it is in the file already.
  std::optional<CompressedSegment> compress(const StorageContext& context) const {
    const std::scoped_lock lock(transfer_mutex_);
    if (is_written()) {
      TIERCEL_CHECK(context.file->owns(extents_.outline()));
      return std::nullopt;
    }
    const SegmentPtr segment = frame_.peek();
    return CompressedSegment(*segment, encode_sample(*segment, *context.memory).get(), *context.memory);
  }

  // If another thread was quicker, these extents are let go.
  void adopt(SegmentExtents extents, const StorageContext& context) const {
    const std::scoped_lock lock(transfer_mutex_);
    if (is_written()) return;
    extents_ = std::move(extents);
    context_ = context;
    written_.store(true, std::memory_order_release);
    context.buffers->share(extents_.outline(), shared_from_this());
    context.buffers->admit_written(frame_);
  }

  bool is_remote() const override { return is_written() && context_.is_remote; }
  bool is_written() const override { return written_.load(std::memory_order_acquire); }

  void save(RecordWriter& writer) const override {
    TIERCEL_CHECK(is_written());
    digest_.save(writer);
    extents_.save(writer);
  }

 private:
  static SegmentPtr encode_sample(const Segment& segment, MemoryPool& memory) {
    if (segment.row_count() < kMinRowsForSample) return nullptr;
    Arena arena(memory);
    const RowIndex* rows = scattered_positions(kOutlineRows, segment.row_count(), 0, arena);
    const VectorPiece piece = {copy_rows(segment, {rows, kOutlineRows}, arena), kOutlineRows};
    return encode_segment(segment.header().lane, {&piece, 1}, arena);
  }

  const std::uint64_t id_ = new_segment_id();
  const SegmentDigest digest_;
  mutable BufferFrame frame_;
  mutable std::mutex transfer_mutex_;  // Held while the segment is read or compressed.
  // Both are set once, before written_ is. The frame is never empty until then.
  mutable SegmentExtents extents_;
  mutable StorageContext context_;
  mutable std::atomic<bool> written_ = false;
};

}  // namespace

StoredSegmentPtr StoredSegment::make(SegmentPtr segment) { return std::make_shared<CachedSegment>(std::move(segment)); }

StoredSegmentPtr StoredSegment::load(RecordReader& reader, const StorageContext& context) {
  SegmentDigest digest = SegmentDigest::load(reader);
  SegmentExtents extents = SegmentExtents::load(reader);
  const Extent& outline = extents.outline();
  return context.buffers->share(outline,
                                std::make_shared<CachedSegment>(std::move(digest), std::move(extents), context));
}

std::optional<ExtentPlace> place_of_unread_values(const StoredSegment& segment) {
  return static_cast<const CachedSegment&>(segment).place_of_unread_values();
}

SegmentBundle::SegmentBundle(const StorageContext& context) : context_(context) {}
SegmentBundle::~SegmentBundle() = default;

void SegmentBundle::add(const StoredSegmentPtr& segment) {
  std::optional<CompressedSegment> compressed = static_cast<const CachedSegment&>(*segment).compress(context_);
  if (!compressed) return;
  segments_.push_back(segment);
  compressed_.push_back(std::move(*compressed));
}

void SegmentBundle::write() {
  if (segments_.empty()) return;
  std::vector<SegmentExtents> extents = SegmentExtents::write(compressed_, *context_.file);
  for (std::size_t i = 0; i < extents.size(); ++i) {
    static_cast<const CachedSegment&>(*segments_[i]).adopt(std::move(extents[i]), context_);
  }
  segments_.clear();
  compressed_.clear();
}

}  // namespace tiercel
