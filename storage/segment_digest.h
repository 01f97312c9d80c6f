// What is known of a segment without reading it. It is part of a database's metadata, so it is small.
#pragma once

#include <string>

#include "storage/record.h"
#include "storage/segment.h"

namespace tiercel {

struct SegmentDigest {
  static SegmentDigest of(const Segment& segment);
  static SegmentDigest load(RecordReader& reader);
  void save(RecordWriter& writer) const;

  // A layout with a dictionary means what it does for a Segment.
  ZoneVerdict judge(const ColumnFilter& filter, const ColumnLayout& layout) const;

  ZoneMap zone;  // Its sections mean nothing here.
  std::string min_text;
  std::string max_text;
  std::size_t row_count = 0;
  std::size_t size_bytes = 0;  // In memory. An estimate, if another version wrote the file.
  Encoding encoding = Encoding::kAllNull;
  Lane lane = Lane::kInt8;
};

}  // namespace tiercel
