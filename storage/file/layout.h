// The fixed structures of a database file, as docs/file-format.md specifies them.
//
// Every change to a database, whether a root or a frame of the log, has a serial number: one more than the last.
#pragma once

#include <array>
#include <bit>
#include <string_view>
#include <type_traits>
#include <vector>

#include "common/error.h"
#include "common/file_system.h"

namespace tiercel::dbfile {

static_assert(std::endian::native == std::endian::little, "structures are stored as they lie in memory");

using Serial = std::uint64_t;
using DatabaseId = std::array<std::uint64_t, 2>;
using Magic = std::array<char, 8>;

inline constexpr std::uint64_t kFormatVersion = 1;
inline constexpr Magic kMagic = {'\x89', 'T', 'I', 'E', 'R', 'C', 'E', 'L'};
inline constexpr std::uint64_t kBlockBytes = 4096;
inline constexpr std::uint64_t kNoticeOffset = 512;
inline constexpr std::uint64_t kReceiptOffset = 520;
inline constexpr std::array<std::uint64_t, 2> kRootOffsets = {kBlockBytes, 2 * kBlockBytes};
inline constexpr std::uint64_t kFirstExtentOffset = 3 * kBlockBytes;
inline constexpr Serial kFirstSerial = 1;
// Offsets and serial numbers stay below this, which leaves room for a range of locks for each.
inline constexpr std::uint64_t kNumberLimit = std::uint64_t{1} << 59;

struct FileHeader {
  Magic magic = kMagic;
  std::uint64_t version = kFormatVersion;
  DatabaseId database_id{};
  std::uint64_t seal = 0;
};

struct Root {
  DatabaseId database_id{};
  Serial serial = 0;
  std::uint64_t salt = 0;  // Random. It ties a log to this root.
  FileRange directory;     // Empty in a new database.
  std::uint64_t directory_checksum = 0;
  std::uint64_t seal = 0;

  bool operator==(const Root&) const = default;
};
using RootSlots = std::array<Root, 2>;

// For the last frame whose sync is known to have succeeded. It is not synced itself, so it may be out of date.
struct Receipt {
  std::uint64_t payload_checksum = 0;
  std::uint64_t root_salt = 0;  // While it is the root's, the file is incomplete without its log.
};

struct ListedExtent {
  std::uint64_t id = 0;  // It stays the same when the extent moves.
  FileRange range;
  std::uint64_t checksum = 0;
  Serial since = 0;  // The first root that listed it at this offset.
};

// Space that the roots in [since, until) used, and which is free once no process has one of them pinned.
struct RetiredRange {
  FileRange range;
  Serial since = 0;
  Serial until = 0;
};

struct Directory {
  std::vector<ListedExtent> extents;  // The bytes of the checkpoint's record, and then the record's extents.
  std::vector<RetiredRange> retired;
};

std::uint64_t checksum(std::span<const std::byte> bytes, std::uint64_t seed = 0);
inline std::span<const std::byte> bytes_in(std::string_view text) { return std::as_bytes(std::span(text)); }
constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t unit) { return (value + unit - 1) / unit * unit; }

template <typename Structure>
std::span<const std::byte> bytes_of(const Structure& structure) {
  static_assert(std::has_unique_object_representations_v<Structure>);
  return std::as_bytes(std::span(&structure, 1));
}

// What lies past the end of the file reads as zeros.
template <typename Structure>
Structure read_structure(const SharedFile& file, std::uint64_t offset) {
  std::array<std::byte, sizeof(Structure)> bytes{};
  file.read(offset, bytes);
  return std::bit_cast<Structure>(bytes);
}

// A structure's last field is its seal: the checksum of the others.
template <typename Structure>
Structure sealed(Structure structure, std::uint64_t seed = 0) {
  structure.seal = checksum(bytes_of(structure).first(sizeof(Structure) - sizeof(structure.seal)), seed);
  return structure;
}

template <typename Structure>
bool is_sealed(const Structure& structure, std::uint64_t seed = 0) {
  return sealed(structure, seed).seal == structure.seal;
}

Error damage_at(const std::string& path, std::uint64_t offset, std::string_view problem);

// Fills `bytes`, or throws kCorruptFile. `what` names them in the message.
void read_verified(const SharedFile& file, std::uint64_t offset, std::span<std::byte> bytes,
                   std::uint64_t expected_checksum, std::string_view what);

RootSlots read_root_slots(const SharedFile& file);
bool is_intact(const Root& root, const DatabaseId& database_id);

std::size_t directory_bytes(std::size_t extent_count, std::size_t retired_count);
std::string encode_directory(const Directory& directory);
// Also checks that the file is long enough for all that the directory lists.
Directory read_directory(const SharedFile& file, const Root& root);

}  // namespace tiercel::dbfile
