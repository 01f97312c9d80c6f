// A segment wherever it is: in memory, in a file, or both. Its digest is always in memory, so planning and pruning
// read nothing. Its values never change, and threads share it.
//
// Vectors that are read from a pinned segment last only as long as the pin. Segment::read() therefore calls text stable
// only if it is codes into the dictionary of the layout. A segment can be evicted once any thread has written it, so
// a caller may call all text stable only if its StorageContext has no file, or if it keeps the pin for the whole query.
#pragma once

#include <memory>

#include "storage/record.h"
#include "storage/segment.h"
#include "storage/storage_context.h"

namespace tiercel {

// Of a large segment in a file, this many rows can be sampled without reading it.
inline constexpr std::size_t kOutlineRows = 256;

class StoredSegment;
using StoredSegmentPtr = std::shared_ptr<const StoredSegment>;

class StoredSegment {
 public:
  // In memory only, until write_to().
  static StoredSegmentPtr make(SegmentPtr segment);
  // What save() wrote. It reads no extent.
  static StoredSegmentPtr load(RecordReader& reader, const StorageContext& context);

  virtual ~StoredSegment() = default;

  // Never repeats in a process, and stays the same when the segment is evicted and read again.
  virtual std::uint64_t id() const = 0;
  virtual std::size_t row_count() const = 0;
  // Of the segment in memory.
  virtual std::size_t size_bytes() const = 0;
  virtual const ZoneMap& zone() const = 0;
  // One that holds the decoded values.
  virtual Lane lane() const = 0;
  // Both are cut to kTextBoundBytes.
  virtual std::string_view min_text() const = 0;
  virtual std::string_view max_text() const = 0;
  virtual Encoding encoding() const = 0;
  virtual bool has_dictionary() const = 0;
  // From the digest alone.
  virtual ZoneVerdict judge(const ColumnFilter& filter, const ColumnLayout& layout) const = 0;

  // Then even its outline costs a round trip, so planning makes do with the digest.
  virtual bool is_remote() const = 0;

  // These three read at most the outline, a small extent, or the extent of a large dictionary.
  virtual DistinctSketch sketch() const = 0;
  // If has_dictionary().
  virtual std::shared_ptr<const Dictionary> dictionary() const = 0;
  // As dictionary(), but null unless it is in memory or far less to read than the segment.
  virtual std::shared_ptr<const Dictionary> cheap_dictionary() const = 0;
  // `count` rows from all over it, where 0 < count <= min(row_count(), kBatchRows). Which they are depends only on
  // row_count(), `count` and `seed`. Over kOutlineRows, it is read. The result is flat, and depends only on the arena.
  virtual Vector sample(std::size_t count, std::uint64_t seed, Arena& arena) const = 0;

  // Reads it if need be. It stays in memory while the pointer lives.
  virtual SegmentPtr pin() const = 0;

  // Adds what pin() would read now.
  virtual void list_missing_extents(std::vector<const Extent*>& extents) const = 0;

  // Compresses it into context.file, unless it is there already. From then on it can be evicted.
  virtual void write_to(const StorageContext& context) const = 0;
  virtual bool is_written() const = 0;
  // Its digest and extent, after write_to().
  virtual void save(RecordWriter& writer) const = 0;
};

struct CompressedSegment;

// Does what write_to() does for several segments, and puts them side by side, so that one request can fetch them.
class SegmentBundle {
 public:
  explicit SegmentBundle(const StorageContext& context);
  ~SegmentBundle();

  // Compresses it at once, unless it is in the file already.
  void add(const StoredSegmentPtr& segment);
  // Writes those that were added since the last call.
  void write();

 private:
  StorageContext context_;
  std::vector<StoredSegmentPtr> segments_;
  std::vector<CompressedSegment> compressed_;
};

}  // namespace tiercel
