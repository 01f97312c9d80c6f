// Damage that no checksum stands in front of, for testing decoders.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "common/error.h"

namespace tiercel::test {

// Whether `decode` throws, which it may do only with kCorruptFile.
inline bool is_refused(const std::function<void()>& decode) {
  try {
    decode();
    return false;
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::kCorruptFile) << error.what();
    return true;
  }
}

// Cuts the bytes, and changes one, at each of the first places and at some of the rest. A cut must be refused. A change
// may give other values, and `decode` then checks that they are safe to use.
inline void decode_damaged_copies(const std::string& bytes, const std::function<void(std::string_view)>& decode) {
  constexpr std::size_t kDensePlaces = 48;
  // The copy has no spare byte, so that a sanitizer sees any read past its end.
  const auto is_copy_refused = [&](std::string_view damaged) {
    const std::vector<char> copy(damaged.begin(), damaged.end());
    return is_refused([&] { decode({copy.data(), copy.size()}); });
  };
  ASSERT_FALSE(is_copy_refused(bytes));
  for (std::size_t place = 0; place < bytes.size(); place += place < kDensePlaces ? 1 : 1 + bytes.size() / 20) {
    SCOPED_TRACE(testing::Message() << "at byte " << place << " of " << bytes.size());
    ASSERT_TRUE(is_copy_refused(bytes.substr(0, place)));
    for (const int flipped_bits : {0x01, 0x24, 0x80, 0xff}) {
      std::string damaged = bytes;
      damaged[place] = static_cast<char>(damaged[place] ^ flipped_bits);
      is_copy_refused(damaged);
    }
  }
}

}  // namespace tiercel::test
