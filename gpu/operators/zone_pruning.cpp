#include "gpu/operators/zone_pruning.h"

#include <algorithm>

#include "execution/scan/morsel_pruning.h"
#include "gpu/operators/scan.h"

namespace tiercel::gpu {
namespace {

class Judge {
 public:
  Judge(const Scan& scan, const QueryContext& query)
      : query_(query),
        arena_(query.memory),
        source_(scan.source->scan({.columns = source_columns(scan), .memory = &query.memory})),
        reader_(source_->make_reader()) {
    if (query.optimizations.enabled("zone_maps")) conditions_ = make_scan_conditions(scan, {}, query, arena_);
  }

  const SourceScan& source() const { return *source_; }

  std::vector<std::size_t> prune(std::vector<std::size_t> morsels) const {
    PrunedMorsels pruned = PrunedMorsels::all(morsels.size());
    pruned.morsels = std::move(morsels);
    prune_morsels(conditions_, *reader_, query_, pruned);
    return std::move(pruned.morsels);
  }

 private:
  const QueryContext& query_;
  Arena arena_;
  std::unique_ptr<SourceScan> source_;
  std::unique_ptr<MorselReader> reader_;
  std::vector<ScanCondition> conditions_;
};

}  // namespace

std::vector<bool> unpruned_row_groups(const Scan& scan, std::size_t row_group_count, const QueryContext& query) {
  const Judge judge(scan, query);
  std::vector<bool> wanted(row_group_count);
  for (const std::size_t morsel : judge.prune(PrunedMorsels::all(judge.source().morsel_count()).morsels)) {
    wanted.at(judge.source().row_group_of(morsel)) = true;
  }
  return wanted;
}

double unpruned_share(const Scan& scan, const QueryContext& query) {
  constexpr std::size_t kSampledMorsels = 32;
  if (scan.filters.empty()) return 1;
  const Judge judge(scan, query);
  const std::size_t morsel_count = judge.source().morsel_count();
  const std::size_t sampled = std::min(morsel_count, kSampledMorsels);
  std::vector<std::size_t> morsels;
  for (std::size_t i = 0; i < sampled; ++i) morsels.push_back(i * morsel_count / sampled);
  const std::size_t left = judge.prune(std::move(morsels)).size();
  return static_cast<double>(left) / static_cast<double>(std::max<std::size_t>(sampled, 1));
}

}  // namespace tiercel::gpu
