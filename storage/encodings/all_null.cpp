// A segment of nothing but NULLs, which stores no values.
#include "storage/encodings/encodings.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

class AllNullSegment final : public Segment {
 public:
  explicit AllNullSegment(Buffer bytes) : Segment(std::move(bytes)) {}

  void compress_values(DiskWriter&, DiskWriter&) const override {}

 private:
  void filter_values(const ColumnFilter&, const ColumnLayout&, RowSpan, std::uint64_t*, Arena&) const override {}

  Vector read_values(std::size_t, const RowSelection& selection, const ColumnLayout& layout,
                     Arena& arena) const override {
    return vector_in_layout(arena.allocate_zeroed<std::byte>(selection.count * lane_bytes(layout.lane)), nullptr,
                            layout);
  }
};

}  // namespace

SegmentPtr encode_all_null(Lane lane, SegmentWriter& writer) {
  return std::make_shared<AllNullSegment>(writer.finish(Encoding::kAllNull, lane));
}

}  // namespace tiercel
