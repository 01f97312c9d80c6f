#include "formats/files/text_compression.h"

#include <random>

#include "common/spool.h"
#include "source_reading.h"

namespace tiercel {
namespace {

class Compression : public testing::TestWithParam<TextCompression> {
 protected:
  std::string packed(std::string_view text) { return std::string(compress(text, GetParam(), memory_).view()); }

  // Nothing if it is refused as corrupt.
  std::optional<std::string> unpacked(std::string_view bytes) {
    Spool spool;
    SourceContext context = local_context(memory_);
    context.spool = &spool;
    SpoolWriter writer = spool.start("packed");
    writer.append(std::as_bytes(std::span(bytes)));
    try {
      const std::shared_ptr<const File> file = decompress(*std::move(writer).finish(0), GetParam(), context);
      std::string text(file->size_bytes(), 0);
      file->read(0, std::as_writable_bytes(std::span(text)));
      return text;
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::kCorruptFile);
      return std::nullopt;
    }
  }

  std::string noise(std::size_t size, unsigned letters) {
    std::string text(size, 0);
    for (char& c : text) c = static_cast<char>(random_() % letters);
    return text;
  }

  MemoryPool memory_;
  std::minstd_rand random_{7};
};

TEST_P(Compression, JoinsMembersOfAnySize) {
  std::string text;
  std::string bytes;
  for (const std::size_t size : {1 << 20, 0, 1, 1'500'000, 7, 0, 70'000}) {
    const std::string member = noise(size, size % 3 == 0 ? 256 : 4);
    text += member;
    bytes += packed(member);
    EXPECT_TRUE(unpacked(bytes) == text) << size;
  }
  EXPECT_TRUE(unpacked(bytes + std::string(512, 0)) == text);
}

TEST_P(Compression, RefusesAFileThatIsCutShortOrGoesOn) {
  const std::string bytes = packed(noise(300, 4));
  for (std::size_t size = 1; size < bytes.size(); ++size)
    EXPECT_EQ(unpacked(bytes.substr(0, size)), std::nullopt) << size;
  for (const char* more : {"x", "more rows, which were appended as plain text"})
    EXPECT_EQ(unpacked(bytes + more), std::nullopt);
}

TEST_P(Compression, NeverGivesOtherTextForADamagedByte) {
  const std::string text = noise(300, 4);
  const std::string bytes = packed(text);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    std::string damaged = bytes;
    damaged[i] = static_cast<char>(damaged[i] ^ (1 << i % 8));
    EXPECT_EQ(unpacked(damaged).value_or(text), text) << i;
  }
}

INSTANTIATE_TEST_SUITE_P(Both, Compression, testing::Values(TextCompression::kGzip, TextCompression::kZstd));

}  // namespace
}  // namespace tiercel
