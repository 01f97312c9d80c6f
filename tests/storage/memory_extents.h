// A stand-in for a database file, which counts what is read from it and can be made to fail.
#pragma once

#include <algorithm>
#include <atomic>
#include <vector>

#include "common/error.h"
#include "storage/extent.h"

namespace tiercel::test {

class MemoryExtents final : public ExtentStore {
 public:
  ExtentPtr write(std::span<const std::byte> bytes) override {
    throw_if_broken();
    written_bytes += bytes.size();
    return std::make_shared<Bytes>(*this, bytes);
  }
  bool owns(const Extent& extent) const override { return &static_cast<const Bytes&>(extent).store == this; }

  std::atomic<std::size_t> read_bytes = 0;
  std::atomic<std::size_t> written_bytes = 0;
  std::atomic<bool> broken = false;

 private:
  struct Bytes final : Extent {
    Bytes(MemoryExtents& store, std::span<const std::byte> bytes) : store(store), bytes(bytes.begin(), bytes.end()) {}

    std::size_t size_bytes() const override { return bytes.size(); }
    std::string location() const override { return "memory"; }
    void read(std::span<std::byte> out) const override {
      store.throw_if_broken();
      store.read_bytes += bytes.size();
      std::copy_n(reinterpret_cast<const std::byte*>(bytes.data()), bytes.size(), out.data());
    }

    MemoryExtents& store;
    std::vector<std::byte> bytes;
  };

  void throw_if_broken() const {
    if (broken) throw Error(ErrorCode::kIo, "the disk is broken");
  }
};

}  // namespace tiercel::test
