#include "formats/csv/csv_layout.h"

#include <algorithm>
#include <unordered_map>

#include "common/ascii.h"
#include "formats/csv/csv_head.h"
#include "formats/csv/csv_header.h"
#include "formats/csv/csv_names.h"
#include "formats/csv/csv_titles.h"
#include "formats/text_encoding.h"
#include "formats/type_widening.h"

namespace tiercel::csv {
namespace {

constexpr std::uint64_t kAllRows = ~std::uint64_t{0};

using ColumnEvidence = std::vector<Evidence>;

// The order in a format that was given for dates also settles timestamps, and the reverse.
DayOrder order_in(const std::shared_ptr<const NamedFormat>& format) {
  if (!format) return DayOrder::kUnknown;
  const auto find = [&](const char* padded, const char* bare) {
    return std::min(format->text.find(padded), format->text.find(bare));
  };
  const std::size_t day = find("%d", "%-d");
  const std::size_t month = find("%m", "%-m");
  if (std::max(day, month) >= find("%Y", "%y")) return DayOrder::kUnknown;
  return day < month ? DayOrder::kDayFirst : DayOrder::kMonthFirst;
}

class LayoutFinder {
 public:
  explicit LayoutFinder(const FileRequest& request)
      : request_(request),
        context_(request.context),
        options_(parse_read_options(request.options)),
        given_(options_.columns ? &*options_.columns : request.table) {
    if (!options_.detects && given_ == nullptr) {
      throw Error(ErrorCode::kInvalidArgument, "auto_detect = false needs the option columns");
    }
  }

  CsvLayout run() && {
    find_table();
    prepare_evidence();
    BlockCutter cutter(layout_.table);
    const std::size_t sampled_count = read_sample(cutter);
    find_conventions();
    apply_other_files();
    decide();
    const bool is_open = !std::ranges::all_of(layout_.readings, &Reading::is_final);
    if (is_open && sampled_count < layout_.table.block_count()) {
      layout_.is_guess = can_guess() && context_.guesses != nullptr && context_.guesses->may_guess();
      if (!layout_.is_guess) read_rest(cutter, sampled_count);
      decide();
    }
    drop_empty_unnamed_columns();
    return std::move(layout_);
  }

 private:
  void find_table() {
    CsvTable& table = layout_.table;
    table.file = in_utf8(request_.file, options_.encoding, context_);
    table.block_bytes = options_.block_bytes.value_or(table.file->is_remote() ? kRemoteBlockBytes : kBlockBytes);
    const FileHead head(*table.file, options_, context_.memory);
    const Rows& rows = head.rows();
    layout_.has_header = rows.size() != 0 && has_header(rows);
    layout_.is_blank = rows.size() == 0 && given_ == nullptr && options_.has_header != false;
    layout_.table_begin = head.table_begin();
    table.dialect = head.dialect();
    table.rows_begin = layout_.has_header ? rows.end_offset(0) : head.table_begin();
    table.rows_end = head.find_table_end(table.rows_begin);
    table.shape = find_shape(rows);
    if (layout_.has_header) check_header(rows);
    layout_.schema = given_ != nullptr
                         ? *given_
                         : name_columns(table.shape.column_count, layout_.has_header ? &rows : nullptr, options_);
    named_count_ = layout_.has_header && given_ == nullptr ? std::max(rows.used_field_count(0), options_.names.size())
                                                           : layout_.schema.size();
  }

  bool has_header(const Rows& rows) const {
    if (options_.has_header || !options_.detects) return options_.has_header.value_or(false);
    if (given_ == nullptr) return first_row_is_header(rows);
    const std::optional<bool> is_header = first_row_is_header(rows, *given_, context_.memory);
    // A query shows a row that has become its header, and the option columns may rename them. COPY would just lose it.
    if (is_header || request_.table == nullptr) return is_header.value_or(true);
    throw rows
        .error_in(0, ErrorCode::kInvalidArgument,
                  "the row could be a header or data, as it names no column of the table")
        .hint("give HEADER true or HEADER false");
  }

  RowShape find_shape(const Rows& rows) const {
    std::size_t count = rows.size() == 0 ? std::max<std::size_t>(1, options_.names.size()) : rows.field_count(0);
    for (std::size_t row = 0; options_.pads_rows && row < rows.size(); ++row) {
      count = std::max({count, rows.field_count(row), options_.names.size()});
    }
    if (given_ != nullptr) count = given_->size();
    if (count > kMaxColumns) {
      throw Error(ErrorCode::kLimitExceeded, "CSV file \"{}\" has more than {} columns", request_.file->path(),
                  kMaxColumns);
    }
    if (options_.names.size() > count) {
      throw Error(ErrorCode::kInvalidArgument, "the option \"names\" has {} names, but CSV file \"{}\" has {} columns",
                  options_.names.size(), request_.file->path(), count);
    }
    RowShape shape{count,
                   count,
                   count,
                   options_.max_row_bytes,
                   options_.is_strict,
                   options_.skips_bad_rows,
                   options_.skips_empty_rows.value_or(false)};
    // The header and the rows may differ in delimiters at their ends.
    const TableWidth width = measure_width(rows);
    if (width.field_count > count && width.used_field_count <= count) shape.max_field_count = width.field_count;
    if (given_ == nullptr && layout_.has_header) {
      shape.min_field_count = std::max(std::min(count, width.field_count), rows.used_field_count(0));
    }
    if (options_.pads_rows) shape.min_field_count = 0;
    return shape;
  }

  void check_header(const Rows& rows) const {
    Arena arena(context_.memory);
    const Stretch stretch = rows.stretch_of(0);
    Rows header(stretch, layout_.table.dialect, BlankLines::kSkip, arena);
    const std::size_t count = rows.field_count(0);
    header.enforce({count, count, count, options_.max_row_bytes, options_.is_strict});
  }

  void prepare_evidence() {
    const Schema& schema = layout_.schema;
    std::vector<std::optional<Type>> declared(schema.size());
    for (std::size_t column = 0; given_ != nullptr && column < schema.size(); ++column)
      declared[column] = schema[column].type;
    for (std::size_t i = 0; i < options_.types.size(); ++i) {
      const Field& field = options_.types[i];
      if (!field.name.empty() && is_left_to_other_files(field.name)) continue;
      const std::size_t column = field.name.empty() ? i : find_column("types", field.name, schema);
      if (column >= schema.size()) {
        throw Error(ErrorCode::kInvalidArgument,
                    "the option \"types\" has {} types, but CSV file \"{}\" has {} columns", options_.types.size(),
                    request_.file->path(), schema.size());
      }
      declared[column] = field.type;
    }
    for (const std::optional<Type>& type : declared) evidence_.emplace_back(options_, type);
    std::vector<std::string> never_null = options_.never_null;
    std::erase_if(never_null, [&](const std::string& name) { return name != "*" && is_left_to_other_files(name); });
    is_never_null_ = find_listed_columns("force_not_null", never_null, schema);
  }

  bool is_left_to_other_files(std::string_view name) const {
    return request_.one_of_many && std::ranges::none_of(layout_.schema, [&](const Field& field) {
             return equal_ignoring_case(field.name, name);
           });
  }

  void gather(const Rows& rows, ColumnEvidence& evidence) const {
    const bool may_be_plain = !has_null_like_value(rows.dialect());
    for (std::size_t column = 0; column < evidence.size(); ++column) {
      for (std::size_t row = 0; row < rows.size() && !evidence[column].is_closed(); ++row) {
        if (may_be_plain && evidence[column].add_if_plain(rows.raw_field(row, column))) continue;
        const auto value = is_never_null_[column] ? rows.trimmed_field(row, column) : rows.typed_value(row, column);
        if (value) evidence[column].add(*value);
      }
    }
  }

  // Returns how many blocks it read.
  std::size_t read_sample(BlockCutter& cutter) {
    const CsvTable& table = layout_.table;
    const bool wants_all = options_.min_sample_rows == kAllRows;
    const std::uint64_t wanted_rows = std::max<std::uint64_t>(1, wants_all ? 0 : options_.min_sample_rows);
    BlockReader reader(cutter, context_.memory);
    std::size_t block = 0;
    std::uint64_t row_count = 0;
    for (; block < table.block_count() && row_count < wanted_rows; ++block) {
      context_.check_interrupt();
      gather(reader.read(block), evidence_);
      row_count += reader.rows().size();
    }
    layout_.estimated_row_count =
        static_cast<double>(row_count) *
        std::max(1.0, static_cast<double>(table.size_bytes()) / static_cast<double>(block * table.block_bytes + 1));
    return block;
  }

  void read_rest(BlockCutter& cutter, std::size_t first_block) {
    struct Worker {
      BlockReader reader;
      ColumnEvidence evidence;
    };
    std::vector<std::optional<Worker>> workers(context_.scheduler.thread_count());
    const auto read_block = [&](std::size_t task, std::size_t slot) {
      context_.check_interrupt();
      if (!workers[slot]) workers[slot].emplace(Worker{{cutter, context_.memory}, evidence_});
      gather(workers[slot]->reader.read(first_block + task), workers[slot]->evidence);
    };
    const std::size_t task_count = layout_.table.block_count() - first_block;
    if (request_.one_of_many) {
      for (std::size_t task = 0; task < task_count; ++task) read_block(task, 0);
    } else {
      context_.scheduler.parallel_for(task_count, read_block);
    }
    for (const std::optional<Worker>& worker : workers) {
      for (std::size_t i = 0; worker && i < evidence_.size(); ++i) evidence_[i].merge(worker->evidence[i]);
    }
  }

  // From the sample alone, so that a column's reading never depends on the later rows of another.
  void find_conventions() {
    const auto shows = [&](auto what, auto value) {
      return std::ranges::any_of(evidence_, [&](const Evidence& column) { return (column.*what)() == value; });
    };
    // Where commas separate the fields, they say nothing of the marks in other files, nor those of theirs.
    const bool shares_marks = layout_.table.dialect.delimiter != ",";
    Habits own{.decimal_point = shows(&Evidence::decimal_mark, '.'),
               .decimal_comma = shows(&Evidence::decimal_mark, ','),
               .day_first = shows(&Evidence::day_order, DayOrder::kDayFirst),
               .month_first = shows(&Evidence::day_order, DayOrder::kMonthFirst)};
    const Habits& marks = own.decimal_point || own.decimal_comma || !shares_marks ? own : request_.habits_of_others;
    if (marks.decimal_point != marks.decimal_comma) conventions_.decimal_mark = marks.decimal_point ? '.' : ',';
    const Habits& order = own.day_first || own.month_first ? own : request_.habits_of_others;
    if (order.day_first != order.month_first) {
      conventions_.day_order = order.day_first ? DayOrder::kDayFirst : DayOrder::kMonthFirst;
    }
    if (!shares_marks) own.decimal_point = own.decimal_comma = false;
    if (request_.habits != nullptr) *request_.habits = own;
    for (const DayOrder given : {order_in(options_.timestamp_format), order_in(options_.date_format)}) {
      if (given != DayOrder::kUnknown) conventions_.day_order = given;
    }
    conventions_.delimiter = layout_.table.dialect.delimiter;
  }

  void apply_other_files() {
    if (request_.settled == nullptr) return;
    std::unordered_map<std::string, Type> types;
    for (const Field& field : *request_.settled) types.emplace(ascii_lower(field.name), field.type);
    for (std::size_t column = 0; column < evidence_.size(); ++column) {
      const auto found = types.find(ascii_lower(layout_.schema[column].name));
      if (found != types.end()) evidence_[column].require_at_least(found->second);
    }
  }

  void decide() {
    layout_.readings.clear();
    for (std::size_t column = 0; column < evidence_.size(); ++column) {
      Reading& reading = layout_.readings.emplace_back(evidence_[column].reading(conventions_));
      reading.is_never_null = is_never_null_[column];
      const bool lacks_mark =
          !conventions_.decimal_mark && conventions_.delimiter != "," && evidence_[column].fits_both_marks();
      if (request_.habits != nullptr)
        request_.habits->are_wanted |= lacks_mark || reading.basis == Reading::Basis::kTwoWays;
      const bool leaves_type_open = request_.one_of_many && reading.basis == Reading::Basis::kNoValues;
      layout_.schema[column].type = leaves_type_open ? TypeId::kNull : reading.type;
    }
  }

  // No scan would check a guess that a column is empty, if that leaves it to other files or removes it.
  bool can_guess() const {
    const auto is_untyped = [](const Field& field) { return field.type == TypeId::kNull; };
    return options_.min_sample_rows != kAllRows && !ends_in_empty_unnamed_column() &&
           std::ranges::none_of(layout_.schema, is_untyped);
  }

  // It is no more than a delimiter at the end of each line.
  bool ends_in_empty_unnamed_column() const {
    return layout_.schema.size() > std::max<std::size_t>(named_count_, 1) &&
           layout_.readings.back().basis == Reading::Basis::kNoValues;
  }

  void drop_empty_unnamed_columns() {
    while (ends_in_empty_unnamed_column()) {
      layout_.readings.pop_back();
      layout_.schema.pop_back();
      --layout_.table.shape.column_count;
    }
  }

  const FileRequest& request_;
  const SourceContext& context_;
  const ReadOptions options_;
  const Schema* given_;  // All columns, with their names and types, or null.
  CsvLayout layout_;
  std::size_t named_count_ = 0;
  std::vector<bool> is_never_null_;
  ColumnEvidence evidence_;
  Conventions conventions_;
};

}  // namespace

CsvLayout find_layout(const FileRequest& request) { return LayoutFinder(request).run(); }

}  // namespace tiercel::csv
