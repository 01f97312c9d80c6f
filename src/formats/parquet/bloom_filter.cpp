#include "formats/parquet/bloom_filter.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "formats/parquet/byte_cursor.h"
#include "formats/parquet/plain_encoder.h"
#include "types/vector_ops.h"

namespace tiercel::parquet {
namespace {

// With more, one of them passes by chance too often.
constexpr std::size_t kMaxProbes = 32;
constexpr std::size_t kMaxSearchedBits = std::size_t{1} << 22;

using Block = std::array<std::uint32_t, 8>;

Block bits_of(std::uint64_t hash) {
  constexpr Block kSalts = {0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d,
                            0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31};
  Block bits;
  for (std::size_t i = 0; i < bits.size(); ++i) bits[i] = 1U << (static_cast<std::uint32_t>(hash) * kSalts[i] >> 27);
  return bits;
}

Block with_hash(Block block, std::uint64_t hash) {
  const Block bits = bits_of(hash);
  for (std::size_t i = 0; i < block.size(); ++i) block[i] |= bits[i];
  return block;
}

std::size_t block_offset(std::uint64_t hash, std::size_t filter_bytes) {
  return ((hash >> 32) * (filter_bytes / kBloomBlockBytes) >> 32) * kBloomBlockBytes;
}

std::uint64_t hash_of(std::string_view bytes) { return XXH64(bytes.data(), bytes.size(), 0); }

template <typename Visit>
void for_each_hash(const ColumnType& column, std::string_view plain, Visit visit) {
  for (ByteCursor cursor(plain); !cursor.rest().empty();) {
    visit(hash_of(column.value_bytes == 0 ? cursor.take_prefixed() : cursor.take(column.value_bytes)));
  }
}

std::optional<std::vector<Int128>> integers_that_pass(const ColumnFilter& filter, const IntegerRange& limits) {
  std::vector<Int128> values;
  const auto* bitmap = std::get_if<KeyBitmap>(&filter);
  const auto* bloom = std::get_if<KeyBloom>(&filter);
  const auto* range = bloom != nullptr ? &bloom->range : std::get_if<IntegerRange>(&filter);
  if (bitmap != nullptr && bitmap->range.span() < kMaxSearchedBits) {
    const auto bit_count = static_cast<std::size_t>(bitmap->range.span()) + 1;
    if (count_set_bits(bitmap->words, bit_count) > kMaxProbes) return std::nullopt;
    for_each_set_bit(bitmap->words, bit_count, [&](std::size_t bit) { values.push_back(bitmap->range.min + bit); });
  } else if (range != nullptr && !range->empty() && range->span() < kMaxProbes) {
    for (std::size_t i = 0; i <= range->span(); ++i) values.push_back(range->min + i);
  } else {
    return std::nullopt;
  }
  std::erase_if(values, [&](Int128 value) { return !limits.contains(value); });
  return values;
}

}  // namespace

std::string make_bloom_filter(const ColumnType& column, std::string_view plain, std::size_t distinct_count) {
  constexpr std::size_t kMaxFilterBytes = 64 << 20;
  // Some readers insist on a power of two.
  std::string filter(std::clamp(std::bit_ceil(distinct_count), kBloomBlockBytes, kMaxFilterBytes), '\0');
  for_each_hash(column, plain, [&](std::uint64_t hash) {
    char* const block = filter.data() + block_offset(hash, filter.size());
    std::memcpy(block, with_hash(load<Block>(block), hash).data(), kBloomBlockBytes);
  });
  return filter;
}

std::optional<std::vector<std::uint64_t>> hashes_that_pass(const ColumnType& column, const ColumnFilter& filter,
                                                           MemoryPool& memory) {
  std::vector<std::uint64_t> hashes;
  if (const auto* set = std::get_if<TextSet>(&filter)) {
    if (set->negated || set->values.size() > kMaxProbes) return std::nullopt;
    for (const std::string& value : set->values) hashes.push_back(hash_of(value));
    return hashes;
  }
  if (!has_one_plain_form(column)) return std::nullopt;
  Arena arena(memory);
  PieceBytes plain(memory);
  if (const auto* floats = std::get_if<FloatRange>(&filter)) {
    // Zero and NaN each have several forms.
    if (floats->min != floats->max || floats->min == 0) return std::nullopt;
    append_plain(column, constant_vector(Value::floating(column.type, floats->min), arena), 1, plain, arena);
  } else if (const auto values = column.type.is_integral() ? integers_that_pass(filter, column.range) : std::nullopt) {
    for (const Int128 value : *values) {
      append_plain(column, constant_vector(Value::integral(column.type, value), arena), 1, plain, arena);
    }
  } else {
    return std::nullopt;
  }
  for_each_hash(column, plain.view(), [&](std::uint64_t hash) { hashes.push_back(hash); });
  return hashes;
}

bool bloom_filter_rules_out(FileRange filter, std::span<const std::uint64_t> hashes, FileBytes& bytes) {
  constexpr std::size_t kMaxHeaderBytes = 64;
  const BloomHeader header = parse_bloom_header(bytes.read_some({filter.offset, kMaxHeaderBytes}));
  if (!header.is_known) return false;
  require(header.filter_bytes != 0 && header.filter_bytes % kBloomBlockBytes == 0 &&
              (filter.size_bytes == 0 || filter.size_bytes >= header.header_bytes + header.filter_bytes),
          "a Bloom filter has an invalid size");
  return std::ranges::none_of(hashes, [&](std::uint64_t hash) {
    const std::uint64_t offset = filter.offset + header.header_bytes + block_offset(hash, header.filter_bytes);
    const auto block = load<Block>(bytes.read({offset, kBloomBlockBytes}).data());
    return with_hash(block, hash) == block;
  });
}

}  // namespace tiercel::parquet
