// Orders the build rows of each key so that those which meet one or two inequalities are found without a scan.
//
// The rows of a key keep the positions that the KeyIndex gave them. Within those, rows with a NULL operand come first,
// and the others ascend by the code of the first inequality (inequality_codes.h). Its matches are therefore a suffix,
// with the nearest first. For a second inequality, each position has the greatest code from there to the key's end,
// which cuts the suffix off after its last match. For a band, and for intervals of which none contains another, all
// that is left matches. Otherwise a tree of maxima leads from one match to the next.
//
// It never changes once it is built, so workers share it.
#pragma once

#include "execution/join/build_rows.h"
#include "execution/join/inequality_codes.h"
#include "execution/join/join_spec.h"
#include "execution/join/key_index.h"

namespace tiercel {

// The positions [begin, end) for each of some probe rows.
struct Runs {
  std::size_t count = 0;
  RowIndex* probe_rows = nullptr;
  RowIndex* begins = nullptr;
  RowIndex* ends = nullptr;
};

class RangeIndex {
 public:
  // `groups` has the first position of each row's key, and `operands` the right operand of each inequality.
  // `strings` holds the bytes of those.
  RangeIndex(const JoinSpec& spec, const RowIndex* groups, std::span<const Vector> operands, std::size_t row_count,
             std::vector<Arena> strings, QueryContext& context);

  const InequalityCodes& codes(std::size_t inequality) const { return codes_[inequality]; }
  // The build row at each position.
  const RowIndex* rows() const { return rows_; }

  // Narrows runs that are whole keys to their matches, and drops those without any. bounds[inequality] is indexed by
  // probe row.
  void narrow(Runs& runs, std::span<const std::int64_t* const> bounds) const;

  // Whether a narrowed run may still have rows that fail the second inequality.
  bool has_gaps() const { return !maxima_.empty(); }
  // If so, the first match from a position of such a run on. Its last position always is one.
  RowIndex next_match(RowIndex position, std::int64_t second_bound) const;

  // For EXPLAIN ANALYZE.
  const char* name() const { return has_gaps() ? "sorted, with a tree of maxima" : "sorted"; }

 private:
  const std::int64_t* in_order(const std::int64_t* codes, QueryContext& context);
  void count_nulls(const RowIndex* groups, const std::uint64_t* validity);
  void index_second_codes(const std::int64_t* codes, const RowIndex* groups, const std::uint64_t* validity);

  std::size_t row_count_;
  Arena arena_;
  std::vector<Arena> strings_;
  std::vector<InequalityCodes> codes_;
  const RowIndex* rows_ = nullptr;
  const RowIndex* null_counts_ = nullptr;  // At the first position of each key. Null if there is no NULL.
  const std::int64_t* first_codes_ = nullptr;
  const std::int64_t* suffix_maxima_ = nullptr;
  std::vector<const std::int64_t*> maxima_;  // The tree's levels, from the second codes themselves up.
};

// `words` are those of `keys`, if the join has any. Null if testing a key's rows one by one is as good. Null too if an
// operand fails on some row, which must then fail the query only if a pair reaches it.
std::unique_ptr<RangeIndex> make_range_index(const JoinSpec& spec, const BuildRows& rows, const KeyIndex& keys,
                                             Vector words, QueryContext& context);

}  // namespace tiercel
