// Random calls over random frames, against an evaluation that lists the rows of each frame.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <optional>
#include <random>
#include <set>

#include "tiercel/tiercel.hpp"
#include "types/frame_shape.h"

namespace tiercel {
namespace {

using Number = std::optional<double>;

struct Event {
  int id;
  int part;
  Number key;
  Number value;
  int step;       // An offset that differs from row to row.
  int group = 0;  // Of peers.
};
using Events = std::vector<Event>;

struct Case {
  bool descending;
  bool nulls_first;
  FrameShape shape;
  int start_offset;  // Negative for the row's step.
  int end_offset;

  // NULLs are infinitely early or late.
  double position(const Event& event) const {
    if (!event.key) return nulls_first ? -HUGE_VAL : HUGE_VAL;
    return descending ? -*event.key : *event.key;
  }

  std::string sql() const {
    const auto offset = [](FrameBound bound, int amount) {
      return !has_offset(bound) ? "" : amount < 0 ? "step" : std::to_string(amount);
    };
    return fmt::format("PARTITION BY part ORDER BY key {} NULLS {} {}", descending ? "DESC" : "ASC",
                       nulls_first ? "FIRST" : "LAST",
                       to_sql(shape, offset(shape.start, start_offset), offset(shape.end, end_offset)));
  }

  Events frame(std::span<const Event> partition, std::size_t current) const {
    const auto measure = [&](std::size_t row) {
      if (shape.unit == FrameUnit::kRange) return position(partition[row]);
      return shape.unit == FrameUnit::kRows ? static_cast<double>(row) : partition[row].group;
    };
    const auto limit = [&](FrameBound bound, int amount) {
      if (bound == FrameBound::kUnboundedPreceding) return -HUGE_VAL;
      if (bound == FrameBound::kUnboundedFollowing) return HUGE_VAL;
      const int distance = !has_offset(bound) ? 0 : amount < 0 ? partition[current].step : amount;
      return measure(current) + (bound == FrameBound::kPreceding ? -distance : distance);
    };
    const double low = limit(shape.start, start_offset);
    const double high = limit(shape.end, end_offset);
    Events rows;
    for (std::size_t row = 0; row < partition.size(); ++row) {
      const bool is_peer = partition[row].group == partition[current].group;
      const bool excluded[] = {false, row == current, is_peer, is_peer && row != current};
      if (measure(row) >= low && measure(row) <= high && !excluded[static_cast<int>(shape.exclusion)])
        rows.push_back(partition[row]);
    }
    return rows;
  }
};

using Values = std::vector<double>;

Values values_of(const Events& frame) {
  Values values;
  for (const Event& event : frame) {
    if (event.value) values.push_back(*event.value);
  }
  return values;
}

Values sorted(Values values) {
  std::ranges::sort(values);
  return values;
}

Values distinct(const Values& values) {
  const std::set<double> set(values.begin(), values.end());
  return {set.begin(), set.end()};
}

Events filtered(Events frame) {
  std::erase_if(frame, [](const Event& event) { return event.id % 3 == 0; });
  return frame;
}

Number sum(const Values& values) {
  return values.empty() ? Number() : std::accumulate(values.begin(), values.end(), 0.0);
}
Number nth(const Values& values, std::size_t n) { return n < values.size() ? Number(values[n]) : Number(); }
Number last(const Values& values) { return nth(values, values.size() - 1); }

Number variance(const Values& values) {
  if (values.empty()) return {};
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  return std::inner_product(values.begin(), values.end(), values.begin(), 0.0) / count - mean * mean;
}

struct NaiveCall {
  std::string sql;  // With {} for the OVER clause.
  std::function<Number(const Events& frame, const Event& current)> evaluate;
  bool takes_exclusion = true;
};

std::vector<NaiveCall> naive_calls() {
  using F = const Events&;
  using E = const Event&;
  const auto least = [](F f, E) { return nth(sorted(values_of(f)), 0); };
  const auto greatest = [](F f, E) { return last(sorted(values_of(f))); };
  const auto total = [](F f, E) { return sum(values_of(f)); };
  return {
      {"count(*) {}", [](F f, E) { return f.size(); }},
      {"count(value) FILTER (id % 3 > 0) {}", [](F f, E) { return values_of(filtered(f)).size(); }},
      {"sum(value) {}", total},
      {"sum(value::DOUBLE) {}", total},
      {"sum(value::HUGEINT << 100) {} // (1::HUGEINT << 100)", total},
      {"min(value) {}", least},
      {"max(value) {}", greatest},
      {"min(value::DOUBLE) {}", least},
      {"max(value::DOUBLE) {}", greatest},
      {"substring(max('a long shared prefix ' || (value + 100)) {}, 22)::INTEGER - 100", greatest},
      {"var_pop(value) {}", [](F f, E) { return variance(values_of(f)); }},
      {"any_value(value) {}", [](F f, E) { return nth(values_of(f), 0); }},
      {"any_value(value ORDER BY value) {}", least},
      {"count(DISTINCT value) {}", [](F f, E) { return distinct(values_of(f)).size(); }},
      {"sum(DISTINCT value) FILTER (id % 3 > 0) {}", [](F f, E) { return sum(distinct(values_of(filtered(f)))); }},
      {"var_pop(DISTINCT value) {}", [](F f, E) { return variance(distinct(values_of(f))); }},
      {"first_value(value) {}", [](F f, E) { return f.empty() ? Number() : f.front().value; }},
      {"last_value(value IGNORE NULLS) {}", [](F f, E) { return last(values_of(f)); }},
      {"nth_value(value, step + 1 IGNORE NULLS) {}", [](F f, E e) { return nth(values_of(f), e.step); }},
      {"nth_value(value, 3 ORDER BY value NULLS FIRST IGNORE NULLS) {}",
       [](F f, E) { return nth(sorted(values_of(f)), 2); }},
      {"rank(ORDER BY value NULLS FIRST) {}",
       [](F f, E e) { return 1 + std::ranges::count_if(f, [&](E other) { return other.value < e.value; }); }, false},
  };
}

class WindowProperty : public testing::Test {
 protected:
  int draw(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }

  void make_table(int row_count, int partition_count, int key_count) {
    connection_.execute(fmt::format(
        "CREATE OR REPLACE TABLE events AS SELECT range AS id, noise % {} AS part, nullif(noise // 7 % {}, 1) AS key, "
        "CASE WHEN noise % 11 > 1 THEN noise // 13 % 40 END AS value, noise // 17 % 90 AS step "
        "FROM (SELECT range, (range + {}) * (range + 7919) % 1000003 AS noise FROM range({}))",
        partition_count, key_count, draw(100'000), row_count));
    events_.clear();
    for (const auto [id, part, key, value, step] :
         connection_.query("FROM events").rows<int, int, Number, Number, int>()) {
      events_.push_back({id, part, key, value, step});
    }
  }

  Case draw_case() {
    const int start = draw(4);
    const int end = std::max(1, start + draw(5 - start));
    const FrameShape shape{static_cast<FrameUnit>(draw(3)), static_cast<FrameBound>(start),
                           static_cast<FrameBound>(end), static_cast<FrameExclusion>(draw(2) * draw(4))};
    constexpr int kOffsets[] = {-1, 0, 1, 3, 20, 100};
    return {draw(2) == 0, draw(2) == 0, shape, kOffsets[draw(6)], kOffsets[draw(6)]};
  }

  Events sort_events(const Case& window) const {
    Events events = events_;
    const auto key_of = [&](const Event& event) { return std::pair(event.part, window.position(event)); };
    std::ranges::stable_sort(events, {}, key_of);
    for (std::size_t i = 1; i < events.size(); ++i)
      events[i].group = events[i - 1].group + (key_of(events[i]) != key_of(events[i - 1]) ? 1 : 0);
    return events;
  }

  // Checks every `stride`-th row.
  void check(const Case& window, std::size_t stride) {
    SCOPED_TRACE(window.sql());
    std::vector<NaiveCall> calls = naive_calls();
    std::erase_if(calls, [&](const NaiveCall& call) {
      return !call.takes_exclusion && window.shape.exclusion != FrameExclusion::kNoOthers;
    });
    std::string items;
    for (const NaiveCall& call : calls) items += fmt::format(fmt::runtime(call.sql + ", "), "OVER w");
    std::vector<std::vector<Number>> results;
    for (const Row row : connection_.query(fmt::format(
             "SELECT {} FROM events WINDOW w AS ({}) QUALIFY id % {} = 0 ORDER BY id", items, window.sql(), stride))) {
      results.emplace_back();
      for (std::size_t c = 0; c < calls.size(); ++c) results.back().push_back(row.get<Number>(c));
    }
    ASSERT_EQ(results.size(), (events_.size() + stride - 1) / stride);

    const Events events = sort_events(window);
    for (const Event& event : events) {
      if (event.id % stride != 0) continue;
      const std::span<const Event> partition = std::ranges::equal_range(events, event.part, {}, &Event::part);
      const Events frame = window.frame(partition, static_cast<std::size_t>(&event - partition.data()));
      for (std::size_t c = 0; c < calls.size(); ++c) {
        constexpr double kNull = -1;
        ASSERT_NEAR(results[event.id / stride][c].value_or(kNull), calls[c].evaluate(frame, event).value_or(kNull),
                    1e-6)
            << calls[c].sql << " at id " << event.id;
      }
    }
  }

  Connection connection_ = Database(":memory:", {{"threads", "4"}}).connect();
  std::mt19937 random_{20'240'229};
  Events events_;
};

TEST_F(WindowProperty, SmallTablesMatchListedFrames) {
  for (int round = 0; round < 120 && !HasFailure(); ++round) {
    connection_.execute(fmt::format("SET disabled_optimizations = '{}'", round % 3 == 0 ? "all" : ""));
    make_table(1 + draw(200), 1 + draw(3), 2 + draw(150));
    check(draw_case(), 1);
  }
}

TEST_F(WindowProperty, FramesCrossBatchesAndChunks) {
  make_table(33'000, 200, 300);
  for (int round = 0; round < 2; ++round) check(draw_case(), 29);
  make_table(33'000, 1, 30'000);
  check({false, false, {FrameUnit::kRange, FrameBound::kPreceding, FrameBound::kFollowing}, 450, -1}, 211);
}

}  // namespace
}  // namespace tiercel
