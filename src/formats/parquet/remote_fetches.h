// What one scan of a remote file fetches ahead, so that it makes few round trips: one for all the page indexes and
// Bloom filters that its filters can use, and one for each row group. Threads share it.
#pragma once

#include <map>
#include <mutex>

#include "common/function_ref.h"
#include "formats/parquet/file_bytes.h"
#include "formats/parquet/parquet_file.h"

namespace tiercel::parquet {

class RemoteFetches {
 public:
  // The file outlives this. The columns are the scan's.
  RemoteFetches(const ParquetFile& file, std::vector<std::size_t> columns, MemoryPool& memory);

  // Both count only before the first call of indexes(). Without the second, every row group is wanted.
  void note_filter(std::size_t column, bool can_use_bloom_filter);
  void want_only(std::vector<std::size_t> row_groups);

  std::shared_ptr<const FetchedRanges> indexes();
  // The readers of a row group's slices share its pages. It is null if they are too large to hold at once.
  std::shared_ptr<const FetchedRanges> pages(std::size_t row_group, FunctionRef<std::vector<FileRange>()> list_ranges);

 private:
  struct GroupFetch {
    std::mutex mutex;
    std::weak_ptr<const FetchedRanges> pages;  // Guarded by mutex.
  };

  std::vector<FileRange> list_indexes() const;

  const ParquetFile& file_;
  std::vector<std::size_t> columns_;
  MemoryPool& memory_;

  std::mutex mutex_;                      // Guards what follows.
  std::map<std::size_t, bool> filtered_;  // For each column, whether a Bloom filter can help.
  std::vector<std::size_t> row_groups_;
  std::shared_ptr<const FetchedRanges> indexes_;
  std::map<std::size_t, GroupFetch> groups_;
};

}  // namespace tiercel::parquet
