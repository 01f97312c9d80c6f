#include "tests/standin/block.h"

#include <algorithm>

namespace tiercel::standin {

// Kernels are built without optimization, so each call has a frame, which starts with its caller's and with the
// return address.
std::uint64_t place_in_kernel(void* frame, const void* entry_frame) {
  std::uint64_t place = 0;
  for (auto* link = static_cast<void**>(frame); link < entry_frame; link = static_cast<void**>(link[0])) {
    place = place * 0x9e3779b97f4a7c15 + reinterpret_cast<std::uintptr_t>(link[1]);
    if (link[0] <= link) break;
  }
  return place;
}

Block::Block(unsigned thread_count)
    : arrivals_(thread_count),
      results_(thread_count),
      running_lanes_(thread_count / kWarpLanes, ~0U),
      waiting_in_warp_(thread_count / kWarpLanes),
      running_(thread_count) {}

void Block::stop(unsigned thread) {
  running_lanes_[thread / kWarpLanes] &= ~(1U << thread % kWarpLanes);
  --running_;
}

bool Block::arrive(unsigned thread, const Arrival& arrival) {
  arrivals_[thread] = arrival;
  stop(thread);
  const bool whole_block = arrival.meeting == Meeting::kBlockBarrier;
  const auto count = static_cast<unsigned>(whole_block ? arrivals_.size() : kWarpLanes);
  unsigned& waiting = whole_block ? waiting_in_block_ : waiting_in_warp_[thread / kWarpLanes];
  if (++waiting < count) {
    check_progress();
    return false;
  }
  waiting = 0;
  release(whole_block ? 0 : thread - thread % kWarpLanes, count);
  return true;
}

void Block::finish(unsigned thread) {
  stop(thread);
  ++finished_;
  check_progress();
}

void Block::check_progress() const {
  if (running_ != 0 || is_finished()) return;
  report_violation(
      fmt::format("divergence: of {} threads, {} wait at a barrier, {} at a vote or shuffle, and {} have returned",
                  arrivals_.size(), waiting_in_block_, arrivals_.size() - waiting_in_block_ - finished_, finished_));
}

void Block::release(unsigned first, unsigned count) {
  const Arrival& leader = arrivals_[first];
  std::uint64_t agreeing = 0;
  std::uint64_t ballot = 0;
  for (unsigned i = 0; i < count; ++i) {
    const Arrival& arrival = arrivals_[first + i];
    if (arrival.place != leader.place || arrival.meeting != leader.meeting) {
      report_violation(fmt::format("divergence: threads {} and {} wait at different places", first, first + i));
    }
    agreeing += arrival.value != 0;
    ballot |= std::uint64_t{arrival.value != 0} << i % kWarpLanes;
  }
  for (unsigned thread = first; thread < first + count; ++thread) {
    results_[thread] = leader.meeting == Meeting::kBlockBarrier ? agreeing
                       : leader.meeting == Meeting::kBallot     ? ballot
                                                                : outcome_for(thread);
  }
  std::fill_n(running_lanes_.begin() + first / kWarpLanes, count / kWarpLanes, ~0U);
  running_ += count;
}

std::uint64_t Block::outcome_for(unsigned thread) const {
  const Arrival& own = arrivals_[thread];
  const Arrival* warp = &own - thread % kWarpLanes;
  if (own.meeting != Meeting::kMatch) return warp[own.source_lane % kWarpLanes].value;
  std::uint64_t lanes = 0;
  for (unsigned lane = 0; lane < kWarpLanes; ++lane) lanes |= std::uint64_t{warp[lane].value == own.value} << lane;
  return lanes;
}

}  // namespace tiercel::standin
