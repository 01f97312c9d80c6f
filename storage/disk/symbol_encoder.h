// Learns a SymbolTable from a sample of a text, and turns the text into its codes.
#pragma once

#include "common/arena.h"
#include "storage/disk/symbol_table.h"

namespace tiercel {

class SymbolEncoder {
 public:
  static constexpr std::size_t kMinTextBytes = 4096;

  // The encoder lives in `arena`. The same text always gives the same table.
  SymbolEncoder(std::string_view text, Arena& arena);

  const SymbolTable& table() const { return table_; }
  // An estimate of the bytes of codes for each byte of text.
  double expected_ratio() const { return expected_ratio_; }

  // `codes` has room for twice the text and one byte. Returns how many were written.
  std::size_t encode(std::string_view text, std::uint8_t* codes) const;

 private:
  class Gains;

  // A code, and above it the number of bytes of text that it stands for.
  using Match = std::uint16_t;

  // Symbols of three bytes or more are found by a hash of the first three. A slot holds one at most.
  struct LongSymbol {
    std::uint64_t word = 1;  // Under an empty mask, nothing equals it.
    std::uint64_t mask = 0;
  };
  static constexpr int kSlotBits = 10;
  struct Index {
    LongSymbol long_symbols[1 << kSlotBits];
    Match long_matches[1 << kSlotBits];
    Match short_matches[1 << 16];  // By the next two bytes.

    static std::size_t slot_of(std::uint64_t word);
    Match match(std::uint64_t word) const;
    void encode_one(const char*& text, std::uint8_t*& codes) const;
    std::uint8_t* encode_stream(const char* text, const char* end, std::uint8_t* codes) const;
  };

  // Returns the bytes of codes that the piece would take.
  std::size_t count_gains(const char* piece, bool try_longer, Gains& gains) const;
  void choose_symbols(Gains& gains);
  void index_short_symbols();

  SymbolTable table_;
  Index* index_;
  double expected_ratio_ = 1;
};

}  // namespace tiercel
