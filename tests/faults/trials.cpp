#include "faults/trials.h"

#include <gtest/gtest.h>

namespace tiercel::test {
namespace {

const std::string kPath = "/history.db";

// A process that works through actions, and knows what it has been promised.
class Writer {
 public:
  Writer(const Trial& trial, SimulatedDisk& disk) : trial_(trial), disk_(disk) {}
  Writer(const Writer& killed, SimulatedDisk& disk)
      : trial_(killed.trial_), disk_(disk), acknowledged_(killed.acknowledged_), at_most_(killed.at_most_) {}
  ~Writer() { disk_.set_hook({}); }

  History& history() {
    if (!history_) history_ = trial_.open(disk_, kPath);
    return *history_;
  }
  int acknowledged() const { return acknowledged_; }

  void act(char action) {
    if (action == 'o') history_.reset();
    History& open = history();
    if (action == 'k') open.checkpoint();
    if (action != 'c') return;
    at_most_ = acknowledged_ + 1;
    open.commit();
    ++acknowledged_;
  }
  void run(std::string_view actions) {
    for (const char action : actions) act(action);
  }

  void expect_promised(int commit_count) const {
    EXPECT_GE(commit_count, acknowledged_);
    EXPECT_LE(commit_count, at_most_);
  }
  void expect_to_survive_power_cuts() const {
    for (int seed = 0; seed < trial_.power_cuts_per_step; ++seed) {
      const std::unique_ptr<SimulatedDisk> disk = disk_.after_power_cut(seed);
      expect_promised(trial_.open(*disk, kPath)->read());
    }
  }
  void expect_no_trace_of(const Error& failure) {
    EXPECT_EQ(failure.code(), ErrorCode::kIo) << failure.what();
    at_most_ = acknowledged_;
    expect_to_survive_power_cuts();
    expect_promised(trial_.open(disk_, kPath)->read());
    expect_promised(history().read());
  }
  // Whatever is found must stay, once another commit has been built on it.
  void reopen_and_carry_on() {
    act('o');
    const int commit_count = history().read();
    expect_promised(commit_count);
    cut_power_before_every_change();
    at_most_ = commit_count + 1;
    history().commit();
    acknowledged_ = at_most_;
    expect_to_survive_power_cuts();
    act('k');
  }

  void cut_power_before_every_change() {
    disk_.set_hook([this](DiskStep step) {
      if (step != DiskStep::kLook && !testing::Test::HasFailure()) expect_to_survive_power_cuts();
      return false;
    });
  }

 private:
  const Trial& trial_;
  SimulatedDisk& disk_;
  std::unique_ptr<History> history_;
  int acknowledged_ = 0;
  int at_most_ = 0;
};

// Calls `attempt` with 0, 1, 2 and so on, until it returns that the workload has no such step.
void for_each_step(const std::function<bool(int)>& attempt) {
  int step = 0;
  for (bool was_reached = true; was_reached && !testing::Test::HasFailure(); ++step) {
    SCOPED_TRACE(fmt::format("at step {}", step));
    EXPECT_NO_THROW(was_reached = attempt(step));
  }
  EXPECT_GT(step, 3);
}

// Returns whether an action failed. Each that does is tried again after `repair`.
bool run_and_retry(Writer& writer, std::string_view actions, const std::function<void()>& repair) {
  bool has_failed = false;
  for (const char action : actions) {
    if (const std::optional<Error> failure = error_of([&] { writer.act(action); })) {
      has_failed = true;
      repair();
      writer.expect_no_trace_of(*failure);
      writer.act(action);
    }
  }
  writer.expect_to_survive_power_cuts();
  return has_failed;
}

}  // namespace

void cut_power_at_every_step(const Trial& trial) {
  SimulatedDisk disk;
  Writer writer(trial, disk);
  writer.cut_power_before_every_change();
  writer.run(trial.workload);
  writer.expect_to_survive_power_cuts();
}

void kill_at_every_step(const Trial& trial) {
  SimulatedDisk disk;
  Writer writer(trial, disk);
  int step_count = 0;
  disk.set_hook([&](DiskStep step) {
    if (step == DiskStep::kLook || testing::Test::HasFailure()) return false;
    SCOPED_TRACE(fmt::format("killed at step {}", step_count++));
    Writer(writer, *disk.after_kill()).reopen_and_carry_on();
    return false;
  });
  writer.run(trial.workload);
}

void fail_every_step_once(const Trial& trial, DiskStep kind) {
  for_each_step([&](int failing_step) {
    SimulatedDisk disk(failing_step);
    int step_count = 0;
    Writer writer(trial, disk);
    disk.set_hook([&](DiskStep step) { return step == kind && step_count++ == failing_step; });
    run_and_retry(writer, trial.workload, [] {});
    return step_count > failing_step;
  });
}

void fail_from_every_step(const Trial& trial, bool writes_fail_too) {
  for_each_step([&](int failing_step) {
    SimulatedDisk disk(failing_step);
    int step_count = 0;
    Writer writer(trial, disk);
    disk.set_hook([&](DiskStep step) {
      return (step == DiskStep::kSync || (step == DiskStep::kWrite && writes_fail_too)) && step_count++ >= failing_step;
    });
    for (const char action : trial.workload) {
      const std::optional<Error> failure = error_of([&] { writer.act(action); });
      EXPECT_TRUE(!failure || failure->code() == ErrorCode::kIo) << failure->what();
      if (step_count > failing_step) break;
    }
    disk.set_hook({});
    writer.expect_to_survive_power_cuts();
    writer.reopen_and_carry_on();
    return step_count > failing_step;
  });
}

void fill_disks_of_every_size(const Trial& trial, std::uint64_t step_bytes) {
  for_each_step([&](int step) {
    SimulatedDisk disk(step);
    disk.set_capacity_bytes(step * step_bytes);
    Writer writer(trial, disk);
    return run_and_retry(writer, trial.workload, [&] { disk.set_capacity_bytes(~std::uint64_t{0}); });
  });
}

void read_at_every_step(const Trial& trial) {
  SimulatedDisk disk;
  const std::unique_ptr<History> resident = trial.open(disk, kPath);
  Writer writer(trial, disk);
  disk.set_hook([&](DiskStep) {
    if (testing::Test::HasFailure()) return false;
    const int seen = resident->read();
    writer.expect_promised(seen);
    EXPECT_EQ(trial.open(disk, kPath)->read(), seen);
    EXPECT_GE(trial.open(*disk.after_power_cut(0), kPath)->read(), seen) << "a reader saw what was not durable";
    return false;
  });
  writer.run(trial.workload);
}

void write_at_every_step_of_a_reader(const Trial& trial) {
  const std::size_t half = trial.workload.size() / 2;
  for (std::size_t action_count = 1; action_count <= trial.workload.size() - half; action_count *= 2) {
    for_each_step([&](int overtaken_step) {
      SimulatedDisk disk;
      int step_count = 0;
      Writer writer(trial, disk);
      writer.run(trial.workload.substr(0, half));
      const int before = writer.acknowledged();
      disk.set_hook([&](DiskStep) {
        if (step_count++ == overtaken_step) writer.run(trial.workload.substr(half, action_count));
        return false;
      });
      const std::unique_ptr<History> reader = trial.open(disk, kPath);
      EXPECT_GE(reader->read(), before);
      disk.set_hook({});
      EXPECT_EQ(reader->read(), writer.acknowledged());
      return step_count > overtaken_step;
    });
  }
}

}  // namespace tiercel::test
