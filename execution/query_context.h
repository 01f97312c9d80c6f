// What the operators of one execution share. It outlives them all.
#pragma once

#include <atomic>
#include <string>

#include "common/error.h"
#include "common/optimizations.h"
#include "common/scheduler.h"
#include "expression/evaluator.h"

namespace tiercel {

class Spilling;

struct QueryContext {
  const ColumnTable& columns;
  MemoryPool& memory;
  Scheduler& scheduler;
  Optimizations optimizations;
  const std::atomic<bool>& interrupted;
  Spilling* spilling = nullptr;  // Null where operators must keep everything in memory.

  EvaluationContext evaluation() const { return {columns, memory, optimizations}; }

  // The executor calls this for each morsel and batch. An operator calls it in any long loop of its own.
  void check_interrupt() const {
    if (interrupted.load(std::memory_order_relaxed)) throw_interrupted();
  }

 private:
  [[noreturn]] static void throw_interrupted();
};

}  // namespace tiercel
