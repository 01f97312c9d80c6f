#include "functions/window/window_function.h"

#include <algorithm>

namespace tiercel {

std::span<const WindowFunction> window_functions() {
  using enum WindowParameter;
  static const std::vector<WindowFunction> functions = {
      {.info = {.name = "row_number",
                .doc = "The row's number in its partition, from 1.",
                .example =
                    {"row_number() OVER (ORDER BY x) FROM (VALUES (10), (20), (20), (40)) t(x) ORDER BY x DESC LIMIT 1",
                     "4"}},
       .kind = WindowKind::kRowNumber,
       .result = TypeId::kBigInt},
      {.info =
           {.name = "rank",
            .doc = "The row number of the row's first peer, so ties leave gaps.",
            .example = {"rank() OVER (ORDER BY x) FROM (VALUES (10), (20), (20), (40)) t(x) ORDER BY x DESC LIMIT 1",
                        "4"}},
       .kind = WindowKind::kRank,
       .result = TypeId::kBigInt},
      {.info = {.name = "dense_rank",
                .aliases = {"rank_dense"},
                .doc = "The number of the row's group of peers, so ties leave no gaps.",
                .example =
                    {"dense_rank() OVER (ORDER BY x) FROM (VALUES (10), (20), (20), (40)) t(x) ORDER BY x DESC LIMIT 1",
                     "3"}},
       .kind = WindowKind::kDenseRank,
       .result = TypeId::kBigInt},
      {.info =
           {.name = "percent_rank",
            .doc = "(rank - 1) / (rows in the partition - 1), or 0 for a single row.",
            .example =
                {"percent_rank() OVER (ORDER BY x) FROM (VALUES (10), (20), (20), (40)) t(x) ORDER BY x DESC LIMIT 1",
                 "1.0"}},
       .kind = WindowKind::kPercentRank,
       .result = TypeId::kDouble},
      {.info =
           {.name = "cume_dist",
            .doc = "The share of the partition's rows that come before the row or are its peers.",
            .example =
                {"cume_dist() OVER (ORDER BY x DESC) FROM (VALUES (10), (20), (20), (40)) t(x) ORDER BY x DESC LIMIT 1",
                 "0.25"}},
       .kind = WindowKind::kCumeDist,
       .result = TypeId::kDouble},
      {.info =
           {.name = "ntile",
            .parameters = "buckets",
            .doc = "The row's bucket, from 1, when the partition is cut evenly. Earlier buckets take the spare rows.",
            .example = {"ntile(3) OVER (ORDER BY x) FROM (VALUES (10), (20), (20), (40)) t(x) ORDER BY x DESC LIMIT 1",
                        "3"}},
       .kind = WindowKind::kNtile,
       .parameters = {kCount},
       .result = TypeId::kBigInt},
      {.info = {.name = "lag",
                .parameters = "x[, offset[, default]]",
                .doc = "The x of the row that is offset (or 1) rows earlier, or the default if there is none.",
                .example = {"lag(x, 1, 0) OVER (ORDER BY x) FROM (VALUES (10), (20), (40)) t(x) ORDER BY x LIMIT 1",
                            "0"}},
       .kind = WindowKind::kLag,
       .parameters = {kValue, kCount, kDefault},
       .optional_count = 2},
      {.info = {.name = "lead",
                .parameters = "x[, offset[, default]]",
                .doc = "The x of the row that is offset (or 1) rows later, or the default if there is none.",
                .example = {"lead(x) OVER (ORDER BY x) FROM (VALUES (10), (20), (40)) t(x) ORDER BY x LIMIT 1", "20"}},
       .kind = WindowKind::kLead,
       .parameters = {kValue, kCount, kDefault},
       .optional_count = 2},
      {.info =
           {.name = "first_value",
            .aliases = {"first"},
            .parameters = "x",
            .doc = "The x of the frame's first row.",
            .example = {"first_value(x) OVER (ORDER BY x DESC) FROM (VALUES (10), (20), (40)) t(x) ORDER BY x LIMIT 1",
                        "40"}},
       .kind = WindowKind::kFirstValue,
       .parameters = {kValue}},
      {.info =
           {.name = "last_value",
            .aliases = {"last"},
            .parameters = "x",
            .doc = "The x of the frame's last row.",
            .example = {"last_value(x) OVER (ORDER BY x DESC) FROM (VALUES (10), (20), (40)) t(x) ORDER BY x LIMIT 1",
                        "10"}},
       .kind = WindowKind::kLastValue,
       .parameters = {kValue}},
      {.info =
           {.name = "nth_value",
            .parameters = "x, n",
            .doc = "The x of the frame's n-th row, from 1, or NULL if there is none.",
            .example = {"nth_value(x, 2) OVER (ORDER BY x DESC) FROM (VALUES (10), (20), (40)) t(x) ORDER BY x LIMIT 1",
                        "20"}},
       .kind = WindowKind::kNthValue,
       .parameters = {kValue, kCount}},
      {.info = {.name = "fill",
                .parameters = "x",
                .doc =
                    "x, or where that is NULL a value on the line through the nearest known ones, by the ORDER BY key.",
                .example =
                    {"fill(y) OVER (ORDER BY x) FROM (VALUES (1, NULL), (2, 20), (4, 40)) t(x, y) ORDER BY x LIMIT 1",
                     "10"}},
       .kind = WindowKind::kFill,
       .parameters = {kValue}},
  };
  return functions;
}

const WindowFunction* find_window_function(std::string_view name) {
  for (const WindowFunction& function : window_functions()) {
    if (function.info.name == name || std::ranges::count(function.info.aliases, name) != 0) return &function;
  }
  return nullptr;
}

}  // namespace tiercel
