// Bytes and numbers in other alphabets, and digests.
#include <md5.h>
#include <sha1.h>
#include <sha2.h>

#include <array>
#include <charconv>

#include "functions/families.h"
#include "functions/text_result.h"
#include "types/text.h"
#include "types/text_cursor.h"

namespace tiercel {
namespace {

using enum TypeId;
using core::Checked;
using Text = std::string_view;

constexpr Text kUpperDigits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
constexpr Text kLowerDigits = "0123456789abcdef";
constexpr Text kBase64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr Checked<Text> kInvalid = core::failure<Text>(core::Status::kInvalid);

// A digit for every `bits` bits, filled up with = to a multiple of `group`.
Text spell_bytes(Text bytes, unsigned bits, Text alphabet, Arena& arena, std::size_t group = 1) {
  const std::size_t size = ((bytes.size() * 8 + bits - 1) / bits + group - 1) / group * group;
  char* const out = allocate_result_text(size, arena);
  char* end = out;
  unsigned held = 0;
  unsigned held_bits = 0;
  const auto digit = [&](unsigned value) { return alphabet[value & ((1U << bits) - 1)]; };
  for (const char byte : bytes) {
    held = held << 8 | static_cast<unsigned char>(byte);
    for (held_bits += 8; held_bits >= bits; held_bits -= bits) *end++ = digit(held >> (held_bits - bits));
  }
  if (held_bits != 0) *end++ = digit(held << (bits - held_bits));
  std::fill(end, out + size, '=');
  return {out, size};
}

// As if `leading_bits` zeros came first. Bits that fill no byte are dropped.
Checked<Text> read_digits(Text digits, unsigned bits, unsigned leading_bits, Arena& arena) {
  char* const out = allocate_result_text((digits.size() * bits + leading_bits) / 8, arena);
  char* end = out;
  std::size_t held = 0;
  unsigned held_bits = leading_bits;
  for (const char digit : digits) {
    const std::size_t value = bits == 6 ? kBase64Digits.find(digit) : kLowerDigits.find(ascii_lower(digit));
    if (value >> bits != 0) return kInvalid;
    held = held << bits | value;
    if ((held_bits += bits) >= 8) *end++ = static_cast<char>(held >> (held_bits -= 8));
  }
  return {Text(out, end)};
}

Checked<Text> from_base64(Text text, Arena& arena) {
  if (text.size() % 4 != 0) return kInvalid;
  text.remove_suffix(text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0);
  return read_digits(text, 6, 0, arena);
}

Text spell_number(UInt128 number, unsigned radix, std::size_t min_digits, Arena& arena) {
  std::array<char, 128> digits{};
  std::size_t first = digits.size();
  for (; number != 0 || digits.size() - first < min_digits; number /= radix)
    digits[--first] = kUpperDigits[static_cast<std::size_t>(number % radix)];
  return keep_text({digits.data() + first, digits.size() - first}, arena);
}

Checked<Text> to_base(std::int64_t number, std::int32_t radix, std::int32_t min_digits, Arena& arena) {
  if (number < 0 || radix < 2 || radix > 36 || min_digits < 0 || min_digits > 64) return kInvalid;
  return {spell_number(number, radix, std::max(min_digits, 1), arena)};
}

// Negative numbers are spelt in two's complement.
template <unsigned kBits>
std::vector<ScalarFunction> spelling_overloads() {
  const Kernel bytes =
      per_row([](const Call& call, Text x) { return spell_bytes(x, kBits, kUpperDigits, call.arena); });
  return {{{kVarchar}, kVarchar, bytes},
          {{kBlob}, kVarchar, bytes},
          {{kBigInt}, kVarchar, per_row([](const Call& call, std::int64_t x) {
             return spell_number(static_cast<std::uint64_t>(x), 1U << kBits, 1, call.arena);
           })},
          {{kHugeInt}, kVarchar, per_row([](const Call& call, Int128 x) {
             return spell_number(static_cast<UInt128>(x), 1U << kBits, 1, call.arena);
           })}};
}

template <unsigned kBits>
Vector read_spelt_bytes(const Call& call) {
  return map_rows<Text>(
      call, [&](Text digits) { return read_digits(digits, kBits, (8 - digits.size() * kBits % 8) % 8, call.arena); });
}

Text url_encode(Text text, Arena& arena) {
  return join_pieces(arena, [&](auto visit) {
    for (const char& c : text) {
      const auto byte = static_cast<unsigned char>(c);
      const char escaped[] = {'%', kUpperDigits[byte >> 4], kUpperDigits[byte & 15]};
      const bool is_plain = TextCursor::is_letter(c) || TextCursor::is_digit(c) || Text("-._~").find(c) != Text::npos;
      visit(is_plain ? Text(&c, 1) : Text(escaped, 3));
    }
  });
}

Checked<Text> url_decode(Text text, Arena& arena) {
  char* const out = allocate_result_text(text.size(), arena);
  char* end = out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    const bool is_escape = text[i] == '%' && i + 2 < text.size() &&
                           std::from_chars(&text[i] + 1, &text[i] + 3, byte, 16).ptr == &text[i] + 3;
    *end++ = is_escape ? static_cast<char>(byte) : text[i];
    if (is_escape) i += 2;
  }
  return is_valid_utf8({out, end}) ? Checked<Text>{{out, end}} : kInvalid;
}

template <auto kDigest, std::size_t kTextBytes>
std::vector<ScalarFunction> digest_overloads() {
  const Kernel kernel = per_row([](const Call& call, Text bytes) {
    return Text(kDigest(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size(),
                        call.arena.allocate_text(kTextBytes)),
                kTextBytes - 1);
  });
  return {{{kVarchar}, kVarchar, kernel}, {{kBlob}, kVarchar, kernel}};
}

std::vector<ScalarFunction> checked(TypeId parameter, TypeId result, Kernel kernel) {
  return {{.parameters = {parameter}, .result = result, .kernel = kernel, .can_fail = true}};
}

void register_alphabets(FunctionRegistry& registry) {
  registry.add_scalar(
      {"hex", {"to_hex"}, "x", "An integer, or the bytes of a text or blob, in base 16.", {"hex(255)", "FF"}},
      spelling_overloads<4>());
  registry.add_scalar({"bin", {"to_binary"}, "x", "The same in base 2.", {"bin(5)", "101"}}, spelling_overloads<1>());
  registry.add_scalar({"unhex", {"from_hex"}, "text", "The blob that base 16 spells.", {"unhex('6869')", "hi"}},
                      checked(kVarchar, kBlob, read_spelt_bytes<4>));
  registry.add_scalar({"unbin", {"from_binary"}, "text", "The blob that base 2 spells.", {"unbin('1100001')", "a"}},
                      checked(kVarchar, kBlob, read_spelt_bytes<1>));
  registry.add_scalar({"to_base",
                       {},
                       "number, radix[, min_digits]",
                       "A number that is not negative, in a base from 2 to 36.",
                       {"to_base(5, 2, 8)", "00000101"}},
                      {{.parameters = {kBigInt, kInteger},
                        .result = kVarchar,
                        .kernel = per_row([](const Call& call, std::int64_t x, std::int32_t radix) {
                          return to_base(x, radix, 0, call.arena);
                        }),
                        .can_fail = true},
                       {.parameters = {kBigInt, kInteger, kInteger},
                        .result = kVarchar,
                        .kernel = per_row([](const Call& call, std::int64_t x, std::int32_t radix,
                                             std::int32_t digits) { return to_base(x, radix, digits, call.arena); }),
                        .can_fail = true}});
  registry.add_scalar({"to_base64", {"base64"}, "blob", "In base 64.", {"to_base64('hi')", "aGk="}},
                      {{{kBlob}, kVarchar, per_row([](const Call& call, Text x) {
                          return spell_bytes(x, 6, kBase64Digits, call.arena, 4);
                        })}});
  registry.add_scalar(
      {"from_base64", {}, "text", "The blob that base 64 spells.", {"from_base64('aGk=')", "hi"}},
      checked(kVarchar, kBlob, per_row([](const Call& call, Text x) { return from_base64(x, call.arena); })));
}

void register_text_encodings(FunctionRegistry& registry) {
  registry.add_scalar({"encode", {}, "text", "Its UTF-8 as a blob.", {"encode('é')", "\\xC3\\xA9"}},
                      {{{kVarchar}, kBlob, per_row([](Text x) { return x; })}});
  registry.add_scalar(
      {"decode", {}, "blob", "The text of which it is the UTF-8.", {"decode('\\xC3\\xA9'::BLOB)", "é"}},
      checked(kBlob, kVarchar, per_row([](Text x) { return is_valid_utf8(x) ? Checked<Text>{x} : kInvalid; })));
  registry.add_scalar(
      {"url_encode",
       {},
       "text",
       "With percent escapes, as a part of a URL.",
       {"url_encode('a b/é')", "a%20b%2F%C3%A9"}},
      {{{kVarchar}, kVarchar, per_row([](const Call& call, Text x) { return url_encode(x, call.arena); })}});
  registry.add_scalar(
      {"url_decode", {}, "text", "Without percent escapes.", {"url_decode('a%20b')", "a b"}},
      checked(kVarchar, kVarchar, per_row([](const Call& call, Text x) { return url_decode(x, call.arena); })));
}

}  // namespace

void register_encoding_functions(FunctionRegistry& registry) {
  register_alphabets(registry);
  register_text_encodings(registry);
  registry.add_scalar({"md5", {}, "x", "The MD5 digest of a text or blob, in base 16.", {"md5('a')[:8]", "0cc175b9"}},
                      digest_overloads<MD5Data, MD5_DIGEST_STRING_LENGTH>());
  registry.add_scalar({"sha1", {}, "x", "The SHA-1 digest.", {"sha1('a')[:8]", "86f7e437"}},
                      digest_overloads<SHA1Data, SHA1_DIGEST_STRING_LENGTH>());
  registry.add_scalar({"sha256", {}, "x", "The SHA-256 digest.", {"sha256('a')[:8]", "ca978112"}},
                      digest_overloads<SHA256Data, SHA256_DIGEST_STRING_LENGTH>());
}

}  // namespace tiercel
