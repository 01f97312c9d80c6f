// Source text to machine code, through NVRTC. It needs no device, and threads may compile at once.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "common/cache_folder.h"
#include "gpu/runtime/cuda_api.h"

namespace tiercel::gpu {

struct EmbeddedHeader {
  const char* name;  // As #include spells it.
  const char* text;
};

// Defined by cmake/EmbedHeaders.cmake.
std::span<const EmbeddedHeader> embedded_headers();

struct CompiledCode {
  std::string cubin;
  std::uint64_t spilled_bytes = 0;
  bool from_disk = false;
};

// Throws kCompile with the compiler's messages.
CompiledCode compile(const cuda::Nvrtc& nvrtc, const std::string& source, int architecture);
// The same through a folder, where the code is kept with a checksum, under a hash of all that it depends on.
CompiledCode read_or_compile(const cuda::Nvrtc& nvrtc, const std::string& source, int architecture,
                             const CacheFolder& folder);

// $TIERCEL_KERNEL_CACHE, or else tiercel/kernels among the user's caches. Empty if there is none.
std::string kernel_cache_path();

}  // namespace tiercel::gpu
