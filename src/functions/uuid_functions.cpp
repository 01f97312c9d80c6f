// Making UUIDs, and reading their fields.
#include <chrono>
#include <random>

#include "functions/families.h"
#include "functions/row_adapter.h"

namespace tiercel {
namespace {

using enum TypeId;

constexpr int kVersionShift = 76;
constexpr int kMillisShift = 80;

// A 64-bit seed would repeat UUIDs too soon, so each worker has a generator with a large one.
UInt128 random_bits(const Call& call) {
  if (!call.state) {
    std::random_device entropy;
    std::seed_seq seed{entropy(), entropy(), entropy(), entropy(), entropy(), entropy(), entropy(), entropy()};
    call.state = std::make_shared<std::mt19937_64>(seed);
  }
  auto& generator = *static_cast<std::mt19937_64*>(call.state.get());
  const UInt128 high = generator();
  return high << 64 | generator();
}

Int128 with_version(UInt128 bits, unsigned version) {
  bits &= ~(UInt128{15} << kVersionShift | UInt128{3} << 62);
  return static_cast<Int128>(bits | UInt128{version} << kVersionShift | UInt128{2} << 62) ^ kInt128Min;
}

Vector make_timed_uuids(const Call& call) {
  const auto now =
      std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::system_clock::now().time_since_epoch());
  return compute_rows(call, [&](std::size_t) {
    return with_version(static_cast<UInt128>(now.count()) << kMillisShift | random_bits(call) >> (128 - kMillisShift),
                        7);
  });
}

std::int32_t version_of(Int128 uuid) { return static_cast<std::int32_t>(uuid >> kVersionShift & 15); }

}  // namespace

void register_uuid_functions(FunctionRegistry& registry) {
  registry.add_scalar(
      {"uuid", {"uuidv4", "gen_random_uuid"}, "", "A random UUID. Not for secrets.", {"uuid() = uuid()", "false"}},
      {{.result = kUuid,
        .kernel = per_row([](const Call& call) { return with_version(random_bits(call), 4); }),
        .is_volatile = true}});
  registry.add_scalar(
      {"uuidv7", {}, "", "A random UUID that begins with the time.", {"uuid_extract_version(uuidv7())", "7"}},
      {{.result = kUuid, .kernel = make_timed_uuids, .is_volatile = true}});
  registry.add_scalar({"uuid_extract_version", {}, "uuid", "Its version.", {"uuid_extract_version(uuid())", "4"}},
                      {{{kUuid}, kUInteger, per_row([](Int128 uuid) { return version_of(uuid); })}});
  registry.add_scalar(
      {.name = "uuid_extract_timestamp",
       .parameters = "uuid",
       .doc = "The time in a UUID of version 7.",
       .example = {"uuid_extract_timestamp('00000000-03e8-7000-8000-000000000000')", "1970-01-01 00:00:01+00"}},
      {{.parameters = {kUuid},
        .result = kTimestampTz,
        .kernel = per_row([](Int128 uuid) -> core::Checked<std::int64_t> {
          if (version_of(uuid) != 7) return core::failure<std::int64_t>(core::Status::kInvalid);
          return {static_cast<std::int64_t>(static_cast<UInt128>(uuid ^ kInt128Min) >> kMillisShift) * 1000};
        }),
        .can_fail = true}});
}

}  // namespace tiercel
