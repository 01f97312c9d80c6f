#include "faults/processes.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <utility>

#include "common/error.h"

namespace tiercel::test {

ScratchFolder::ScratchFolder() : path_(std::filesystem::temp_directory_path() / "tiercel_test_XXXXXX") {
  TIERCEL_CHECK(::mkdtemp(path_.data()) != nullptr);
}

ScratchFolder::~ScratchFolder() { std::filesystem::remove_all(path_); }

ChildProcess::ChildProcess(const std::function<void(const Report&)>& work) {
  int ends[2];
  TIERCEL_CHECK(::pipe(ends) == 0);
  id_ = ::fork();
  TIERCEL_CHECK(id_ >= 0);
  pipe_ = ends[id_ == 0 ? 1 : 0];
  ::close(ends[id_ == 0 ? 0 : 1]);
  if (id_ != 0) return;
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    work([&](int number) { TIERCEL_CHECK(::write(pipe_, &number, sizeof(number)) == sizeof(number)); });
  } catch (const std::exception& error) {
    fmt::print(stderr, "in a child process: {}\n", error.what());
    ::_exit(1);
  }
  ::_exit(0);
}

ChildProcess::~ChildProcess() {
  if (id_ != 0) {
    send_signal(SIGKILL);
    succeeds();
  }
  ::close(pipe_);
}

int ChildProcess::next_report() {
  int number = 0;
  return ::read(pipe_, &number, sizeof(number)) == sizeof(number) ? number : -1;
}

bool ChildProcess::succeeds() {
  int status = 0;
  return id_ != 0 && ::waitpid(std::exchange(id_, 0), &status, 0) > 0 && status == 0;
}

void ChildProcess::send_signal(int number) const {
  if (id_ != 0) ::kill(id_, number);
}

void ChildProcess::sleep_until_killed() {
  for (;;) ::pause();
}

}  // namespace tiercel::test
