// Each row gets a word that sorts as its first key does. The rows are dealt into many more groups than the N that are
// wanted, so the N-th least of the groups' minima has at least N rows at or below it, and few others.
#include "gpu/operators/top_n_bound.h"

#include <algorithm>
#include <bit>

#include "gpu/operators/rows_feed.h"

namespace tiercel::gpu {
namespace {

constexpr std::uint64_t kMinGroups = 4096;
constexpr std::uint64_t kGroupsPerWantedRow = 8;
constexpr std::uint64_t kMaxWantedRows = std::uint64_t{1} << 15;

std::uint64_t group_count_for(std::uint64_t wanted_rows) {
  return std::bit_ceil(std::max(kMinGroups, kGroupsPerWantedRow * wanted_rows));
}

// The window's last column has the words.
class BoundedFeed final : public WindowFeed {
 public:
  BoundedFeed(Planning& planning, const ChainList& chains, ColumnList columns, std::uint64_t wanted_rows)
      : WindowFeed(planning, chains, std::move(columns)), wanted_rows_(wanted_rows) {}

  void bind_row(KernelWriter& writer) override { bind_stored_row(writer, window(), columns(), "first + row"); }

  std::string write_test(KernelWriter& writer) const {
    const std::string word = writer.column(columns().back()).value;
    return fmt::format("UInt64({}) <= {}", word, writer.at_launch("UInt64", [this] { return bound_; }));
  }

 private:
  std::uint64_t open_window(Run& run, DeviceRows& window) override {
    constexpr std::uint64_t kMaxThreads = kGroupsPerWantedRow * kMaxWantedRows;
    const std::uint64_t group_count = group_count_for(wanted_rows_);
    if (window.count <= group_count) return window.count;

    const DeviceBuffer minima = run.allocate_zeroed<UInt64>(group_count);
    const std::uint64_t threads = std::clamp(std::bit_floor(window.count / 16), group_count, kMaxThreads);
    run.stream().launch(
        run.fixed_kernel("strided_minima"), {static_cast<std::uint32_t>(threads / kBlockThreads), kBlockThreads},
        MinimaArguments{window.columns.back().values.as<UInt64>(), window.count, minima.as<UInt64>(), group_count});
    std::vector<UInt64> inverted(group_count);
    run.stream().download(inverted.data(), minima.address(), group_count * sizeof(UInt64));
    run.stream().wait();
    const auto last_wanted = inverted.end() - static_cast<std::ptrdiff_t>(wanted_rows_);
    std::ranges::nth_element(inverted, last_wanted);
    bound_ = std::min(bound_, ~*last_wanted);
    return window.count;
  }

  std::uint64_t wanted_rows_;
  UInt64 bound_ = ~UInt64{0};
};

}  // namespace

ChainList bound_for_top_n(Planning& planning, const TopN& top_n, const PlanNode& input, ChainList chains) {
  if (top_n.keys.empty() || top_n.count == 0 || top_n.count > kMaxWantedRows ||
      top_n.offset > kMaxWantedRows - top_n.count)
    return chains;
  const std::uint64_t wanted_rows = top_n.count + top_n.offset;
  if (input.estimated_rows <= 2 * static_cast<double>(group_count_for(wanted_rows)) ||
      !planning.optimizations.enabled("gpu_top_n_bound"))
    return chains;

  ColumnList columns = input.outputs;
  const ColumnId word = columns.emplace_back(planning.add_word_column());
  add_stage(chains, [word, key = top_n.keys[0]](KernelWriter& writer) {
    writer.define(word, [&writer, key] {
      const Scalar value = writer.column(key.column);
      // Both zeros must have one word.
      return Scalar{Form::kInt64,
                    fmt::format("Int64({} ? {}order_word({}{}) : {}UInt64(0))", value.valid, key.descending ? "~" : "",
                                value.value, is_real(value.form) ? " + 0.0" : "", key.nulls_first ? "" : "~")};
    });
  });
  const auto feed = std::make_shared<BoundedFeed>(planning, chains, std::move(columns), wanted_rows);
  return {
      {.feed = feed, .sieve_tests = {{.passes = [feed](KernelWriter& writer) { return feed->write_test(writer); }}}}};
}

}  // namespace tiercel::gpu
