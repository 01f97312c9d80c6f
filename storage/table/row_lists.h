// What a row group keeps about its rows apart from their values: which ids they have, and which are deleted. Neither
// ever changes, and each is read from the file only when it is wanted.
#pragma once

#include "storage/row_id_set.h"
#include "storage/table/stored_buffer.h"
#include "types/mask.h"

namespace tiercel {

// The most ids that one row group can stretch over.
inline constexpr RowId kMaxIdSpan = RowId{1} << 31;

// For each row, its id less the first row's. They strictly ascend from 0 to span() - 1.
class IdOffsets {
 public:
  IdOffsets(std::span<const RowId> ids, MemoryPool& memory);
  IdOffsets(RecordReader& reader, std::size_t row_count, MemoryPool& memory);

  std::size_t span() const { return span_; }
  const std::uint32_t* offsets() const;
  // The first position whose offset is not below this one, which is below span().
  std::size_t lower_bound(std::size_t offset) const;

  bool is_written() const { return offsets_.is_written(); }
  void write_to(ExtentStore& file) const;
  void save(RecordWriter& writer) const;

 private:
  std::size_t row_count_;
  std::size_t span_;
  MemoryPool& memory_;
  StoredBuffer offsets_;
};

class Deletions {
 public:
  // Those of `earlier`, which may be null, and `positions`.
  Deletions(const Deletions* earlier, std::span<const RowIndex> positions, std::size_t row_count, MemoryPool& memory);
  Deletions(RecordReader& reader, std::size_t row_count, MemoryPool& memory);

  std::size_t count() const { return count_; }
  // A mask of the other rows.
  const std::uint64_t* visible_rows() const;

  bool is_written() const { return visible_.is_written(); }
  void write_to(ExtentStore& file) const;
  void save(RecordWriter& writer) const;

 private:
  std::size_t row_count_;
  std::size_t count_;
  MemoryPool& memory_;
  StoredBuffer visible_;
};

}  // namespace tiercel
