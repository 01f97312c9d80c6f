#include "catalog/store_records.h"

#include <fmt/core.h>

#include <algorithm>

namespace tiercel {
namespace {

bool has_entry(const CatalogSnapshot& snapshot, EntryId id, EntryKind kind) {
  const EntryPtr entry = snapshot.find(id);
  return entry && entry->kind == kind;
}

EntryId read_id(RecordReader& reader, const CatalogSnapshot& snapshot, EntryKind kind) {
  const EntryId id = reader.read_unsigned();
  reader.expect(has_entry(snapshot, id, kind), "it names an object that does not exist");
  return id;
}

void check_references(const RecordReader& reader, const CatalogSnapshot& snapshot, const CatalogEntry& entry) {
  for (const EntryId id : entry.references()) {
    reader.expect(snapshot.find(id) != nullptr, "a definition refers to an object that does not exist");
  }
  for (const KeyDefinition& key : entry.table.keys) {
    if (key.kind != KeyKind::kForeign) continue;
    const std::vector<KeyDefinition>& parent_keys = snapshot.find(key.parent_table)->table.keys;
    const auto parent_key = std::ranges::find(parent_keys, key.parent_key_id, &KeyDefinition::id);
    reader.expect(parent_key != parent_keys.end() && parent_key->column_ids.size() == key.column_ids.size(),
                  "a foreign key matches no key of its parent");
  }
}

}  // namespace

void advance_counter(SequenceCounter& counter, std::uint64_t count) {
  for (std::uint64_t seen = counter.load(); seen < count && !counter.compare_exchange_weak(seen, count);) {
  }
}

Record write_checkpoint_record(const CatalogSnapshot& snapshot) {
  RecordWriter writer;
  writer.write_unsigned(snapshot.commit_number);
  writer.write_unsigned(snapshot.next_entry_id);
  writer.write_unsigned(snapshot.definitions()->entries.size());
  for (const auto& [id, entry] : snapshot.definitions()->entries) {
    write_entry(*entry, writer);
    if (entry->kind == EntryKind::kSequence) writer.write_unsigned(snapshot.counter(id)->load());
    if (entry->kind != EntryKind::kTable) continue;
    writer.write_unsigned(snapshot.table_state(id).changed_in);
    snapshot.table(id)->save(writer);
  }
  return writer.take();
}

CatalogSnapshot read_checkpoint_record(const Record& record, const std::string& path, const StorageContext& context) {
  CatalogSnapshot snapshot;
  if (record.bytes.empty()) return snapshot;
  RecordReader reader(record, fmt::format("the metadata of \"{}\"", path));
  snapshot.commit_number = reader.read_unsigned();
  snapshot.next_entry_id = reader.read_unsigned();
  for (std::size_t count = reader.read_count(); count > 0; --count) {
    const auto entry = std::make_shared<const CatalogEntry>(read_entry(reader));
    reader.expect(entry->id == kMainSchema ? entry->kind == EntryKind::kSchema : !snapshot.find(entry->id),
                  "two objects have one id");
    if (entry->kind == EntryKind::kTable) {
      const std::uint64_t changed_in = reader.read_unsigned();
      snapshot.put(entry, context, Table::load(reader, entry->table.shape(), context));
      snapshot.table_state(entry->id).changed_in = changed_in;
      continue;
    }
    snapshot.put(entry, context);
    if (entry->kind == EntryKind::kSequence) snapshot.counter(entry->id)->store(reader.read_unsigned());
  }
  reader.expect(reader.at_end(), "it goes on past its end");
  for (const auto& [id, entry] : snapshot.definitions()->entries) check_references(reader, snapshot, *entry);
  return snapshot;
}

Record write_commit_record(const MergedCommit& commit, const WriteSet& writes) {
  const CatalogSnapshot& snapshot = commit.snapshot;
  RecordWriter writer;
  writer.write_unsigned(snapshot.commit_number);

  writer.write_unsigned(writes.defined.size());
  for (const EntryId id : writes.defined) {
    const EntryPtr entry = snapshot.find(id);
    writer.write_bool(entry != nullptr);
    if (entry) {
      write_entry(*entry, writer);
    } else {
      writer.write_unsigned(id);
    }
  }

  writer.write_unsigned(commit.changes.size());
  for (const auto& [id, changes] : commit.changes) {
    writer.write_unsigned(id);
    snapshot.table(id)->write_changes(changes, writer);
  }

  std::vector<EntryId> sequences;
  std::ranges::copy_if(writes.sequences, std::back_inserter(sequences),
                       [&](EntryId id) { return snapshot.find(id) != nullptr; });
  writer.write_unsigned(sequences.size());
  for (const EntryId id : sequences) {
    writer.write_unsigned(id);
    writer.write_unsigned(snapshot.counter(id)->load());
  }
  return writer.take();
}

WriteSet redo_commit_record(const Record& record, const std::string& path, CatalogSnapshot& snapshot,
                            const StorageContext& context) {
  RecordReader reader(record, fmt::format("commit {} in the log of \"{}\"", snapshot.commit_number + 1, path));
  reader.expect(reader.read_unsigned() == ++snapshot.commit_number, "it does not follow the commit before it");
  WriteSet writes;

  for (std::size_t count = reader.read_count(); count > 0; --count) {
    if (!reader.read_bool()) {
      snapshot.erase(*writes.defined.insert(reader.read_unsigned()).first);
      continue;
    }
    const auto entry = std::make_shared<const CatalogEntry>(read_entry(reader));
    const EntryPtr earlier = snapshot.find(entry->id);
    reader.expect(!earlier || earlier->kind == entry->kind, "two objects have one id");
    writes.define(*entry, earlier.get());
    snapshot.put(entry, context);
  }
  for (const EntryId id : writes.defined) {
    if (const EntryPtr entry = snapshot.find(id)) check_references(reader, snapshot, *entry);
  }

  for (std::size_t count = reader.read_count(); count > 0; --count) {
    CatalogSnapshot::TableState& table = snapshot.table_state(read_id(reader, snapshot, EntryKind::kTable));
    table.version = table.version->read_changes(reader, writes.tables[table.id]);
    table.changed_in = snapshot.commit_number;
  }

  for (std::size_t count = reader.read_count(); count > 0; --count) {
    SequenceCounter& counter = *snapshot.counter(read_id(reader, snapshot, EntryKind::kSequence));
    advance_counter(counter, reader.read_unsigned());
  }
  reader.expect(reader.at_end(), "it goes on past its end");
  return writes;
}

}  // namespace tiercel
