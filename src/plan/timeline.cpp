#include "plan/timeline.h"

#include <algorithm>
#include <array>
#include <new>
#include <utility>

namespace tiercel {
namespace {

constexpr std::size_t kMaxSpansPerThread = 128;
constexpr double kUnseenGapSeconds = 20e-6;

thread_local Timeline* current_timeline = nullptr;

TimeSpan merged(const TimeSpan& first, const TimeSpan& second) {
  const TimeSpan& longer = first.end - first.begin >= second.end - second.begin ? first : second;
  return {longer.activity, std::min(first.begin, second.begin), second.end, first.morsel_count + second.morsel_count};
}

// Merges the shorter half of the pairs of neighbours.
void coarsen(std::vector<TimeSpan>& spans) {
  std::array<double, kMaxSpansPerThread / 2> lengths{};
  for (std::size_t i = 0; i < lengths.size(); ++i) lengths[i] = spans[2 * i + 1].end - spans[2 * i].begin;
  auto sorted = lengths;
  std::ranges::sort(sorted);
  std::size_t kept = 0;
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    if (lengths[i] <= sorted[sorted.size() / 2]) {
      spans[kept++] = merged(spans[2 * i], spans[2 * i + 1]);
    } else {
      spans[kept++] = spans[2 * i];
      spans[kept++] = spans[2 * i + 1];
    }
  }
  spans.resize(kept);
}

}  // namespace

Timeline::Timeline() : outer_(std::exchange(current_timeline, this)) {}
Timeline::~Timeline() { current_timeline = outer_; }
Timeline* Timeline::current() { return current_timeline; }

void Timeline::record(const TimeSpan& span) {
  const std::scoped_lock lock(mutex_);
  const std::size_t number =
      thread_numbers_.try_emplace(std::this_thread::get_id(), thread_numbers_.size()).first->second;
  spans_.resize(thread_numbers_.size());
  std::vector<TimeSpan>& spans = spans_[number];
  if (!spans.empty() && spans.back().activity == span.activity && span.begin - spans.back().end < kUnseenGapSeconds) {
    spans.back() = merged(spans.back(), span);
    return;
  }
  if (spans.size() == kMaxSpansPerThread) coarsen(spans);
  spans.push_back(span);
}

std::vector<std::vector<TimeSpan>> Timeline::spans() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::vector<TimeSpan>> threads = spans_;
  for (std::vector<TimeSpan>& spans : threads) std::ranges::sort(spans, {}, &TimeSpan::begin);
  return threads;
}

ScopedSpan::~ScopedSpan() {
  if (timeline_ == nullptr || span_.activity == Activity{}) return;
  span_.end = timeline_->now();
  try {
    timeline_->record(span_);
  } catch (const std::bad_alloc&) {
    // A gap in the picture is better than the end of the process.
  }
}

}  // namespace tiercel
