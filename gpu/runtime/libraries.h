// Finds and loads CUDA's libraries, once in a process and only when asked. Each function throws kUnavailable with the
// reason. TIERCEL_CUDA_LIBRARY names one library to take the place of them all.
#pragma once

#include <string>

#include "gpu/runtime/cuda_api.h"

namespace tiercel::gpu {

class Context;

// Initialised.
const cuda::Driver& load_driver();
// One whose code the driver runs.
const cuda::Nvrtc& load_nvrtc();
// Opened, with that context current. It stays open, since a host program may use it too.
const cuda::CuFile& load_cufile(Context& context);
// The newest up to that major version, whatever TIERCEL_CUDA_LIBRARY says. It needs no driver.
cuda::Nvrtc find_installed_nvrtc(int max_major_version);

// "CUDA_ERROR_OUT_OF_MEMORY", for example.
std::string error_name(const cuda::Driver& driver, cuda::Result result);

}  // namespace tiercel::gpu
