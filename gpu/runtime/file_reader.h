// From a file to device memory. cuFile reads straight into the device (GPUDirect Storage). Where it is missing, refuses
// the file or fails a read, the same ranges go through a pinned buffer. Either way the calling thread sleeps in a read.
#pragma once

#include "common/direct_file.h"
#include "common/file_system.h"
#include "gpu/runtime/cuda_api.h"
#include "gpu/runtime/file_traffic.h"
#include "gpu/runtime/stream.h"

namespace tiercel::gpu {

// Threads share it.
class DeviceFile {
 public:
  // The first in a process loads cuFile.
  DeviceFile(Device& device, std::shared_ptr<const File> file);
  DeviceFile(const DeviceFile&) = delete;
  ~DeviceFile();

  const File& file() const { return *file_; }

 private:
  friend class FileReader;

  Device& device_;
  std::shared_ptr<const File> file_;
  const cuda::CuFile* cufile_ = nullptr;
  std::optional<DirectFile> direct_;
  cuda::Handle handle_ = nullptr;
  std::string refusal_;  // Why there is no handle.
};

// One thread's place on the device for bytes from files.
class FileReader {
 public:
  // What it reads is counted in `traffic`.
  FileReader(Stream& stream, FileTraffic& traffic) : stream_(stream), traffic_(traffic) {}
  FileReader(const FileReader&) = delete;
  ~FileReader();

  // Where each range is, for work on the stream, until the next call. An address is aligned as the range's offset is,
  // and at least 8 bytes on either side can be read. Throws what File::read() does.
  std::vector<DeviceAddress> read(const DeviceFile& file, std::span<const FileRange> ranges);

 private:
  void reserve(std::size_t bytes);
  void register_landing(const cuda::CuFile& cufile);
  void forget_landing();
  bool read_directly(const DeviceFile& file, FileRange range, DeviceAddress target);
  void read_staged(const File& file, FileRange range, DeviceAddress target);

  Stream& stream_;
  FileTraffic& traffic_;
  DeviceBuffer memory_;
  DeviceAddress landing_ = 0;  // Within it, on a page's boundary.
  std::size_t landing_bytes_ = 0;
  bool tried_to_register_ = false;
  const cuda::CuFile* registered_with_ = nullptr;
};

}  // namespace tiercel::gpu
