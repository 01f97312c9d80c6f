#include "common/system.h"

#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "common/container_limits.h"
#include "common/error.h"

namespace tiercel {
namespace {

struct StackBounds {
  std::uintptr_t lowest = 0;
  bool known = false;
};

StackBounds find_stack_bounds() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {0, true};
  void* lowest = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return {reinterpret_cast<std::uintptr_t>(lowest), true};
}

std::size_t allowed_cpu_count() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) return static_cast<std::size_t>(CPU_COUNT(&allowed));
  return static_cast<std::size_t>(sysconf(_SC_NPROCESSORS_ONLN));
}

const ContainerLimits& own_container() {
  static const ContainerLimits limits = read_container_limits("/proc/self/cgroup", "/sys/fs/cgroup");
  return limits;
}

}  // namespace

std::size_t available_cpu_count() { return std::min(allowed_cpu_count(), own_container().cpu_count); }

std::size_t physical_memory_bytes() {
  const auto page_count = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES));
  return std::min(page_count * static_cast<std::size_t>(sysconf(_SC_PAGESIZE)), own_container().memory_bytes);
}

std::int64_t process_id() { return getpid(); }

std::byte* map_pages(std::size_t bytes) {
  // Huge pages need an aligned start, so map one more and cut off the ends.
  void* mapping =
      mmap(nullptr, bytes + kHugePageBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(mapping) % kHugePageBytes;
  std::byte* pages = static_cast<std::byte*>(mapping) + lead;
  if (lead != 0) munmap(mapping, lead);
  munmap(pages + bytes, kHugePageBytes - lead);
  madvise(pages, bytes, MADV_HUGEPAGE);
  return pages;
}

void unmap_pages(std::byte* pages, std::size_t bytes) { munmap(pages, bytes); }

void discard_pages(std::byte* pages, std::size_t bytes) { madvise(pages, bytes, MADV_DONTNEED); }

void check_stack_space() {
  // Enough for the calls that do not recurse, and for unwinding.
  constexpr std::uintptr_t kReserveBytes = 96 * 1024;
  thread_local StackBounds bounds;
  if (!bounds.known) bounds = find_stack_bounds();
  // On a fiber's stack, which lies elsewhere, the difference is huge and only the stated limits apply.
  if (reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - bounds.lowest < kReserveBytes) {
    throw Error(ErrorCode::kLimitExceeded, "the statement is nested too deeply for this thread's stack");
  }
}

}  // namespace tiercel
