#include "storage/file/compaction.h"

#include <algorithm>

#include "storage/file/free_space.h"

namespace tiercel::dbfile {
namespace {

// Compaction must save this much, and this share of the file.
constexpr std::uint64_t kLeastSavedBytes = std::uint64_t{64} << 10;
constexpr std::uint64_t kLeastSavedShare = 5;
// Gaps that are too small to use are joined once they make up this share.
constexpr std::uint64_t kScatteredShare = 2;

}  // namespace

// Moves the last extent to the first gap that fits, and so on until one cannot move. If that is for want of a gap large
// enough, though much is free, those before it move up too, which joins the gaps for the next round.
std::optional<std::vector<Move>> plan_compaction(std::vector<FileRange> used, const MovableRanges& movable,
                                                 FileRange old_directory, std::uint64_t directory_bytes) {
  std::erase(used, old_directory);
  std::ranges::sort(used, std::greater(), &FileRange::offset);
  used.erase(std::unique(used.begin(), used.end()), used.end());
  used.push_back(old_directory);
  FreeSpace space(used);
  used.pop_back();
  const std::uint64_t old_end = space.end();
  std::uint64_t new_end = space.take(directory_bytes) + directory_bytes;

  std::vector<Move> moves;
  bool joins_gaps = false;
  for (const FileRange& range : used) {
    const auto extent = movable.find(range.offset);
    const bool may_move = extent != movable.end() && (joins_gaps || range.end() > new_end);
    const FileRange target{may_move ? space.take(range.size_bytes) : range.offset, range.size_bytes};
    new_end = std::max(new_end, std::min(target.end(), range.end()));
    if (target.offset < range.offset) {
      moves.push_back({extent->second, target});
    } else if (!joins_gaps) {
      joins_gaps =
          may_move && space.gap_bytes_before(range.offset) > std::max(kLeastSavedBytes, new_end / kScatteredShare);
      if (!joins_gaps) break;
    }
  }
  const bool saves_enough = new_end + std::max(kLeastSavedBytes, old_end / kLeastSavedShare) <= old_end;
  if (saves_enough || (joins_gaps && !moves.empty())) return moves;
  return std::nullopt;
}

}  // namespace tiercel::dbfile
