// Runs a block on the calling thread, with a fiber for each lane. A lane runs until it must wait, and a warp as far as
// it can before the next starts, in a seeded direction. So a missing barrier soon gives a wrong answer.
#include <bit>
#include <memory>
#include <utility>

#include "tests/standin/block.h"
#include "tests/standin/memory.h"

namespace tiercel::standin {

#ifdef __x86_64__

// Saves the registers that a call preserves and the stack pointer, and goes on from another such stack.
extern "C" void standin_switch_fiber(void** saved_stack, void* next_stack);
asm(R"(
  .pushsection .text
  .globl standin_switch_fiber
  .hidden standin_switch_fiber
standin_switch_fiber:
  .irp register, rbp, rbx, r12, r13, r14, r15
  push %\register
  .endr
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  .irp register, r15, r14, r13, r12, rbx, rbp
  pop %\register
  .endr
  ret
  .popsection
)");

namespace {

constexpr std::size_t kStackBytes = std::size_t{128} << 10;
constexpr std::size_t kSavedRegisters = 6;
constexpr std::uint64_t kMaxPausesInARow = 50'000'000;

struct Fiber {
  void* stack;
  const void* entry_frame;
};

// The driver's lock lets one block run at a time.
struct Running {
  const BlockRun& run;
  Block block;
  std::vector<Fiber> fibers;
  bool descending;
  unsigned current = 0;
  void* host_stack = nullptr;
  std::uint64_t pauses = 0;
}* running = nullptr;

void switch_to(unsigned next) {
  const unsigned previous = std::exchange(running->current, next);
  if (next != previous) standin_switch_fiber(&running->fibers[previous].stack, running->fibers[next].stack);
}

unsigned next_runnable() {
  const Block& block = running->block;
  const unsigned step = running->descending ? block.warp_count() - 1 : 1;
  unsigned warp = running->current / kWarpLanes;
  while (block.running_lanes(warp) == 0) warp = (warp + step) % block.warp_count();
  const std::uint32_t lanes = block.running_lanes(warp);
  return warp * kWarpLanes +
         static_cast<unsigned>(running->descending ? 31 - std::countl_zero(lanes) : std::countr_zero(lanes));
}

unsigned long meet(Meeting meeting, unsigned long value, unsigned source_lane, void* frame) {
  const unsigned thread = running->current;
  running->pauses = 0;
  running->block.arrive(thread,
                        {meeting, source_lane, value, place_in_kernel(frame, running->fibers[thread].entry_frame)});
  switch_to(next_runnable());
  return running->block.result(thread);
}

void pause() {
  require(++running->pauses < kMaxPausesInARow, "threads wait for something that never happens");
  unsigned next = running->current;
  do {
    next = (next + 1) % running->run.host.block_threads;
  } while (!running->block.is_running(next));
  switch_to(next);
}

void run_fiber() {
  running->fibers[running->current].entry_frame = __builtin_frame_address(0);
  running->run.run(running->run.arguments);
  running->block.finish(running->current);
  if (running->block.is_finished()) standin_switch_fiber(&running->fibers[running->current].stack, running->host_stack);
  switch_to(next_runnable());
}

// As if standin_switch_fiber() had been called just before run_fiber().
void* fresh_stack(unsigned thread) {
  static auto* const stacks = new std::unique_ptr<GuardedBytes>[kMaxBlockThreads];
  if (!stacks[thread]) stacks[thread] = std::make_unique<GuardedBytes>(kStackBytes, 16, Contents::kUntouched);
  // Stacks that all ended at a page would share a few cache sets.
  auto** top = reinterpret_cast<void**>(stacks[thread]->data() + kStackBytes - thread % 13 * 320);
  top[-1] = nullptr;
  top[-2] = reinterpret_cast<void*>(&run_fiber);
  return top - 2 - kSavedRegisters;
}

}  // namespace

void run_on_fibers(const BlockRun& run) {
  run.host.thread_index = [] { return running->current; };
  run.host.meet = meet;
  run.host.pause = pause;
  Running state = {run, Block(run.host.block_threads), {}, random_number() % 2 == 0};
  for (unsigned thread = 0; thread < run.host.block_threads; ++thread) state.fibers.push_back({fresh_stack(thread)});
  state.current = state.descending ? run.host.block_threads - 1 : 0;
  running = &state;
  standin_switch_fiber(&state.host_stack, state.fibers[state.current].stack);
  running = nullptr;
}

#else

void run_on_fibers(const BlockRun&) { report_violation("there are no fibers on this processor"); }

#endif

}  // namespace tiercel::standin
