#include "faults/simulated_disk.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "common/file_errors.h"

namespace tiercel::test {
namespace {

struct Change {
  std::uint64_t offset;
  std::string bytes;
  bool is_cut = false;  // At the offset.

  void apply_to(std::string& content) const {
    content.resize(is_cut ? std::min(content.size(), offset) : std::max(content.size(), offset + bytes.size()));
    if (!is_cut) content.replace(offset, bytes.size(), bytes);
  }
  // All that is left of a write whose bytes were lost.
  Change growth() const { return {offset + bytes.size(), ""}; }
};

void apply_at_random(const Change& change, std::string& content, std::mt19937_64& random) {
  const std::uint64_t fate = random() % 4;
  if (fate == 0) return;
  if (fate == 1 && !change.is_cut) return change.growth().apply_to(content);
  if (fate == 2 || change.bytes.size() <= SimulatedDisk::kWholeWriteBytes) return change.apply_to(content);
  const std::size_t begin = random() % 2 == 0 ? 0 : random() % change.bytes.size();
  const std::size_t count = 1 + random() % (change.bytes.size() - begin);
  Change{change.offset + begin, change.bytes.substr(begin, count)}.apply_to(content);
}

struct Lock {
  const SharedFile* owner;
  FileRange range;
  LockMode mode;
};

FileRange overlap(FileRange left, FileRange right) {
  const std::uint64_t offset = std::max(left.offset, right.offset);
  return {offset, std::max(offset, std::min(left.end(), right.end())) - offset};
}

}  // namespace

struct SimulatedDisk::Inode {
  std::string cached;
  std::string durable;
  std::vector<Change> unsynced;
  std::vector<Lock> locks;

  void change(Change change) { unsynced.emplace_back(std::move(change)).apply_to(cached); }
};

class SimulatedDisk::File final : public SharedFile {
 public:
  File(SimulatedDisk& disk, std::string path, bool writable)
      : disk_(disk), path_(std::move(path)), inode_(disk.names_.at(path_)), writable_(writable) {}
  ~File() override { release({0, ~std::uint64_t{0}}); }

  const std::string& path() const override { return path_; }

  bool is_at_path() const override {
    const std::scoped_lock lock(disk_.mutex_);
    return disk_.names_.contains(path_) && disk_.names_.at(path_) == inode_;
  }

  std::uint64_t size_bytes() const override {
    const auto lock = look();
    return inode_->cached.size();
  }

  std::size_t read(std::uint64_t offset, std::span<std::byte> bytes) const override {
    const auto lock = look();
    if (offset >= inode_->cached.size()) return 0;
    return inode_->cached.copy(reinterpret_cast<char*>(bytes.data()), bytes.size(), offset);
  }

  void write(std::uint64_t offset, std::span<const std::byte> bytes) override {
    TIERCEL_CHECK(writable_);
    const bool fails = disk_.fails(DiskStep::kWrite);
    const std::scoped_lock lock(disk_.mutex_);
    const std::uint64_t others_bytes = disk_.count_used_bytes() - inode_->cached.size();
    const std::uint64_t limit =
        std::max(inode_->cached.size(), disk_.capacity_bytes_ - std::min(disk_.capacity_bytes_, others_bytes));
    std::size_t count = std::min(bytes.size(), limit - std::min(limit, offset));
    if (fails) count = count > kWholeWriteBytes ? count / 2 : 0;
    if (count != 0) inode_->change({offset, std::string(reinterpret_cast<const char*>(bytes.data()), count)});
    if (fails || count < bytes.size()) throw_system_error("write", path_, fails ? EIO : ENOSPC);
  }

  void cut(std::uint64_t size_bytes) override {
    TIERCEL_CHECK(writable_);
    if (disk_.fails(DiskStep::kWrite)) throw_system_error("shorten", path_, EIO);
    const std::scoped_lock lock(disk_.mutex_);
    if (size_bytes < inode_->cached.size()) inode_->change({size_bytes, "", true});
  }

  void sync() override {
    const bool fails = disk_.fails(DiskStep::kSync);
    const std::scoped_lock lock(disk_.mutex_);
    for (Change& change : inode_->unsynced) {
      if (fails && !change.is_cut && disk_.random_() % 2 == 0) change = change.growth();
      change.apply_to(inode_->durable);
    }
    inode_->unsynced.clear();
    if (fails) throw_system_error("sync", path_, EIO);
  }

  void start_write_back() noexcept override {}

  bool try_lock(FileRange range, LockMode mode) override {
    const auto lock = look();
    for (const Lock& held : inode_->locks) {
      const bool can_share = held.owner == this || (mode == LockMode::kShared && held.mode == LockMode::kShared);
      if (!can_share && overlap(held.range, range).size_bytes != 0) return false;
    }
    inode_->locks.push_back({this, range, mode});
    return true;
  }

  void unlock(FileRange range) noexcept override {
    disk_.fails(DiskStep::kLook);
    release(range);
  }

  std::optional<FileRange> find_lock(FileRange range) const override {
    const auto lock = look();
    for (const Lock& held : inode_->locks) {
      if (held.owner != this && overlap(held.range, range).size_bytes != 0) return overlap(held.range, range);
    }
    return std::nullopt;
  }

 private:
  std::unique_lock<std::mutex> look() const {
    if (disk_.fails(DiskStep::kLook)) throw_system_error("read", path_, EIO);
    return std::unique_lock(disk_.mutex_);
  }

  // No caller unlocks a part of a lock.
  void release(FileRange range) {
    const std::scoped_lock lock(disk_.mutex_);
    std::erase_if(inode_->locks,
                  [&](const Lock& held) { return held.owner == this && overlap(held.range, range).size_bytes != 0; });
  }

  SimulatedDisk& disk_;
  const std::string path_;
  const std::shared_ptr<Inode> inode_;
  const bool writable_;
};

bool SimulatedDisk::fails(DiskStep step) const {
  thread_local std::vector<const SimulatedDisk*> in_hook;
  if (!hook_ || std::ranges::count(in_hook, this) != 0) return false;
  in_hook.push_back(this);
  const std::unique_ptr<decltype(in_hook), void (*)(decltype(in_hook)*)> leave(&in_hook,
                                                                               [](auto* disks) { disks->pop_back(); });
  return hook_(step);
}

std::uint64_t SimulatedDisk::count_used_bytes() const {
  std::uint64_t bytes = 0;
  for (const auto& [path, inode] : names_) bytes += inode->cached.size();
  return bytes;
}

std::uint64_t SimulatedDisk::used_bytes() const {
  const std::scoped_lock lock(mutex_);
  return count_used_bytes();
}

std::unique_ptr<SimulatedDisk> SimulatedDisk::after_kill() const {
  const std::scoped_lock lock(mutex_);
  auto copy = std::make_unique<SimulatedDisk>(random_());
  std::map<const Inode*, std::shared_ptr<Inode>> copies;
  const auto copy_of = [&](const Inode& inode) {
    std::shared_ptr<Inode>& twin = copies[&inode];
    if (!twin) twin = std::make_shared<Inode>(Inode{inode.cached, inode.durable, inode.unsynced});
    return twin;
  };
  for (const auto& [path, inode] : names_) copy->names_[path] = copy_of(*inode);
  for (const auto& [path, inode] : durable_names_) copy->durable_names_[path] = copy_of(*inode);
  return copy;
}

std::unique_ptr<SimulatedDisk> SimulatedDisk::after_power_cut(std::uint64_t seed) const {
  const std::scoped_lock lock(mutex_);
  std::mt19937_64 random(seed + random_());
  const auto survives = [&] { return seed != 0 && random() % 2 == 0; };
  Names names = durable_names_;
  std::erase_if(names, [&](const auto& name) { return !names_.contains(name.first) && survives(); });
  for (const auto& [path, inode] : names_) {
    if (survives()) names[path] = inode;
  }
  auto copy = std::make_unique<SimulatedDisk>(random());
  for (const auto& [path, inode] : names) {
    std::string content = inode->durable;
    std::vector<const Change*> changes;
    for (const Change& change : inode->unsynced) changes.push_back(&change);
    std::ranges::shuffle(changes, random);
    for (const Change* change : changes) {
      if (seed != 0) apply_at_random(*change, content, random);
    }
    copy->set_content(path, content);
  }
  return copy;
}

bool SimulatedDisk::has_file(const std::string& path) const {
  const std::scoped_lock lock(mutex_);
  return names_.contains(path);
}

std::string SimulatedDisk::content(const std::string& path) const {
  const std::scoped_lock lock(mutex_);
  return names_.at(path)->cached;
}

void SimulatedDisk::set_content(const std::string& path, const std::string& bytes) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<Inode>& inode = names_[path];
  if (!inode) inode = std::make_shared<Inode>();
  inode->cached = inode->durable = bytes;
  inode->unsynced.clear();
  durable_names_[path] = inode;
}

std::unique_ptr<SharedFile> SimulatedDisk::open(const std::string& path, bool writable) {
  if (fails(DiskStep::kLook)) throw_system_error("open", path, EIO);
  const std::scoped_lock lock(mutex_);
  return names_.contains(path) ? std::make_unique<File>(*this, path, writable) : nullptr;
}

std::unique_ptr<SharedFile> SimulatedDisk::create(const std::string& path, const SharedFile* /*model*/) {
  if (fails(DiskStep::kWrite)) throw_system_error("open", path, EIO);
  const std::scoped_lock lock(mutex_);
  names_.try_emplace(path, std::make_shared<Inode>());
  return std::make_unique<File>(*this, path, true);
}

void SimulatedDisk::remove(const std::string& path) {
  if (fails(DiskStep::kWrite)) throw_system_error("remove", path, EIO);
  const std::scoped_lock lock(mutex_);
  names_.erase(path);
}

void SimulatedDisk::sync_folder_of(const std::string& real_path) {
  if (fails(DiskStep::kSync)) throw_system_error("sync", real_path, EIO);
  const std::scoped_lock lock(mutex_);
  durable_names_ = names_;
}

std::uint64_t SimulatedDisk::random_number() {
  const std::scoped_lock lock(mutex_);
  return random_();
}

}  // namespace tiercel::test
