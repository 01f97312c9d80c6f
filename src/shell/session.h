// Runs lines of SQL and dot commands on one connection. A script stops at its first error, by throwing it; a terminal
// reports the error and goes on.
#pragma once

#include <cstdio>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shell/interrupt_handler.h"
#include "shell/printers.h"
#include "tiercel/tiercel.hpp"

namespace tiercel::shell {

Connection connect_to(std::string_view path, bool read_only);

class Session {
 public:
  Session(Connection connection, PrintOptions print_options);

  void run_text(std::string_view text);
  void run_file(const std::string& path);
  void run_stream(std::FILE* stream, std::string_view name);
  void run_terminal();

 private:
  // `pending` holds the unfinished statement from the lines before.
  void feed(std::string_view line, std::string& pending);
  void feed_lines(std::string_view text, std::string& pending);
  void run_statement(std::string_view sql);
  void run_command(std::string_view line);
  // False if the command is not one of those that print something.
  bool print_command(std::string_view command, std::string_view arguments);
  void open_database(std::string_view arguments);
  void redirect(std::string_view path, bool once);
  // After each statement or command that prints, whether it has failed or not.
  void finish_output();
  std::vector<std::string> complete(std::string_view word);
  void print_catalog(std::string_view query, std::string_view pattern);
  void check_interrupt();

  Connection connection_;
  std::optional<InterruptHandler> interrupts_;
  Output output_;
  bool output_once_ = false;
  PrintOptions print_options_;
  bool echo_ = false;
  bool timer_ = false;
  bool quit_ = false;
  int file_depth_ = 0;
};

}  // namespace tiercel::shell
