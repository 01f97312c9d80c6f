// Snapshot isolation over one table, t (k PRIMARY KEY, v), as docs/transactions.md describes it, in the plainest terms.
// Every call says how the statement must end.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "common/error.h"
#include "common/function_ref.h"

namespace tiercel::test {

using Outcome = std::optional<ErrorCode>;  // None for success.

struct ModelRow {
  std::int64_t key;
  std::int64_t value;
};

struct ModelTable {
  std::map<int, ModelRow> rows;  // By an identity that an update keeps.
  bool has_third_column = false;
  bool has_index = false;

  bool has_duplicate() const {
    std::set<std::int64_t> keys;
    return std::ranges::any_of(rows, [&](const auto& row) { return !keys.insert(row.second.key).second; });
  }
};

struct ModelWrites {
  std::set<int> rows;
  bool alters = false;
  bool is_insert = false;
};

class TransactionModel {
 public:
  // Changes the table, and notes what it changed.
  using Change = FunctionRef<void(ModelTable&, ModelWrites&)>;

  explicit TransactionModel(std::size_t connection_count) : sessions_(connection_count) {}

  // What a statement of the connection would see now.
  const ModelTable& view(std::size_t connection) const {
    const Session& session = sessions_[connection];
    return session.begun_at ? session.work.table : committed_;
  }
  void disconnect_all() { std::ranges::fill(sessions_, Session{}); }

  // A query is a change that does nothing.
  Outcome change(std::size_t connection, Change change) {
    Session& session = sessions_[connection];
    if (session.is_aborted) return kRefused;
    if (!session.begun_at) {
      session.begun_at = history_.size();
      session.work.table = session.snapshot = committed_;
    }
    ModelWrites wanted;
    change(session.work.table, wanted);
    // A further insert claims nothing new, so it is the commit that meets a rival's ALTER.
    const bool claims = !wanted.is_insert || session.work.writes.rows.empty();
    if (claims && has_conflict(session, wanted)) return fail(session, ErrorCode::kConflict);
    session.work.writes.rows.merge(wanted.rows);
    session.work.writes.alters |= wanted.alters;
    if (session.work.table.has_duplicate()) return fail(session, ErrorCode::kConstraint);
    return session.is_explicit ? Outcome() : publish(std::exchange(session, {}));
  }

  Outcome begin(std::size_t connection) {
    Session& session = sessions_[connection];
    if (session.is_explicit) return fail(session, kRefused);
    session.is_explicit = true;
    return {};
  }

  Outcome end(std::size_t connection, bool commits) {
    const Session session = std::exchange(sessions_[connection], {});
    if (!session.is_explicit) return kRefused;
    return commits && !session.is_aborted ? publish(session) : Outcome();
  }

  // All savepoints have one name, so the latest is meant.
  Outcome savepoint(std::size_t connection) {
    Session& session = sessions_[connection];
    if (!session.is_explicit || session.is_aborted) return kRefused;
    session.savepoints.push_back(session.begun_at ? std::optional(session.work) : std::nullopt);
    return {};
  }

  Outcome release(std::size_t connection) {
    Session& session = sessions_[connection];
    if (session.is_aborted || session.savepoints.empty()) return fail(session, kRefused);
    session.savepoints.pop_back();
    return {};
  }

  Outcome roll_back_to(std::size_t connection) {
    Session& session = sessions_[connection];
    if (session.savepoints.empty()) return fail(session, kRefused);
    session.work = session.savepoints.back().value_or(Work{session.snapshot});
    session.is_aborted = false;
    return {};
  }

 private:
  static constexpr ErrorCode kRefused = ErrorCode::kInvalidQuery;

  struct Work {
    ModelTable table;
    ModelWrites writes;
  };
  struct Session {
    bool is_explicit = false;
    bool is_aborted = false;
    std::optional<std::size_t> begun_at;  // In the history.
    ModelTable snapshot;
    Work work;
    std::vector<std::optional<Work>> savepoints;
  };

  static Outcome fail(Session& session, ErrorCode code) {
    if (!session.is_explicit) session = {};
    session.is_aborted = session.is_explicit;
    if (session.savepoints.empty()) session.work.writes = {};
    return code;
  }

  bool has_conflict(const Session& session, const ModelWrites& wanted) const {
    if (wanted.rows.empty() && !wanted.alters) return false;
    const auto clashes = [&](const ModelWrites& other) {
      return other.alters || std::ranges::any_of(wanted.rows, [&](int row) { return other.rows.contains(row); });
    };
    for (std::size_t commit = *session.begun_at; commit < history_.size(); ++commit) {
      if (wanted.alters || clashes(history_[commit])) return true;
    }
    return std::ranges::any_of(sessions_,
                               [&](const Session& other) { return &other != &session && clashes(other.work.writes); });
  }

  // The session is no longer among the open ones.
  Outcome publish(const Session& session) {
    const auto& [table, writes] = session.work;
    if (writes.rows.empty() && !writes.alters) return {};
    if (has_conflict(session, writes)) return ErrorCode::kConflict;
    ModelTable merged = writes.alters ? table : committed_;
    for (const int row : writes.rows) {
      merged.rows.erase(row);
      if (table.rows.contains(row)) merged.rows.emplace(row, table.rows.at(row));
    }
    if (merged.has_duplicate()) return ErrorCode::kConstraint;
    committed_ = std::move(merged);
    history_.push_back(writes);
    return {};
  }

  std::vector<Session> sessions_;
  ModelTable committed_;
  std::vector<ModelWrites> history_;
};

}  // namespace tiercel::test
