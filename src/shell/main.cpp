#include <fmt/core.h>
#include <unistd.h>

#include <clocale>

#include "shell/error_report.h"
#include "shell/options.h"
#include "shell/output.h"
#include "shell/session.h"

namespace tiercel::shell {
namespace {

void run(const Options& options) {
  if (options.show_help) return Output().write(usage());
  if (options.show_version) return Output().write(fmt::format("{}\n", tiercel_version()));

  Session session(connect_to(options.path, options.read_only), options.print);
  for (const Action& action : options.actions) {
    action.is_file ? session.run_file(action.text) : session.run_text(action.text);
  }
  if (!options.actions.empty()) return;
  isatty(STDIN_FILENO) != 0 ? session.run_terminal() : session.run_stream(stdin, "standard input");
}

}  // namespace
}  // namespace tiercel::shell

int main(int argument_count, char** arguments) {
  std::setlocale(LC_CTYPE, "");  // The line editor reads characters, not bytes.
  try {
    const auto options = tiercel::shell::parse_options(argument_count, arguments);
    if (!options) return 2;
    tiercel::shell::run(*options);
    return 0;
  } catch (const std::exception& error) {
    tiercel::shell::report(error);
    return 1;
  }
}
