// Tiercel leaves its host as it found it, and does not depend on how it found it.
#include "host.h"

#include <sys/stat.h>

#include <cfenv>
#include <csignal>
#include <fstream>
#include <locale>
#include <thread>

#include "api/connection.h"
#include "api/run_statement.h"
#include "api/statements/statement_run.h"

namespace tiercel::test {
namespace {

constexpr const char* kWork = R"(
  SET threads = 4; SET max_execution_time = 600000;
  CREATE TABLE t AS SELECT range AS i, range / 8 AS x FROM range(300000);
  COPY t TO 't.csv'; COPY t TO 't.parquet'; COPY t TO 't.json';
  SELECT i % 9, sum(x) FROM 't.csv' JOIN 't.parquet' USING (i, x) JOIN 't.json' USING (i, x) GROUP BY ALL)";

std::vector<void (*)(int)> signal_handlers() {
  std::vector<void (*)(int)> handlers;
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    handlers.push_back(sigismember(&blocked, number) == 1 ? SIG_ERR : action.sa_handler);
  }
  return handlers;
}

TEST(Guest, ChangesNoSignalOrRoundingAndPrintsNothing) {
  const ScratchFolder folder;
  const auto handlers = signal_handlers();
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  {
    const Host host("guest.db");
    std::fesetround(FE_UPWARD);
    EXPECT_EQ(host.run(kWork), "ok");
    EXPECT_EQ(std::fegetround(), FE_UPWARD);
    std::fesetround(FE_TONEAREST);
    EXPECT_NE(host.run("SELECT regexp_matches('a', '(')"), "ok");
    EXPECT_EQ(signal_handlers(), handlers);
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr() + testing::internal::GetCapturedStdout(), "");
}

TEST(Guest, ReportsAClosedPipeWithoutASignal) {
  const ScratchFolder folder;
  ASSERT_EQ(mkfifo("pipe", 0600), 0);
  const std::jthread reader([] { std::ifstream("pipe").get(); });
  EXPECT_TRUE(Host().run("COPY (FROM range(1000000)) TO 'pipe' (FORMAT csv)").starts_with("io"));
}

struct DecimalComma : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  char do_thousands_sep() const override { return '.'; }
  std::string do_grouping() const override { return "\3"; }
};

TEST(Guest, GivesTheSameAnswersUnderAnotherLocale) {
  const ScratchFolder folder;
  const Host host;
  ASSERT_EQ(host.run("COPY (SELECT 1234.5 AS x) TO 'é.csv'"), "ok");
  const auto answers = [&] {
    std::string text = host.run("SELECT error(count(*)::VARCHAR) FROM glob('?.csv')");
    for (const char* value : {"1234.5::DOUBLE", "'1234.5'::DOUBLE", "(FROM 'é.csv')", "format('{:L}', 1234.5)",
                              "format('{:n}', 1234567)", "printf('%a %f %,d', 1.5, 1234.5, 1234567)", "upper('é')"}) {
      text += host.run(std::string("SELECT error((") + value + ")::VARCHAR)");
    }
    return text;
  };
  const std::string expected = answers();
  std::locale::global(std::locale(std::locale(), new DecimalComma));
  std::setlocale(LC_ALL, "C.UTF-8");
  EXPECT_EQ(answers(), expected);
  std::locale::global(std::locale::classic());
}

TEST(Guest, ABugFailsOneStatement) {
  Connection connection(std::make_shared<Database>("", Settings::defaults()));
  connection.run_script("CREATE TABLE t AS SELECT 1 AS i; BEGIN; DELETE FROM t").drain();
  const auto with_bug = [](const StatementRun& statement) {
    statement.write.scheduler.parallel_for(100, [](std::size_t task, std::size_t) { TIERCEL_CHECK(task < 50); });
    return statement.success();
  };
  EXPECT_THROW(run_as_statement(connection.database(), connection.session(), connection.lowered_flag(), with_bug),
               Error);
  EXPECT_NO_THROW(
      connection.run_script("ROLLBACK; INSERT INTO t FROM t; SELECT if(sum(i) = 2, 1, error('no')) FROM t").drain());
}

}  // namespace
}  // namespace tiercel::test
