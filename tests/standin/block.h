// The threads of one block, as they arrive at barriers, votes and shuffles. It does no waiting and takes no lock:
// fibers.cpp and threads.cpp do that, each in its own way.
#pragma once

#include <vector>

#include "tests/standin/kernel_interface.h"
#include "tests/standin/machine.h"

namespace tiercel::standin {

inline constexpr unsigned kWarpLanes = 32;
inline constexpr unsigned kMaxBlockThreads = 1024;

struct Arrival {
  Meeting meeting;
  unsigned source_lane;
  std::uint64_t value;
  std::uint64_t place;  // From place_in_kernel().
};

// A hash of the calls between the kernel's entry, whose frame is `entry_frame`, and `frame`.
std::uint64_t place_in_kernel(void* frame, const void* entry_frame);

class Block {
 public:
  explicit Block(unsigned thread_count);

  // The thread stops running. The last of a warp or a block to arrive has them all run again, and gets true.
  bool arrive(unsigned thread, const Arrival& arrival);
  void finish(unsigned thread);

  std::uint64_t result(unsigned thread) const { return results_[thread]; }
  std::uint32_t running_lanes(unsigned warp) const { return running_lanes_[warp]; }
  bool is_running(unsigned thread) const {
    return (running_lanes_[thread / kWarpLanes] >> thread % kWarpLanes & 1) != 0;
  }
  bool is_finished() const { return finished_ == arrivals_.size(); }
  unsigned warp_count() const { return static_cast<unsigned>(running_lanes_.size()); }

 private:
  void stop(unsigned thread);
  void release(unsigned first, unsigned count);
  std::uint64_t outcome_for(unsigned thread) const;
  void check_progress() const;

  std::vector<Arrival> arrivals_;
  std::vector<std::uint64_t> results_;
  std::vector<std::uint32_t> running_lanes_;
  std::vector<unsigned> waiting_in_warp_;
  unsigned waiting_in_block_ = 0;
  unsigned running_;
  unsigned finished_ = 0;
};

// One block of a launch. Its runner fills in the host's functions for waiting.
struct BlockRun {
  KernelHost& host;
  void (*run)(const void* arguments);
  const void* arguments;
};

// Fibers exist only on x86-64, and never under a sanitizer.
#ifdef __x86_64__
inline constexpr bool kHasFibers = !kSanitized;
#else
inline constexpr bool kHasFibers = false;
#endif

void run_on_fibers(const BlockRun& run);
void run_on_threads(const BlockRun& run);

}  // namespace tiercel::standin
