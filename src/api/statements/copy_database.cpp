// COPY FROM DATABASE. It reads one snapshot of the source and is one commit in the target, so others may go on writing.
#include <map>
#include <set>

#include "api/statements/databases.h"
#include "api/statements/validation.h"
#include "binder/table_queries.h"
#include "common/system.h"
#include "parser/secrets.h"

namespace tiercel {
namespace {

class DatabaseCopy {
 public:
  DatabaseCopy(Transaction& source, Transaction& target, const StatementRun& statement)
      : source_(source), target_(target), entries_(source.view().definitions()->entries), statement_(statement) {}

  // Foreign keys wait for add_foreign_keys(), so that the rows may come in any order.
  void create_entries() {
    for (const EntryKind kind : {EntryKind::kSchema, EntryKind::kSequence, EntryKind::kTable, EntryKind::kView}) {
      for (const auto& [id, entry] : entries_) {
        if (entry->kind == kind) create(*entry);
      }
    }
  }

  void add_foreign_keys() {
    for (const auto& [id, entry] : entries_) {
      const EntryPtr created = counterpart(*entry);
      if (created->table.keys == entry->table.keys) continue;
      CatalogEntry complete = *created;
      complete.table.keys = entry->table.keys;
      for (KeyDefinition& key : complete.table.keys) {
        if (key.kind == KeyKind::kForeign) key.parent_table = counterpart(*entries_.at(key.parent_table))->id;
      }
      validate_rows({&target_, target_.alter(std::move(complete), &statement_.write.scheduler)}, created->table,
                    statement_, [](const Error& error) { throw error; });
    }
  }

  std::uint64_t copy_rows() {
    for (const auto& [id, entry] : entries_) {
      if (entry->kind == EntryKind::kTable) copy_table(entry);
    }
    return row_count_;
  }

 private:
  // The entry of the same name in the target, or null.
  EntryPtr counterpart(const CatalogEntry& entry) const {
    if (entry.kind == EntryKind::kSchema) return target_.view().find(entry.kind, kNoEntry, entry.name);
    const EntryPtr schema = counterpart(*entries_.at(entry.schema));
    return schema ? target_.view().find(entry.kind, schema->id, entry.name) : nullptr;
  }

  [[noreturn]] void throw_name_taken(std::string_view kind, std::string_view name) const {
    throw Error(ErrorCode::kAlreadyExists, R"({} "{}" already exists in "{}")", kind, name, target_.store()->name());
  }

  void create(const CatalogEntry& original) {
    if (const EntryPtr existing = counterpart(original)) {
      if (original.kind == EntryKind::kSchema) return;
      throw_name_taken(kind_name(existing->kind), existing->name);
    }
    if (embeds_credentials(original.view.sql)) throw_view_has_credentials(original.name);
    CatalogEntry entry = original;
    if (entry.kind != EntryKind::kSchema) entry.schema = counterpart(*entries_.at(entry.schema))->id;
    for (EntryId& sequence : entry.dependencies) sequence = counterpart(*entries_.at(sequence))->id;
    std::erase_if(entry.table.keys, [](const KeyDefinition& key) { return key.kind == KeyKind::kForeign; });
    for (const KeyDefinition& key : entry.table.keys) {
      if (key.is_index() && target_.view().find_table_with_index(entry.schema, key.name)) {
        throw_name_taken("index", key.name);
      }
    }
    const EntryId id = target_.create(std::move(entry))->id;
    if (original.kind != EntryKind::kSequence) return;
    target_.view().counter(id)->store(source_.view().counter(original.id)->load());
    target_.use_sequence(id);
  }

  // Parents go first, for a target that has its foreign keys already.
  void copy_table(const EntryPtr& entry) {
    if (!visited_.insert(entry->id).second) return;
    check_stack_space();
    for (const KeyDefinition& key : entry->table.keys) {
      if (key.kind == KeyKind::kForeign) copy_table(entries_.at(key.parent_table));
    }
    const Located table{&target_, counterpart(*entry)};
    if (!table || table.entry->kind != EntryKind::kTable) {
      throw Error(ErrorCode::kUnknownTable, R"(table "{}" does not exist in "{}")", entry->name,
                  target_.store()->name());
    }
    QueryPlan rows = plan_all_rows({&source_, entry}, table.entry->table.schema(), statement_.bind_context());
    row_count_ += insert_rows(table, std::move(rows), statement_);
  }

  Transaction& source_;
  Transaction& target_;
  const std::map<EntryId, EntryPtr>& entries_;
  const StatementRun& statement_;
  std::set<EntryId> visited_;
  std::uint64_t row_count_ = 0;
};

}  // namespace

Result perform(const syntax::CopyDatabase& copy, const StatementRun& statement) {
  Session& session = statement.session;
  Transaction& source = session.transaction(require_store(copy.source, session));
  Transaction& target = session.transaction(require_store(copy.target, session));
  if (&source == &target) throw Error(ErrorCode::kInvalidQuery, "cannot copy \"{}\" to itself", copy.source);
  session.begin_writing(target, statement.write);
  DatabaseCopy work(source, target, statement);
  if (copy.copies_definitions) work.create_entries();
  const std::uint64_t row_count = copy.copies_rows ? work.copy_rows() : 0;
  if (copy.copies_definitions) work.add_foreign_keys();
  return statement.count(row_count);
}

}  // namespace tiercel
