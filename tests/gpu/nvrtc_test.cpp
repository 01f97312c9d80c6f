// The real compiler, which needs no GPU.
#include "gpu/runtime/compiler.h"
#include "gpu/runtime/libraries.h"
#include "tests/gpu/test_device.h"

namespace tiercel::gpu {
namespace {

// A header alone shows that the cores parse. This shows that their templates instantiate, and link on the device.
constexpr char kCoreProbe[] = R"(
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
)";

class RealNvrtc : public testing::Test {
 protected:
  void SetUp() override {
    try {
      nvrtc = find_installed_nvrtc(13);
    } catch (const DeviceError& error) {
      GTEST_SKIP() << error.message();
    }
  }

  cuda::Nvrtc nvrtc;
};

TEST_F(RealNvrtc, CompilesEachHeaderByItself) {
  const CacheFolder cache(kernel_cache_path());
  for (const EmbeddedHeader& header : embedded_headers()) {
    EXPECT_NO_THROW(read_or_compile(nvrtc, fmt::format("#include \"{}\"\n", header.name), 90, cache)) << header.name;
  }
}

TEST_F(RealNvrtc, InstantiatesTheScalarCores) {
  EXPECT_FALSE(read_or_compile(nvrtc, kCoreProbe, 90, CacheFolder(kernel_cache_path())).cubin.empty());
}

TEST_F(RealNvrtc, ReportsSpills) {
  const std::string source = R"(#include "gpu/device/platform.h"
    struct Arguments { volatile long* words; };
    TIERCEL_KERNEL_FOR(run, 1024, 2, Arguments) {
      long held[40];
      TIERCEL_UNROLL
      for (int i = 0; i < 40; ++i) held[i] = arguments.words[i];
      TIERCEL_UNROLL
      for (int i = 0; i < 40; ++i) arguments.words[39 - i] = held[i];
    })";
  EXPECT_GT(compile(nvrtc, source, 90).spilled_bytes, 0);
  EXPECT_EQ(compile(nvrtc, test_kernel("out[thread] = 7;"), 90).spilled_bytes, 0);
}

}  // namespace
}  // namespace tiercel::gpu
