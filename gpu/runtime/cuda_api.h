// The entry points of the CUDA driver, NVRTC and cuFile that Tiercel calls, under their versioned names. They are
// declared here so that the build needs no toolkit; a test compares them with NVIDIA's headers.
#pragma once

#include <cstddef>

namespace tiercel::gpu::cuda {

using Result = int;
using Handle = void*;  // A context, stream, event, module, function or program.
using Address = unsigned long long;

inline constexpr Result kSuccess = 0;
inline constexpr Result kErrorOutOfMemory = 2;
inline constexpr Result kErrorNoDevice = 100;
inline constexpr Result kErrorNotFound = 500;
inline constexpr Result kErrorLaunchFailed = 719;

inline constexpr int kDeviceMultiprocessorCount = 16;
inline constexpr int kDeviceLevel2CacheBytes = 38;
inline constexpr int kDeviceArchitectureMajor = 75;
inline constexpr int kDeviceArchitectureMinor = 76;
inline constexpr int kDeviceMaxSharedBytes = 97;

inline constexpr int kFunctionStaticSharedBytes = 1;
inline constexpr int kFunctionLocalBytes = 3;
inline constexpr int kFunctionRegisters = 4;
inline constexpr int kFunctionMaxLaunchSharedBytes = 8;

inline constexpr unsigned kStreamNonBlocking = 1;
inline constexpr unsigned kEventBlockingSync = 1;
inline constexpr unsigned kEventDisableTiming = 2;

// The keys of cuLaunchKernel's last parameter.
inline constexpr std::size_t kLaunchArguments = 1;
inline constexpr std::size_t kLaunchArgumentBytes = 2;

// F(name, parameters). Each returns a Result.
#define TIERCEL_DRIVER_FUNCTIONS(F)                                                \
  F(cuInit, (unsigned))                                                            \
  F(cuGetErrorName, (Result, const char**))                                        \
  F(cuDriverGetVersion, (int*))                                                    \
  F(cuDeviceGetCount, (int*))                                                      \
  F(cuDeviceGet, (int*, int))                                                      \
  F(cuDeviceGetName, (char*, int, int))                                            \
  F(cuDeviceGetAttribute, (int*, int, int))                                        \
  F(cuDeviceTotalMem_v2, (std::size_t*, int))                                      \
  F(cuDevicePrimaryCtxRetain, (Handle*, int))                                      \
  F(cuDevicePrimaryCtxRelease_v2, (int))                                           \
  F(cuCtxPushCurrent_v2, (Handle))                                                 \
  F(cuCtxPopCurrent_v2, (Handle*))                                                 \
  F(cuMemGetInfo_v2, (std::size_t*, std::size_t*))                                 \
  F(cuMemAlloc_v2, (Address*, std::size_t))                                        \
  F(cuMemFree_v2, (Address))                                                       \
  F(cuMemHostAlloc, (void**, std::size_t, unsigned))                               \
  F(cuMemFreeHost, (void*))                                                        \
  F(cuMemcpyHtoDAsync_v2, (Address, const void*, std::size_t, Handle))             \
  F(cuMemcpyDtoHAsync_v2, (void*, Address, std::size_t, Handle))                   \
  F(cuMemcpyDtoDAsync_v2, (Address, Address, std::size_t, Handle))                 \
  F(cuMemsetD8Async, (Address, unsigned char, std::size_t, Handle))                \
  F(cuStreamCreate, (Handle*, unsigned))                                           \
  F(cuStreamDestroy_v2, (Handle))                                                  \
  F(cuEventCreate, (Handle*, unsigned))                                            \
  F(cuEventRecord, (Handle, Handle))                                               \
  F(cuEventSynchronize, (Handle))                                                  \
  F(cuEventDestroy_v2, (Handle))                                                   \
  F(cuModuleLoadData, (Handle*, const void*))                                      \
  F(cuModuleUnload, (Handle))                                                      \
  F(cuModuleGetFunction, (Handle*, Handle, const char*))                           \
  F(cuFuncGetAttribute, (int*, int, Handle))                                       \
  F(cuFuncSetAttribute, (Handle, int, int))                                        \
  F(cuOccupancyMaxActiveBlocksPerMultiprocessor, (int*, Handle, int, std::size_t)) \
  F(cuLaunchKernel,                                                                \
    (Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle, void**, void**))

#define TIERCEL_NVRTC_FUNCTIONS(F)                                                                        \
  F(nvrtcVersion, (int*, int*))                                                                           \
  F(nvrtcCreateProgram, (Handle*, const char*, const char*, int, const char* const*, const char* const*)) \
  F(nvrtcCompileProgram, (Handle, int, const char* const*))                                               \
  F(nvrtcGetProgramLogSize, (Handle, std::size_t*))                                                       \
  F(nvrtcGetProgramLog, (Handle, char*))                                                                  \
  F(nvrtcGetCUBINSize, (Handle, std::size_t*))                                                            \
  F(nvrtcGetCUBIN, (Handle, char*))                                                                       \
  F(nvrtcDestroyProgram, (Handle*))

struct FileStatus {
  Result error = kSuccess;
  Result driver_error = kSuccess;
};

struct FileDescription {
  int kind = 0;
  alignas(void*) int descriptor = 0;
  const void* operations = nullptr;
};

inline constexpr int kFileDescriptor = 1;
inline constexpr Result kFileNotSupported = 5008;
inline constexpr Result kFileDriverAlreadyOpen = 5026;

// F(name, parameters, result).
#define TIERCEL_CUFILE_FUNCTIONS(F)                                 \
  F(cuFileDriverOpen, (), FileStatus)                               \
  F(cuFileHandleRegister, (Handle*, FileDescription*), FileStatus)  \
  F(cuFileHandleDeregister, (Handle), void)                         \
  F(cuFileBufRegister, (const void*, std::size_t, int), FileStatus) \
  F(cuFileBufDeregister, (const void*), FileStatus)                 \
  F(cuFileRead, (Handle, void*, std::size_t, long, long), long)

#define TIERCEL_DECLARE_FILE_POINTER(name, parameters, result) result(*name) parameters = nullptr;
#define TIERCEL_DECLARE_POINTER(name, parameters) Result(*name) parameters = nullptr;

struct Driver {
  TIERCEL_DRIVER_FUNCTIONS(TIERCEL_DECLARE_POINTER)
  int version = 0;  // 13000 for CUDA 13.0.
};

struct Nvrtc {
  TIERCEL_NVRTC_FUNCTIONS(TIERCEL_DECLARE_POINTER)
  int major_version = 0;
  int minor_version = 0;
};

struct CuFile {
  TIERCEL_CUFILE_FUNCTIONS(TIERCEL_DECLARE_FILE_POINTER)
};

#undef TIERCEL_DECLARE_FILE_POINTER
#undef TIERCEL_DECLARE_POINTER

}  // namespace tiercel::gpu::cuda
