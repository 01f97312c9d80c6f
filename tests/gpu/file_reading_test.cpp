// Queries whose columns reach the device straight from database files and Arrow files.
#include <fstream>

#include "tests/gpu/session.h"

namespace tiercel::gpu {
namespace {

constexpr const char* kRows = R"(
  SELECT range AS id, nullif((hash(range) % 100000)::INTEGER, 7) AS noise, (hash(range, 1) % 9999 / 100)::DECIMAL(9, 2) AS price,
         'é' || hash(range, 2) % 40 AS name, (range % 7 / 2)::DOUBLE AS half, range % 3 = 0 AS flag
  FROM range(12000))";

// With a WHERE, planning would read so small a table for a sample.
std::string summary_of(const std::string& table) {
  return "SELECT count(noise) || ' ' || sum(noise) || ' ' || sum(CASE WHEN name <> 'é3' THEN price END) FROM " + table;
}

class DatabaseFileReading : public testing::Test {
 protected:
  DatabaseFileReading()
      : expected(Session(attach + "; CREATE TABLE d.t AS " + kRows + "; CHECKPOINT d").rows("off", sql)) {}

  // In a new session, so that nothing is in memory.
  std::string cold_plan(const std::string& setup = "") {
    EXPECT_EQ(Session(attach + setup).rows("force", sql), expected);
    return Session(attach + setup).plan("force", sql);
  }

  ScratchPath path{"direct.db"};
  std::string attach = "ATTACH '" + path.text + "' AS d";
  std::string sql = summary_of("d.t");
  std::vector<std::string> expected;
};

TEST_F(DatabaseFileReading, GoesThroughCuFileOrElseThroughStaging) {
  TIERCEL_NEEDS_STANDIN();
  std::string plan = cold_plan();
  EXPECT_TRUE(has(plan, "by cuFile, 0 by pinned staging") && !has(plan, "File Bytes: 0 ")) << plan;
  standin_controls().refuses_files = true;
  plan = cold_plan();
  standin_controls().refuses_files = false;
  EXPECT_TRUE(has(plan, "File Bytes: 0 by cuFile") && has(plan, "Staged Because: cuFile refused the file")) << plan;
  plan = cold_plan("; SET disabled_optimizations = 'gpu_direct'");
  EXPECT_TRUE(has(plan, "File Bytes: 0 by cuFile, 0 by pinned staging")) << plan;
}

TEST_F(DatabaseFileReading, AnyCallMayFail) {
  TIERCEL_NEEDS_STANDIN();
  for (auto* counter : {&standin_controls().file_calls_to_failure, &standin_controls().calls_to_failure}) {
    const std::uint64_t step = counter == &standin_controls().calls_to_failure ? 7 : 1;
    std::uint64_t call = 0;
    do {
      Session session(attach);
      *counter = call += kIsSanitized ? 4 * step : step;
      EXPECT_EQ(session.rows("force", sql), expected) << call;
    } while (counter->exchange(0) == 0);
    EXPECT_GT(call, 3);
  }
}

TEST_F(DatabaseFileReading, DamageGivesTheErrorOfTheCpu) {
  const auto outcome = [&](const std::string& mode) -> std::string {
    try {
      return Session(attach + " (READ_ONLY)").rows(mode, sql)[0];
    } catch (const std::exception& error) {
      return error.what();
    }
  };
  const auto flip = [&](std::streamoff offset) {
    std::fstream file(path.text, std::ios::in | std::ios::out | std::ios::binary);
    const int byte = file.seekg(offset).get();
    file.seekp(offset).put(static_cast<char>(byte ^ 4));
  };
  int errors = 0;
  const auto size = static_cast<std::streamoff>(std::filesystem::file_size(path.text));
  for (std::streamoff offset = 12'300; offset < size; offset += kIsSanitized ? 15'001 : 3001) {
    flip(offset);
    const std::string on_cpu = outcome("off");
    EXPECT_EQ(outcome("force"), on_cpu) << offset;
    errors += has(on_cpu, "checksum") ? 1 : 0;
    flip(offset);
  }
  EXPECT_GT(errors, 0);
}

TEST(ArrowFileReading, PlainBuffersGoStraightToTheDevice) {
  for (const std::string options : {"ROW_GROUP_SIZE 5000", "COMPRESSION lz4", "DICTIONARY (name)"}) {
    const ScratchPath path("direct.arrow");
    const std::string file = "'" + path.text + "'";
    Session session(std::string("COPY (") + kRows + ") TO " + file + " (" + options + ")");
    const std::string plan = session.expect_offloaded(summary_of(file));
    EXPECT_EQ(has(plan, " 0 decoded by the CPU"), options.starts_with("ROW")) << plan;
    EXPECT_EQ(has(plan, "File Bytes: 0 by cuFile, 0 by"), options.starts_with("COMPRESSION")) << plan;
    session.expect_offloaded("SELECT sum(half) || ' ' || max(id) FROM " + file + " WHERE flag AND id > 4999");
  }
}

TEST(ArrowFileReading, BadTextGivesTheErrorOfTheCpu) {
  const ScratchPath path("text.arrow");
  Session session("COPY (SELECT 'marker' || range AS name FROM range(99)) TO '" + path.text + "'");
  std::fstream file(path.text, std::ios::in | std::ios::out | std::ios::binary);
  const auto place = static_cast<std::streamoff>(std::string(std::istreambuf_iterator<char>(file), {}).find("marker7"));
  const std::string sql = "SELECT count(*)::VARCHAR FROM '" + path.text + "' WHERE name LIKE '%7'";
  for (const std::string bad : {"\x80", "\xc0\xaf", "\xe0\x9f\xbf", "\xed\xa0\x80", "\xf4\x90\x80\x80", "marker\xc3"}) {
    file.seekp(place) << (bad + "marker7").substr(0, 7) << std::flush;
    EXPECT_THROW(session.rows("off", sql), std::exception);
    EXPECT_THROW(session.rows("force", sql), std::exception);
  }
}

}  // namespace
}  // namespace tiercel::gpu
