#include "shell/options.h"

#include <fmt/core.h>
#include <getopt.h>

namespace tiercel::shell {
namespace {

enum Flag : int { kCommand = 'c', kFile = 'f', kHelp = 'h', kMode = 256, kHeader, kNoHeader, kReadOnly, kVersion };

constexpr option kFlags[] = {
    {"table", no_argument, nullptr, kMode},
    {"csv", no_argument, nullptr, kMode},
    {"json", no_argument, nullptr, kMode},
    {"markdown", no_argument, nullptr, kMode},
    {"spreadsheet", no_argument, nullptr, kMode},
    {"header", no_argument, nullptr, kHeader},
    {"noheader", no_argument, nullptr, kNoHeader},
    {"readonly", no_argument, nullptr, kReadOnly},
    {"help", no_argument, nullptr, kHelp},
    {"version", no_argument, nullptr, kVersion},
    {},
};

}  // namespace

std::string_view usage() {
  return R"(usage: tiercel [FILE] [OPTION...]

Without -c or -f, statements come from standard input. FILE is :memory: by default.

  -c SQL                   run statements or dot commands, and exit
  -f SCRIPT                run a file, and exit
  -csv, -json, -markdown   print results in this form, not as tables
  -spreadsheet             CSV in which no text can pass for a formula
  -noheader                leave out the column names
  -readonly                open the database for reading only
  -help, -version
)";
}

std::optional<Options> parse_options(int argument_count, char** arguments) {
  Options options;
  int index = 0;
  for (int flag = 0; (flag = getopt_long_only(argument_count, arguments, "c:f:h", kFlags, &index)) != -1;) {
    switch (flag) {
      case kCommand:
      case kFile:
        options.actions.push_back({flag == kFile, optarg});
        break;
      case kMode:
        options.print.mode = mode_named(kFlags[index].name);
        break;
      case kHeader:
      case kNoHeader:
        options.print.header = flag == kHeader;
        break;
      case kReadOnly:
        options.read_only = true;
        break;
      case kHelp:
        options.show_help = true;
        break;
      case kVersion:
        options.show_version = true;
        break;
      default:
        fmt::print(stderr, "{}", usage());
        return std::nullopt;
    }
  }
  if (optind < argument_count) options.path = arguments[optind++];
  // As in SQLite's and DuckDB's shells, what follows the file is SQL.
  while (optind < argument_count) options.actions.push_back({false, arguments[optind++]});
  return options;
}

}  // namespace tiercel::shell
