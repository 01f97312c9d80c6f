#include "storage/disk/symbol_encoder.h"

#include <algorithm>

#include "types/core/hash.h"

namespace tiercel {
namespace {

constexpr std::size_t kWordBytes = SymbolTable::kMaxSymbolBytes;
constexpr std::size_t kPieceBytes = 512;
// How many pieces of the text each round looks at. Symbols can double in size in each but the last.
constexpr std::size_t kRoundPieces[] = {4, 8, 12, 16, 24, 32};

std::uint64_t load_word(const char* bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof(word));
  return word;
}

std::uint64_t mask_of(std::size_t size) { return ~std::uint64_t{0} >> (64 - 8 * size); }

std::uint16_t match_of(std::size_t code, std::size_t size) { return static_cast<std::uint16_t>(code | size << 8); }

}  // namespace

// For each candidate symbol, the bytes of the sample that it would cover.
class SymbolEncoder::Gains {
 public:
  struct Candidate {
    std::uint64_t word;
    std::uint32_t size;
    std::uint32_t gain;
  };

  explicit Gains(Arena& arena)
      : slots_(arena.allocate_zeroed<std::uint16_t>(kSlots)), candidates_(arena.allocate<Candidate>(kSlots / 2)) {}

  // The first `size` bytes of the word.
  void add(std::uint64_t word, std::size_t size) {
    word &= mask_of(size);
    std::size_t slot = (word + size) * core::kHashMultiplier >> (64 - kSlotBits);
    for (; slots_[slot] != 0; slot = (slot + 1) % kSlots) {
      Candidate& known = candidates_[slots_[slot] - 1];
      if (known.word != word || known.size != size) continue;
      known.gain += gain_of(size);
      return;
    }
    if (count_ == kSlots / 2) return;
    candidates_[count_] = {word, static_cast<std::uint32_t>(size), gain_of(size)};
    slots_[slot] = static_cast<std::uint16_t>(++count_);
  }

  // The best candidates, best first. They last until the next add().
  std::span<const Candidate> take_best() {
    constexpr std::size_t kMostWanted = 3 * SymbolTable::kMaxSymbols;
    const auto is_better = [](const Candidate& a, const Candidate& b) {
      return a.gain != b.gain ? a.gain > b.gain : a.word != b.word ? a.word < b.word : a.size < b.size;
    };
    Candidate* end = std::remove_if(candidates_, candidates_ + std::exchange(count_, 0),
                                    [](const Candidate& rare) { return rare.size > 1 && rare.gain == rare.size; });
    Candidate* best_end = candidates_ + std::min(static_cast<std::size_t>(end - candidates_), kMostWanted);
    std::nth_element(candidates_, best_end, end, is_better);
    std::sort(candidates_, best_end, is_better);
    std::fill_n(slots_, kSlots, 0);
    return {candidates_, best_end};
  }

 private:
  static constexpr int kSlotBits = 14;
  static constexpr std::size_t kSlots = std::size_t{1} << kSlotBits;

  // Single bytes are favoured, because an escape doubles the size and slows decoding.
  static std::uint32_t gain_of(std::size_t size) { return size == 1 ? 6 : static_cast<std::uint32_t>(size); }

  std::uint16_t* slots_;  // One more than a position in candidates_.
  Candidate* candidates_;
  std::size_t count_ = 0;
};

inline std::size_t SymbolEncoder::Index::slot_of(std::uint64_t word) {
  return static_cast<std::uint32_t>(word) * (std::uint32_t{0x9e3779b1} << 8) >> (32 - kSlotBits);
}

// It has no branch, since none could be predicted.
inline SymbolEncoder::Match SymbolEncoder::Index::match(std::uint64_t word) const {
  const std::size_t slot = slot_of(word);
  const unsigned is_long = -static_cast<unsigned>((word & long_symbols[slot].mask) == long_symbols[slot].word);
  return static_cast<Match>(std::max<unsigned>(long_matches[slot] & is_long, short_matches[word & 0xffff]));
}

inline void SymbolEncoder::Index::encode_one(const char*& text, std::uint8_t*& codes) const {
  const std::uint64_t word = load_word(text);
  const Match found = match(word);
  const auto code = static_cast<std::uint8_t>(found);
  codes[0] = code;
  codes[1] = static_cast<std::uint8_t>(word);
  codes += code == SymbolTable::kEscape ? 2 : 1;
  text += found >> 8;
}

std::uint8_t* SymbolEncoder::Index::encode_stream(const char* text, const char* end, std::uint8_t* codes) const {
  while (static_cast<std::size_t>(end - text) >= kWordBytes) encode_one(text, codes);
  while (text != end) {
    const auto left = static_cast<std::size_t>(end - text);
    std::uint64_t word = 0;
    std::memcpy(&word, text, left);
    Match found = match(word);
    if (std::size_t{found} >> 8 > left) found = match_of(SymbolTable::kEscape, 1);
    *codes++ = static_cast<std::uint8_t>(found);
    if (static_cast<std::uint8_t>(found) == SymbolTable::kEscape) *codes++ = static_cast<std::uint8_t>(word);
    text += found >> 8;
  }
  return codes;
}

SymbolEncoder::SymbolEncoder(std::string_view text, Arena& arena) : index_(new(arena.allocate<Index>(1)) Index) {
  Gains gains(arena);
  choose_symbols(gains);
  const std::size_t start_count = text.size() - kPieceBytes - 2 * kWordBytes;
  for (const std::size_t& piece_count : kRoundPieces) {
    const bool is_last = &piece_count + 1 == std::end(kRoundPieces);
    const std::size_t stretch = start_count / piece_count;
    std::size_t code_bytes = 0;
    for (std::size_t piece = 0; piece < piece_count; ++piece) {
      const std::size_t start = piece * stretch + core::hash_word(piece_count << 8 | piece) % stretch;
      code_bytes += count_gains(text.data() + start, !is_last, gains);
    }
    expected_ratio_ = static_cast<double>(code_bytes) / static_cast<double>(piece_count * kPieceBytes);
    choose_symbols(gains);
  }
}

// Parses the piece with the symbols so far. Candidates are those that it uses, and each joined with the next.
std::size_t SymbolEncoder::count_gains(const char* piece, bool try_longer, Gains& gains) const {
  std::size_t code_bytes = 0;
  std::size_t previous_size = kWordBytes;
  for (const char* text = piece; text < piece + kPieceBytes; text += previous_size) {
    const std::uint64_t word = load_word(text);
    const Match found = index_->match(word);
    const std::size_t size = found >> 8;
    code_bytes += static_cast<std::uint8_t>(found) == SymbolTable::kEscape ? 2 : 1;
    gains.add(word, size);
    if (try_longer && size != 1) gains.add(word, 1);
    if (try_longer && previous_size < kWordBytes) {
      gains.add(load_word(text - previous_size), std::min(previous_size + size, kWordBytes));
    }
    previous_size = size;
  }
  return code_bytes;
}

void SymbolEncoder::choose_symbols(Gains& gains) {
  table_ = {};
  std::ranges::fill(index_->long_symbols, LongSymbol{});
  std::ranges::fill(index_->long_matches, 0);
  for (const auto& [word, size, gain] : gains.take_best()) {
    const std::size_t code = table_.symbol_count;
    if (size > 2) {
      const std::size_t slot = Index::slot_of(word);
      if (index_->long_matches[slot] != 0) continue;
      index_->long_symbols[slot] = {word, mask_of(size)};
      index_->long_matches[slot] = match_of(code, size);
    }
    table_.words[code] = word;
    table_.sizes[code] = static_cast<std::uint8_t>(size);
    if (++table_.symbol_count == SymbolTable::kMaxSymbols) break;
  }
  index_short_symbols();
}

void SymbolEncoder::index_short_symbols() {
  Match* matches = index_->short_matches;
  const auto index_size = [&](std::size_t size) {
    for (std::size_t code = 0; code < table_.symbol_count; ++code) {
      if (table_.sizes[code] == size) matches[table_.words[code]] = match_of(code, size);
    }
  };
  std::fill_n(matches, 256, match_of(SymbolTable::kEscape, 1));
  index_size(1);
  for (std::size_t second_byte = 1; second_byte < 256; ++second_byte) {
    std::copy_n(matches, 256, matches + 256 * second_byte);
  }
  index_size(2);
}

// Each code waits for the size of the one before, so several stretches of the text are encoded side by side.
std::size_t SymbolEncoder::encode(std::string_view text, std::uint8_t* codes) const {
  constexpr std::size_t kStreams = 5;
  constexpr std::size_t kStreamBytes = 2048;
  const Index& index = *index_;
  std::uint8_t* out = codes;
  for (; text.size() >= kStreams * kStreamBytes; text.remove_prefix(kStreams * kStreamBytes)) {
    std::uint8_t buffers[kStreams][2 * kStreamBytes + 1];
    const char* ins[kStreams];
    std::uint8_t* outs[kStreams];
    const auto end_of = [&](std::size_t stream) { return text.data() + (stream + 1) * kStreamBytes; };
    for (std::size_t stream = 0; stream < kStreams; ++stream) {
      ins[stream] = end_of(stream) - kStreamBytes;
      outs[stream] = buffers[stream];
    }
    for (std::size_t safe_steps = kStreamBytes / kWordBytes; safe_steps != 0;) {
      for (; safe_steps != 0; --safe_steps) {
#pragma GCC unroll 8
        for (std::size_t stream = 0; stream < kStreams; ++stream) index.encode_one(ins[stream], outs[stream]);
      }
      safe_steps = kStreamBytes;
#pragma GCC unroll 8
      for (std::size_t stream = 0; stream < kStreams; ++stream) {
        safe_steps = std::min(safe_steps, static_cast<std::size_t>(end_of(stream) - ins[stream]) / kWordBytes);
      }
    }
#pragma GCC unroll 8
    for (std::size_t stream = 0; stream < kStreams; ++stream) {
      out = index.encode_stream(ins[stream], end_of(stream), std::copy(buffers[stream], outs[stream], out));
    }
  }
  return static_cast<std::size_t>(index.encode_stream(text.data(), text.data() + text.size(), out) - codes);
}

}  // namespace tiercel
