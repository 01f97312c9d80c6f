#include "common/simd.h"
#include "file_trials.h"
#include "formats/json/json_records.h"

namespace tiercel {
namespace {

// Gives a value without white space, and appends it with some to `spaced`.
std::string random_value(std::mt19937_64& random, int depth, std::string_view spaces, std::string& spaced) {
  constexpr std::string_view kScalars[] = {"1", "-2.5e3", "true", R"("")", R"("\\")", R"("}\"],{")", R"("\\\"\n[")"};
  std::string text;
  const auto add = [&](std::string_view token) {
    text += token;
    spaced += token;
    while (random() % 3 == 0) spaced += spaces[random() % spaces.size()];
  };
  const std::size_t choice = random() % (depth == 0 ? 1 : 4);
  if (choice == 0) {
    add(random() % 30 == 0 ? "\"" + std::string(random() % 300 * 2, '\\') + "\""
                           : std::string(kScalars[random() % std::size(kScalars)]));
    return text;
  }
  add(choice == 1 ? "[" : "{");
  for (std::size_t i = 0, count = random() % 4; i < count; ++i) {
    if (i != 0) add(",");
    if (choice != 1) {
      add(R"("k")");
      add(":");
    }
    text += random_value(random, depth - 1, spaces, spaced);
  }
  add(choice == 1 ? "]" : "}");
  return text;
}

std::vector<std::string> records_of(const std::string& path, const char* format, std::size_t block_bytes) {
  MemoryPool memory;
  const SourceContext context = local_context(memory);
  const std::vector<NamedArgument> options = {{"format", Value::varchar(format)}};
  const json::Document document = json::open_document({open_file(path), options, context});
  json::BlockCutter cutter(document, block_bytes);
  json::Records records(document);
  std::vector<std::string> texts;
  for (std::size_t block = cutter.block_count(); block-- != 0;) {
    records.open(cutter, block);
    std::vector<std::string> of_block;
    for (const json::Token first : records.records()) {
      std::string& text = of_block.emplace_back();
      for (json::Token token = first; token < records.tokens().skip_value(first); ++token)
        text += records.tokens().text(token);
    }
    texts.insert(texts.begin(), of_block.begin(), of_block.end());
  }
  return texts;
}

TEST(Json, BlocksOfAnySizeHoldEveryRecordOnce) {
  std::mt19937_64 random(1);
  const SimdLevel widest = simd_level();
  for (const SimdLevel level : supported_simd_levels()) {
    set_simd_level(level);
    for (int trial = 0; trial < 60; ++trial) {
      const char* format = trial % 3 == 0 ? "array" : trial % 3 == 1 ? "newline_delimited" : "unstructured";
      const bool is_array = trial % 3 == 0;
      std::string text = is_array ? " [" : "";
      std::vector<std::string> expected;
      for (std::size_t i = 0, count = random() % 40; i < count; ++i) {
        if (i != 0) text += is_array ? "," : random() % 2 == 0 ? " " : "\n";
        if (random() % 40 == 0) text.append(random() % 9000, '\n');
        expected.push_back(random_value(random, 3, trial % 2 == 0 ? " " : " \t\r\n", text));
      }
      const ScratchFile file(".json", text + (is_array ? "]\n" : ""));
      ASSERT_EQ(records_of(file.path(), format, 64 << random() % 3), expected) << text;
    }
  }
  set_simd_level(widest);
}

TEST(Json, MalformedTextIsRefusedWithItsPlaceAndCause) {
  const std::pair<std::string, std::string_view> cases[] = {
      {"{\"a\":1}\n{\"a\" 2}\n", "line 2, byte 13: expected \":\", but found 2\n  {\"a\" 2}"},
      {"{\"a\":1,,}", "expected a key in double quotes, but found ,"},
      {"// Exported\n{}", "JSON has no comments"},
      {"{'a':1}", "expected a key in double quotes, but found 'a'"},
      {"{\"a\":1},\n{\"a\":2}", "expected a value, but found ,"},
      {"{\"a\":[1}}", "expected \",\" or \"]\", but found }"},
      {"{\"a\":007}", "in column \"a\", expected a value, but found 007"},
      {"{\"a\":1.}", "found 1."},
      {"{\"a\":[tru]}", "found tru"},
      {"nul", "found nul"},
      {"{\"a\":\"caf\xe9\"}", "byte 9: the text is not valid UTF-8"},
      {"{\"a\":\"\t\"}", "control character"},
      {R"({"a":"\ud800"})", "half of a surrogate pair"},
      {R"({"a":"\udc00"})", "half of a surrogate pair"},
      {R"({"a":"\x"})", "unknown escape"},
      {"[{\"a\":1}", "it is cut short"},
      {"[,]", "expected a value, but found ,"},
      {"[{\"a\":1}] 2", "more follows the end of the array"},
      {std::string(5000, '['), "nested over 1024 deep"},
  };
  MemoryPool memory;
  for (const auto& [text, cause] : cases) {
    const ScratchFile file(".json", text);
    const std::string failure = failure_of([&] { read_as_text(*open_path(file.path(), memory), memory); });
    EXPECT_NE(failure.find(cause), std::string::npos) << failure;
  }
}

TEST(Json, DamageGivesAnErrorThatNamesTheFile) {
  constexpr int kTrials = 1000;
  MemoryPool memory;
  const auto source = open_path("tests/data/arrow/types.arrow", memory);
  for (const bool is_array : {false, true}) {
    const std::string intact = written_as("json", *source, memory, {{"array", Value::boolean(is_array)}});
    EXPECT_GT(count_refusals_when_damaged(".json", intact, kTrials), kTrials / 4);
  }
}

}  // namespace
}  // namespace tiercel
