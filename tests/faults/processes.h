// Real processes and real folders, for what a simulation cannot show of locks.
#pragma once

#include <sys/types.h>

#include <functional>
#include <string>

namespace tiercel::test {

class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ~ScratchFolder();

  std::string file(std::string_view name) const { return path_ + "/" + std::string(name); }

 private:
  std::string path_;
};

// A fork of this process. It is killed when the object goes.
class ChildProcess {
 public:
  using Report = std::function<void(int)>;

  explicit ChildProcess(const std::function<void(const Report&)>& work);
  ChildProcess(const ChildProcess&) = delete;
  ~ChildProcess();

  // Waits for the child's next report. Returns -1 if it has ended.
  int next_report();
  // Waits for its end, and returns whether `work` returned.
  bool succeeds();
  void send_signal(int number) const;

  [[noreturn]] static void sleep_until_killed();

 private:
  pid_t id_;
  int pipe_;
};

}  // namespace tiercel::test
