// Device memory: it starts poisoned, lies between guard pages, and can be touched only while stream work runs.
#pragma once

#include <map>

#include "tests/standin/machine.h"

namespace tiercel::standin {

enum class Contents : std::uint8_t { kPoisoned, kUntouched };

// Bytes that start at a multiple of `alignment` and end as near a guard page as that allows.
class GuardedBytes {
 public:
  GuardedBytes(std::size_t size, std::size_t alignment, Contents contents = Contents::kPoisoned);
  GuardedBytes(const GuardedBytes&) = delete;
  ~GuardedBytes();

  unsigned char* data() const { return data_; }
  std::size_t size() const { return size_; }
  void set_accessible(bool accessible) const;
  // Reports a write to the few bytes before the guard page. It needs access.
  void check_slack() const;

 private:
  std::size_t size_;
  std::size_t pages_bytes_;
  unsigned char* pages_;
  unsigned char* data_;
};

// Allocations by their address.
class AddressSpace {
 public:
  explicit AddressSpace(const char* name) : name_(name) {}

  const GuardedBytes& allocate(std::size_t bytes);
  // Returns its size.
  std::size_t free(Address start);
  // The bytes must lie within one allocation.
  void* resolve(Address start, std::size_t bytes) const;
  void set_accessible(bool accessible) const;
  bool empty() const { return allocations_.empty(); }

 private:
  const char* name_;
  std::map<Address, GuardedBytes> allocations_;
};

}  // namespace tiercel::standin
