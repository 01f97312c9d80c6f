// The CPU's side of deferral. A kernel records the operation and operands on which a row failed; the CPU evaluates each
// distinct question once, and either raises SQL's error or uploads the result for the next launch to find.
#pragma once

#include "gpu/codegen/kernel_writer.h"
#include "gpu/operators/run.h"

namespace tiercel::gpu {

class Answers {
 public:
  void make_room_for_questions(Run& run, std::uint64_t position_count);
  // Answers those of the last launch that there was room for. Throws NotOnDevice once there have been so many that the
  // CPU would do better alone.
  void answer(Run& run, std::span<const DeferredOperation> operations, std::uint64_t question_count);

  DeferralView view(std::uint64_t forced_period) const;

 private:
  DeviceBuffer questions_;
  std::uint64_t question_capacity_ = 0;
  std::vector<Answer> answers_;
  DeviceBuffer uploaded_answers_;
  std::uint64_t max_answers_ = 0;
  std::size_t round_count_ = 0;
};

}  // namespace tiercel::gpu
