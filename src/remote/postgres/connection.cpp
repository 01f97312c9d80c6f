#include "remote/postgres/connection.h"

#include <charconv>
#include <thread>

#include "common/error.h"
#include "common/interruption.h"
#include "remote/plain_text.h"
#include "remote/postgres/pq_library.h"

namespace tiercel::postgres {
namespace {

using Options = std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)>;

constexpr std::chrono::milliseconds kPollTime{20};  // How long an interruption may go unnoticed.
constexpr std::chrono::microseconds kGatheringTime{300};
constexpr int kDefaultConnectSeconds = 30;
// The signature, no flags, and no extension.
constexpr std::string_view kCopyHeader("PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0", 19);
constexpr std::string_view kCopyTrailer = "\xff\xff";

std::string_view find_option(const Options& options, std::string_view keyword) {
  for (const PQconninfoOption* option = options.get(); option != nullptr && option->keyword != nullptr; ++option) {
    if (option->keyword == keyword && option->val != nullptr) return option->val;
  }
  return {};
}

// libpq's own message would quote it. A password with a stray @ or / ends up in the host or the port, which are shown.
void require_well_formed(const std::string& connection_string) {
  const Options options(pq().conninfoParse(connection_string.c_str(), nullptr), pq().conninfoFree);
  const bool has_stray = connection_string.find("://") != std::string::npos &&
                         (find_option(options, "host").find('@', 1) != std::string_view::npos ||
                          find_option(options, "dbname").find('@') != std::string_view::npos);
  if (options && !has_stray && find_option(options, "port").find_first_not_of("0123456789,") == std::string_view::npos)
    return;
  throw Error(ErrorCode::kInvalidArgument, "the PostgreSQL connection string is malformed")
      .hint(
          "write 'host=db.example.com dbname=shop user=ann', or a postgresql:// URL with special characters "
          "percent-encoded");
}

std::string doubled(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text) result.append(special.find(c) != special.npos ? 2 : 1, c);
  return result;
}

}  // namespace

std::string quote_name(std::string_view name) { return '"' + doubled(name, "\"") + '"'; }

// With E, it means the same whatever standard_conforming_strings is.
std::string quote_literal(std::string_view text) {
  return (text.find('\\') != text.npos ? "E'" : "'") + doubled(text, "'\\") + '\'';
}

Connection::Connection(const std::string& connection_string, const std::atomic<bool>& interrupted)
    : interrupted_(interrupted), handle_(nullptr, pq().finish) {
  require_well_formed(connection_string);
  // The string, in the place of dbname, overrides what comes before it.
  const char* const keywords[] = {
      "fallback_application_name", "keepalives_idle", "keepalives_interval", "dbname", "client_encoding", nullptr};
  const char* const values[] = {"tiercel", "60", "10", connection_string.c_str(), "UTF8", nullptr};
  handle_.reset(pq().connectStartParams(keywords, values, 1));
  if (!handle_) throw std::bad_alloc();
  pq().setNoticeProcessor(handle(), [](void* /*context*/, const char* /*notice*/) {}, nullptr);
  finish_connecting();
  require(pq().setnonblocking(handle(), 1) == 0);
}

// libpq leaves connect_timeout to a caller that does not block.
void Connection::finish_connecting() {
  const Options options(pq().conninfo(handle()), pq().conninfoFree);
  const std::string_view timeout = find_option(options, "connect_timeout");
  int seconds = kDefaultConnectSeconds;
  std::from_chars(timeout.data(), timeout.data() + timeout.size(), seconds);
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
  for (auto state = PGRES_POLLING_WRITING; state != PGRES_POLLING_OK;) {
    require(state != PGRES_POLLING_FAILED && pq().status(handle()) != CONNECTION_BAD);
    if (seconds > 0 && std::chrono::steady_clock::now() > deadline) {
      throw Error(ErrorCode::kIo, "PostgreSQL: no connection within {} seconds", seconds);
    }
    if (wait(state == PGRES_POLLING_READING ? SocketUse::kRead : SocketUse::kWrite)) state = pq().connectPoll(handle());
  }
}

int Connection::major_version() const { return pq().serverVersion(handle()) / 10'000; }

bool Connection::stores_utf8() const {
  const char* encoding = pq().parameterStatus(handle(), "server_encoding");
  return encoding != nullptr && std::string_view(encoding) == "UTF8";
}

bool Connection::wait(SocketUse use) const {
  throw_if_interrupted(interrupted_);
  return wait_for_socket(pq().socket(handle()), use, kPollTime);
}

void Connection::require(bool has_succeeded) const {
  if (!has_succeeded) throw Error(ErrorCode::kIo, "PostgreSQL: {}", trim_ascii_space(pq().errorMessage(handle())));
}

void Connection::receive_more() const {
  wait(SocketUse::kRead);
  require(pq().consumeInput(handle()) != 0);
}

// The server sends 8 KiB at a time, and waking for each would cost both sides more than the rows do.
void Connection::receive_rows(std::size_t dry_reads) const {
  if (dry_reads > 1) return receive_more();
  throw_if_interrupted(interrupted_);
  if (dry_reads == 1 && !wait_for_socket(pq().socket(handle()), SocketUse::kRead, {})) {
    std::this_thread::sleep_for(kGatheringTime);
  }
  require(pq().consumeInput(handle()) != 0);
}

void Connection::finish_sending(int is_queued) const {
  require(is_queued != 0);
  while (const int unsent = pq().flush(handle())) {
    require(unsent > 0);
    wait(SocketUse::kEither);
    require(pq().consumeInput(handle()) != 0);
  }
}

Connection::Result Connection::next_result() const {
  while (pq().isBusy(handle()) != 0) receive_more();
  Result result(pq().getResult(handle()), pq().clear);
  if (!result || pq().resultStatus(result.get()) != PGRES_FATAL_ERROR) return result;
  const char* message = pq().resultErrorField(result.get(), PG_DIAG_MESSAGE_PRIMARY);
  const char* hint = pq().resultErrorField(result.get(), PG_DIAG_MESSAGE_HINT);
  require(message != nullptr);
  throw Error(ErrorCode::kIo, "PostgreSQL: {}", message).hint(hint != nullptr ? hint : "");
}

Connection::Result Connection::last_result() const {
  Result last(nullptr, pq().clear);
  while (Result result = next_result()) {
    const ExecStatusType status = pq().resultStatus(result.get());
    require(status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK);
    last = std::move(result);
  }
  return last;
}

std::vector<std::vector<std::string>> Connection::run(const std::string& sql) {
  finish_sending(pq().sendQuery(handle(), sql.c_str()));
  const Result result = last_result();
  std::vector<std::vector<std::string>> rows;
  for (int row = 0; row < pq().ntuples(result.get()); ++row) {
    rows.emplace_back();
    for (int field = 0; field < pq().nfields(result.get()); ++field)
      rows.back().emplace_back(pq().getvalue(result.get(), row, field));
  }
  return rows;
}

std::vector<ResultColumn> Connection::describe(const std::string& query) {
  finish_sending(pq().sendPrepare(handle(), "", query.c_str(), 0, nullptr));
  last_result();
  finish_sending(pq().sendDescribePrepared(handle(), ""));
  const Result result = last_result();
  std::vector<ResultColumn> columns;
  for (int field = 0; field < pq().nfields(result.get()); ++field) {
    columns.push_back(
        {pq().fname(result.get(), field), pq().ftype(result.get(), field), pq().fmod(result.get(), field)});
  }
  return columns;
}

// Each message has one row. The first has the header too, and the last is the trailer.
void Connection::copy_rows(const std::string& query, FunctionRef<void(std::string_view)> take_row) {
  const std::string copy = "COPY (" + query + ") TO STDOUT (FORMAT binary)";
  finish_sending(pq().sendQueryParams(handle(), copy.c_str(), 0, nullptr, nullptr, nullptr, nullptr, 0));
  require(pq().resultStatus(next_result().get()) == PGRES_COPY_OUT);
  const PqLibrary& library = pq();
  std::size_t dry_reads = 0;
  for (std::string_view header = kCopyHeader;;) {
    char* data = nullptr;
    const int size = library.getCopyData(handle(), &data, 1);
    if (size == -1) break;
    if (size <= 0) {
      require(size == 0);
      receive_rows(dry_reads++);
      continue;
    }
    dry_reads = 0;
    const std::unique_ptr<char, void (*)(void*)> owner(data, library.freemem);
    std::string_view row(data, static_cast<std::size_t>(size));
    if (!row.starts_with(header)) throw Error(ErrorCode::kIo, "PostgreSQL: the rows are not in COPY's binary format");
    row.remove_prefix(header.size());
    header = {};
    if (!row.empty() && row != kCopyTrailer) take_row(row);
  }
  last_result();
}

}  // namespace tiercel::postgres
