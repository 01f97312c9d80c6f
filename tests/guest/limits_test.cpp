// Large statements are ordinary, and those past a limit are refused, on a thread with a small stack.
#include <fmt/core.h>
#include <pthread.h>

#include "host.h"

namespace tiercel::test {
namespace {

// {0} counts from 1, and {1} from 0.
std::string each(std::string_view item, std::string_view separator, int count) {
  std::string text;
  for (int i = 0; i < count; ++i)
    text.append(i == 0 ? "" : separator).append(fmt::format(fmt::runtime(item), i + 1, i));
  return text;
}

void run_on_small_stack(void (*body)()) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::size_t{512} * 1024);
  pthread_t thread;
  const auto start = [](void* argument) -> void* { return (*static_cast<void (**)()>(argument))(), nullptr; };
  ASSERT_EQ(pthread_create(&thread, &attributes, start, static_cast<void*>(&body)), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

TEST(Limits, DeepStatementsRunOnASmallStack) {
  run_on_small_stack([] {
    const Host host;
    ASSERT_EQ(host.run("CREATE TABLE t AS FROM range(3) r(i)"), "ok");
    EXPECT_TRUE(
        host.holds("(SELECT count(*) FROM t t0 " + each("JOIN t t{0} ON t{0}.i = t{1}.i", " ", 1000) + ") = 3"));
    EXPECT_TRUE(host.holds("(SELECT count(*) FROM (" + each("SELECT i + {0} FROM t", " UNION ", 1000) + ")) = 1002"));
    EXPECT_TRUE(host.holds("(FROM range(2000) " + each("EXCEPT SELECT {0}", " ", 1000) + " ORDER BY 1 LIMIT 1) = 0"));
    EXPECT_TRUE(host.holds("(SELECT max(" + each("abs(", "", 900) + "i" + each(")", "", 900) + ") FROM t) = 2"));
  });
}

TEST(Limits, DeeperStatementsAreRefused) {
  run_on_small_stack([] {
    const Host host;
    for (const std::string& sql :
         {"SELECT " + each("1", " + ", 1100), "FROM " + each("t t{0}", ", ", 2100),
          "SELECT 1" + each("::INT", "", 1100), "SELECT 1 AS a0, " + each("a{1} + a{1} AS a{0}", ", ", 100)}) {
      EXPECT_TRUE(host.run(sql).starts_with("limit_exceeded")) << sql.substr(0, 40);
    }
  });
}

TEST(Limits, ThousandsOfConditionsAllCount) {
  const Host host;
  ASSERT_EQ(host.run("SET memory_limit = '64MiB'; CREATE TABLE t AS FROM range(3000) r(i)"), "ok");
  EXPECT_TRUE(host.holds("(SELECT count(*) FROM t WHERE " + each("i * i <> {0} * {0}", " AND ", 2000) + ") = 1000"));
}

TEST(Limits, EveryFieldOfAWideStructIsTaken) {
  const Host host;
  const std::string fields = each("f{0}: CASE WHEN (i + {0}) % 7 > 0 THEN i * {0} || 'x' END", ", ", 40);
  ASSERT_EQ(
      host.run("CREATE TABLE t AS SELECT i, CASE WHEN i % 5 > 0 THEN {" + fields + "} END AS s FROM range(3000) r(i)"),
      "ok");
  EXPECT_TRUE(host.holds("(SELECT count(*) FROM (FROM (SELECT i, s.* FROM t LIMIT 3000) EXCEPT ALL SELECT i, " +
                         each("CASE WHEN i % 5 > 0 AND (i + {0}) % 7 > 0 THEN i * {0} || 'x' END", ", ", 40) +
                         " FROM t)) = 0"));
}

TEST(Limits, BatchesOfLongValuesGiveTheSameAnswers) {
  const Host host;
  EXPECT_TRUE(host.holds(R"((
    SELECT count(n) = 200 AND bool_and(n = 50000 + i AND r[-1] = 'x') AND count(picked) = 100 AND count(number) = 0
    FROM (SELECT i, length(s) AS n, reverse(s) AS r, CASE WHEN i % 2 = 0 THEN upper(s) END AS picked,
                 TRY_CAST(s AS INTEGER) AS number
          FROM (SELECT i, CASE WHEN i % 3 > 0 THEN repeat('x', 50000 + i) END AS s FROM range(300) r(i)))))"));
}

}  // namespace
}  // namespace tiercel::test
