#include "common/home_folder.h"

#include <gtest/gtest.h>

#include <cstdlib>

namespace tiercel {
namespace {

TEST(HomeFolder, StandsOnlyForALeadingTildeAndSlash) {
  ::setenv("HOME", "/home/ann", /*replace=*/0);
  EXPECT_EQ(expand_home("~/a.csv"), std::string(std::getenv("HOME")) + "/a.csv");
  for (const char* path : {"~a.csv", "a/~/b.csv", "./~/a.csv", ""}) EXPECT_EQ(expand_home(path), path);
}

}  // namespace
}  // namespace tiercel
