// An entry in a file. One description of its fields serves both directions.
#include <algorithm>
#include <limits>

#include "catalog/entry.h"

namespace tiercel {
namespace {

struct FieldWriter {
  RecordWriter& writer;

  void operator()(std::uint64_t value) const { writer.write_unsigned(value); }
  void operator()(std::uint32_t value) const { writer.write_unsigned(value); }
  void operator()(std::int64_t value) const { writer.write_signed(value); }
  void operator()(bool value) const { writer.write_bool(value); }
  void operator()(const std::string& value) const { writer.write_text(value); }
  void operator()(const Type& value) const { writer.write_type(value); }
  void operator()(const std::optional<std::string>& value) const {
    writer.write_bool(value.has_value());
    if (value) writer.write_text(*value);
  }
  template <typename Enum>
  void choice(Enum value, Enum /*last*/) const {
    writer.write_unsigned(static_cast<std::uint64_t>(value));
  }
  template <typename Item, typename Visit>
  void list(const std::vector<Item>& items, const Visit& visit) const {
    writer.write_unsigned(items.size());
    for (const Item& item : items) visit(item);
  }
};

struct FieldReader {
  RecordReader& reader;

  void operator()(std::uint64_t& value) const { value = reader.read_unsigned(); }
  void operator()(std::uint32_t& value) const {
    value = static_cast<std::uint32_t>(reader.read_unsigned(std::numeric_limits<std::uint32_t>::max()));
  }
  void operator()(std::int64_t& value) const { value = static_cast<std::int64_t>(reader.read_signed()); }
  void operator()(bool& value) const { value = reader.read_bool(); }
  void operator()(std::string& value) const { value = reader.read_text(); }
  void operator()(Type& value) const { value = reader.read_type(); }
  void operator()(std::optional<std::string>& value) const {
    if (reader.read_bool()) value = reader.read_text();
  }
  template <typename Enum>
  void choice(Enum& value, Enum last) const {
    value = static_cast<Enum>(reader.read_unsigned(static_cast<std::uint64_t>(last)));
  }
  template <typename Item, typename Visit>
  void list(std::vector<Item>& items, const Visit& visit) const {
    for (std::size_t count = reader.read_count(); count > 0; --count) visit(items.emplace_back());
  }
};

template <typename Fields>
void visit_table(auto& table, const Fields& field) {
  field.list(table.columns, [&](auto& column) {
    field(column.id);
    field(column.name);
    field(column.type);
    field(column.not_null);
    field(column.default_sql);
  });
  field.list(table.keys, [&](auto& key) {
    field(key.id);
    field.choice(key.kind, KeyKind::kForeign);
    field(key.name);
    field.list(key.column_ids, field);
    if (key.kind != KeyKind::kForeign) return;
    field(key.parent_table);
    field(key.parent_key_id);
    field.choice(key.on_delete, OnDelete::kSetNull);
  });
  field.list(table.checks, [&](auto& check) {
    field(check.name);
    field(check.sql);
  });
  field.list(table.order.keys, [&](auto& key) {
    field(key.sql);
    field(key.descending);
    field(key.nulls_first);
  });
  if (table.is_sorted()) {
    field(table.order.id);
    field.list(table.order.column_ids, field);
  }
  field(table.next_id);
}

template <typename Fields>
void visit_entry(auto& entry, const Fields& field) {
  field(entry.id);
  field.choice(entry.kind, EntryKind::kSequence);
  field(entry.schema);
  field(entry.name);
  field.list(entry.dependencies, field);
  switch (entry.kind) {
    case EntryKind::kSchema:
      break;
    case EntryKind::kTable:
      visit_table(entry.table, field);
      break;
    case EntryKind::kView:
      field(entry.view.sql);
      field.list(entry.view.column_names, field);
      break;
    case EntryKind::kSequence:
      field(entry.sequence.start);
      field(entry.sequence.increment);
      field(entry.sequence.min);
      field(entry.sequence.max);
      field(entry.sequence.cycle);
      break;
  }
}

}  // namespace

void write_entry(const CatalogEntry& entry, RecordWriter& writer) { visit_entry(entry, FieldWriter{writer}); }

CatalogEntry read_entry(RecordReader& reader) {
  CatalogEntry entry;
  visit_entry(entry, FieldReader{reader});
  const SequenceDefinition& sequence = entry.sequence;
  reader.expect(entry.kind != EntryKind::kSequence ||
                    (sequence.increment != 0 && sequence.min <= sequence.start && sequence.start <= sequence.max),
                "a sequence has no values");
  const std::vector<ColumnDefinition>& columns = entry.table.columns;
  const auto expect_columns = [&](const std::vector<std::uint32_t>& column_ids) {
    for (const std::uint32_t column_id : column_ids) {
      reader.expect(std::ranges::find(columns, column_id, &ColumnDefinition::id) != columns.end(),
                    "a key names no column of its table");
    }
  };
  for (const KeyDefinition& key : entry.table.keys) expect_columns(key.column_ids);
  expect_columns(entry.table.order.column_ids);
  return entry;
}

}  // namespace tiercel
