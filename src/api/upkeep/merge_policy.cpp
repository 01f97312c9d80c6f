#include "api/upkeep/merge_policy.h"

#include <algorithm>
#include <map>

namespace tiercel {
namespace {

// Four runs then hold 10,000 times the rows of an insert.
constexpr std::uint64_t kRunRatio = 10;
constexpr std::size_t kMaxFinishedRuns = 4;
// More arise only where merges have fallen behind, or a table has just been given its order.
constexpr std::size_t kMaxRuns = 12;

// Row groups [first, end), which are merged whole: one, or all along one curve.
struct Part {
  std::string_view low;
  std::string_view high;
  std::size_t first;
  std::size_t end;
  std::uint64_t row_count;
  bool needs_sorting;
  double density = 0;   // Its share of the rows of all parts that it overlaps.
  std::size_t run = 0;  // kMaxRuns if it fits into none.
  bool is_taken = false;
};
using Parts = std::vector<Part*>;

// A row group with a single key is as good as it can be, and no part. The parts come in order of their low ends.
std::vector<Part> list_parts(std::span<const SurveyedGroup> groups, const MergePolicy& policy) {
  std::vector<Part> parts;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const auto& [span, row_count, is_large] = groups[i];
    if (!span || span->low == span->high) continue;
    const bool follows = policy.has_curve && !parts.empty() && parts.back().end == i && groups[i - 1].span->is_sorted &&
                         span->place_in_run > groups[i - 1].span->place_in_run;
    if (!follows) {
      parts.push_back({span->low, span->high, i, i, 0, !span->is_sorted && (is_large || policy.finishes)});
    }
    Part& part = parts.back();
    part.low = std::min<std::string_view>(part.low, span->low);
    part.high = std::max<std::string_view>(part.high, span->high);
    part.row_count += row_count;
    ++part.end;
  }
  std::ranges::stable_sort(parts, {}, &Part::low);
  return parts;
}

Parts pointers_to(std::span<Part> parts) {
  Parts pointers;
  for (Part& part : parts) pointers.push_back(&part);
  return pointers;
}

// A part overlaps those that begin before its end, but for those that end before its beginning.
void measure_densities(std::span<Part> parts) {
  Parts by_high = pointers_to(parts);
  std::ranges::stable_sort(by_high, {}, &Part::high);
  std::vector<std::uint64_t> begun = {0};
  std::vector<std::uint64_t> ended = {0};
  for (const Part& part : parts) begun.push_back(begun.back() + part.row_count);
  for (const Part* part : by_high) ended.push_back(ended.back() + part->row_count);
  for (Part& part : parts) {
    const std::uint64_t overlapped =
        begun[std::ranges::lower_bound(parts, part.high, {}, &Part::low) - parts.begin()] -
        ended[std::ranges::upper_bound(by_high, part.low, {}, &Part::high) - by_high.begin()];
    part.density = static_cast<double>(part.row_count) / static_cast<double>(overlapped);
  }
}

class Run {
 public:
  Parts overlapping(std::string_view low, std::string_view high) const {
    Parts found;
    for (auto next = by_high_.upper_bound(low); next != by_high_.end() && next->second->low < high; ++next) {
      found.push_back(next->second);
    }
    return found;
  }

  bool try_add(Part& part) {
    const auto next = by_high_.upper_bound(part.low);
    if (next != by_high_.end() && next->second->low < part.high) return false;
    by_high_.emplace_hint(next, part.high, &part);
    return true;
  }

 private:
  std::map<std::string_view, Part*> by_high_;
};

std::uint64_t count_rows(const Parts& parts) {
  std::uint64_t row_count = 0;
  for (const Part* part : parts) row_count += part->row_count;
  return row_count;
}

class MergePlanner {
 public:
  MergePlanner(std::span<const SurveyedGroup> groups, const MergePolicy& policy)
      : policy_(policy), parts_(list_parts(groups, policy)) {}

  std::vector<Merge> plan() {
    measure_densities(parts_);
    Parts by_density = pointers_to(parts_);
    std::ranges::stable_sort(by_density, std::greater(), &Part::density);
    for (Part* part : by_density) place(*part);

    const bool is_unfinished = policy_.finishes && runs_.size() > kMaxFinishedRuns;
    collapse_runs_from(is_unfinished ? kMaxFinishedRuns - 1 : kMaxRuns);
    std::for_each(by_density.rbegin(), by_density.rend(), [&](Part* part) { sink(*part); });
    for (Part& part : parts_) {
      if (part.needs_sorting && !part.is_taken) take({&part});
    }
    return std::move(merges_);
  }

 private:
  void place(Part& part) {
    for (; part.run < kMaxRuns; ++part.run) {
      if (part.run == runs_.size()) runs_.emplace_back();
      if (runs_[part.run].try_add(part)) return;
    }
  }

  // Makes one run of all from this one on, whatever their sizes.
  void collapse_runs_from(std::size_t first_run) {
    Parts chain;
    std::string_view high;
    std::uint64_t row_count = 0;
    const auto end_chain = [&] {
      if (chain.size() > 1) take(chain);
      chain.clear();
      high = {};
      row_count = 0;
    };
    for (Part& part : parts_) {
      if (part.run < first_run) continue;
      if (part.low >= high || (chain.size() > 1 && row_count + part.row_count > policy_.merge_rows)) end_chain();
      chain.push_back(&part);
      high = std::max(high, part.high);
      row_count += part.row_count;
    }
    end_chain();
  }

  // Merges a part into each denser run in turn that is not too dense for what has come together so far.
  void sink(Part& part) {
    if (part.is_taken) return;
    Parts chosen = {&part};
    std::string_view low = part.low;
    std::string_view high = part.high;
    for (std::size_t run = part.run; run-- > 0;) {
      const Parts below = runs_[run].overlapping(low, high);
      const std::uint64_t own_rows = count_rows(chosen);
      const std::uint64_t their_rows = count_rows(below);
      if (below.empty() || their_rows > kRunRatio * own_rows || std::ranges::any_of(below, &Part::is_taken)) continue;
      if (own_rows + their_rows > (chosen.size() > 1 ? policy_.merge_rows : policy_.max_rows)) continue;
      chosen.insert(chosen.end(), below.begin(), below.end());
      low = std::min(low, below.front()->low);
      high = std::max(high, below.back()->high);
    }
    if (chosen.size() > 1) take(chosen);
  }

  void take(const Parts& parts) {
    Merge merge{.row_count = count_rows(parts)};
    if (merge.row_count > policy_.max_rows) return;
    for (Part* part : parts) {
      part->is_taken = true;
      for (std::size_t group = part->first; group < part->end; ++group) merge.groups.push_back(group);
    }
    std::ranges::sort(merge.groups);
    merges_.push_back(std::move(merge));
  }

  const MergePolicy& policy_;
  std::vector<Part> parts_;
  std::vector<Run> runs_;
  std::vector<Merge> merges_;
};

}  // namespace

std::vector<Merge> plan_merges(std::span<const SurveyedGroup> groups, const MergePolicy& policy) {
  return MergePlanner(groups, policy).plan();
}

}  // namespace tiercel
