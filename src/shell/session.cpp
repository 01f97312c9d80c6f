#include "shell/session.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <cstring>
#include <ctime>

#include "shell/completion.h"
#include "shell/error_report.h"
#include "shell/line_editor.h"
#include "shell/zones.h"

namespace tiercel::shell {
namespace {

constexpr std::string_view kSpaces = " \t\r\n";
constexpr int kMaxFileDepth = 32;
constexpr std::string_view kHelp = R"(.echo on|off       print each statement before it runs
.headers on|off    print column names
.help              show this list
.maxrows N         leave out the middle of a table longer than N rows; -1 for no limit
.mode NAME         print results as table, csv, spreadsheet, json or markdown
.nullvalue TEXT    print NULL as this, except in JSON
.once FILE         write the next result to a file
.open [FILE]       change to another database; --readonly may come first
.output [FILE]     write results to a file, or to standard output again
.print TEXT        print a line
.quit              leave the shell (also .exit and Ctrl-D)
.read FILE         run a script
.schema [PATTERN]  print the CREATE statements of the objects whose names are LIKE it
.tables [PATTERN]  list the tables and views
.timer on|off      print the time that each statement takes
.zones TABLE COL   draw the range of a column in each row group
)";

// Each kind comes before those that may depend on it.
constexpr std::string_view kDefinitionsQuery = R"(
  SELECT sql FROM (
    SELECT 0, oid, schema_name, sql FROM duckdb_schemas() WHERE NOT internal UNION ALL
    SELECT 1, sequence_oid, sequence_name, sql FROM duckdb_sequences() UNION ALL
    SELECT 2, table_oid, table_name, sql FROM duckdb_tables() UNION ALL
    SELECT 3, table_oid, table_name, sql FROM duckdb_indexes() UNION ALL
    SELECT 4, view_oid, view_name, sql FROM duckdb_views()) AS objects(kind, oid, name, sql)
  WHERE name ILIKE ? ORDER BY kind, oid, sql)";
constexpr std::string_view kTableNamesQuery = R"(
  SELECT CASE WHEN table_catalog NOT IN (current_database(), 'temp') THEN table_catalog || '.' ELSE '' END ||
         CASE WHEN table_schema != 'main' THEN table_schema || '.' ELSE '' END || table_name
  FROM information_schema.tables WHERE table_name ILIKE ? ORDER BY 1)";

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

std::string_view unquoted(std::string_view text) {
  const bool quoted = text.size() >= 2 && text.front() == text.back() && (text.front() == '\'' || text.front() == '"');
  return quoted ? text.substr(1, text.size() - 2) : text;
}

bool parse_switch(std::string_view command, std::string_view text) {
  if (text == "on" || text == "off") return text == "on";
  throw Error(TIERCEL_ERROR_INVALID_ARGUMENT, fmt::format("{} takes on or off", command));
}

std::size_t parse_row_limit(std::string_view text) {
  if (text == "-1") return std::numeric_limits<std::size_t>::max();
  std::size_t limit = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, limit).ptr == end && limit > 0) return limit;
  throw Error(TIERCEL_ERROR_INVALID_ARGUMENT, ".maxrows takes a positive number, or -1");
}

// Without its line feed. False at the end of the stream, and after an error.
bool read_line(std::FILE* stream, std::string& line) {
  line.clear();
  for (int c = 0; (c = getc_unlocked(stream)) != EOF; line += static_cast<char>(c)) {
    if (c == '\n') return true;
  }
  return !line.empty() && std::ferror(stream) == 0;
}

[[noreturn]] void throw_unreadable(std::string_view name) {
  throw Error(TIERCEL_ERROR_IO, fmt::format("cannot read {}: {}", name, std::strerror(errno)));
}

}  // namespace

Connection connect_to(std::string_view path, bool read_only) {
  return Database(path, {{"access_mode", read_only ? "read_only" : "automatic"}}).connect();
}

Session::Session(Connection connection, PrintOptions print_options)
    : connection_(std::move(connection)),
      interrupts_(std::in_place, connection_),
      print_options_(std::move(print_options)) {}

void Session::run_text(std::string_view text) {
  std::string pending;
  feed_lines(text, pending);
  run_statement(split_statements(pending).rest);
}

void Session::run_file(const std::string& path) {
  if (quit_) return;
  if (file_depth_ == kMaxFileDepth) {
    throw Error(TIERCEL_ERROR_LIMIT_EXCEEDED, fmt::format("scripts are nested more than {} deep", kMaxFileDepth));
  }
  const auto close = [this](std::FILE* file) {
    std::fclose(file);
    --file_depth_;
  };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "re"), close);
  if (!file) throw_unreadable(fmt::format("\"{}\"", path));
  ++file_depth_;
  run_stream(file.get(), fmt::format("\"{}\"", path));
}

void Session::run_stream(std::FILE* stream, std::string_view name) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::string pending;
  std::string line;
  for (bool first = true; !quit_ && read_line(stream, line); first = false) {
    if (first && line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
    feed(line, pending);
  }
  check_interrupt();
  if (std::ferror(stream) != 0) throw_unreadable(name);
  run_statement(split_statements(pending).rest);
}

void Session::run_terminal() {
  Output().write(
      fmt::format("Tiercel {}. End statements with a semicolon; .help lists the commands.\n", tiercel_version()));
  LineEditor editor([this](std::string_view word) { return complete(word); });
  std::string pending;
  std::string text;
  while (!quit_) {
    pending = std::string(split_statements(pending).rest);
    const LineEditor::Outcome outcome = editor.read(pending, text);
    interrupts_->take_interrupt();
    if (outcome != LineEditor::Outcome::kLine) {
      Output().write("\n");
      pending.clear();
      quit_ = outcome == LineEditor::Outcome::kEndOfInput;
      continue;
    }
    try {
      const std::string entry = pending + text;
      const bool is_whole =
          trimmed(entry).starts_with('.') || (text.find(';') != text.npos && !split_statements(entry).complete.empty());
      if (is_whole && !holds_credentials(entry)) editor.remember(entry);
      feed_lines(text + '\n', pending);
    } catch (const Error& error) {
      finish_output();
      report(error);
      pending.clear();
    }
  }
}

std::vector<std::string> Session::complete(std::string_view word) {
  if (!word.starts_with('.')) return complete_name(connection_, word);
  std::vector<std::string> commands;
  for (std::string_view help = kHelp; !help.empty(); help.remove_prefix(help.find('\n') + 1)) {
    if (help.starts_with(word)) commands.emplace_back(help.substr(0, help.find(' ')));
  }
  return commands;
}

void Session::feed_lines(std::string_view text, std::string& pending) {
  for (std::size_t begin = 0, end = 0; begin < text.size() && !quit_; begin = end + 1) {
    end = std::min(text.find('\n', begin), text.size());
    feed(text.substr(begin, end - begin), pending);
  }
}

void Session::feed(std::string_view line, std::string& pending) {
  if (trimmed(line).starts_with('.') && split_statements(pending).rest.empty()) return run_command(trimmed(line));
  pending.append(line) += '\n';
  if (line.find(';') == std::string_view::npos) return;
  const SplitScript pieces = split_statements(pending);
  for (const std::string_view statement : pieces.complete) run_statement(statement);
  pending = std::string(pieces.rest);
}

void Session::run_statement(std::string_view sql) {
  if (sql.empty()) return;
  check_interrupt();
  if (echo_) Output().write(fmt::format("{};\n", trimmed(sql)));
  const auto start = std::chrono::steady_clock::now();
  const std::clock_t cpu_start = std::clock();
  if (ProgressBar::is_visible()) output_.progress.emplace(connection_);
  Result result = connection_.query(trimmed(sql));
  print_result(result, print_options_, output_);
  finish_output();
  if (!timer_) return;
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  const double cpu_milliseconds = static_cast<double>(std::clock() - cpu_start) * 1000 / CLOCKS_PER_SEC;
  Output().write(fmt::format("Run Time: {:.3f} ms (CPU {:.3f} ms)\n", elapsed.count(), cpu_milliseconds));
}

void Session::run_command(std::string_view line) {
  if (line.ends_with(';')) line.remove_suffix(1);
  const std::string_view command = line.substr(0, line.find_first_of(kSpaces));
  const std::string_view argument = unquoted(trimmed(line.substr(command.size())));
  if (print_command(command, line.substr(command.size()))) {
    finish_output();
  } else if (command == ".echo") {
    echo_ = parse_switch(command, argument);
  } else if (command == ".headers" || command == ".header") {
    print_options_.header = parse_switch(command, argument);
  } else if (command == ".maxrows") {
    print_options_.max_table_rows = parse_row_limit(argument);
  } else if (command == ".mode") {
    print_options_.mode = mode_named(argument);
  } else if (command == ".nullvalue") {
    print_options_.null_text = argument;
  } else if (command == ".once" || command == ".output") {
    redirect(argument, command == ".once");
  } else if (command == ".open") {
    open_database(trimmed(line.substr(command.size())));
  } else if (command == ".quit" || command == ".exit") {
    quit_ = true;
  } else if (command == ".read") {
    run_file(std::string(argument));
  } else if (command == ".timer") {
    timer_ = parse_switch(command, argument);
  } else {
    throw Error(TIERCEL_ERROR_SYNTAX, fmt::format("there is no command {}\nhint: .help lists them", command));
  }
}

bool Session::print_command(std::string_view command, std::string_view arguments) {
  const std::string_view argument = unquoted(trimmed(arguments));
  if (command == ".help") {
    output_.write(kHelp);
  } else if (command == ".print") {
    output_.write(fmt::format("{}\n", argument));
  } else if (command == ".schema") {
    print_catalog(kDefinitionsQuery, argument);
  } else if (command == ".tables") {
    print_catalog(kTableNamesQuery, argument);
  } else if (command == ".zones") {
    print_zones(connection_, arguments, output_);
  } else {
    return false;
  }
  return true;
}

// The database that is open stays so unless the other one opens.
void Session::open_database(std::string_view arguments) {
  if (tiercel_in_transaction(connection_.handle())) {
    throw Error(TIERCEL_ERROR_INVALID_ARGUMENT,
                ".open would lose the open transaction\nhint: COMMIT or ROLLBACK first");
  }
  const std::string_view flag = arguments.substr(0, arguments.find_first_of(kSpaces));
  const bool read_only = flag == "--readonly" || flag == "-readonly";
  if (flag.starts_with('-') && !read_only) {
    throw Error(TIERCEL_ERROR_INVALID_ARGUMENT, fmt::format(".open has no option {}", flag));
  }
  const std::string_view path = unquoted(trimmed(arguments.substr(read_only ? flag.size() : 0)));
  Connection other = connect_to(path.empty() ? ":memory:" : path, read_only);
  interrupts_.emplace(other);
  connection_ = std::move(other);
}

void Session::redirect(std::string_view path, bool once) {
  if (once && path.empty()) throw Error(TIERCEL_ERROR_INVALID_ARGUMENT, ".once takes a file");
  if (path.starts_with('|') || path.starts_with('-')) {
    throw Error(TIERCEL_ERROR_UNSUPPORTED, ".output and .once take a file, and no command or option");
  }
  path.empty() || path == "stdout" ? output_.close() : output_.open(std::string(path));
  output_once_ = once;
}

void Session::finish_output() {
  output_.progress.reset();
  if (std::exchange(output_once_, false)) output_.close();
}

void Session::print_catalog(std::string_view query, std::string_view pattern) {
  Result lines = connection_.prepare(query).query(pattern.empty() ? std::string_view("%") : pattern);
  for (const Row line : lines) output_.write(line.get<std::string>(0) + "\n");
}

// Ctrl-C between two statements stops a script too.
void Session::check_interrupt() {
  if (interrupts_->take_interrupt()) throw Error(TIERCEL_ERROR_INTERRUPTED, "the script was interrupted");
}

}  // namespace tiercel::shell
