#include "gpu/operators/rows_feed.h"

#include <algorithm>

namespace tiercel::gpu {
namespace {

class RowsFeed final : public FlatFeed {
 public:
  RowsFeed(std::shared_ptr<const DeviceRows> rows, ColumnList columns)
      : rows_(std::move(rows)), columns_(std::move(columns)) {}

  void bind_row(KernelWriter& writer) override { bind_stored_row(writer, rows_, columns_, "first + row"); }

 private:
  std::optional<std::uint64_t> open_stretch(Run& /*run*/, bool is_first) override {
    return is_first ? std::optional(rows_->count) : std::nullopt;
  }

  std::shared_ptr<const DeviceRows> rows_;
  ColumnList columns_;
};

}  // namespace

void bind_stored_row(KernelWriter& writer, const std::shared_ptr<const DeviceRows>& rows, const ColumnList& columns,
                     const std::string& row, const std::string& exists) {
  for (std::size_t i = 0; i < columns.size(); ++i) {
    writer.define(columns[i], [&writer, rows, i, row, exists, column = columns[i]] {
      const std::string view = writer.at_launch("ColumnView", [rows, i] { return rows->columns[i].view(); });
      return writer.load(view, writer.columns()[column].layout(), row, exists);
    });
  }
}

void FlatFeed::write_tile(KernelWriter& writer) {
  writer.open("TIERCEL_INLINE static UInt32 size(const PipelineArguments& arguments, UInt64 number)");
  writer.line("return rows_in_tile({}, number);", writer.at_launch("UInt64", [this] { return position_count_; }));
  writer.close();
  writer.line("TIERCEL_INLINE bool may_match() const {{ return true; }}");
}

std::optional<Piece> FlatFeed::next(Run& run) {
  while (true) {
    if (const std::optional<Piece> piece = pieces_.next(run)) return piece;
    const std::optional<std::uint64_t> count = open_stretch(run, !is_open_);
    is_open_ = count.has_value();
    if (!count) return std::nullopt;
    position_count_ = *count;
    start_pieces(pieces_, position_count_);
  }
}

const Pins& FlatFeed::pins() const {
  static const Pins kNone;
  return kNone;
}

std::shared_ptr<Feed> make_rows_feed(std::shared_ptr<const DeviceRows> rows, ColumnList columns) {
  return std::make_shared<RowsFeed>(std::move(rows), std::move(columns));
}

WindowFeed::WindowFeed(Planning& planning, const ChainList& chains, ColumnList columns)
    : columns_(std::move(columns)), input_(planning, chains, columns_) {}

std::optional<std::uint64_t> WindowFeed::open_stretch(Run& run, bool /*is_first*/) {
  constexpr std::size_t kMaxWindowBytes = std::size_t{4} << 30;
  *window_ = {};
  const std::size_t bytes = std::min(run.device().available_bytes() / 8, kMaxWindowBytes);
  const std::uint64_t rows = std::max<std::uint64_t>(bytes / row_bytes(input_.layouts()), 1);
  std::optional<DeviceRows> window = input_.next(run, run.knobs().window_rows != 0 ? run.knobs().window_rows : rows);
  if (!window) return std::nullopt;
  *window_ = std::move(*window);
  return open_window(run, *window_);
}

}  // namespace tiercel::gpu
