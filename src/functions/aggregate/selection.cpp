#include "functions/aggregate/selection.h"

#include <array>

namespace tiercel {
namespace {

using Word = std::int64_t;
using Chunk = std::span<const Word>;

constexpr std::size_t kSampleSize = 1024;
constexpr std::size_t kMinSampledRows = 16 * kSampleSize;

Word median_of_three(Word a, Word b, Word c) { return std::max(std::min(a, b), std::min(std::max(a, b), c)); }

// Two words between which the rank lies, unless the sample misleads.
std::pair<Word, Word> bracket_rank(std::span<const Chunk> chunks, std::size_t count, std::size_t rank, Arena& scratch) {
  constexpr std::size_t kMargin = 52;  // Over three standard deviations of a rank within the sample.
  std::array<Word, kSampleSize> sample{};
  std::size_t taken = 0;
  std::size_t first_row = 0;
  for (const Chunk& chunk : chunks) {
    for (; taken < kSampleSize && taken * count / kSampleSize < first_row + chunk.size(); ++taken) {
      sample[taken] = chunk[taken * count / kSampleSize - first_row];
    }
    first_row += chunk.size();
  }
  const auto sampled = [&](std::size_t place) {
    std::array<Word, kSampleSize> copy = sample;
    return select_rank(copy.data(), kSampleSize, place, scratch).at_rank;
  };
  const std::size_t place = rank * kSampleSize / count;
  return {place < kMargin ? std::numeric_limits<Word>::min() : sampled(place - kMargin),
          place + kMargin >= kSampleSize ? std::numeric_limits<Word>::max() : sampled(place + kMargin)};
}

// Some chunks, and what a pass over them finds.
struct Piece {
  std::span<const Chunk> chunks;
  Word* kept;  // It has room for all of their rows.
  std::size_t kept_count = 0;
  std::size_t below_count = 0;

  void keep_between(Word low, Word high) {
    const std::uint64_t width = static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low);
    Word* next = kept;
    std::size_t below = 0;
    for (const Chunk& chunk : chunks) {
      for (const Word value : chunk) {
        *next = value;
        next += static_cast<std::uint64_t>(value) - static_cast<std::uint64_t>(low) <= width ? 1 : 0;
        below += value < low ? 1 : 0;
      }
    }
    kept_count = static_cast<std::size_t>(next - kept);
    below_count = below;
  }
};

std::vector<Piece> cut_pieces(std::span<const Chunk> chunks, Word* room) {
  constexpr std::size_t kPieceChunks = 256;
  std::vector<Piece> pieces;
  for (std::size_t first = 0; first < chunks.size(); first += kPieceChunks) {
    pieces.push_back({chunks.subspan(first, std::min(kPieceChunks, chunks.size() - first)), room});
    for (const Chunk& chunk : pieces.back().chunks) room += chunk.size();
  }
  return pieces;
}

template <typename Visit>
void for_each_word(const HeldGroup& group, const Visit& visit) {
  group.for_each_chunk([&](std::span<const std::byte> rows) {
    for (const Word value : Chunk(reinterpret_cast<const Word*>(rows.data()), rows.size() / sizeof(Word))) visit(value);
  });
}

// The values of a group from `low` to `high`.
struct Band {
  Word low = std::numeric_limits<Word>::max();
  Word high = std::numeric_limits<Word>::min();
  std::size_t count = 0;

  void add(Word value) { *this = {std::min(low, value), std::max(high, value), count + 1}; }
  bool contains(Word value) const { return low <= value && value <= high; }
  std::uint64_t offset_of(Word value) const {
    return static_cast<std::uint64_t>(value) - static_cast<std::uint64_t>(low);
  }
};

// For a group that may not fit in memory. Each pass over it narrows the band that has the rank to one of its parts.
Neighbours<Word> select_in_passes(const HeldGroup& group, std::size_t rank) {
  constexpr unsigned kPartBits = 11;
  constexpr std::size_t kMaxCopiedRows = 32 * 1024;
  Band band;
  for_each_word(group, [&](Word value) { band.add(value); });
  std::optional<Word> ceiling;  // The least value above the band.
  while (band.count > kMaxCopiedRows && band.low != band.high) {
    const unsigned shift = std::max<unsigned>(std::bit_width(band.offset_of(band.high)), kPartBits) - kPartBits;
    std::vector<Band> parts(std::size_t{1} << kPartBits);
    for_each_word(group, [&](Word value) {
      if (band.contains(value)) parts[band.offset_of(value) >> shift].add(value);
    });
    std::erase_if(parts, [](const Band& part) { return part.count == 0; });
    auto part = parts.begin();
    for (; rank >= part->count; ++part) rank -= part->count;
    band = *part;
    if (++part != parts.end()) ceiling = part->low;
  }
  Neighbours<Word> found = {band.low, band.low};
  if (band.low != band.high) {
    Word* const values = group.scratch().allocate<Word>(band.count);
    Word* next = values;
    for_each_word(group, [&](Word value) {
      if (band.contains(value)) *next++ = value;
    });
    found = select_rank(values, band.count, rank, group.scratch());
  }
  if (rank + 1 == band.count && ceiling) found.next = *ceiling;
  return found;
}

}  // namespace

// Quickselect with no branch on the values: each round copies them to both ends of the other array.
Neighbours<Word> select_rank(Word* values, std::size_t count, std::size_t rank, Arena& scratch) {
  Word* spare = scratch.allocate<Word>(count);
  std::optional<Word> ceiling;  // The least of the values that have been left out above.
  for (int rounds_left = 3 * static_cast<int>(std::bit_width(count)); rounds_left > 0; --rounds_left) {
    const Word pivot = median_of_three(values[count / 4], values[count / 2], values[count - 1 - count / 4]);
    Word* low = spare;
    Word* high = spare + count;
    for (const Word value : std::span(values, count)) {
      *low = high[-1] = value;
      low += value < pivot ? 1 : 0;
      high -= value > pivot ? 1 : 0;
    }
    const auto below = static_cast<std::size_t>(low - spare);
    const auto up_to = static_cast<std::size_t>(high - spare);
    if (rank < below) {
      ceiling = pivot;
      count = below;
      std::swap(values, spare);
    } else if (rank >= up_to) {
      rank -= up_to;
      count -= up_to;
      spare = std::exchange(values, high);
    } else if (rank + 1 < up_to) {
      return {pivot, pivot};
    } else {
      return {pivot, up_to < count ? *std::min_element(high, spare + count) : ceiling.value_or(pivot)};
    }
  }
  // The pivots were poor, so this bounds the cost.
  Neighbours<Word> found = select_rank<Word>(values, count, rank, scratch);
  if (rank + 1 == count && ceiling) found.next = *ceiling;
  return found;
}

// As Floyd and Rivest do, it brackets the rank with a sample, and selects among the few values in between.
Neighbours<Word> select_word(const HeldGroup& group, std::size_t rank) {
  const std::size_t count = group.count();
  Arena& scratch = group.scratch();
  if (count >= kMinSampledRows) {
    if (group.is_stored()) return select_in_passes(group, rank);
    std::vector<Chunk> chunks;
    group.for_each_chunk([&](std::span<const std::byte> rows) {
      chunks.emplace_back(reinterpret_cast<const Word*>(rows.data()), rows.size() / sizeof(Word));
    });
    const std::pair<Word, Word> bounds = bracket_rank(chunks, count, rank, scratch);
    Word* const kept = scratch.allocate<Word>(count);
    std::vector<Piece> pieces = cut_pieces(chunks, kept);
    group.tasks().run(pieces.size(),
                      [&](std::size_t i, std::size_t) { pieces[i].keep_between(bounds.first, bounds.second); });
    std::size_t below = 0;
    std::size_t kept_count = 0;
    for (const Piece& piece : pieces) {
      std::memmove(kept + kept_count, piece.kept, piece.kept_count * sizeof(Word));
      kept_count += piece.kept_count;
      below += piece.below_count;
    }
    if (below <= rank && std::min(rank + 1, count - 1) < below + kept_count) {
      return select_rank(kept, kept_count, rank - below, scratch);
    }
  }
  return select_rank(group.values<Word>(), count, rank, scratch);
}

}  // namespace tiercel
