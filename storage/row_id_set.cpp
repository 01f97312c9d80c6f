#include "storage/row_id_set.h"

#include "types/mask.h"

namespace tiercel {

void RowIdSet::insert(std::span<const RowId> rows) {
  RowId number = -1;
  std::uint64_t* words = nullptr;
  for (const RowId row : rows) {
    if (row / kStretchRows != number) {
      number = row / kStretchRows;
      words = stretches_[number].data();
    }
    const auto bit = static_cast<std::size_t>(row % kStretchRows);
    size_ += test_bit(words, bit) ? 0 : 1;
    set_bit(words, bit);
  }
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
