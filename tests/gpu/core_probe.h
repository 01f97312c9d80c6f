// Device code that calls the cores. A header alone shows that they parse; this shows that their templates instantiate,
// and that everything they need links on the device.
#pragma once

#include "types/core/arithmetic.h"
#include "types/core/cast.h"
#include "types/core/comparison.h"
#include "types/core/date_arithmetic.h"
#include "types/core/date_part.h"
#include "types/core/hash.h"

namespace tiercel::core {

extern "C" __global__ void probe_numbers(const Int128* in, const double* real, Rounding rounding,
                                         Checked<Int128>* out) {
  const Int128 a = in[0];
  const Int128 b = in[1];
  *out++ = within(add(a, b), in[2], in[3]);
  *out++ = subtract(a, b);
  *out++ = multiply(a, b);
  *out++ = divide(a, b, in[2]);
  *out++ = remainder(a, b, in[2]);
  *out++ = shift_left(a, b);
  *out++ = {shift_right(a, b, 64) + divide_rounding(a, b, rounding) + reduce_scale(a, b) + hash_int128(a)};
  *out++ = float_to_integer(decimal_to_float<double>(a, b));
  *out++ = float_to_decimal(decimal_to_float<float>(a, b), double_to_float(real[0]).value);
  *out++ = {is_less(real[0], real[1]) || is_equal(real[0], real[1]) || is_less(a, b)};
}

extern "C" __global__ void probe_dates(const Int64* in, const Interval* spans, DatePart part, double factor,
                                       Checked<Int64>* times, Checked<Interval>* intervals) {
  const Int32 date = add_days(make_date(in[0], in[1], in[2]).value, in[3]).value;
  *times++ = add_interval(date_to_timestamp(date).value, spans[0], in[4]);
  *times++ = truncate_timestamp(part, in[0]);
  *times++ = interval_part(part, truncate_interval(part, spans[0]));
  *times++ = {date_part(part, date, in[1]) + civil_from_near_days(date).month + is_less(spans[0], spans[1])};
  *intervals++ = add_intervals(spans[0], spans[1], in[4]);
  *intervals++ = subtract_timestamps(in[0], in[1]);
  *intervals++ = multiply_interval(spans[0], in[0]);
  *intervals++ = scale_interval(spans[0], interval_seconds(spans[1]));
  *intervals++ = divide_interval(spans[0], factor);
}

}  // namespace tiercel::core
