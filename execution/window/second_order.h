// A window's rows sorted once more, by the ORDER BY among a call's arguments or by the arguments themselves. Ties keep
// the window's order, and partitions play no part.
#pragma once

#include "execution/window/wavelet_matrix.h"

namespace tiercel {

class SecondOrder {
 public:
  SecondOrder(std::span<const OrderExpression> keys, WindowRows& rows);

  RowIndex place_of(RowIndex row) const { return places_.as<RowIndex>()[row]; }
  RowIndex row_at(RowIndex place) const { return rows_.as<RowIndex>()[place]; }
  // The places that start a run of equal keys.
  const MarkedRows& ties() const { return *ties_; }

  // Over the place of each row. The rows that are not in `taken`, unless that is null, come after all places.
  WaveletMatrix index_places(const std::uint64_t* taken) const;

 private:
  QueryContext& context_;
  std::size_t row_count_;
  Buffer places_;
  Buffer rows_;
  std::optional<MarkedRows> ties_;
};

}  // namespace tiercel
