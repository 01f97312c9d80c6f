#include "common/error.h"

#include <gtest/gtest.h>

#include "common/optimizations.h"

namespace tiercel {
namespace {

std::string render_at(std::string_view sql, SourceSpan span) {
  return Error(ErrorCode::kSyntax, "bad").at(span).render(sql);
}

TEST(Error, ShowsItsCodeItsPlaceAndAHint) {
  Error error(ErrorCode::kUnknownColumn, "no column \"{}\"", "dealy");
  error.at({13, 18}).at({0, 6}).suggest("delay");
  EXPECT_EQ(error.render("SELECT\n  avg(dealy)\nFROM flights"),
            "unknown_column: no column \"dealy\"\n"
            "  2 |   avg(dealy)\n"
            "    |       ^^^^^\n"
            "hint: did you mean \"delay\"?");
}

TEST(Error, CountsCharactersRatherThanBytes) {
  EXPECT_EQ(render_at("'é€' ñx", {8, 11}), "syntax: bad\n  1 | 'é€' ñx\n    |      ^^");
}

TEST(Error, MarksTheEndOfTheTextAndSurvivesSpansBeyondIt) {
  EXPECT_EQ(render_at("SELECT", {6, 6}), "syntax: bad\n  1 | SELECT\n    |       ^");
  EXPECT_EQ(render_at("SELECT", {50, 60}), render_at("SELECT", {6, 6}));
  EXPECT_EQ(render_at("SELECT", {}), "syntax: bad");
}

TEST(Error, CutsALongLineAroundTheSpan) {
  const std::string rendered = render_at(std::string(5000, 'a') + "!" + std::string(5000, 'b'), {5000, 5001});
  EXPECT_LT(rendered.size(), 300U);
  EXPECT_NE(rendered.find("| ...aaa"), std::string::npos);
  EXPECT_NE(rendered.find("a!b"), std::string::npos);
  EXPECT_NE(rendered.find("bbb...\n"), std::string::npos);
}

TEST(Error, SuggestsOnlyNamesThatAreNear) {
  const std::vector<std::string> names = {"delay", "destination", "day"};
  EXPECT_EQ(closest_name("DEALY", names), "delay");
  EXPECT_EQ(closest_name("destnation", names), "destination");
  EXPECT_EQ(closest_name("carrier", names), "");
}

TEST(Error, AFailedCheckThrows) { EXPECT_THROW(TIERCEL_CHECK(closest_name("", {}) == "x"), Error); }

TEST(Optimizations, AreSwitchedOffByName) {
  const Optimizations some = Optimizations::without(" Zone_Maps, join_filters ");
  EXPECT_FALSE(some.enabled("zone_maps"));
  EXPECT_TRUE(some.enabled("value_facts"));
  EXPECT_EQ(some.disabled_names(), "join_filters,zone_maps");
  EXPECT_FALSE(Optimizations::without("all").enabled("value_facts"));
  EXPECT_THROW(Optimizations::without("zone_map"), Error);
}

}  // namespace
}  // namespace tiercel
