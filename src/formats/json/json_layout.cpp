#include "formats/json/json_layout.h"

#include <algorithm>

#include "common/ascii.h"
#include "formats/json/json_records.h"
#include "formats/json/json_shape.h"
#include "formats/source_support.h"
#include "formats/type_widening.h"

namespace tiercel::json {
namespace {

// A block and its tokens stay in a core's cache. A remote one has to be worth its request.
constexpr std::size_t kBlockBytes = 512 << 10;
constexpr std::size_t kRemoteBlockBytes = 4 << 20;
constexpr std::size_t kMinBlockBytes = 4096;
// Bounds the rows times the columns of a block, where records are short and have keys of their own.
constexpr double kMaxBlockValues = 4e6;
constexpr std::uint64_t kSampleBytes = 2 << 20;
constexpr std::size_t kMaxColumns = 20'000;
constexpr double kUsualRecordBytes = 200;

std::size_t usual_block_bytes(const Document& document) {
  return document.file->is_remote() ? kRemoteBlockBytes : kBlockBytes;
}

struct Survey {
  Shape shape;
  std::uint64_t row_count = 0;
  std::uint64_t size_bytes = 0;
  bool is_whole = true;

  void check_field_count(const Document& document) const {
    if (shape.field_count() <= kMaxColumns) return;
    throw Error(ErrorCode::kLimitExceeded, "the records of JSON file \"{}\" have more than {} different keys",
                document.file->path(), kMaxColumns)
        .hint("name the wanted ones with columns = {...}, or give records = false");
  }

  void add_block(const Document& document, BlockCutter& cutter, std::size_t block, Records& records) {
    records.open(cutter, block);
    const Shape::Observation observation{records.tokens(), block, document.options.times, records.arena()};
    const std::size_t depth = document.options.has_records == false ? 0 : 1;
    records.locating([&] {
      for (const Token record : records.records()) {
        if (record != kNoToken) shape.observe(observation, record, depth);
      }
    });
    check_field_count(document);
    row_count += records.records().size();
    size_bytes += records.size_bytes();
  }
};

void survey_rest(const Document& document, BlockCutter& cutter, std::size_t first_block, Survey& survey) {
  Scheduler& scheduler = document.context.scheduler;
  std::vector<Survey> parts(scheduler.thread_count());
  std::vector<std::optional<Records>> records(scheduler.thread_count());
  scheduler.parallel_for(cutter.block_count() - first_block, [&](std::size_t task, std::size_t worker) {
    if (!records[worker]) records[worker].emplace(document);
    parts[worker].add_block(document, cutter, first_block + task, *records[worker]);
  });
  for (const Survey& part : parts) {
    survey.shape.merge(part.shape);
    survey.check_field_count(document);
    survey.row_count += part.row_count;
    survey.size_bytes += part.size_bytes;
  }
}

Survey survey_file(const Document& document, bool is_one_of_many) {
  BlockCutter cutter(document, usual_block_bytes(document));
  Records records(document);
  Survey survey;
  const std::uint64_t min_rows = document.options.min_sample_rows;
  const bool wants_all = min_rows == ~std::uint64_t{0};
  std::size_t block = 0;
  while (block < cutter.block_count() && !wants_all &&
         (survey.size_bytes < kSampleBytes || survey.row_count < min_rows)) {
    survey.add_block(document, cutter, block++, records);
  }
  if (block == cutter.block_count()) return survey;
  TypeGuesses* guesses = document.context.guesses;
  // Until a key has been seen, it is open whether the records have columns at all.
  const bool has_columns = document.options.has_records == false || survey.shape.field_count() != 0;
  if (!wants_all && has_columns && guesses != nullptr && guesses->may_guess_columns()) {
    survey.is_whole = false;
  } else if (is_one_of_many) {
    while (block < cutter.block_count()) survey.add_block(document, cutter, block++, records);
  } else {
    survey_rest(document, cutter, block, survey);
  }
  return survey;
}

void infer_columns(Survey& survey, const Options& options, const FileRequest& request, Layout& layout) {
  std::vector<Shape::NamedField> fields = survey.shape.fields();
  const bool has_records =
      !fields.empty() && options.has_records.value_or(options.ignores_errors || survey.shape.has_only_objects());
  if (!has_records) fields = {{"json", &survey.shape}};
  std::unordered_map<std::string, Type> settled;
  if (request.settled != nullptr) {
    for (const Field& field : *request.settled) settled.emplace(ascii_lower(field.name), field.type);
  }
  for (const auto& [key, shape] : fields) {
    if (has_records) layout.keys.emplace_back(key);
    layout.schema.push_back({key.empty() ? fmt::format("column{}", layout.schema.size()) : std::string(key)});
  }
  make_names_unique(layout.schema);
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const auto other = settled.find(ascii_lower(layout.schema[i].name));
    if (other != settled.end()) fields[i].shape->admit(other->second, options.times);
    layout.schema[i].type = fields[i].shape->type(options.times);
  }
}

}  // namespace

Layout settle_layout(const Document& document, const FileRequest& request) {
  const Options& options = document.options;
  Layout layout{.is_given = options.columns.has_value()};
  double record_bytes = kUsualRecordBytes;
  if (options.columns) {
    layout.schema = *options.columns;
    for (const Field& field : layout.schema) {
      if (options.has_records != false) layout.keys.push_back(field.name);
    }
  } else {
    Survey survey = survey_file(document, request.one_of_many);
    layout.is_guess = !survey.is_whole;
    if (survey.row_count != 0)
      record_bytes = static_cast<double>(survey.size_bytes) / static_cast<double>(survey.row_count);
    // An empty file must not add a column to those of the others.
    if (survey.row_count != 0 || !request.one_of_many) infer_columns(survey, options, request, layout);
  }
  layout.estimated_row_count = static_cast<double>(document.size_bytes()) / record_bytes;
  const double fitting_bytes = kMaxBlockValues / static_cast<double>(layout.schema.size() + 1) * record_bytes;
  layout.block_bytes = static_cast<std::size_t>(std::clamp<double>(fitting_bytes, kMinBlockBytes,
                                                                   static_cast<double>(usual_block_bytes(document)))) /
                       64 * 64;
  return layout;
}

}  // namespace tiercel::json
