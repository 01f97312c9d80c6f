#include "common/system.h"

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "common/container_limits.h"

namespace tiercel {
namespace {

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

}  // namespace tiercel
