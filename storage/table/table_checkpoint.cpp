#include "storage/table/table_checkpoint.h"

#include <algorithm>

#include "common/error.h"
#include "common/scheduler.h"
#include "storage/table/table_editor.h"
#include "storage/table/table_statistics.h"

namespace tiercel {
namespace {

// Deleted rows are dropped once they are one in this many.
constexpr std::size_t kRowsPerDeletedRow = 8;
constexpr double kMaxHintsPerRow = 1.25;
// With fewer row groups, reading each one's sketch costs little.
constexpr std::size_t kMinGroupsForSketches = 16;

// Row groups [first, end), which become one.
struct Stretch {
  std::size_t first;
  std::size_t end;
  std::size_t weight;
};

// Joins small neighbours, unless one is over twice as large as what follows it. A table that gains a few rows between
// checkpoints therefore rewrites few others.
std::vector<Stretch> plan_stretches(const TableBody& body) {
  const RowGroupList& groups = body.groups;
  std::vector<Stretch> stretches;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    Stretch last = {index, index + 1, body.weight_of(*groups[index])};
    for (; !stretches.empty() && !body.is_large(last.weight); stretches.pop_back()) {
      const Stretch& before = stretches.back();
      const bool is_rewritten_anyway = before.end - before.first > 1;
      const bool is_worth_it =
          is_rewritten_anyway || (!body.is_large(before.weight) && before.weight <= 2 * last.weight);
      if (!is_worth_it || before.weight + last.weight > body.context.row_group_rows ||
          groups[index]->end_id() - groups[before.first]->first_id > kMaxIdSpan) {
        break;
      }
      last = {before.first, last.end, before.weight + last.weight};
    }
    stretches.push_back(last);
  }
  return stretches;
}

bool has_patches(const RowGroup& group) {
  return std::ranges::any_of(group.columns, [](const PatchedColumn& column) { return column.patch != nullptr; });
}

bool needs_joining(const TableBody& body, const Stretch& stretch) {
  const RowGroup& group = *body.groups[stretch.first];
  return stretch.end - stretch.first > 1 ||
         (group.row_count - group.live_count()) * kRowsPerDeletedRow >= group.row_count;
}

RowGroupPtr settle(const TableBody& body, const Stretch& stretch) {
  const Schema& schema = body.shape->schema;
  MemoryPool& memory = *body.context.memory;
  if (needs_joining(body, stretch))
    return join_row_groups(schema, body.groups.slice(stretch.first, stretch.end), memory);
  if (!has_patches(*body.groups[stretch.first])) return body.groups[stretch.first];
  const auto group = std::make_shared<RowGroup>(*body.groups[stretch.first]);
  Arena scratch(memory);
  for (std::size_t column = 0; column < schema.size(); ++column) {
    scratch.reset();
    group->columns[column] = group->columns[column].folded(schema[column].type.full_lane(), scratch);
  }
  return group;
}

void settle_groups(TableEditor& editor, Scheduler& scheduler) {
  const TableBody& body = *editor.state().body;
  const bool has_file = body.context.file != nullptr;
  const std::vector<Stretch> stretches = plan_stretches(body);
  std::vector<RowGroupPtr> groups;
  std::vector<std::size_t> tasks;
  bool is_rewritten = false;
  std::vector<bool> has_lost_values(body.shape->schema.size());  // By column.
  for (const Stretch& stretch : stretches) {
    const RowGroup& group = *groups.emplace_back(body.groups[stretch.first]);
    const bool changes = needs_joining(body, stretch) || has_patches(group);
    if (changes || (has_file && !group.is_written())) tasks.push_back(groups.size() - 1);
    is_rewritten |= changes;
    for (std::size_t column = 0; changes && column < group.columns.size(); ++column) {
      if (group.deletions || group.columns[column].patch) has_lost_values[column] = true;
    }
  }
  scheduler.parallel_for(tasks.size(), [&](std::size_t task, std::size_t) {
    RowGroupPtr& group = groups[tasks[task]];
    group = settle(body, stretches[tasks[task]]);
    if (has_file) group->write_to(body.context);
  });
  if (!is_rewritten) return;
  TableBody& settled = editor.body();
  settled.groups = {};
  for (RowGroupPtr& group : groups) settled.groups.push_back(std::move(group));
  // Those summaries are still true, but new ones may be tighter.
  for (std::size_t column = 0; column < has_lost_values.size(); ++column) {
    if (has_lost_values[column]) settled.summaries.keep(column, {});
  }
}

void merge_sketches(TableEditor& editor, Scheduler& scheduler) {
  const TableBody& body = *editor.state().body;
  if (body.groups.size() < kMinGroupsForSketches) return;
  std::vector<std::optional<ColumnSketch>> renewed(body.shape->schema.size());
  scheduler.parallel_for(renewed.size(), [&](std::size_t column, std::size_t) {
    const std::vector<StoredSegmentPtr> segments = list_segments(body, column, nullptr);
    const ColumnSketch* earlier = body.sketches ? &(*body.sketches)[column] : nullptr;
    const auto is_covered = [&](const StoredSegmentPtr& segment) { return earlier->covers(*segment); };
    if (earlier && earlier->suits(segments) && std::ranges::all_of(segments, is_covered)) return;
    renewed[column].emplace(segments, earlier);
  });
  if (std::ranges::none_of(renewed, [](const auto& sketch) { return sketch.has_value(); })) return;
  const auto sketches = std::make_shared<std::vector<ColumnSketch>>();
  for (const std::optional<ColumnSketch>& sketch : renewed) {
    sketches->push_back(sketch ? *sketch : (*body.sketches)[sketches->size()]);
  }
  editor.body().sketches = sketches;
}

void write_indexes(const TableBody& body, Scheduler& scheduler) {
  std::vector<std::pair<const HintRun*, std::size_t>> pages;
  for (const KeyIndex& index : body.indexes) {
    for (const KeyIndex::Run& run : index.runs()) {
      for (std::size_t page = 0; page < run.hints->page_count(); ++page) {
        if (!run.hints->is_written(page)) pages.emplace_back(run.hints.get(), page);
      }
    }
  }
  scheduler.parallel_for(pages.size(), [&](std::size_t task, std::size_t) {
    pages[task].first->write_to(pages[task].second, *body.context.file);
  });
}

bool holds_type(const StoredSegment& segment, const Type& type) {
  if (!type.is_integral()) return segment.lane() == type.full_lane();
  const IntegerRange& values = segment.zone().integers;
  return is_integer_lane(segment.lane()) && segment.lane() <= std::max(type.full_lane(), Lane::kInt64) &&
         (values.empty() || type.range().contains(values));
}

RowGroupPtr load_group(RecordReader& reader, const TableBody& body, RowId least_id) {
  MemoryPool& memory = *body.context.memory;
  const auto group = std::make_shared<RowGroup>();
  group->first_id = least_id + static_cast<RowId>(reader.read_unsigned(kMaxRowId));
  group->row_count = reader.read_unsigned(kMaxRowGroupRows);
  reader.expect(group->row_count != 0, "a row group is empty");
  if (reader.read_bool()) group->id_offsets = std::make_shared<IdOffsets>(reader, group->row_count, memory);
  if (reader.read_bool()) group->deletions = std::make_shared<Deletions>(reader, group->row_count, memory);
  reader.expect(group->end_id() <= body.end_row, "a row id is out of range");
  group->columns.reserve(body.shape->schema.size());
  for (const Field& field : body.shape->schema) {
    const StoredSegment& segment =
        *group->columns.emplace_back(PatchedColumn{StoredSegment::load(reader, body.context)}).segment;
    reader.expect(segment.row_count() == group->row_count && holds_type(segment, field.type),
                  "a segment does not fit its column");
  }
  if (!body.shape->sort_columns.empty()) group->key_span->load(reader);
  return group;
}

}  // namespace

TableState checkpoint_table(const TableState& table, Scheduler& scheduler) {
  TableEditor editor(table, /*is_writer=*/false, &scheduler);  // It writes only what is left in the end.
  editor.seal_tail();
  settle_groups(editor, scheduler);
  editor.rebuild_stale_indexes(kMaxHintsPerRow);
  if (table.body->context.file != nullptr) {
    write_indexes(*editor.state().body, scheduler);
    merge_sketches(editor, scheduler);
  }
  if (editor.state().body->has_unlisted_extents) editor.body().has_unlisted_extents = false;
  return editor.finish();
}

void save_table(const TableState& table, RecordWriter& writer) {
  const TableBody& body = *table.body;
  TIERCEL_CHECK(table.tail.size() == 0);
  writer.write_unsigned(static_cast<std::uint64_t>(body.end_row));
  writer.write_unsigned(body.groups.size());
  RowId least_id = 0;
  for (std::size_t index = 0; index < body.groups.size(); ++index) {
    const RowGroup& group = *body.groups[index];
    TIERCEL_CHECK(!has_patches(group));
    writer.write_unsigned(static_cast<std::uint64_t>(group.first_id - std::exchange(least_id, group.end_id())));
    writer.write_unsigned(group.row_count);
    writer.write_bool(group.id_offsets != nullptr);
    if (group.id_offsets) group.id_offsets->save(writer);
    writer.write_bool(group.deletions != nullptr);
    if (group.deletions) group.deletions->save(writer);
    for (const PatchedColumn& column : group.columns) column.segment->save(writer);
    if (!body.shape->sort_columns.empty()) group.key_span->save(writer);
  }
  if (body.groups.size() >= kMinGroupsForSketches) {
    for (const ColumnSketch& sketch : *body.sketches) sketch.save(writer);
  }
  for (const KeyIndex& index : body.indexes) index.save(writer);
}

void load_table(RecordReader& reader, TableBody& body) {
  body.end_row = static_cast<RowId>(reader.read_unsigned(kMaxRowId));
  RowId least_id = 0;
  for (std::size_t count = reader.read_count(); count > 0; --count) {
    RowGroupPtr group = load_group(reader, body, least_id);
    least_id = group->end_id();
    body.row_count += group->live_count();
    body.groups.push_back(std::move(group));
  }
  if (body.groups.size() >= kMinGroupsForSketches) {
    const auto sketches = std::make_shared<std::vector<ColumnSketch>>();
    while (sketches->size() < body.shape->schema.size()) {
      sketches->emplace_back(list_segments(body, sketches->size(), nullptr), reader);
    }
    body.sketches = sketches;
  }
  for (KeyIndex& index : body.indexes) {
    index = KeyIndex::load(reader, *body.context.memory);
    for (const KeyIndex::Run& run : index.runs()) {
      reader.expect(run.hints->format().row_bits() <= HintFormat::for_rows(body.end_row).row_bits(),
                    "an index has an impossible shape");
    }
  }
}

}  // namespace tiercel
