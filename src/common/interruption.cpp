#include "common/interruption.h"

#include "common/error.h"

namespace tiercel {
namespace {

constinit const std::atomic<bool> kNeverRaised = false;
constinit thread_local const std::atomic<bool>* innermost_flag = &kNeverRaised;

}  // namespace

InterruptScope::InterruptScope(const std::atomic<bool>& interrupted) : outer_flag_(flag()) {
  innermost_flag = &interrupted;
}

InterruptScope::~InterruptScope() { innermost_flag = &outer_flag_; }

const std::atomic<bool>& InterruptScope::flag() { return *innermost_flag; }

void throw_interrupted() { throw Error(ErrorCode::kInterrupted, "the statement was interrupted"); }

}  // namespace tiercel
