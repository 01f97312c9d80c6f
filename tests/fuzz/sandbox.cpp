#include "sandbox.h"

#include <fstream>
#include <sstream>
#include <stdexcept>

#include "common/system.h"

namespace tiercel::fuzz {
namespace {

namespace fs = std::filesystem;

struct ScratchFolder {
  ScratchFolder() { fs::create_directories(path); }
  ~ScratchFolder() { fs::remove_all(path); }

  // A database syncs often, which costs nothing in memory.
  fs::path path = (fs::is_directory("/dev/shm") ? "/dev/shm" : fs::temp_directory_path()) /
                  ("tiercel-fuzz-" + std::to_string(process_id()));
};

// Returns the message of an error, if there is one.
std::string drain(ArrowArrayStream& stream) {
  ArrowArray batch{};
  int status = 0;
  while ((status = stream.get_next(&stream, &batch)) == 0 && batch.release != nullptr) batch.release(&batch);
  std::string message = status != 0 ? stream.get_last_error(&stream) : "";
  stream.release(&stream);
  return message;
}

}  // namespace

Sandbox::Sandbox(const std::string& path, Access access) {
  const char* const names[] = {"temp_directory", "enable_external_access"};
  const char* const values[] = {"", access == Access::kFiles ? "true" : "false"};
  tiercel_database* database = nullptr;
  if (!succeeded(tiercel_open_with(path.c_str(), names, values, std::size(names), &database))) return;
  database_.reset(database);
  tiercel_connection* connection = nullptr;
  if (succeeded(tiercel_connect(database, &connection))) connection_.reset(connection);
}

bool Sandbox::run(const std::string& sql) {
  if (!connection_) return false;
  // Each time, since the last statement may have lifted them.
  const char* const bounds =
      "SET max_execution_time = 500; SET memory_limit = '256MiB'; SET threads = 1; SET gpu = off";
  if (!succeeded(tiercel_query(connection_.get(), bounds, nullptr))) {
    succeeded(tiercel_query(connection_.get(), "ROLLBACK", nullptr));
    return false;
  }
  ArrowArrayStream stream{};
  if (!succeeded(tiercel_query_arrow(connection_.get(), sql.c_str(), &stream))) return false;
  last_error_ = drain(stream);
  if (last_error_.starts_with("internal")) throw std::logic_error(last_error_);
  return last_error_.empty();
}

void Sandbox::require(const std::string& sql) {
  if (!succeeded(tiercel_query(connection_.get(), sql.c_str(), nullptr))) throw std::runtime_error(last_error_);
}

bool Sandbox::succeeded(tiercel_error* error) {
  const tiercel_code code = tiercel_error_code(error);
  last_error_ = tiercel_error_message(error);
  tiercel_error_free(error);
  if (code == TIERCEL_ERROR_INTERNAL) throw std::logic_error(last_error_);
  return code == TIERCEL_OK;
}

std::string scratch_path(std::string_view name) {
  static const ScratchFolder kFolder;
  return kFolder.path / name;
}

std::string read_file(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

void write_file(const fs::path& path, std::string_view bytes) { std::ofstream(path, std::ios::binary) << bytes; }

}  // namespace tiercel::fuzz
