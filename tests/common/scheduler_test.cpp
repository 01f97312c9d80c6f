#include "common/scheduler.h"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "common/error.h"

namespace tiercel {
namespace {

TEST(Scheduler, RunsEachTaskOnceAndEachWorkerInOrder) {
  for (const std::size_t thread_count : {1, 2, 7}) {
    Scheduler scheduler(thread_count);
    for (const std::size_t task_count : {0, 1, 3, 5000}) {
      std::vector<int> runs(task_count);
      std::vector<std::size_t> next_allowed(std::min(thread_count, task_count));
      scheduler.parallel_for(task_count, [&](std::size_t task, std::size_t worker) {
        ++runs.at(task);
        EXPECT_GE(task, std::exchange(next_allowed.at(worker), task + 1));
      });
      EXPECT_EQ(runs, std::vector<int>(task_count, 1));
    }
  }
}

TEST(Scheduler, ASingleTaskStaysOnTheCallingThread) {
  std::thread::id runner;
  Scheduler(4).parallel_for(1, [&](std::size_t, std::size_t) { runner = std::this_thread::get_id(); });
  EXPECT_EQ(runner, std::this_thread::get_id());
}

TEST(Scheduler, AnExceptionStopsTheJobAndReachesTheCaller) {
  Scheduler scheduler(4);
  const auto fail_early = [](std::size_t task, std::size_t) {
    if (task == 10) throw Error(ErrorCode::kInterrupted, "stop");
  };
  EXPECT_THROW(scheduler.parallel_for(std::size_t{1} << 60, fail_early), Error);
  std::atomic<int> runs = 0;
  scheduler.parallel_for(100, [&](std::size_t, std::size_t) { ++runs; });
  EXPECT_EQ(runs, 100);
}

TEST(Scheduler, JobsNestAndComeFromSeveralThreads) {
  Scheduler scheduler(3);
  std::atomic<int> runs = 0;
  const auto nested_job = [&] {
    scheduler.parallel_for(
        20, [&](std::size_t, std::size_t) { scheduler.parallel_for(30, [&](std::size_t, std::size_t) { ++runs; }); });
  };
  std::thread other(nested_job);
  nested_job();
  other.join();
  EXPECT_EQ(runs, 2 * 20 * 30);
}

}  // namespace
}  // namespace tiercel
