#include "storage/row_id_set.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace tiercel {
namespace {

std::vector<RowId> ids_of(const RowIdSet& rows) {
  std::vector<RowId> ids;
  rows.for_each_run(100, [&](std::span<const RowId> run) { ids.insert(ids.end(), run.begin(), run.end()); });
  return ids;
}

TEST(RowIdSet, AgreesWithASetOnRangesThatEndAnywhere) {
  std::mt19937 random(7);
  // Often at or next to the edge of a word or a stretch.
  const auto pick = [&] {
    const RowId step = std::array<RowId, 3>{1, 64, 2048}[random() % 3];
    return static_cast<RowId>(random() % 9000) / step * step + static_cast<RowId>(random() % 2);
  };
  for (int round = 0; round < 200; ++round) {
    RowIdSet rows;
    std::set<RowId> model;
    std::vector<RowId> scattered(random() % 50);
    for (RowId& row : scattered) model.insert(row = pick());
    rows.insert(scattered);
    const RowId range_first = pick();
    const RowId range_end = pick();
    rows.insert_range(range_first, range_end);
    for (RowId row = range_first; row < range_end; ++row) model.insert(row);
    ASSERT_EQ(rows.size(), model.size());

    const RowId first = pick();
    const RowId end = std::max(first, pick());
    const std::vector<RowId> expected(model.lower_bound(first), model.lower_bound(end));
    std::vector<RowId> listed(rows.count_within(first, end));
    rows.list_within(first, end, listed.data());
    EXPECT_EQ(listed, expected);
    EXPECT_EQ(ids_of(rows.within(first, end)), expected);
    EXPECT_EQ(rows.within(first, end).size(), expected.size());
    const auto next = model.lower_bound(first);
    EXPECT_EQ(rows.first_from(first), next == model.end() ? std::nullopt : std::optional(*next));
  }
}

}  // namespace
}  // namespace tiercel
