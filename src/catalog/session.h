// One connection's place in the catalog: its transaction, its temporary objects and its search path. One thread uses it
// at a time.
//
// A transaction may read any number of stores, and begins in each when it first touches it. It may write to one, and
// to the temporary one. Outside BEGIN, each statement is a transaction.
#pragma once

#include <atomic>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>

#include "catalog/attachments.h"
#include "catalog/host_tables.h"
#include "catalog/transaction.h"
#include "parser/parser.h"

namespace tiercel {

// A schema, by name, as USE and a view's definition give it.
struct SchemaName {
  std::string database;
  std::string schema = "main";
};

// An entry with the transaction on its store. That pointer lasts until the end of the statement.
struct Located {
  Transaction* transaction = nullptr;
  EntryPtr entry;

  explicit operator bool() const { return entry != nullptr; }
};

// Of an entry that is no schema itself.
SchemaName schema_name_of(const Transaction& transaction, const CatalogEntry& entry);

class Session {
 public:
  // The attachments outlive the session.
  explicit Session(Attachments& attachments);
  ~Session();

  Attachments& attachments() const { return attachments_; }

  // Names. A path is [[database.]schema.]name, or database.name.

  // Nothing if there is no such entry. A bare name is looked for among the temporary objects, then in `home` if that is
  // given, then in the current schema, and then in that database's "main". Throws if a qualifier names nothing.
  Located find(EntryKind kind, std::span<const std::string> path, const SchemaName* home = nullptr);
  // The same, ready to be changed. A statement finds its target before anything else.
  Located find_for_writing(EntryKind kind, std::span<const std::string> path, const WriteContext& write);
  // The table that has the index.
  Located find_index_for_writing(std::span<const std::string> path, const WriteContext& write);
  // The schema that `qualifiers` mean before a name: the current one if there are none. Throws if it does not exist.
  Located find_schema(std::span<const std::string> qualifiers);
  // Nothing if it does not exist.
  Located find_schema(const SchemaName& name);
  // Where a bare name is looked for.
  std::vector<SchemaName> search_path(const SchemaName* home = nullptr) const;
  // The schema in which to create what `qualifiers` qualify, ready to be changed.
  Located schema_for_writing(std::span<const std::string> qualifiers, bool temporary, const WriteContext& write);
  // The names that a bare name could have meant, for a suggestion.
  std::vector<std::string> visible_names(EntryKind kind);

  const SchemaName& current_schema() const { return current_schema_; }
  // USE database, USE schema, or USE database.schema.
  void use(std::span<const std::string> qualifiers);
  // Changes whenever a name may have come to mean something else, other than by a change of definitions.
  std::uint64_t naming_version() const { return naming_changes_ + attachments_.version() + host_tables_.version(); }
  HostTables& host_tables() { return host_tables_; }

  // The statements from PREPARE, by lower-case name. No transaction undoes a change to them.
  std::unordered_map<std::string, Statement>& prepared_statements() { return prepared_statements_; }
  // Where random() stands in its sequence. Null until setseed() is used.
  std::shared_ptr<std::atomic<std::uint64_t>>& random_position() { return random_position_; }

  // Transactions.

  // Null if no database has the name. "temp" is the temporary one.
  std::shared_ptr<Store> find_store(std::string_view name);
  const std::shared_ptr<Store>& temporary_store() const { return temporary_; }  // Null until it is first named.
  Transaction& transaction(const std::shared_ptr<Store>& store);
  // Transaction::begin_writing(), after checking that the transaction writes to no other store.
  bool begin_writing(Transaction& transaction, const WriteContext& write);

  // One of these two ends every statement. A failure aborts an explicit transaction.
  void finish_statement(const WriteContext& write);
  void fail_statement() noexcept;
  // Those of the commits since the last call.
  std::vector<GrownTable> take_grown_tables() { return std::exchange(grown_tables_, {}); }
  // Transaction::keep_row_ids(), in every store.
  void keep_row_ids();
  // Throws if the transaction is aborted. Every statement but COMMIT and ROLLBACK calls it first.
  void check_usable() const;

  // When the transaction began, from 1970. Outside BEGIN, it is when the statement first asked.
  std::int64_t transaction_micros();
  bool in_transaction() const { return explicit_; }
  void begin(bool read_only);
  // An aborted transaction is rolled back.
  void commit(const WriteContext& write);
  void rollback();
  void savepoint(std::string_view name);
  void release_savepoint(std::string_view name);
  void rollback_to_savepoint(std::string_view name);
  // The same without a name, in or out of BEGIN, for a statement that starts over.
  using Changes = std::vector<Transaction::Savepoint>;  // One for each of the first transactions_.
  Changes save_changes() const;
  void restore_changes(const Changes& changes);

 private:
  struct NamedSavepoint {
    std::string name;
    Changes changes;
  };

  // Gives what a schema has of the name that is looked for, or null.
  using Finder = FunctionRef<EntryPtr(const CatalogSnapshot&, EntryId schema)>;

  Located search(std::span<const std::string> qualifiers, const SchemaName* home, Finder finder);
  Located look_up(EntryKind kind, std::span<const std::string> path, const SchemaName* home);
  const std::shared_ptr<Store>& ensure_temporary_store();
  void require_transaction(std::string_view statement) const;
  std::vector<NamedSavepoint>::iterator find_savepoint(std::string_view name);
  void commit_all(const WriteContext& write);
  void end_transaction() noexcept;

  Attachments& attachments_;
  std::shared_ptr<Store> temporary_;
  SchemaName current_schema_;
  std::uint64_t naming_changes_ = 0;
  HostTables host_tables_;
  std::unordered_map<std::string, Statement> prepared_statements_;
  std::shared_ptr<std::atomic<std::uint64_t>> random_position_;

  std::vector<std::unique_ptr<Transaction>> transactions_;
  std::vector<NamedSavepoint> savepoints_;
  std::vector<GrownTable> grown_tables_;
  std::optional<std::int64_t> transaction_micros_;
  bool explicit_ = false;
  bool read_only_ = false;
  bool aborted_ = false;
};

}  // namespace tiercel
