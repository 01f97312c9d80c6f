// What a test can ask of the stand-in, through its exported function tiercel_standin_controls().
#pragma once

#include <atomic>
#include <cstdint>

namespace tiercel::standin {

struct Controls {
  // Of the driver's calls from now on, the n-th fails, counting from 1: an allocation for lack of memory, and any other
  // as a fault. Calls that release something are not counted. With 0, none does.
  std::atomic<std::uint64_t> calls_to_failure = 0;
  // The same for cuFile's calls, and whether all of those fail.
  std::atomic<std::uint64_t> file_calls_to_failure = 0;
  std::atomic<bool> refuses_files = false;
  // How long each wait, and each read of cuFile's, sleeps first.
  std::atomic<std::uint64_t> stall_milliseconds = 0;
  // One real thread for each lane, in place of fibers. Sanitizer builds always have that.
  std::atomic<bool> real_threads = false;

  // To be read.
  std::atomic<std::uint64_t> device_bytes = 0;
  std::atomic<std::uint64_t> allocation_calls = 0;  // Of device or pinned memory.
  std::atomic<std::uint64_t> launches = 0;
};

}  // namespace tiercel::standin
