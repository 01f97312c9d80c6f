// What is known of each probe row when a build side is joined one chunk at a time, with a pass over the same probe
// batches for each. A row's fate, such as having no match, is settled in the last pass.
#pragma once

#include "functions/aggregate/group_array.h"
#include "types/mask.h"

namespace tiercel {

class ProbeHistory {
 public:
  explicit ProbeHistory(MemoryPool& memory) : words_(memory) {}

  void start_pass(bool is_last) {
    is_last_pass_ = is_last;
    next_word_ = 0;
  }
  bool is_last_pass() const { return is_last_pass_; }

  // Unites a mask with those that earlier passes gave at the same turn. Returns whether it had a row in common with
  // them.
  bool unite(std::uint64_t* mask, std::size_t row_count) {
    words_.resize_zeroed(std::max(words_.size(), next_word_ + mask_words(row_count)));
    std::uint64_t common = 0;
    for (std::size_t i = 0; i < mask_words(row_count); ++i) {
      std::uint64_t& known = words_.data()[next_word_++];
      common |= known & mask[i];
      mask[i] = known |= mask[i];
    }
    return common != 0;
  }

 private:
  GroupArray<std::uint64_t> words_;
  std::size_t next_word_ = 0;
  bool is_last_pass_ = false;
};

}  // namespace tiercel
