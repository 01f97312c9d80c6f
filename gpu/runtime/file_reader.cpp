#include "gpu/runtime/file_reader.h"

#include "gpu/runtime/context.h"
#include "gpu/runtime/libraries.h"

namespace tiercel::gpu {
namespace {

std::uint64_t round_up_to_page(std::uint64_t bytes) {
  return (bytes + kDirectReadUnit - 1) / kDirectReadUnit * kDirectReadUnit;
}

FileRange pages_of(FileRange range) {
  const std::uint64_t start = range.offset / kDirectReadUnit * kDirectReadUnit;
  return {start, round_up_to_page(range.end()) - start};
}

// cuFile takes the device from the current context. Its failures are its own, and leave the device on.
void in_context(Device& device, FunctionRef<void()> call) {
  device.context().run_unchecked([&](const cuda::Driver&) {
    call();
    return cuda::kSuccess;
  });
}

}  // namespace

DeviceFile::DeviceFile(Device& device, std::shared_ptr<const File> file) : device_(device), file_(std::move(file)) {
  try {
    cufile_ = &load_cufile(device.context());
    direct_.emplace(*file_);
  } catch (const Error& error) {
    refusal_ = error.message();
    return;
  }
  cuda::FileDescription description = {.kind = cuda::kFileDescriptor, .descriptor = direct_->descriptor()};
  cuda::FileStatus status = {cuda::kFileNotSupported};
  in_context(device, [&] { status = cufile_->cuFileHandleRegister(&handle_, &description); });
  if (status.error == cuda::kSuccess) return;
  handle_ = nullptr;
  refusal_ = fmt::format("cuFile refused the file with error {}", status.error);
}

DeviceFile::~DeviceFile() {
  if (handle_ != nullptr) in_context(device_, [&] { cufile_->cuFileHandleDeregister(handle_); });
}

FileReader::~FileReader() { forget_landing(); }

std::vector<DeviceAddress> FileReader::read(const DeviceFile& file, std::span<const FileRange> ranges) {
  stream_.wait();  // cuFile writes at once, whatever is queued.
  std::size_t bytes = 0;
  for (const FileRange range : ranges) bytes += pages_of(range).size_bytes;
  reserve(bytes);
  if (file.handle_ != nullptr) register_landing(*file.cufile_);

  std::vector<DeviceAddress> addresses;
  DeviceAddress next = landing_;
  for (const FileRange range : ranges) {
    addresses.push_back(next + range.offset % kDirectReadUnit);
    if (range.size_bytes != 0 && !read_directly(file, range, next)) read_staged(file.file(), range, addresses.back());
    next += pages_of(range).size_bytes;
  }
  return addresses;
}

void FileReader::reserve(std::size_t bytes) {
  if (landing_ != 0 && bytes <= landing_bytes_) return;
  forget_landing();
  landing_bytes_ = round_up_to_page(bytes + bytes / 4 + 1);
  memory_ = stream_.device().allocate(landing_bytes_ + 2 * kDirectReadUnit);
  landing_ = round_up_to_page(memory_.address() + 1);
}

// Without this, cuFile reads into a buffer of its own on the device, and copies from there.
void FileReader::register_landing(const cuda::CuFile& cufile) {
  if (std::exchange(tried_to_register_, true)) return;
  in_context(stream_.device(), [&] {
    const cuda::FileStatus status = cufile.cuFileBufRegister(device_pointer<void>(landing_), landing_bytes_, 0);
    if (status.error == cuda::kSuccess) registered_with_ = &cufile;
  });
}

void FileReader::forget_landing() {
  if (const cuda::CuFile* cufile = std::exchange(registered_with_, nullptr)) {
    in_context(stream_.device(), [&] { cufile->cuFileBufDeregister(device_pointer<void>(landing_)); });
  }
  tried_to_register_ = false;
  landing_ = 0;
  memory_ = {};
}

// The last page of a file is short.
bool FileReader::read_directly(const DeviceFile& file, FileRange range, DeviceAddress target) {
  if (file.handle_ == nullptr) {
    traffic_.staging_reason = file.refusal_;
    return false;
  }
  const FileRange pages = pages_of(range);
  long count = -1;
  in_context(stream_.device(), [&] {
    count = file.cufile_->cuFileRead(file.handle_, device_pointer<void>(landing_), pages.size_bytes,
                                     static_cast<long>(pages.offset), static_cast<long>(target - landing_));
  });
  if (std::cmp_less(count, range.end() - pages.offset)) {
    traffic_.staging_reason = fmt::format("a read of cuFile's returned {}", count);
    return false;
  }
  traffic_.direct_bytes += range.size_bytes;
  return true;
}

void FileReader::read_staged(const File& file, FileRange range, DeviceAddress target) {
  stream_.upload_filled(target, range.size_bytes,
                        [&](std::size_t done, std::span<std::byte> staged) { file.read(range.offset + done, staged); });
  traffic_.staged_bytes += range.size_bytes;
}

}  // namespace tiercel::gpu
