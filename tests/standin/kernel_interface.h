// What a kernel that was built for the host and the stand-in know of each other. It includes nothing.
#pragma once

namespace tiercel::standin {

// Where threads wait for one another. All but the first are of a warp.
enum class Meeting : int { kBlockBarrier, kWarpBarrier, kBallot, kMatch, kShuffle };

struct KernelHost {
  unsigned block_index;
  unsigned block_threads;
  unsigned grid_blocks;
  unsigned char* launch_shared;
  unsigned (*thread_index)();
  // `frame` is the caller's stack frame, which tells from where in the kernel it came.
  unsigned long (*meet)(Meeting meeting, unsigned long value, unsigned source_lane, void* frame);
  void (*pause)();
  void (*fail)(const char* what);
};

// A module exports one for each kernel, under the kernel's name.
struct KernelEntry {
  void (*run)(const void* arguments);
  unsigned long argument_bytes;
  unsigned max_threads;
  const KernelHost** host;
  // The module's variables without an initializer, which are its blocks' shared ones.
  char* shared_begin;
  char* shared_end;
};

}  // namespace tiercel::standin
