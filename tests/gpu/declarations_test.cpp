// Where NVIDIA's headers are installed, this compiles only if Tiercel's own declarations agree with them.
#if __has_include(<cuda.h>) && __has_include(<nvrtc.h>)

#include <cuda.h>
#include <nvrtc.h>

#if __has_include(<cufile.h>)
#include <cufile.h>
#endif

#include <string_view>
#include <type_traits>

#include "gpu/runtime/cuda_api.h"

namespace tiercel::gpu::cuda {
namespace {

// Their enumerations are our ints, and their opaque pointers our handles.
template <typename Ours, typename Theirs>
constexpr bool agrees() {
  if constexpr (std::is_enum_v<Theirs>) return std::is_same_v<Ours, int> && sizeof(Theirs) == sizeof(int);
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    return agrees<std::remove_pointer_t<Ours>, std::remove_pointer_t<Theirs>>();
  }
  return std::is_same_v<Ours, Theirs> || (std::is_void_v<Ours> && std::is_class_v<Theirs>);
}

template <typename OurResult, typename... Ours, typename TheirResult, typename... Theirs>
constexpr bool signatures_agree(OurResult (*)(Ours...), TheirResult (*)(Theirs...)) {
  return agrees<OurResult, TheirResult>() && (agrees<Ours, Theirs>() && ...);
}

// cuda.h turns an outdated name into the current one, which must be the name that is loaded.
#define TIERCEL_TEXT_OF(name) #name
#define TIERCEL_COMPARE(name, parameters)                                                           \
  static_assert(signatures_agree(static_cast<Result(*) parameters>(nullptr), decltype(&::name){})); \
  static_assert(std::string_view(#name) == TIERCEL_TEXT_OF(name));
TIERCEL_DRIVER_FUNCTIONS(TIERCEL_COMPARE)
TIERCEL_NVRTC_FUNCTIONS(TIERCEL_COMPARE)

static_assert(kSuccess == CUDA_SUCCESS && kSuccess == NVRTC_SUCCESS);
static_assert(kErrorOutOfMemory == CUDA_ERROR_OUT_OF_MEMORY && kErrorNoDevice == CUDA_ERROR_NO_DEVICE);
static_assert(kErrorNotFound == CUDA_ERROR_NOT_FOUND && kErrorLaunchFailed == CUDA_ERROR_LAUNCH_FAILED);
static_assert(kDeviceMultiprocessorCount == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
static_assert(kDeviceLevel2CacheBytes == CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE);
static_assert(kDeviceArchitectureMajor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
static_assert(kDeviceArchitectureMinor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
static_assert(kDeviceMaxSharedBytes == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
static_assert(kFunctionStaticSharedBytes == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
static_assert(kFunctionLocalBytes == CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES &&
              kFunctionRegisters == CU_FUNC_ATTRIBUTE_NUM_REGS);
static_assert(kFunctionMaxLaunchSharedBytes == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
static_assert(kStreamNonBlocking == CU_STREAM_NON_BLOCKING);
static_assert(kEventBlockingSync == CU_EVENT_BLOCKING_SYNC && kEventDisableTiming == CU_EVENT_DISABLE_TIMING);
static_assert(kLaunchArguments == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT);
static_assert(kLaunchArgumentBytes == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT);

#if __has_include(<cufile.h>)

template <>
constexpr bool agrees<FileStatus, CUfileError_t>() {
  return sizeof(FileStatus) == sizeof(CUfileError_t) && offsetof(FileStatus, error) == offsetof(CUfileError_t, err) &&
         offsetof(FileStatus, driver_error) == offsetof(CUfileError_t, cu_err);
}

template <>
constexpr bool agrees<FileDescription, CUfileDescr_t>() {
  return sizeof(FileDescription) == sizeof(CUfileDescr_t) && agrees<int, decltype(CUfileDescr_t::type)>() &&
         offsetof(FileDescription, descriptor) == offsetof(CUfileDescr_t, handle.fd) &&
         offsetof(FileDescription, operations) == offsetof(CUfileDescr_t, fs_ops);
}

#define TIERCEL_COMPARE_FILE(name, parameters, result)                                              \
  static_assert(signatures_agree(static_cast<result(*) parameters>(nullptr), decltype(&::name){})); \
  static_assert(std::string_view(#name) == TIERCEL_TEXT_OF(name));
TIERCEL_CUFILE_FUNCTIONS(TIERCEL_COMPARE_FILE)

static_assert(kSuccess == CU_FILE_SUCCESS && kFileDescriptor == CU_FILE_HANDLE_TYPE_OPAQUE_FD);
static_assert(kFileNotSupported == CU_FILE_IO_NOT_SUPPORTED && kFileDriverAlreadyOpen == CU_FILE_DRIVER_ALREADY_OPEN);

#endif

}  // namespace
}  // namespace tiercel::gpu::cuda

#endif
