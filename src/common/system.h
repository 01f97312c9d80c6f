// What the engine asks of the operating system, apart from files.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tiercel {

// The processors that this process may run on, and the memory that it may fill: the machine's, or its container's.
std::size_t available_cpu_count();
std::size_t physical_memory_bytes();
std::int64_t process_id();

// Address space backed by huge pages on first touch, or nullptr. `bytes` is a multiple of kHugePageBytes.
inline constexpr std::size_t kHugePageBytes = std::size_t{2} << 20;
std::byte* map_pages(std::size_t bytes);
void unmap_pages(std::byte* pages, std::size_t bytes);
// Frees the memory behind mapped pages and keeps their addresses.
void discard_pages(std::byte* pages, std::size_t bytes);

// Every recursion over user input calls it. Throws kLimitExceeded if the stack is nearly used up, or kInterrupted.
void check_stack_space();

}  // namespace tiercel
