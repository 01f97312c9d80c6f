// Feeds of rows that lie end to end on the device.
#pragma once

#include "gpu/operators/row_output.h"

namespace tiercel::gpu {

// Defines columns[i] as row `row` of column i of `rows`, which is read at launch. They are NULL unless `exists`.
void bind_stored_row(KernelWriter& writer, const std::shared_ptr<const DeviceRows>& rows, const ColumnList& columns,
                     const std::string& row, const std::string& exists = "true");

// Positions 0 to some count, without bounds.
class FlatFeed : public Feed {
 public:
  void write_tile(KernelWriter& writer) override;
  std::optional<Piece> next(Run& run) override;
  const Pins& pins() const override;

 protected:
  // The number of positions of the next stretch, or nothing after the last.
  virtual std::optional<std::uint64_t> open_stretch(Run& run, bool is_first) = 0;
  virtual void start_pieces(PieceCursor& pieces, std::uint64_t position_count) { pieces.start(position_count); }

 private:
  PieceCursor pieces_;
  std::uint64_t position_count_ = 0;
  bool is_open_ = false;
};

// Rows that an earlier step left.
std::shared_ptr<Feed> make_rows_feed(std::shared_ptr<const DeviceRows> rows, ColumnList columns);

// The output of other chains, a window at a time, so that it takes bounded memory.
class WindowFeed : public FlatFeed {
 public:
  WindowFeed(Planning& planning, const ChainList& chains, ColumnList columns);

  const Pins& pins() const override { return window_->pins; }

 protected:
  // Returns the number of positions that the new window gives.
  virtual std::uint64_t open_window(Run& run, DeviceRows& window) = 0;

  const std::shared_ptr<DeviceRows>& window() const { return window_; }
  const ColumnList& columns() const { return columns_; }

 private:
  std::optional<std::uint64_t> open_stretch(Run& run, bool is_first) final;

  ColumnList columns_;
  RowOutput input_;
  std::shared_ptr<DeviceRows> window_ = std::make_shared<DeviceRows>();
};

}  // namespace tiercel::gpu
