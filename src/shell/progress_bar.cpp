#include "shell/progress_bar.h"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>

#include "shell/display_text.h"

namespace tiercel::shell {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kFirstDelay(500);
constexpr std::chrono::milliseconds kRedrawDelay(100);
constexpr int kBarCells = 20;

std::string progress_line(double done, std::chrono::duration<double> elapsed) {
  std::string bar;
  for (int cell = 1; cell <= kBarCells; ++cell) bar += cell <= done * kBarCells ? "█" : "░";
  return fmt::format("{} {:3}%  {:.1f} s", bar, static_cast<int>(done * 100), elapsed.count());
}

}  // namespace

bool ProgressBar::is_visible() {
  if (isatty(STDERR_FILENO) == 0) return false;
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground < 0 || foreground == getpgrp();
}

void ProgressBar::paint(const std::stop_token& stop, const tiercel_connection* connection) {
  const Clock::time_point start = Clock::now();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any stopped;
  std::size_t width = 0;
  for (auto delay = kFirstDelay; !stopped.wait_for(lock, stop, delay, [&] { return stop.stop_requested(); });
       delay = kRedrawDelay) {
    const double done = tiercel_progress(connection);
    if (done < 0) continue;
    const std::string line = progress_line(done, Clock::now() - start);
    width = display_width(line);
    std::fprintf(stderr, "\r%s", line.c_str());
  }
  // With the "^C" that the terminal may have echoed.
  if (width > 0) std::fprintf(stderr, "\r%*s\r", static_cast<int>(width) + 2, "");
}

}  // namespace tiercel::shell
