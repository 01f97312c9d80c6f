#include "storage/disk/symbol_table.h"

#include <cstring>

namespace tiercel {
namespace {

constexpr std::size_t kStrideCodes = 8;

// How many of the next kStrideCodes codes come before an escape.
std::size_t count_plain_codes(const std::uint8_t* codes) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  std::uint64_t word = 0;
  std::memcpy(&word, codes, sizeof(word));
  return static_cast<std::size_t>(std::countr_zero((~word - kOnes) & word & kOnes << 7)) / 8;
}

}  // namespace

SymbolTable SymbolTable::read(RecordReader& reader) {
  SymbolTable table = {.symbol_count = reader.read_unsigned(kMaxSymbols)};
  for (std::size_t code = 0; code < table.symbol_count; ++code) {
    const std::string_view symbol = reader.read_raw(reader.read_unsigned(kMaxSymbolBytes));
    reader.expect(!symbol.empty(), "a symbol is empty");
    table.sizes[code] = static_cast<std::uint8_t>(symbol.size());
    std::memcpy(&table.words[code], symbol.data(), symbol.size());
  }
  return table;
}

void SymbolTable::write(DiskWriter& writer) const {
  writer.write_unsigned(symbol_count);
  for (std::size_t code = 0; code < symbol_count; ++code) {
    writer.write_text({reinterpret_cast<const char*>(&words[code]), sizes[code]});
  }
}

bool SymbolTable::decode(std::string_view codes, std::span<char> text) const {
  const auto* in = reinterpret_cast<const std::uint8_t*>(codes.data());
  const std::uint8_t* in_end = in + codes.size();
  char* out = text.data();
  const char* out_end = out + text.size();
  std::size_t size_flaws = 0;  // It passes kMaxSymbolBytes once a code has no symbol, and so a size of zero.
  const auto copy_symbol = [&](std::uint8_t code) {
    const std::size_t size = sizes[code];
    std::memcpy(out, &words[code], kMaxSymbolBytes);
    out += size;
    size_flaws |= size - 1;
  };
  // Whole words are stored while neither end is near.
  while (static_cast<std::size_t>(in_end - in) > kStrideCodes &&
         static_cast<std::size_t>(out_end - out) >= kStrideCodes * kMaxSymbolBytes) {
    const std::size_t plain_count = count_plain_codes(in);
    if (plain_count == kStrideCodes) [[likely]] {
#pragma GCC unroll 8
      for (std::size_t i = 0; i < kStrideCodes; ++i) copy_symbol(in[i]);
      in += kStrideCodes;
    } else {
      for (std::size_t i = 0; i < plain_count; ++i) copy_symbol(in[i]);
      *out++ = static_cast<char>(in[plain_count + 1]);
      in += plain_count + 2;
    }
  }
  while (in != in_end) {
    const std::uint8_t code = *in++;
    const bool escaped = code == kEscape;
    const std::size_t size = escaped ? 1 : sizes[code];
    if (size == 0 || (escaped && in == in_end) || size > static_cast<std::size_t>(out_end - out)) return false;
    std::memcpy(out, escaped ? static_cast<const void*>(in++) : &words[code], size);
    out += size;
  }
  return out == out_end && size_flaws < kMaxSymbolBytes;
}

}  // namespace tiercel
