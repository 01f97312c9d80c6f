#include "gpu/operators/pipeline_kernel.h"

#include <algorithm>

#include "execution/join/probe.h"
#include "gpu/codegen/expressions.h"
#include "optimizer/support/expressions.h"

namespace tiercel::gpu {
namespace {

void write_sieve_test(KernelWriter& writer, Feed& feed, const SieveTest& test) {
  writer.open(fmt::format("if ({})", both("(mask != 0)", test.applies ? test.applies(writer) : "true")));
  feed.bind_run(writer, test.columns);
  writer.line("UInt32 passed = 0;");
  writer.line("TIERCEL_UNROLL");
  writer.open("for (UInt32 i = 0; i < kRunRows; ++i)");
  writer.line("const bool alive = (mask >> i & 1) != 0;");
  writer.line("const UInt32 row = alive ? first_row + i : first_row;");
  writer.line("passed |= {} ? 1U << i : 0;", test.passes(writer));
  writer.close();
  writer.line("mask &= passed;");
  writer.close();
}

void write_sieve(KernelWriter& writer, const Chain& chain) {
  writer.open("TIERCEL_INLINE UInt32 sieve(UInt32 first_row, UInt32 mask) const");
  chain.feed->write_sieve_start(writer);
  if (!chain.sieve_conditions.empty()) {
    const auto all_pass = [&](KernelWriter&) {
      std::string all = "true";
      for (const ExprPtr& condition : chain.sieve_conditions)
        all = both(all, write_expression(writer, condition).is_true());
      return all;
    };
    write_sieve_test(writer, *chain.feed, {columns_of(make_and(chain.sieve_conditions)), all_pass});
  }
  for (const SieveTest& test : chain.sieve_tests) write_sieve_test(writer, *chain.feed, test);
  writer.line("return mask;");
  writer.close();
}

void write_process(KernelWriter& writer, const Chain& chain, const SinkCode& sink) {
  writer.open("TIERCEL_INLINE Verdict process(UInt32 row, Sink& sink) const");
  if (writer.forces_deferral())
    writer.line("const bool forced = (first + row) % arguments.deferral.forced_period == 0;");
  chain.feed->bind_row(writer);
  for (const RowStage& stage : chain.stages) stage(writer);
  if (writer.forces_deferral()) writer.stall_if("forced && arguments.selection == nullptr", "kDeferred");
  sink.write(writer);
  writer.line("return Verdict::kKept;");
  writer.close();
}

}  // namespace

std::shared_ptr<PipelineKernel> PipelineKernel::generate(Planning& planning, const Chain& chain, const SinkCode& sink) {
  KernelWriter writer(planning.columns, planning.forces_deferral());
  writer.line("#include \"gpu/device/group_table.h\"\n#include \"gpu/device/join_index.h\"");
  writer.line("namespace tiercel::gpu {{\nusing Sink = {};", sink.type);
  writer.open("struct Tile");
  writer.line("const PipelineArguments& arguments;");
  writer.line("const UInt64 number;");
  writer.line("const UInt64 first = number * kTileRows;");
  chain.feed->write_tile(writer);
  write_sieve(writer, chain);
  write_process(writer, chain, sink);
  writer.close(";");
  // Left to itself, the compiler spills a few registers to fit one more block. A call of ask() needs more of them.
  const int resident_blocks = writer.kernel().operations.empty() ? 3 : 2;
  writer.open(fmt::format("TIERCEL_KERNEL_FOR(pipeline, kBlockThreads, {}, PipelineArguments)", resident_blocks));
  writer.line("run_pipeline<Tile, Sink>(arguments);");
  writer.close("\n}");
  return planning.kernels.emplace_back(std::make_shared<PipelineKernel>(chain.feed, std::move(writer.kernel())));
}

PipelineKernel::PipelineKernel(std::shared_ptr<Feed> feed, GeneratedKernel generated)
    : feed_(std::move(feed)), generated_(std::move(generated)) {}

void PipelineKernel::load(Run& run) {
  program_ = run.device().kernels().get(generated_.source);
  for (const Parameter& parameter : generated_.parameters) {
    if (!parameter.varies) parameter.fill(run.uploader(), arguments_.parameters + parameter.offset);
  }
}

void PipelineKernel::begin_piece(Run& run, const Piece& piece) {
  // With fewer tiles than this for each multiprocessor, warps share them.
  constexpr std::uint64_t kTilesToFill = 128;
  const bool is_large =
      piece.position_count / kTileRows >= kTilesToFill * run.device().properties().multiprocessor_count;
  arguments_.first_tile = piece.first_tile;
  arguments_.position_count = piece.position_count;
  arguments_.unit_rows = is_large ? kTileRows : kStepRows;
  answers_ = {};
}

DeviceBuffer PipelineKernel::allocate_position_bits(Run& run) const {
  return run.allocate_zeroed<UInt32>(divide_rounding_up(arguments_.position_count, kTileRows) * (kTileRows / 32));
}

void PipelineKernel::settle(Run& run, MakeRoom make_room) {
  if (!generated_.may_stall) return launch(run, nullptr);
  if (!generated_.operations.empty()) answers_.make_room_for_questions(run, arguments_.position_count);
  for (DeviceBuffer selection;;) {
    DeviceBuffer stalled = allocate_position_bits(run);
    const DeviceBuffer status_buffer = run.allocate_zeroed<LaunchStatus>(1);
    arguments_.stalled = stalled.as<UInt32>();
    arguments_.status = status_buffer.as<LaunchStatus>();
    launch(run, selection.as<UInt32>());
    const auto status = run.stream().read<LaunchStatus>(status_buffer.address());

    if (status.fatal == Verdict::kSecondMatch) throw_second_match();
    if (status.fatal == Verdict::kHugeAddend) throw NotOnDevice("a sum that may overflow");
    if (status.deferred_rows == 0 && status.retried_rows == 0) return;
    run.query().check_interrupt();
    run.counts().deferred_rows += status.deferred_rows;
    ++run.counts().resumes;
    if (status.question_count != 0) answers_.answer(run, generated_.operations, status.question_count);
    if (status.retried_rows != 0) make_room(status.retried_rows);
    selection = std::move(stalled);
  }
}

void PipelineKernel::settle(Run& run) {
  settle(run, [](std::uint64_t) { TIERCEL_CHECK(false); });
}

void PipelineKernel::replay(Run& run, const DeviceBuffer& selection) { launch(run, selection.as<UInt32>()); }

void PipelineKernel::launch(Run& run, const UInt32* selection) {
  for (const Parameter& parameter : generated_.parameters) {
    if (parameter.varies) parameter.fill(run.uploader(), arguments_.parameters + parameter.offset);
  }
  arguments_.selection = selection;
  arguments_.rows_read = selection == nullptr && feed_->is_stored() ? run.rows_read() : nullptr;
  arguments_.deferral = answers_.view(run.knobs().defer_period);

  const Kernel& kernel = program_->kernel("pipeline");
  const std::uint64_t blocks = std::min<std::uint64_t>(divide_rounding_up(unit_count(), kBlockThreads / 32),
                                                       kernel.resident_blocks(kBlockThreads, shared_bytes_));
  run.stream().launch(kernel, {static_cast<std::uint32_t>(blocks), kBlockThreads, shared_bytes_}, arguments_);
}

}  // namespace tiercel::gpu
