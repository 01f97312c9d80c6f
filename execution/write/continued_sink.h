// Lets several executions feed one sink, one after another. Whoever owns that sink finishes it after the last.
#pragma once

#include <atomic>

#include "execution/operator.h"

namespace tiercel {

// The target must allow any number of workers. It gets no stable vector, since it outlives each execution.
class ContinuedSink final : public Sink {
 public:
  explicit ContinuedSink(Sink& target) : target_(target) {}

  std::unique_ptr<LocalSink> open_local() override;
  void finish() override { earlier_morsel_count_ = morsel_count_; }

 private:
  class Local;

  Sink& target_;
  std::size_t earlier_morsel_count_ = 0;
  std::atomic<std::size_t> morsel_count_ = 0;
};

}  // namespace tiercel
