// A chain and a sink as one generated kernel, and the launches that settle every row of a piece.
//
// A row that stalls has had no effect, and has its bit set in a bitmap. Once the CPU has answered its question, or the
// sink has made room, the kernel is launched again over that bitmap alone. So every row counts exactly once.
#pragma once

#include "gpu/operators/answers.h"
#include "gpu/operators/planning.h"

namespace tiercel::gpu {

struct SinkCode {
  std::string type;  // In device code.
  RowStage write;    // The last stage. It sees `sink`.
};

class PipelineKernel {
 public:
  using MakeRoom = FunctionRef<void(std::uint64_t retried_rows)>;

  // It is added to the planning's kernels.
  static std::shared_ptr<PipelineKernel> generate(Planning& planning, const Chain& chain, const SinkCode& sink);
  PipelineKernel(std::shared_ptr<Feed> feed, GeneratedKernel generated);

  const std::string& source() const { return generated_.source; }
  Feed& feed() const { return *feed_; }
  // Waits for the compiler, and uploads the constants. It comes before any launch.
  void load(Run& run);

  // The sink sets its part of these.
  PipelineArguments& arguments() { return arguments_; }
  void set_shared_bytes(std::size_t bytes) { shared_bytes_ = static_cast<std::uint32_t>(bytes); }

  void begin_piece(Run& run, const Piece& piece);
  std::uint64_t unit_count() const { return divide_rounding_up(arguments_.position_count, arguments_.unit_rows); }
  DeviceBuffer allocate_position_bits(Run& run) const;

  void settle(Run& run, MakeRoom make_room);
  void settle(Run& run);
  // One more launch over rows that are settled.
  void replay(Run& run, const DeviceBuffer& selection);

 private:
  void launch(Run& run, const UInt32* selection);

  std::shared_ptr<Feed> feed_;
  GeneratedKernel generated_;
  ProgramPtr program_;
  PipelineArguments arguments_{};
  std::uint32_t shared_bytes_ = 0;
  Answers answers_;
};

}  // namespace tiercel::gpu
