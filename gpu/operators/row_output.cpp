#include "gpu/operators/row_output.h"

#include <algorithm>

namespace tiercel::gpu {

RowOutput::RowOutput(Planning& planning, const ChainList& chains, const ColumnList& columns)
    : layouts_(layouts_of(columns, planning.columns)), targets_(columns.size()) {
  const SinkCode sink = {"RowSink", [&](KernelWriter& writer) { write_row(writer, columns); }};
  for (const Chain& chain : chains) kernels_.push_back(PipelineKernel::generate(planning, chain, sink));
}

void RowOutput::write_row(KernelWriter& writer, const ColumnList& columns) {
  writer.line("if (!sink.writes()) return Verdict::kKept;");
  // All loads come before the stores, so that they overlap.
  std::vector<Scalar> values;
  for (const ColumnId column : columns) values.push_back(writer.column(column));
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::string target = writer.at_launch("ColumnView", [this, i] { return targets_[i]; });
    writer.line("{}.set(sink.place(), {}({}));", target, type_name(layouts_[i].lane), values[i].or_zero());
    if (layouts_[i].nullable) writer.line("{}.validity[sink.place()] = {};", target, values[i].valid);
  }
}

bool RowOutput::count_next_piece(Run& run) {
  kept_ = {};
  offsets_ = {};
  for (; current_kernel_ < kernels_.size(); ++current_kernel_) {
    PipelineKernel& kernel = *kernels_[current_kernel_];
    const std::optional<Piece> piece = kernel.feed().next(run);
    if (!piece) continue;
    kernel.begin_piece(run, *piece);
    kept_ = kernel.allocate_position_bits(run);
    offsets_ = run.allocate_zeroed<UInt64>(kernel.unit_count() + 1);
    kernel.arguments().output = {.kept = kept_.as<UInt32>(), .offsets = offsets_.as<UInt64>()};
    kernel.settle(run);
    run.prefix_sum(offsets_.as<UInt64>(), kernel.unit_count() + 1);
    kept_count_ = run.stream().read<UInt64>(offsets_.address() + kernel.unit_count() * sizeof(UInt64));
    written_count_ = 0;
    return true;
  }
  current_kernel_ = 0;
  return false;
}

std::optional<DeviceRows> RowOutput::next(Run& run, std::uint64_t max_rows) {
  while (written_count_ == kept_count_) {
    if (!count_next_piece(run)) return std::nullopt;
  }
  run.query().check_interrupt();
  if (written_count_ != 0) ++run.counts().resumes;
  PipelineKernel& kernel = *kernels_[current_kernel_];
  DeviceRows rows = allocate_rows(run, layouts_, std::min(kept_count_ - written_count_, max_rows));
  if (has_text(layouts_)) rows.pins = kernel.feed().pins();
  std::ranges::transform(rows.columns, targets_.begin(), &FlatColumn::view);
  kernel.arguments().output.window_first = written_count_;
  kernel.arguments().output.window_rows = rows.count;
  if (!layouts_.empty()) kernel.replay(run, kept_);
  written_count_ += rows.count;
  return rows;
}

DeviceRows RowOutput::collect(Run& run) {
  std::vector<DeviceRows> parts;
  while (std::optional<DeviceRows> part = next(run, ~std::uint64_t{0})) {
    run.keep(part->pins);
    parts.push_back(std::move(*part));
  }
  return concatenate_rows(run, layouts_, std::move(parts));
}

}  // namespace tiercel::gpu
