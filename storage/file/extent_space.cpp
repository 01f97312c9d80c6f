#include "storage/file/extent_space.h"

#include <algorithm>
#include <set>
#include <utility>

#include "storage/extent_place.h"
#include "storage/file/compaction.h"

namespace tiercel::dbfile {

class FileExtent final : public Extent {
 public:
  FileExtent(std::shared_ptr<ExtentSpace> owner, const ListedExtent& listed)
      : space(std::move(owner)),
        id(listed.id),
        length_bytes(listed.range.size_bytes),
        offset(listed.range.offset),
        expected_checksum(listed.checksum) {}
  ~FileExtent() override { space->forget(*this); }

  std::size_t size_bytes() const override { return length_bytes; }

  // A read takes no lock, so the extent may move, and its old place be reused, meanwhile.
  void read(std::span<std::byte> bytes) const override {
    TIERCEL_CHECK(bytes.size() == length_bytes);
    for (;;) {
      const std::uint64_t moves_before = move_count;
      try {
        return read_verified(space->file(), offset, bytes, expected_checksum, "an extent");
      } catch (const Error&) {
        if (move_count == moves_before) throw;
      }
    }
  }

  std::string location() const override {
    return fmt::format("\"{}\" at byte {}", space->file().path(), offset.load());
  }

  FileRange range() const { return {offset, length_bytes}; }

  const std::shared_ptr<ExtentSpace> space;
  const std::uint64_t id;
  const std::uint64_t length_bytes;
  mutable std::atomic<std::uint64_t> offset;
  mutable std::atomic<std::uint64_t> move_count = 0;
  // These two are set as it is written, before it is shared.
  std::uint64_t expected_checksum;
  mutable std::uint64_t failed_syncs_before_write = 0;
  // These are guarded by the space's mutex.
  mutable RootPins::PinPtr pin;  // Null until a root lists it.
  mutable Serial since = 0;
  mutable bool is_held = false;
};

namespace {

constexpr std::uint64_t kWriteBackBytes = std::uint64_t{4} << 20;

const FileExtent& as_file_extent(const ExtentPtr& extent) { return static_cast<const FileExtent&>(*extent); }

bool is_pinned(const RetiredRange& retired, const std::vector<FileRange>& pinned_roots) {
  return std::ranges::any_of(
      pinned_roots, [&](FileRange roots) { return roots.offset < retired.until && retired.since < roots.end(); });
}

std::vector<std::byte> read_all(const Extent& extent) {
  std::vector<std::byte> bytes(extent.size_bytes());
  extent.read(bytes);
  return bytes;
}

}  // namespace

ExtentSpace::ExtentSpace(std::unique_ptr<SharedFile> file, FileSystem& file_system)
    : file_(std::move(file)), pins_(*file_), next_id_(file_system.random_number()) {}

void ExtentSpace::make_extent(const ListedExtent& place, FileExtentPtr& extent) {
  extent = std::make_shared<FileExtent>(shared_from_this(), place);
  live_[place.id] = {extent.get(), extent};
}

void ExtentSpace::forget(const FileExtent& extent) noexcept {
  const std::scoped_lock lock(mutex_);
  const auto found = live_.find(extent.id);
  if (found != live_.end() && found->second.object == &extent) live_.erase(found);
  if (extent.is_held) release_range(*file_, footprint(extent.range()));
  free_space_.reset();
}

std::vector<FileRange> ExtentSpace::used_ranges() const {
  std::vector<FileRange> used = ranges_held_by_others(*file_);
  std::vector<FileRange> pinned = pins_.pinned_by_others();
  if (!root_is_alone_) pinned.push_back({0, root_.serial});
  if (root_.directory != FileRange{}) used.push_back(root_.directory);
  for (const ListedExtent& extent : directory_->extents) used.push_back(extent.range);
  for (const RetiredRange& retired : directory_->retired) {
    if (is_pinned(retired, pinned)) used.push_back(retired.range);
  }
  for (const auto& [id, extent] : live_) used.push_back(extent.object->range());
  return used;
}

FreeSpace& ExtentSpace::free_space() {
  TIERCEL_CHECK(is_writer_);
  if (!free_space_) free_space_.emplace(used_ranges());
  return *free_space_;
}

std::vector<ExtentPtr> ExtentSpace::write_together(std::span<const std::span<const std::byte>> parts) {
  std::uint64_t total_bytes = 0;
  for (const std::span<const std::byte> bytes : parts) total_bytes += footprint({0, bytes.size()}).size_bytes;
  std::vector<FileExtentPtr> extents(parts.size());
  {
    const std::scoped_lock lock(mutex_);
    std::uint64_t offset = free_space().take(total_bytes);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      make_extent({.id = next_id_++, .range = {offset, parts[i].size()}}, extents[i]);
      offset = footprint(extents[i]->range()).end();
    }
    wrote_in_turn_ = true;
  }
  for (std::size_t i = 0; i < parts.size(); ++i) {
    extents[i]->expected_checksum = checksum(parts[i]);
    fill(*extents[i], parts[i]);
  }
  return {extents.begin(), extents.end()};
}

std::shared_ptr<const void> ExtentSpace::fetch_ahead(std::span<const Extent* const> extents) const {
  std::vector<FileRange> ranges;
  for (const Extent* extent : extents) ranges.push_back(static_cast<const FileExtent*>(extent)->range());
  return file_->fetch_ahead(ranges);
}

void ExtentSpace::fill(const FileExtent& extent, std::span<const std::byte> bytes) {
  const std::uint64_t failed_sync_count = failed_sync_count_;
  // Even an empty extent lies within the file.
  static constexpr std::byte kFiller[1] = {};
  file_->write(extent.offset, bytes.empty() ? kFiller : bytes);
  extent.failed_syncs_before_write = failed_sync_count;
  const std::uint64_t before = written_bytes_.fetch_add(bytes.size());
  if ((before + bytes.size()) / kWriteBackBytes != before / kWriteBackBytes) file_->start_write_back();
}

bool ExtentSpace::owns(const Extent& extent) const {
  const auto* file_extent = dynamic_cast<const FileExtent*>(&extent);
  return file_extent != nullptr && file_extent->space.get() == this;
}

void ExtentSpace::sync() {
  try {
    file_->sync();
  } catch (...) {
    ++failed_sync_count_;
    throw;
  }
}

std::vector<ExtentPtr> ExtentSpace::find_extents(const Directory& directory) {
  std::vector<ExtentPtr> extents;
  extents.reserve(directory.extents.size());
  for (const ListedExtent& listed : directory.extents) {
    FileExtentPtr extent;
    const std::scoped_lock lock(mutex_);
    if (const auto found = live_.find(listed.id); found != live_.end()) extent = found->second.owner.lock();
    if (!extent) make_extent(listed, extent);
    if (extent->length_bytes != listed.range.size_bytes || extent->expected_checksum != listed.checksum) {
      throw damage_at(file_->path(), listed.range.offset, "two extents have one id");
    }
    extents.push_back(std::move(extent));
  }
  return extents;
}

// After a failed sync the system may have dropped the pages that it could not write, while it still returns them.
void ExtentSpace::rewrite_doubtful(const std::vector<ExtentPtr>& extents) {
  for (const ExtentPtr& pointer : extents) {
    const FileExtent& extent = as_file_extent(pointer);
    if (!extent.pin && extent.failed_syncs_before_write != failed_sync_count_) fill(extent, read_all(extent));
  }
}

Directory ExtentSpace::make_directory(Serial serial, const std::vector<ExtentPtr>& extents,
                                      const Copies& copies) const {
  Directory next;
  std::set<std::pair<std::uint64_t, std::uint64_t>> places;  // Ids and offsets.
  for (const ExtentPtr& pointer : extents) {
    const FileExtent& original = as_file_extent(pointer);
    const auto copy = copies.find(original.id);
    const FileExtent& placed = copy == copies.end() ? original : *copy->second;
    next.extents.push_back(
        {original.id, placed.range(), original.expected_checksum, placed.pin ? placed.since : serial});
    places.emplace(original.id, placed.offset);
  }
  // This process's own pins count too, for the sake of the next writer.
  const std::vector<FileRange> pinned = pins_.pinned_by_any();
  std::ranges::copy_if(directory_->retired, std::back_inserter(next.retired),
                       [&](const RetiredRange& retired) { return is_pinned(retired, pinned); });
  if (root_.directory != FileRange{}) next.retired.push_back({root_.directory, root_.serial, serial});
  for (const ListedExtent& old : directory_->extents) {
    if (places.emplace(old.id, old.range.offset).second) next.retired.push_back({old.range, old.since, serial});
  }
  return next;
}

Listing ExtentSpace::write_directory(const Root& next, std::vector<ExtentPtr> extents, const Copies& copies) {
  Listing listing{.root = next, .pin = pins_.pin(next.serial)};
  {
    const std::scoped_lock lock(mutex_);
    listing.directory = std::make_shared<const Directory>(make_directory(next.serial, extents, copies));
  }
  listing.extents = std::move(extents);
  for (const auto& [id, copy] : copies) listing.unsettled.push_back(copy);
  const FileExtent& directory =
      as_file_extent(listing.unsettled.emplace_back(write(bytes_in(encode_directory(*listing.directory)))));
  listing.root.directory = directory.range();
  listing.root.directory_checksum = directory.expected_checksum;
  listing.root = sealed(listing.root);
  sync();
  return listing;
}

Listing ExtentSpace::prepare(const Root& next, std::vector<ExtentPtr> extents) {
  for (const ExtentPtr& extent : extents) TIERCEL_CHECK(extent && owns(*extent));
  rewrite_doubtful(extents);
  return write_directory(next, std::move(extents), {});
}

void ExtentSpace::place_copies(const std::vector<ExtentPtr>& extents, std::optional<Copies>& copies) {
  MovableRanges movable;
  for (const ExtentPtr& extent : extents) movable[as_file_extent(extent).offset] = as_file_extent(extent).id;
  const std::optional<std::vector<Move>> moves =
      plan_compaction(used_ranges(), movable, root_.directory,
                      directory_bytes(extents.size(), directory_->retired.size() + extents.size() + 1));
  if (!moves) return;
  copies.emplace();
  for (const Move& move : *moves) make_extent({.id = next_id_++, .range = move.target}, (*copies)[move.id]);
  free_space_.reset();
}

std::optional<Listing> ExtentSpace::prepare_compaction(const Root& next, const std::vector<ExtentPtr>& extents) {
  std::optional<Copies> copies;
  {
    const std::scoped_lock lock(mutex_);
    place_copies(extents, copies);
  }
  if (!copies) return std::nullopt;
  for (const ExtentPtr& extent : extents) {
    const auto copy = copies->find(as_file_extent(extent).id);
    if (copy != copies->end()) fill(*copy->second, read_all(*extent));
  }
  return write_directory(next, extents, *copies);
}

void ExtentSpace::adopt(Listing& listing) noexcept {
  {
    const std::scoped_lock lock(mutex_);
    for (std::size_t i = 0; i < listing.extents.size(); ++i) {
      const FileExtent& extent = as_file_extent(listing.extents[i]);
      const ListedExtent& listed = listing.directory->extents[i];
      if (std::exchange(extent.is_held, false)) release_range(*file_, footprint(extent.range()));
      if (extent.offset.exchange(listed.range.offset) != listed.range.offset) ++extent.move_count;
      extent.since = listed.since;
      extent.pin = listing.pin;
    }
    root_ = listing.root;
    directory_ = listing.directory;
    root_is_alone_ = false;
    free_space_.reset();
  }
  listing.unsettled.clear();
}

void ExtentSpace::note_root_is_alone() noexcept {
  const std::scoped_lock lock(mutex_);
  root_is_alone_ = true;
  free_space_.reset();
}

void ExtentSpace::begin_turn() noexcept {
  const std::scoped_lock lock(mutex_);
  is_writer_ = true;
  free_space_.reset();
}

bool ExtentSpace::hold_unlisted_extents() {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(wrote_in_turn_, false)) return false;
  for (const auto& [id, live] : live_) {
    if (live.object->pin || live.object->is_held) continue;
    hold_range(*file_, footprint(live.object->range()));
    live.object->is_held = true;
  }
  return true;
}

void ExtentSpace::end_turn() noexcept {
  const std::scoped_lock lock(mutex_);
  is_writer_ = false;
}

void ExtentSpace::cut_free_end() {
  const std::scoped_lock lock(mutex_);
  free_space_.reset();
  file_->cut(free_space().end());
}

}  // namespace tiercel::dbfile

std::optional<tiercel::ExtentPlace> tiercel::place_of(const Extent& extent) {
  const auto* own = dynamic_cast<const dbfile::FileExtent*>(&extent);
  if (own == nullptr || own->space->file().is_remote()) return std::nullopt;
  return ExtentPlace{own->space->file().path(), own->range(), own->expected_checksum};
}
