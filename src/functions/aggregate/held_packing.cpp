// A packed group is a Header, the address of each of its StoredBytes, its other rows, and the long text of those.
#include "functions/aggregate/held_packing.h"

#include "common/error.h"
#include "functions/aggregate/order_encoder.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

constexpr std::size_t kLeastStoredBytes = 8 << 10;

struct Header {
  std::uint32_t stored_count;
  std::uint32_t rows_bytes;
};

char* put(const void* bytes, std::size_t size, char* out) {
  return static_cast<char*>(std::memcpy(out, bytes, size)) + size;
}

template <typename T>
T take(const char*& in) {
  T value;
  std::memcpy(static_cast<void*>(&value), std::exchange(in, in + sizeof(T)), sizeof(T));
  return value;
}

// Chunks are small and many, so they take no padding of their own.
HeldChunk* allocate_chunk(std::size_t bytes, Arena& memory) {
  std::size_t room = sizeof(HeldChunk) + bytes + alignof(HeldChunk);
  void* start = memory.allocate_text(room);
  return new (std::align(alignof(HeldChunk), sizeof(HeldChunk), start, room)) HeldChunk{};
}

}  // namespace

struct HeldPacking::Group {
  std::vector<const StoredBytes*> stored;
  std::vector<std::span<const std::byte>> chunks;
  std::size_t chunk_bytes = 0;
};

HeldPacking::HeldPacking(const AccumulatorKind& kind, std::span<const AggregateArgument> arguments) {
  const Lane value_lane = held_lane(arguments[0].layout().lane);
  row_bytes_ = lane_bytes(value_lane);
  stores_rows_ = kind.ignores_order && value_lane == Lane::kInt64 && arguments.size() == 1;
  if (value_lane == Lane::kString) text_offsets_.push_back(0);
  if (arguments.size() == 1) return;
  const Lane key_lane = OrderEncoder(arguments.subspan(1)).lane();
  if (key_lane == Lane::kString) text_offsets_.push_back(row_bytes_);
  row_bytes_ += lane_bytes(key_lane);
}

template <typename Visit>
void HeldPacking::for_each_long_text(std::span<const std::byte> rows, const Visit& visit) const {
  if (text_offsets_.empty()) return;
  for (std::size_t row = 0; row < rows.size(); row += row_bytes_) {
    for (const std::size_t offset : text_offsets_) {
      const auto& text = reinterpret_cast<const StringRef&>(rows[row + offset]);
      if (!text.is_inline()) visit(text);
    }
  }
}

void HeldPacking::pack(Vector* states, std::size_t count, TempWriter& writer, Arena& arena) {
  const auto* firsts = to_lane(states[0], count, Lane::kInt64, arena).values<std::int64_t>();
  const auto* row_counts = to_lane(states[2], count, Lane::kInt64, arena).values<std::size_t>();
  auto* packed = arena.allocate<StringRef>(count);
  Group group;
  for (std::size_t i = 0; i < count; ++i) {
    list_chunks(std::bit_cast<const HeldChunk*>(firsts[i]), row_counts[i], group);
    if (stores_rows_ && group.chunk_bytes >= kLeastStoredBytes) store_rows(group, writer);
    packed[i] = pack(group, arena);
  }
  states[0] = flat_vector(packed);
  states[1] = flat_vector(arena.allocate_zeroed<std::int8_t>(count));
}

void HeldPacking::list_chunks(const HeldChunk* chunk, std::size_t row_count, Group& group) const {
  group.stored.clear();
  group.chunks.clear();
  group.chunk_bytes = 0;
  for (std::size_t bytes_left = row_count * row_bytes_; bytes_left != 0; chunk = chunk->next) {
    if (const StoredBytes* stored = chunk->stored()) {
      bytes_left -= group.stored.emplace_back(stored)->size();
    } else {
      const std::size_t bytes = group.chunks.emplace_back(chunk->begin(), chunk->end).size();
      group.chunk_bytes += bytes;
      bytes_left -= bytes;
    }
  }
}

void HeldPacking::store_rows(Group& group, TempWriter& writer) {
  std::span<const std::byte>* chunk = group.chunks.data();
  while (group.chunk_bytes != 0) {
    const std::size_t size = std::min(group.chunk_bytes, HeldChunk::kMaxStoredBytes);
    std::byte* const out = writer.reserve(size);
    for (std::size_t done = 0; done < size; chunk += chunk->empty() ? 1 : 0) {
      const std::size_t taken = std::min(chunk->size(), size - done);
      std::memcpy(out + std::exchange(done, done + taken), chunk->data(), taken);
      *chunk = chunk->subspan(taken);
    }
    group.chunk_bytes -= size;
    StoredBytes stored = writer.commit(size);
    const std::scoped_lock lock(mutex_);
    group.stored.push_back(&stored_.emplace_back(std::move(stored)));
  }
  group.chunks.clear();
}

StringRef HeldPacking::pack(const Group& group, Arena& arena) const {
  std::size_t size = sizeof(Header) + group.stored.size() * sizeof(void*) + group.chunk_bytes;
  for (const std::span<const std::byte> rows : group.chunks) {
    for_each_long_text(rows, [&](const StringRef& text) { size += text.size(); });
  }
  if (size > kMaxStringBytes) {
    throw Error(ErrorCode::kOutOfMemory, "could not spill a group that holds {} bytes", size)
        .hint("raise the limit with SET memory_limit");
  }
  char* const start = arena.allocate_text(size);
  const Header header{static_cast<std::uint32_t>(group.stored.size()), static_cast<std::uint32_t>(group.chunk_bytes)};
  char* next = put(&header, sizeof(header), start);
  for (const StoredBytes* const& stored : group.stored)
    next = put(static_cast<const void*>(&stored), sizeof(void*), next);
  for (const std::span<const std::byte> rows : group.chunks) next = put(rows.data(), rows.size(), next);
  for (const std::span<const std::byte> rows : group.chunks) {
    for_each_long_text(rows, [&](const StringRef& text) { next = put(text.data(), text.size(), next); });
  }
  return {start, size};
}

HeldChunk* HeldPacking::unpack_rows(const char* packed, std::size_t rows_bytes, std::size_t size_bytes,
                                    Arena& memory) const {
  HeldChunk* const chunk = allocate_chunk(size_bytes, memory);
  auto* const rows = reinterpret_cast<std::byte*>(chunk + 1);
  std::memcpy(rows, packed, size_bytes);
  chunk->end = rows + rows_bytes;
  const auto* next_text = reinterpret_cast<const char*>(chunk->end);
  for_each_long_text({rows, rows_bytes}, [&](const StringRef& text) {
    const_cast<StringRef&>(text) = {std::exchange(next_text, next_text + text.size()), text.size()};
  });
  return chunk;
}

void HeldPacking::unpack(Vector* states, std::size_t count, Arena& memory, Arena& scratch) const {
  auto* firsts = scratch.allocate_zeroed<std::int64_t>(count);
  auto* lasts = scratch.allocate_zeroed<std::int64_t>(count);
  for (std::size_t i = 0; i < count; ++i) {
    const auto prepend = [&](HeldChunk* chunk) {
      chunk->next = std::bit_cast<HeldChunk*>(std::exchange(firsts[i], std::bit_cast<std::int64_t>(chunk)));
      if (lasts[i] == 0) lasts[i] = firsts[i];
    };
    const std::string_view packed = states[0].values<StringRef>()[i].view();
    const char* next = packed.data();
    const auto header = take<Header>(next);
    for (std::size_t k = 0; k < header.stored_count; ++k) {
      HeldChunk* const chunk = allocate_chunk(sizeof(void*), memory);
      std::construct_at(reinterpret_cast<const StoredBytes**>(chunk + 1), take<const StoredBytes*>(next));
      prepend(chunk);
    }
    const auto bytes_left = static_cast<std::size_t>(packed.data() + packed.size() - next);
    if (bytes_left != 0) prepend(unpack_rows(next, header.rows_bytes, bytes_left, memory));
  }
  states[0] = flat_vector(firsts);
  states[1] = flat_vector(lasts);
}

}  // namespace tiercel
