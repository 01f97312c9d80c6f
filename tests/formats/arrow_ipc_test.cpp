#include "file_trials.h"

namespace tiercel {
namespace {

const std::string kFixtures = "tests/data/arrow/";

const std::vector<NamedArgument> kOptionSets[] = {
    {},
    {{"compression", Value::varchar("lz4")}},
    {{"compression", Value::varchar("zstd")}, {"dictionary", Value::varchar("*")}},
};

TEST(ArrowIpc, RewrittenFilesHaveTheSameRowsInAnyOrderOfMorsels) {
  MemoryPool memory;
  for (const char* name : {"types.arrow", "replaced.arrows", "encodings/runs_zstd.arrow"}) {
    const auto source = open_path(kFixtures + name, memory);
    for (const std::string extension : {"arrow", "arrows"}) {
      for (const std::vector<NamedArgument>& options : kOptionSets) {
        const ScratchFile file("." + extension, written_as(extension, *source, memory, options));
        EXPECT_EQ(read_as_text(*open_path(file.path(), memory), memory, MorselOrder::kBackward),
                  read_as_text(*source, memory))
            << name;
      }
    }
  }
}

TEST(ArrowIpc, DictionariesOfStringsStayDictionaries) {
  MemoryPool memory;
  const auto source = open_path(kFixtures + "deltas.arrow", memory);
  const auto scan = scan_all(*source, memory);
  const auto reader = scan->make_reader();
  std::vector<std::uint64_t> ids;
  for (std::size_t morsel = 0; morsel < scan->morsel_count(); ++morsel) {
    visit_morsel(*reader, morsel, 1, memory, [&](std::size_t, Vector values, std::size_t) {
      ASSERT_TRUE(values.is_dictionary());
      ids.push_back(values.dictionary->id);
    });
  }
  ASSERT_EQ(ids.size(), 2);
  EXPECT_EQ(ids[0], ids[1]);
}

TEST(ArrowIpc, WhatLiesUnderANullIsNotWritten) {
  MemoryPool memory;
  Arena arena(memory);
  const std::string_view secret = "a secret";
  auto* values = arena.allocate<std::int64_t>(1);
  std::memcpy(values, secret.data(), sizeof(*values));
  const Batch batch{{flat_vector(values, arena.allocate_zeroed<std::uint64_t>(1))}, 1};
  const auto writer = find_file_format("arrow")->make_writer({{"n", TypeId::kBigInt}}, {}, "arrow", memory);
  EXPECT_EQ(writer->make_encoder()->encode({&batch, 1})->bytes.view(), std::string(16, '\0'));
}

TEST(ArrowIpc, AStreamAfterAStreamIsNotDropped) {
  MemoryPool memory;
  const std::string stream = bytes_of_file(kFixtures + "replaced.arrows");
  const ScratchFile file(".arrows", stream + stream);
  EXPECT_NE(failure_of([&] { open_path(file.path(), memory); }).find("follow the end of the stream"),
            std::string::npos);
}

// Arrow has no checksums, so damage to a value cannot be noticed.
TEST(ArrowIpc, DamageGivesAnErrorThatNamesTheFile) {
  constexpr int kTrials = 300;
  MemoryPool memory;
  const auto source = open_path(kFixtures + "types.arrow", memory);
  for (const std::string extension : {"arrow", "arrows"}) {
    for (const std::vector<NamedArgument>& options : kOptionSets) {
      EXPECT_GT(count_refusals_when_damaged("." + extension, written_as(extension, *source, memory, options), kTrials),
                kTrials / 8);
    }
  }
  for (const char* name :
       {"types.arrow", "replaced.arrows", "encodings/views_lz4.arrow", "encodings/runs_zstd.arrow"}) {
    EXPECT_GT(count_refusals_when_damaged(".arrow", bytes_of_file(kFixtures + name), kTrials), kTrials / 8) << name;
  }
}

}  // namespace
}  // namespace tiercel
