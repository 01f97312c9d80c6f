// Each trial runs a workload of commits, checkpoints and reopenings on a simulated disk, disturbs it at every step in
// turn, and reports to GoogleTest.
#pragma once

#include "faults/history.h"
#include "faults/simulated_disk.h"

namespace tiercel::test {

struct Trial {
  OpenHistory open;
  // A letter for each action: c commits, k checkpoints, and o closes the database and opens it again.
  std::string_view workload;
  int power_cuts_per_step;
};

// Every commit that has returned is there, and at most the one under way besides.
void cut_power_at_every_step(const Trial& trial);
// The next process takes over with the dead one's writes still unsynced, and then loses power at every step.
void kill_at_every_step(const Trial& trial);
// A failed action leaves no trace, for this process, another, or after a power cut; and the next action succeeds.
void fail_every_step_once(const Trial& trial, DiskStep kind);
// The disk fails until the action has ended, so that it cannot be undone either. The commit is then in doubt, but
// nothing else is lost, nor anything that is committed after opening the database again.
void fail_from_every_step(const Trial& trial, bool writes_fail_too);
// As fail_every_step_once(), for disks that get `step_bytes` larger each time.
void fill_disks_of_every_size(const Trial& trial, std::uint64_t step_bytes);
// A resident and a visiting reader see a whole, current history while the writer stands still at each step.
void read_at_every_step(const Trial& trial);
// The same while the reader stands still at each of its own steps, and the writer goes on.
void write_at_every_step_of_a_reader(const Trial& trial);

}  // namespace tiercel::test
