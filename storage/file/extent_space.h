// The extents of one open file, and the space between them. Any thread may use it. Every extent keeps it, and with it
// the file and its locks, alive.
//
// The writer treats as used: what the current root lists, what a root that another process has pinned lists, what
// another process holds, and every extent that is alive in its own. An extent keeps other writers away with a pin on
// the last root known to list it. One that no root has listed is protected by the writer's lock, and then by a hold.
#pragma once

#include <unordered_map>

#include "storage/extent.h"
#include "storage/file/free_space.h"
#include "storage/file/locks.h"

namespace tiercel::dbfile {

class FileExtent;
using FileExtentPtr = std::shared_ptr<FileExtent>;

// A root and all that it lists.
struct Listing {
  Root root;
  RootPins::PinPtr pin;
  std::shared_ptr<const Directory> directory;
  std::vector<ExtentPtr> extents;    // One for each of the directory's.
  std::vector<ExtentPtr> unsettled;  // Of a root yet to be written: they keep its directory's and copies' space.
};

class ExtentSpace : public std::enable_shared_from_this<ExtentSpace> {
 public:
  ExtentSpace(std::unique_ptr<SharedFile> file, FileSystem& file_system);

  SharedFile& file() const { return *file_; }
  RootPins& pins() { return pins_; }

  ExtentPtr write(std::span<const std::byte> bytes) { return write_together({&bytes, 1}).front(); }
  std::vector<ExtentPtr> write_together(std::span<const std::span<const std::byte>> parts);
  std::shared_ptr<const void> fetch_ahead(std::span<const Extent* const> extents) const;
  bool owns(const Extent& extent) const;
  // The only way to sync the file, since a failure leaves extents to be written again.
  void sync();

  // The objects for the extents of a root that was read.
  std::vector<ExtentPtr> find_extents(const Directory& directory);
  // Writes and syncs all that a root needs, but for the root itself. `next` has its id, serial number and salt.
  Listing prepare(const Root& next, std::vector<ExtentPtr> extents);
  // The same for a root that lists the same extents nearer the start, if that would make the file much shorter.
  std::optional<Listing> prepare_compaction(const Root& next, const std::vector<ExtentPtr>& extents);
  // Makes it the current root. Earlier ones count as pinned until no slot has them.
  void adopt(Listing& listing) noexcept;
  void note_root_is_alone() noexcept;

  // The process has become the writer, and has read the news.
  void begin_turn() noexcept;
  // Returns whether the turn wrote anything. If it throws, extents that no root lists may be overwritten.
  bool hold_unlisted_extents();
  void end_turn() noexcept;
  void cut_free_end();

 private:
  friend class FileExtent;
  using Copies = std::unordered_map<std::uint64_t, FileExtentPtr>;  // By the id of the original.
  struct LiveExtent {
    const FileExtent* object;  // Until its destructor has taken mutex_.
    std::weak_ptr<FileExtent> owner;
  };

  void fill(const FileExtent& extent, std::span<const std::byte> bytes);
  Listing write_directory(const Root& next, std::vector<ExtentPtr> extents, const Copies& copies);
  void rewrite_doubtful(const std::vector<ExtentPtr>& extents);
  void forget(const FileExtent& extent) noexcept;

  // These need mutex_. An extent must not be destroyed under it, so new ones go to a pointer of the caller's.
  void make_extent(const ListedExtent& place, FileExtentPtr& extent);
  FreeSpace& free_space();
  std::vector<FileRange> used_ranges() const;
  void place_copies(const std::vector<ExtentPtr>& extents, std::optional<Copies>& copies);
  Directory make_directory(Serial serial, const std::vector<ExtentPtr>& extents, const Copies& copies) const;

  const std::unique_ptr<SharedFile> file_;
  RootPins pins_;
  std::atomic<std::uint64_t> failed_sync_count_ = 0;
  std::atomic<std::uint64_t> written_bytes_ = 0;

  mutable std::mutex mutex_;
  std::unordered_map<std::uint64_t, LiveExtent> live_;
  std::uint64_t next_id_;  // It starts at random, so that processes need not agree.
  Root root_;
  std::shared_ptr<const Directory> directory_;
  bool root_is_alone_ = false;
  bool is_writer_ = false;
  bool wrote_in_turn_ = false;
  std::optional<FreeSpace> free_space_;  // Dropped when anything may have come free.
};

}  // namespace tiercel::dbfile
