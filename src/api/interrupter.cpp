#include "api/interrupter.h"

#include <algorithm>

namespace tiercel {

Interrupter::Interrupter()
    : flags_{std::make_shared<std::atomic<bool>>(false)}, raised_by_interrupt_(flags_.front().get()) {}

InterruptFlag Interrupter::lowered_flag() {
  if (flags_.front()->load()) {
    auto unheld = std::ranges::find_if(flags_, [](const auto& flag) { return flag.use_count() == 1; });
    if (unheld == flags_.end()) unheld = flags_.insert(flags_.end(), std::make_shared<std::atomic<bool>>());
    std::iter_swap(flags_.begin(), unheld);
    flags_.front()->store(false);
    raised_by_interrupt_ = flags_.front().get();
  }
  return flags_.front();
}

}  // namespace tiercel
