#include "tests/standin/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace tiercel::standin {
namespace {

constexpr std::size_t kGuardBytes = std::size_t{64} << 10;  // A multiple of any page size.
// Only this much at each end is poisoned, so that a test may have gigabytes that it barely touches.
constexpr std::size_t kMaxPoisonBytes = std::size_t{16} << 20;

std::size_t round_up(std::size_t bytes, std::size_t unit) { return (bytes + unit - 1) / unit * unit; }

}  // namespace

GuardedBytes::GuardedBytes(std::size_t size, std::size_t alignment, Contents contents)
    : size_(size), pages_bytes_(round_up(size, static_cast<std::size_t>(getpagesize()))) {
  void* mapping =
      mmap(nullptr, pages_bytes_ + 2 * kGuardBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(mapping != MAP_FAILED, "the host has no room for {} bytes", size);
  pages_ = static_cast<unsigned char*>(mapping) + kGuardBytes;
  data_ = pages_ + pages_bytes_ - round_up(size, alignment);
  set_accessible(true);
  if (contents == Contents::kUntouched) return;
  const std::size_t poisoned = std::min(pages_bytes_, kMaxPoisonBytes);
  std::memset(pages_, kPoison, poisoned);
  if (poisoned < pages_bytes_) std::memset(pages_ + pages_bytes_ - poisoned, kPoison, poisoned);
}

GuardedBytes::~GuardedBytes() { munmap(pages_ - kGuardBytes, pages_bytes_ + 2 * kGuardBytes); }

void GuardedBytes::set_accessible(bool accessible) const {
  require(mprotect(pages_, pages_bytes_, accessible ? PROT_READ | PROT_WRITE : PROT_NONE) == 0, "mprotect failed");
}

void GuardedBytes::check_slack() const {
  const auto is_poison = [](unsigned char byte) { return byte == kPoison; };
  require(std::all_of(pages_, data_, is_poison) && std::all_of(data_ + size_, pages_ + pages_bytes_, is_poison),
          "something was written just outside an allocation of {} bytes", size_);
}

const GuardedBytes& AddressSpace::allocate(std::size_t bytes) {
  require(bytes != 0, "an allocation of no {}", name_);
  // Its key is known only once it exists, and it cannot move.
  auto node = allocations_.extract(allocations_.try_emplace(0, bytes, 256).first);
  node.key() = reinterpret_cast<Address>(node.mapped().data());
  return allocations_.insert(std::move(node)).position->second;
}

std::size_t AddressSpace::free(Address start) {
  const auto node = allocations_.extract(start);
  require(!node.empty(), "{} was freed that is not allocated", name_);
  node.mapped().set_accessible(true);
  node.mapped().check_slack();
  return node.mapped().size();
}

void* AddressSpace::resolve(Address start, std::size_t bytes) const {
  const auto later = allocations_.upper_bound(start);
  require(later != allocations_.begin() && start + bytes <= std::prev(later)->first + std::prev(later)->second.size(),
          "{} bytes at {:#x} are not in one allocation of {}", bytes, start, name_);
  return reinterpret_cast<void*>(start);
}

void AddressSpace::set_accessible(bool accessible) const {
  for (const auto& [start, bytes] : allocations_) bytes.set_accessible(accessible);
}

}  // namespace tiercel::standin
