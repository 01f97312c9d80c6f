#include "storage/file/layout.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

namespace tiercel::dbfile {
namespace {

struct DirectoryCounts {
  std::uint64_t extent_count = 0;
  std::uint64_t retired_count = 0;
};

bool is_in_extent_area(FileRange range) {
  return range.offset >= kFirstExtentOffset && range.offset < kNumberLimit &&
         range.size_bytes < kNumberLimit - range.offset;
}

void require_length(const SharedFile& file, std::uint64_t needed_bytes) {
  const std::uint64_t size_bytes = file.size_bytes();
  if (size_bytes >= needed_bytes) return;
  throw damage_at(file.path(), size_bytes, fmt::format("it ends there, but needs {} bytes", needed_bytes));
}

template <typename Item>
void append_items(std::string& bytes, std::span<Item> items) {
  for (const Item& item : items) bytes.append(reinterpret_cast<const char*>(bytes_of(item).data()), sizeof(Item));
}

template <typename Item>
void take_items(std::span<const std::byte>& bytes, std::span<Item> items) {
  std::ranges::copy(bytes.first(items.size_bytes()), std::as_writable_bytes(items).begin());
  bytes = bytes.subspan(items.size_bytes());
}

std::optional<Directory> decode_directory(std::span<const std::byte> bytes, Serial serial) {
  const std::size_t size_bytes = bytes.size();
  DirectoryCounts counts;
  if (size_bytes < sizeof(counts)) return std::nullopt;
  take_items(bytes, std::span(&counts, 1));
  if (counts.extent_count == 0 || std::max(counts.extent_count, counts.retired_count) > size_bytes ||
      directory_bytes(counts.extent_count, counts.retired_count) != size_bytes) {
    return std::nullopt;
  }
  Directory directory;
  directory.extents.resize(counts.extent_count);
  directory.retired.resize(counts.retired_count);
  take_items(bytes, std::span(directory.extents));
  take_items(bytes, std::span(directory.retired));
  const auto is_sound = [&](const auto& item) { return is_in_extent_area(item.range) && item.since <= serial; };
  if (!std::ranges::all_of(directory.extents, is_sound) || !std::ranges::all_of(directory.retired, is_sound)) {
    return std::nullopt;
  }
  return directory;
}

}  // namespace

std::uint64_t checksum(std::span<const std::byte> bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

Error damage_at(const std::string& path, std::uint64_t offset, std::string_view problem) {
  return Error(ErrorCode::kCorruptFile, "\"{}\" is damaged at byte {}: {}", path, offset, problem);
}

void read_verified(const SharedFile& file, std::uint64_t offset, std::span<std::byte> bytes,
                   std::uint64_t expected_checksum, std::string_view what) {
  if (file.read(offset, bytes) != bytes.size()) {
    throw damage_at(file.path(), offset, fmt::format("the file ends within {} of {} bytes", what, bytes.size()));
  }
  if (checksum(bytes) != expected_checksum) {
    throw damage_at(file.path(), offset, fmt::format("{} of {} bytes has the wrong checksum", what, bytes.size()));
  }
}

RootSlots read_root_slots(const SharedFile& file) {
  return {read_structure<Root>(file, kRootOffsets[0]), read_structure<Root>(file, kRootOffsets[1])};
}

bool is_intact(const Root& root, const DatabaseId& database_id) {
  return is_sealed(root) && root.database_id == database_id && root.serial >= kFirstSerial &&
         root.serial < kNumberLimit && (root.directory == FileRange{} || is_in_extent_area(root.directory));
}

std::size_t directory_bytes(std::size_t extent_count, std::size_t retired_count) {
  return sizeof(DirectoryCounts) + extent_count * sizeof(ListedExtent) + retired_count * sizeof(RetiredRange);
}

std::string encode_directory(const Directory& directory) {
  const DirectoryCounts counts{directory.extents.size(), directory.retired.size()};
  std::string bytes;
  bytes.reserve(directory_bytes(counts.extent_count, counts.retired_count));
  append_items(bytes, std::span(&counts, 1));
  append_items(bytes, std::span(directory.extents));
  append_items(bytes, std::span(directory.retired));
  return bytes;
}

Directory read_directory(const SharedFile& file, const Root& root) {
  require_length(file, std::max(root.directory.end(), kRootOffsets[1] + sizeof(Root)));
  if (root.directory == FileRange{}) return {};
  std::vector<std::byte> bytes(root.directory.size_bytes);
  read_verified(file, root.directory.offset, bytes, root.directory_checksum, "the directory");
  std::optional<Directory> directory = decode_directory(bytes, root.serial);
  if (!directory) throw damage_at(file.path(), root.directory.offset, "the directory is malformed");
  std::uint64_t end = 0;
  for (const ListedExtent& extent : directory->extents) end = std::max(end, extent.range.end());
  require_length(file, end);
  return *std::move(directory);
}

}  // namespace tiercel::dbfile
