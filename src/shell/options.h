// The shell's command line.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shell/printers.h"

namespace tiercel::shell {

// The argument of -c, or of -f.
struct Action {
  bool is_file = false;
  std::string text;
};

struct Options {
  std::string path = ":memory:";
  bool read_only = false;
  bool show_help = false;
  bool show_version = false;
  PrintOptions print;
  std::vector<Action> actions;  // Without any, the shell reads standard input.
};

std::string_view usage();

// Empty after it has printed what is wrong.
std::optional<Options> parse_options(int argument_count, char** arguments);

}  // namespace tiercel::shell
