// Text as one-byte codes for its most profitable substrings of up to 8 bytes, after the idea of FSST (Boncz, Neumann
// and Leis, 2020). It suits short strings made of recurring words, in which LZ4 finds few long matches.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "storage/disk/disk_writer.h"
#include "storage/record.h"

namespace tiercel {

struct SymbolTable {
  static constexpr std::size_t kMaxSymbols = 255;
  static constexpr std::size_t kMaxSymbolBytes = 8;
  // This code is followed by one byte of text.
  static constexpr std::uint8_t kEscape = 255;

  static SymbolTable read(RecordReader& reader);
  void write(DiskWriter& writer) const;

  // Returns false unless the codes fill `text` exactly.
  bool decode(std::string_view codes, std::span<char> text) const;

  std::size_t symbol_count = 0;
  // By code. A symbol's first byte is the lowest of its word, and the bytes past its size are zero.
  std::array<std::uint64_t, 256> words{};
  std::array<std::uint8_t, 256> sizes{};
};

}  // namespace tiercel
