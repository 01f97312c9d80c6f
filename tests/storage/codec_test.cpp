// The codecs of integers and of bytes. Literal bytes here follow docs/segment-format.md, and must never change.
#include <gtest/gtest.h>

#include "byte_damage.h"
#include "common/simd.h"
#include "storage/disk/byte_codec.h"
#include "storage/disk/integer_codec.h"
#include "storage/disk/symbol_encoder.h"
#include "test_tables.h"

namespace tiercel::test {
namespace {

using namespace std::string_literals;

constexpr char kCanary = 0x5a;

template <typename T>
class IntegerCodec : public testing::Test {
 protected:
  using Values = std::vector<T>;
  static constexpr int kBits = sizeof(T) * 8;

  ~IntegerCodec() override { set_simd_level(supported_simd_levels().back()); }

  T random_bits(int bit_count) { return bit_count == 0 ? 0 : static_cast<T>(random_.next() >> (64 - bit_count)); }
  static T wrapping_sum(T a, T b) {
    return static_cast<T>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
  }

  Values offsets(std::size_t count, int bit_count) {
    const T base = bit_count == kBits ? 0 : random_bits(kBits - bit_count - 1);
    Values values(count);
    for (T& value : values) value = wrapping_sum(base, random_bits(bit_count));
    return values;
  }

  // They wrap around in the lane.
  Values steps(std::size_t count, int bit_count) {
    Values values(count, random_bits(kBits));
    for (std::size_t i = 1; i < count; ++i) values[i] = wrapping_sum(values[i - 1], random_bits(bit_count));
    return values;
  }

  Values runs(std::size_t count) {
    Values values(count, random_bits(kBits));
    for (std::size_t i = 1; i < count; ++i) values[i] = random_.below(40) == 0 ? random_bits(kBits) : values[i - 1];
    return values;
  }

  std::string compress(const Values& values) {
    DiskWriter writer(memory_);
    compress_integers(flat_vector(values.data()), values.size(), writer);
    return std::string(writer.text());
  }

  static Values expand(std::string_view bytes, std::size_t count) {
    const std::size_t allowed = (count * sizeof(T) + 63) / 64 * 64 / sizeof(T);
    Values values(allowed + 1, kCanary);
    RecordReader reader(bytes, "test");
    expand_integers(reader, lane_of<T>(), count, values.data());
    EXPECT_EQ(values.back(), kCanary);
    reader.expect(reader.at_end(), "bytes to spare");
    values.resize(count);
    return values;
  }

  // Returns the size, once every kind of processor has written the same bytes and read them back.
  std::size_t round_trip(const Values& values) {
    const std::string bytes = compress(values);
    for (const SimdLevel level : supported_simd_levels()) {
      set_simd_level(level);
      EXPECT_TRUE(compress(values) == bytes) << simd_level_name(level);
      EXPECT_TRUE(expand(bytes, values.size()) == values) << simd_level_name(level);
    }
    return bytes.size();
  }

  MemoryPool memory_;
  Random random_{1};
};

using IntegerTypes = testing::Types<std::int8_t, std::int16_t, std::int32_t, std::int64_t>;
TYPED_TEST_SUITE(IntegerCodec, IntegerTypes);

TYPED_TEST(IntegerCodec, PacksEveryWidthAtTheEdgesOfRowsAndBlocks) {
  for (int bit_count = 0; bit_count <= this->kBits; ++bit_count) {
    for (const std::size_t count : {0, 1, 2, 7, 63, 64, 65, 2047, 2049}) {
      SCOPED_TRACE(testing::Message() << count << " values of " << bit_count << " bits");
      const std::size_t max_bytes = count * bit_count / 8 + 160;
      ASSERT_LE(this->round_trip(this->offsets(count, bit_count)), max_bytes);
      ASSERT_LE(this->round_trip(this->steps(count, bit_count)), max_bytes + count / 8);
    }
  }
}

TYPED_TEST(IntegerCodec, StoresLongRunsOnce) {
  for (const std::size_t count : {500, 2048, 5000}) {
    EXPECT_LE(this->round_trip(this->runs(count)), count * sizeof(TypeParam) / 8 + 160);
  }
}

TYPED_TEST(IntegerCodec, KeepsTheExtremesOfTheLane) {
  using Limits = std::numeric_limits<TypeParam>;
  this->round_trip({Limits::min(), Limits::max(), Limits::min(), 0, -1, Limits::max()});
  this->round_trip({Limits::max() - 1, Limits::max(), Limits::min(), Limits::min() + 1});
}

TYPED_TEST(IntegerCodec, StaysWithinBoundsOnDamagedBytes) {
  for (const auto& values : {this->offsets(2100, 5), this->steps(2100, 2), this->runs(2100)}) {
    decode_damaged_copies(this->compress(values), [&](std::string_view bytes) { this->expand(bytes, values.size()); });
  }
}

using IntegerFormat = IntegerCodec<std::int32_t>;

TEST_F(IntegerFormat, LaysBitsAcrossTheLanesOfARow) {
  std::string row(64, '\0');
  row[0] = 0b10'01;  // Values 0 and 16.
  row[4] = 0b11;     // Value 1.
  Values expected(17, -3);
  expected[0] = -2, expected[1] = 0, expected[16] = -1;
  EXPECT_EQ(expand("\x00\x05\x02"s + row, 17), expected);
}

TEST_F(IntegerFormat, SumsStepsAndRepeatsRuns) {
  EXPECT_EQ(expand("\x01\x06\x00\x14"s, 3), (Values{13, 16, 19}));
  const std::string two_runs = "\x02\x02\x01\x0e\x00\x00\x01\x04\x00\x00"s;  // 7 and 14, ending at 2 and 4.
  EXPECT_EQ(expand(two_runs, 4), (Values{7, 7, 14, 14}));
  EXPECT_TRUE(is_refused([&] { expand(two_runs, 3); }));
  EXPECT_TRUE(is_refused([&] { expand(two_runs, 5); }));
}

TEST_F(IntegerFormat, RefusesUnknownFormsAndWidths) {
  EXPECT_TRUE(is_refused([] { expand("\x03\x00\x00"s, 1); }));
  EXPECT_TRUE(is_refused([] { expand("\x00\x00\x21"s + std::string(128, '\0'), 1); }));
  EXPECT_TRUE(is_refused([] { expand("\x02\x01\x02\x01"s + std::string(16, '\0'), 1); })) << "runs of runs";
}

class ByteCodec : public testing::Test {
 protected:
  enum Codec : char { kNone, kLz4, kSymbols };

  std::string noise(std::size_t size) {
    std::string bytes(size, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random_.next());
    return bytes;
  }

  std::string repeats(std::size_t size) {
    std::string bytes = noise(100);
    while (bytes.size() < size) bytes += bytes;
    return bytes.substr(0, size);
  }

  // With a stray byte here and there, which needs an escape.
  std::string words(std::size_t size) {
    constexpr std::string_view kWords[] = {"the ", "falcon ",  "stoops ",  "at ",
                                           "a ",   "grouse, ", "\xff\xff", {"\0\0\0", 3}};
    std::string text;
    while (text.size() < size) text += random_.below(300) == 0 ? noise(1) : kWords[random_.below(std::size(kWords))];
    return text.substr(0, size);
  }

  std::string compress(std::string_view text) {
    DiskWriter writer(memory_);
    compress_text(text, writer);
    return std::string(writer.text());
  }

  static std::string expand(std::string_view bytes, std::size_t size) {
    std::string text(size + 1, kCanary);
    RecordReader reader(bytes, "test");
    expand_bytes(reader, std::as_writable_bytes(std::span(text).first(size)));
    EXPECT_EQ(text.back(), kCanary);
    reader.expect(reader.at_end(), "bytes to spare");
    return text.substr(0, size);
  }

  MemoryPool memory_;
  Random random_{2};
};

TEST_F(ByteCodec, RoundTripsAtTheEdgesOfChunks) {
  constexpr std::size_t kChunk = 1 << 18;
  for (const std::size_t size : {0UL, 1UL, 31UL, 32UL, 65'535UL, 65'536UL, kChunk, kChunk + 1, 2 * kChunk + 10'247}) {
    for (const std::string& text : {noise(size), repeats(size), words(size), words(size / 2) + noise(size / 2)}) {
      ASSERT_TRUE(expand(compress(text), text.size()) == text) << size << " bytes";
    }
  }
}

TEST_F(ByteCodec, ChoosesTheSmallestCodec) {
  constexpr std::size_t kSize = 100'000;
  EXPECT_EQ(compress(noise(kSize))[0], kNone);
  EXPECT_EQ(compress(repeats(kSize))[0], kLz4);
  const std::string symbols = compress(words(kSize));
  EXPECT_EQ(symbols[0], kSymbols);
  EXPECT_LT(symbols.size(), kSize / 4);
}

TEST_F(ByteCodec, StaysWithinBoundsOnDamagedBytes) {
  for (const std::string& text : {noise(300), repeats(3000), words(70'000)}) {
    decode_damaged_copies(compress(text), [&](std::string_view bytes) { expand(bytes, text.size()); });
  }
}

TEST_F(ByteCodec, SymbolsEncodeTextThatTheyWereNotLearntFrom) {
  Arena arena(memory_);
  for (const std::string& sample : {words(SymbolEncoder::kMinTextBytes), std::string(5000, '\0'), noise(5000)}) {
    const SymbolEncoder encoder(sample, arena);
    for (std::size_t size = 0; size < 30'000; size += size < 80 ? 1 : 5080) {
      for (const std::string& text : {words(size), noise(size), std::string(size, '\0')}) {
        std::string codes(2 * size + 1, '\0');
        codes.resize(encoder.encode(text, reinterpret_cast<std::uint8_t*>(codes.data())));
        std::string decoded(size, kCanary);
        ASSERT_TRUE(encoder.table().decode(codes, decoded) && decoded == text) << size << " bytes";
      }
    }
  }
}

TEST_F(ByteCodec, ReadsSymbolsAndEscapes) {
  const std::string table = "\x02\x02\x02xy\x01z"s;
  EXPECT_EQ(expand(table + "\x05\0\0\0\x01\x00\xff!\x00"s, 6), "zxy!xy");
  EXPECT_TRUE(is_refused([&] { expand(table + "\x02\0\0\0\x01\x00"s, 2); })) << "too much text";
  EXPECT_TRUE(is_refused([&] { expand(table + "\x02\0\0\0\x01\x00"s, 4); })) << "too little text";
  EXPECT_TRUE(is_refused([&] { expand(table + "\x02\0\0\0\x01\xff"s, 2); })) << "an escape with no byte";
  EXPECT_TRUE(is_refused([&] { expand(table + "\x02\0\0\0\x01\x02"s, 2); })) << "a code with no symbol";
  const std::string many_z(99, '\x01');
  EXPECT_TRUE(is_refused([&] { expand(table + "\x64\0\0\0\x02"s + many_z, 99); })) << "the same, far from the end";
  EXPECT_TRUE(is_refused([&] { expand("\x03"s, 0); })) << "an unknown codec";
}

}  // namespace
}  // namespace tiercel::test
