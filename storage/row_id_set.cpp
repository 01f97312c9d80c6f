#include "storage/row_id_set.h"

#include <algorithm>
#include <limits>

#include "types/mask.h"

namespace tiercel {
namespace {

constexpr RowId kWordRows = 64;

RowId word_start(RowId row) { return row & ~(kWordRows - 1); }

// The bits of the word from `start` on that stand for ids in [first, end), which overlaps it.
std::uint64_t bits_within(RowId start, RowId first, RowId end) {
  constexpr std::uint64_t kAll = ~std::uint64_t{0};
  return (kAll << std::max<RowId>(first - start, 0)) & (kAll >> (kWordRows - std::min(end - start, kWordRows)));
}

}  // namespace

// Remembers its last stretch.
class RowIdSet::WordInserter {
 public:
  explicit WordInserter(RowIdSet& set) : set_(set) {}

  void insert(RowId start, std::uint64_t bits) {
    if (start / kStretchRows != number_) {
      number_ = start / kStretchRows;
      stretch_ = &set_.stretches_.try_emplace(set_.stretches_.end(), number_)->second;
    }
    std::uint64_t& word = (*stretch_)[static_cast<std::size_t>(start % kStretchRows / kWordRows)];
    set_.size_ += static_cast<std::uint64_t>(std::popcount(bits & ~word));
    word |= bits;
  }

 private:
  RowIdSet& set_;
  RowId number_ = -1;
  Stretch* stretch_ = nullptr;
};

template <typename Visit>
void RowIdSet::for_each_word(RowId first, RowId end, const Visit& visit) const {
  for (auto stretch = stretches_.lower_bound(first / kStretchRows); stretch != stretches_.end(); ++stretch) {
    const RowId base = stretch->first * kStretchRows;
    for (RowId start = std::max(base, word_start(first)); start < base + kStretchRows; start += kWordRows) {
      if (start >= end) return;
      const std::uint64_t word = stretch->second[static_cast<std::size_t>((start - base) / kWordRows)];
      const std::uint64_t bits = word & bits_within(start, first, end);
      if (bits != 0 && !visit(start, bits)) return;
    }
  }
}

void RowIdSet::insert(std::span<const RowId> rows) {
  WordInserter inserter(*this);
  for (std::size_t i = 0; i < rows.size();) {
    const RowId start = word_start(rows[i]);
    std::uint64_t bits = 0;
    for (; i < rows.size() && word_start(rows[i]) == start; ++i) bits |= std::uint64_t{1} << (rows[i] - start);
    inserter.insert(start, bits);
  }
}

void RowIdSet::insert_range(RowId first, RowId end) {
  if (first >= end) return;
  WordInserter inserter(*this);
  for (RowId start = word_start(first); start < end; start += kWordRows) {
    inserter.insert(start, bits_within(start, first, end));
  }
}

std::optional<RowId> RowIdSet::first_from(RowId row) const {
  std::optional<RowId> found;
  for_each_word(row, std::numeric_limits<RowId>::max(), [&](RowId start, std::uint64_t bits) {
    found = start + std::countr_zero(bits);
    return false;
  });
  return found;
}

std::size_t RowIdSet::count_within(RowId first, RowId end) const {
  std::size_t count = 0;
  for_each_word(first, end, [&](RowId, std::uint64_t bits) {
    count += static_cast<std::size_t>(std::popcount(bits));
    return true;
  });
  return count;
}

void RowIdSet::list_within(RowId first, RowId end, RowId* rows) const {
  for_each_word(first, end, [&](RowId start, std::uint64_t bits) {
    for (; bits != 0; bits &= bits - 1) *rows++ = start + std::countr_zero(bits);
    return true;
  });
}

RowIdSet RowIdSet::within(RowId first, RowId end) const {
  RowIdSet part;
  WordInserter inserter(part);
  for_each_word(first, end, [&](RowId start, std::uint64_t bits) {
    inserter.insert(start, bits);
    return true;
  });
  return part;
}

bool RowIdSet::contains(RowId row) const {
  const auto found = stretches_.find(row / kStretchRows);
  return found != stretches_.end() && test_bit(found->second.data(), static_cast<std::size_t>(row % kStretchRows));
}

bool RowIdSet::intersects(const RowIdSet& other) const {
  if (other.stretches_.size() < stretches_.size()) return other.intersects(*this);
  for (const auto& [number, words] : stretches_) {
    const auto found = other.stretches_.find(number);
    if (found == other.stretches_.end()) continue;
    for (std::size_t i = 0; i < words.size(); ++i) {
      if ((words[i] & found->second[i]) != 0) return true;
    }
  }
  return false;
}

void RowIdSet::unite(const RowIdSet& other) {
  for (const auto& [number, added] : other.stretches_) {
    Stretch& words = stretches_[number];
    for (std::size_t i = 0; i < words.size(); ++i) {
      size_ += static_cast<std::uint64_t>(std::popcount(added[i] & ~words[i]));
      words[i] |= added[i];
    }
  }
}

void RowIdSet::for_each_run(std::size_t run_length, FunctionRef<void(std::span<const RowId>)> visit) const {
  std::vector<RowId> run;
  for (const auto& stretch : stretches_) {
    for_each_set_bit(stretch.second.data(), kStretchRows, [&](std::size_t bit) {
      run.push_back(stretch.first * kStretchRows + static_cast<RowId>(bit));
      if (run.size() < run_length) return;
      visit(run);
      run.clear();
    });
  }
  if (!run.empty()) visit(run);
}

}  // namespace tiercel
