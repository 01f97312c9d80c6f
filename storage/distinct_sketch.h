// A HyperLogLog sketch: it estimates the number of distinct hashes to about 2%, and two of them merge without loss.
// It is plain bytes, so it can sit inside a segment.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

namespace tiercel {

class DistinctSketch {
 public:
  void add(std::uint64_t hash) {
    const auto rank = static_cast<std::uint8_t>(std::countr_zero(hash | std::uint64_t{1} << (64 - kIndexBits)) + 1);
    std::uint8_t& known = ranks_[hash >> (64 - kIndexBits)];
    known = rank > known ? rank : known;
  }
  void merge(const DistinctSketch& other);
  double estimate() const;

  std::span<const std::uint8_t> ranks() const { return ranks_; }
  std::span<std::uint8_t> ranks() { return ranks_; }

 private:
  static constexpr int kIndexBits = 11;
  std::array<std::uint8_t, 1 << kIndexBits> ranks_{};
};

}  // namespace tiercel
