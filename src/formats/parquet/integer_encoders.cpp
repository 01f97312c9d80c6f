#include "formats/parquet/integer_encoders.h"

#include <array>
#include <limits>

#include "formats/parquet/thrift_writer.h"

namespace tiercel::parquet {
namespace {

constexpr std::size_t kMaxVarintBytes = 10;

// Packs from the lowest bit up, and may overwrite 8 bytes past the end.
template <typename T>
char* pack_bits(const T* values, std::size_t count, unsigned width, char* out) {
  std::uint64_t pending = 0;
  unsigned pending_bits = 0;  // Below 8.
  const auto add = [&](std::uint64_t value, unsigned bits) {
    pending |= value << pending_bits;
    pending_bits += bits;
    std::memcpy(out, &pending, 8);
    out += pending_bits / 8;
    pending >>= pending_bits & ~7U;
    pending_bits %= 8;
  };
  const auto at = [&](std::size_t i) -> std::uint64_t { return static_cast<std::make_unsigned_t<T>>(values[i]); };
  std::size_t i = 0;
  if (width <= 14) {
    for (; i + 4 <= count; i += 4)
      add(at(i) | at(i + 1) << width | at(i + 2) << 2 * width | at(i + 3) << 3 * width, 4 * width);
  } else if (width <= 28) {
    for (; i + 2 <= count; i += 2) add(at(i) | at(i + 1) << width, 2 * width);
  }
  for (; i < count; ++i) {
    add(at(i) & 0xffffffff, std::min(width, 32U));
    if (width > 32) add(at(i) >> 32, width - 32);
  }
  return out;
}

// The last group is filled up with zeros.
void append_packed_run(std::span<const std::int32_t> values, unsigned width, PieceBytes& out) {
  if (values.empty()) return;
  const std::size_t group_count = (values.size() + 7) / 8;
  char* const packed = store_varint(out.room(kMaxVarintBytes + group_count * width), group_count << 1 | 1);
  std::memset(packed + (group_count - 1) * width, 0, width);
  pack_bits(values.data(), values.size(), width, packed);
  out.end_at(packed + group_count * width);
}

// Differences wrap around in the width of the type.
template <typename T>
void append_deltas_of(const char* plain, std::size_t count, PieceBytes& out) {
  using Unsigned = std::make_unsigned_t<T>;
  constexpr std::size_t kMiniblocks = 4;
  constexpr std::size_t kMiniblockValues = 128;
  constexpr std::size_t kBlockValues = kMiniblocks * kMiniblockValues;
  const auto value = [&](std::size_t i) { return load<Unsigned>(plain + i * sizeof(T)); };
  char* next =
      store_varint(store_varint(store_varint(out.room(4 * kMaxVarintBytes), kBlockValues), kMiniblocks), count);
  out.end_at(store_zigzag(next, count == 0 ? 0 : static_cast<T>(value(0))));
  for (std::size_t first = 1; first < count; first += kBlockValues) {
    const std::size_t size = std::min(kBlockValues, count - first);
    std::array<Unsigned, kBlockValues> deltas{};
    T least = std::numeric_limits<T>::max();
    for (std::size_t i = 0; i < size; ++i) {
      deltas[i] = value(first + i) - value(first + i - 1);
      least = std::min(least, static_cast<T>(deltas[i]));
    }
    for (std::size_t i = 0; i < size; ++i) deltas[i] -= static_cast<Unsigned>(least);
    char* const widths = store_zigzag(out.room(kMaxVarintBytes + kMiniblocks + sizeof(deltas)), least);
    next = std::fill_n(widths, kMiniblocks, 0);
    for (std::size_t miniblock = 0; miniblock * kMiniblockValues < size; ++miniblock) {
      const Unsigned* own = &deltas[miniblock * kMiniblockValues];
      Unsigned bits = 0;
      for (std::size_t i = 0; i < kMiniblockValues; ++i) bits |= own[i];
      widths[miniblock] = static_cast<char>(std::bit_width(bits));
      next = pack_bits(own, kMiniblockValues, std::bit_width(bits), next);
    }
    out.end_at(next);
  }
}

}  // namespace

void append_run(std::int32_t value, std::size_t count, unsigned width, PieceBytes& out) {
  char* const next = store_varint(out.room(kMaxVarintBytes + sizeof(value)), count << 1);
  std::memcpy(next, &value, sizeof(value));
  out.end_at(next + (width + 7) / 8);
}

void append_runs(std::span<const std::int32_t> values, unsigned width, PieceBytes& out) {
  // A shorter run saves too little for what it costs a reader.
  constexpr std::size_t kMinRun = 32;
  std::size_t first_pending = 0;
  // A packed run has whole groups of eight, so a run of one value starts only after such a group.
  for (std::size_t first = 0; first + kMinRun <= values.size();) {
    std::size_t end = first + 1;
    const bool may_be_run =
        ((values[first] ^ values[first + kMinRun - 1]) | (values[first] ^ values[first + kMinRun / 2]) |
         (values[first] ^ values[first + kMinRun / 4])) == 0;
    while (may_be_run && end < values.size() && values[end] == values[first]) ++end;
    if (end - first < kMinRun) {
      first += 8;
      continue;
    }
    append_packed_run(values.subspan(first_pending, first - first_pending), width, out);
    append_run(values[first], end - first, width, out);
    first = first_pending = end;
  }
  append_packed_run(values.subspan(first_pending), width, out);
}

void append_deltas(std::string_view plain, std::size_t value_bytes, PieceBytes& out) {
  if (value_bytes == 4) return append_deltas_of<std::int32_t>(plain.data(), plain.size() / 4, out);
  append_deltas_of<std::int64_t>(plain.data(), plain.size() / 8, out);
}

}  // namespace tiercel::parquet
