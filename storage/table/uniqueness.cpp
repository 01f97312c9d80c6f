#include "storage/table/uniqueness.h"

#include <algorithm>

#include "types/vector_hash.h"

namespace tiercel {
namespace {

// Equal values have equal hashes, so distinct hashes are proof enough.
class HashSet {
 public:
  HashSet(std::size_t capacity, MemoryPool& memory)
      : slot_mask_(std::bit_ceil(capacity + capacity / 2 + 1) - 1),
        slots_(memory.allocate_zeroed((slot_mask_ + 1) * sizeof(std::uint64_t))) {}

  // Returns false at the first hash that it has seen before.
  bool insert_all(std::span<const std::uint64_t> hashes) {
    constexpr std::size_t kPrefetchDistance = 32;
    constexpr std::uint64_t kOccupied = std::uint64_t{1} << 63;
    auto* slots = slots_.as<std::uint64_t>();
    for (std::size_t i = 0; i < hashes.size(); ++i) {
      __builtin_prefetch(slots + (hashes[std::min(i + kPrefetchDistance, hashes.size() - 1)] & slot_mask_), 1);
      const std::uint64_t entry = hashes[i] | kOccupied;
      std::size_t slot = entry & slot_mask_;
      while (slots[slot] != 0 && slots[slot] != entry) slot = (slot + 1) & slot_mask_;
      if (std::exchange(slots[slot], entry) == entry) return false;
    }
    return true;
  }

 private:
  std::size_t slot_mask_;
  Buffer slots_;
};

}  // namespace

bool prove_unique(std::span<const StoredSegmentPtr> segments, const ColumnLayout& layout, MemoryPool& memory) {
  constexpr std::size_t kMaxBytesPerRow = 3 * sizeof(std::uint64_t);
  std::size_t row_count = 0;
  for (const StoredSegmentPtr& segment : segments) row_count += segment->row_count();
  // A statistic is not worth a query's running out of memory.
  if (2 * row_count * kMaxBytesPerRow > memory.available_bytes()) return false;

  HashSet seen(row_count, memory);
  Arena arena(memory);
  for (const StoredSegmentPtr& stored : segments) {
    const SegmentPtr segment = stored->pin();
    for (std::size_t first = 0; first < segment->row_count(); first += kBlockRows) {
      arena.reset();
      const auto rows = RowSelection::range(first, std::min(kBlockRows, segment->row_count() - first));
      auto* hashes = arena.allocate<std::uint64_t>(rows.count);
      hash_vector(segment->read(0, rows, layout, arena), rows.count, hashes, arena);
      if (!seen.insert_all({hashes, rows.count})) return false;
    }
  }
  return true;
}

}  // namespace tiercel
