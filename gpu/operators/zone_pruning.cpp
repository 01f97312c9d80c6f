#include "gpu/operators/zone_pruning.h"

#include <algorithm>

#include "execution/scan/scan_conditions.h"
#include "gpu/operators/scan.h"

namespace tiercel::gpu {
namespace {

class Judge {
 public:
  Judge(const Scan& scan, const QueryContext& query)
      : arena_(query.memory),
        source_(scan.source->scan({.columns = source_columns(scan), .memory = &query.memory})),
        reader_(source_->make_reader()) {
    if (query.optimizations.enabled("zone_maps")) conditions_ = make_scan_conditions(scan, {}, query, arena_);
  }

  const SourceScan& source() const { return *source_; }

  bool rules_out(std::size_t morsel) const {
    return std::ranges::any_of(conditions_, [&](const ScanCondition& condition) {
      return condition.filter &&
             reader_->judge(morsel, condition.columns[0].source_index, *condition.filter) == ZoneVerdict::kNoRow;
    });
  }

 private:
  Arena arena_;
  std::unique_ptr<SourceScan> source_;
  std::unique_ptr<MorselReader> reader_;
  std::vector<ScanCondition> conditions_;
};

}  // namespace

std::vector<bool> unpruned_row_groups(const Scan& scan, std::size_t row_group_count, const QueryContext& query) {
  const Judge judge(scan, query);
  std::vector<bool> wanted(row_group_count);
  for (std::size_t morsel = 0; morsel < judge.source().morsel_count(); ++morsel) {
    if (!judge.rules_out(morsel)) wanted.at(judge.source().row_group_of(morsel)) = true;
  }
  return wanted;
}

double unpruned_share(const Scan& scan, const QueryContext& query) {
  constexpr std::size_t kSampledMorsels = 32;
  if (scan.filters.empty()) return 1;
  const Judge judge(scan, query);
  const std::size_t morsel_count = judge.source().morsel_count();
  const std::size_t sampled = std::min(morsel_count, kSampledMorsels);
  double left = 0;
  for (std::size_t i = 0; i < sampled; ++i) left += judge.rules_out(i * morsel_count / sampled) ? 0 : 1;
  return left / static_cast<double>(std::max<std::size_t>(sampled, 1));
}

}  // namespace tiercel::gpu
