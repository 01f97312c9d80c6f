#include <algorithm>

#include "execution/join/key_index.h"

namespace tiercel {
namespace {

class KeylessIndex final : public KeyIndex {
 public:
  explicit KeylessIndex(std::size_t row_count) : KeyIndex(row_count) {
    distinct_count_ = std::min<std::size_t>(row_count, 1);
  }

  void keep_present(Vector /*words*/, std::size_t row_count, std::uint64_t* mask, Arena& /*arena*/) const override {
    if (row_count_ == 0) std::fill_n(mask, mask_words(row_count), 0);
  }

  KeyHits find(Vector words, std::size_t row_count, std::uint64_t* mask, Arena& arena) const override {
    keep_present(words, row_count, mask, arena);
    const std::size_t count = count_set_bits(mask, row_count);
    auto* lengths = arena.allocate<RowIndex>(count);
    std::fill_n(lengths, count, static_cast<RowIndex>(row_count_));
    return {count, arena.allocate_zeroed<RowIndex>(count), lengths};
  }

  const char* name() const override { return "list"; }
};

}  // namespace

std::unique_ptr<KeyIndex> make_keyless_index(std::size_t row_count) {
  return std::make_unique<KeylessIndex>(row_count);
}

}  // namespace tiercel
