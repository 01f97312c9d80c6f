// How a session begins and ends transactions.
#include <algorithm>

#include "catalog/session.h"
#include "common/ascii.h"
#include "common/error.h"

namespace tiercel {

Session::Session(Attachments& attachments)
    : attachments_(attachments), current_schema_{attachments.stores().front()->name()} {}

Session::~Session() = default;

Transaction& Session::transaction(const std::shared_ptr<Store>& store) {
  for (const std::unique_ptr<Transaction>& open : transactions_) {
    if (open->store() == store) return *open;
  }
  return *transactions_.emplace_back(std::make_unique<Transaction>(store, explicit_ && !read_only_));
}

bool Session::begin_writing(Transaction& transaction, const WriteContext& write) {
  if (transaction.is_writing()) return false;
  if (transaction.store() != temporary_) {
    if (read_only_) throw Error(ErrorCode::kReadOnly, "cannot write in a read-only transaction");
    for (const std::unique_ptr<Transaction>& open : transactions_) {
      if (!open->is_writing() || open->store() == temporary_) continue;
      throw Error(ErrorCode::kUnsupported, R"(a transaction that writes to "{}" cannot also write to "{}")",
                  open->store()->name(), transaction.store()->name())
          .hint("commit first: a commit is atomic only within one database");
    }
  }
  return transaction.begin_writing(write);
}

void Session::finish_statement(const WriteContext& write) {
  if (!explicit_) return commit_all(write);
  for (const std::unique_ptr<Transaction>& open : transactions_) open->keep_snapshot();
}

void Session::fail_statement() noexcept {
  if (!explicit_) return end_transaction();
  aborted_ = true;
  // Without a savepoint there is no way back, so what the transaction holds can go at once.
  if (savepoints_.empty()) transactions_.clear();
}

void Session::keep_row_ids() {
  for (const std::unique_ptr<Transaction>& open : transactions_) open->keep_row_ids();
}

void Session::check_usable() const {
  if (!aborted_) return;
  throw Error(ErrorCode::kInvalidQuery, "the current transaction is aborted")
      .hint(savepoints_.empty() ? "end it with ROLLBACK" : "end it with ROLLBACK, or ROLLBACK TO a savepoint");
}

void Session::begin(bool read_only) {
  if (explicit_) throw Error(ErrorCode::kInvalidQuery, "cannot start a transaction within a transaction");
  explicit_ = true;
  read_only_ = read_only;
  transaction_micros();
}

std::int64_t Session::transaction_micros() {
  using std::chrono::microseconds;
  if (!transaction_micros_) {
    transaction_micros_ =
        std::chrono::time_point_cast<microseconds>(std::chrono::system_clock::now()).time_since_epoch().count();
  }
  return *transaction_micros_;
}

void Session::require_transaction(std::string_view statement) const {
  if (!explicit_) throw Error(ErrorCode::kInvalidQuery, "cannot {}: no transaction is active", statement);
}

void Session::commit(const WriteContext& write) {
  require_transaction("commit");
  if (aborted_) return end_transaction();
  commit_all(write);
}

void Session::rollback() {
  require_transaction("roll back");
  end_transaction();
}

void Session::commit_all(const WriteContext& write) {
  try {
    for (const std::unique_ptr<Transaction>& open : transactions_) open->list_grown_tables(grown_tables_);
    // The temporary store goes last, since its commit meets no rival and no disk.
    for (const bool temporary : {false, true}) {
      for (const std::unique_ptr<Transaction>& open : transactions_) {
        if ((open->store() == temporary_) == temporary) open->commit(write);
      }
    }
  } catch (...) {
    grown_tables_.clear();
    end_transaction();
    throw;
  }
  end_transaction();
}

void Session::end_transaction() noexcept {
  savepoints_.clear();
  transactions_.clear();
  transaction_micros_.reset();
  explicit_ = read_only_ = aborted_ = false;
}

void Session::savepoint(std::string_view name) {
  require_transaction("make a savepoint");
  savepoints_.push_back({std::string(name), save_changes()});
}

Session::Changes Session::save_changes() const {
  Changes changes;
  for (const std::unique_ptr<Transaction>& open : transactions_) changes.push_back(open->save());
  return changes;
}

void Session::restore_changes(const Changes& changes) {
  for (std::size_t i = 0; i < transactions_.size(); ++i) {
    transactions_[i]->restore(i < changes.size() ? changes[i] : Transaction::Savepoint{});
  }
}

// The latest of that name.
std::vector<Session::NamedSavepoint>::iterator Session::find_savepoint(std::string_view name) {
  require_transaction("use a savepoint");
  const auto found = std::find_if(savepoints_.rbegin(), savepoints_.rend(),
                                  [&](const NamedSavepoint& saved) { return equal_ignoring_case(saved.name, name); });
  if (found == savepoints_.rend()) throw Error(ErrorCode::kInvalidQuery, "there is no savepoint \"{}\"", name);
  return std::prev(found.base());
}

void Session::release_savepoint(std::string_view name) { savepoints_.erase(find_savepoint(name), savepoints_.end()); }

void Session::rollback_to_savepoint(std::string_view name) {
  savepoints_.erase(std::next(find_savepoint(name)), savepoints_.end());
  restore_changes(savepoints_.back().changes);
  aborted_ = false;
}

}  // namespace tiercel
