#include "catalog/claims.h"

namespace tiercel {

Claims::Holder Claims::open() {
  const std::scoped_lock lock(mutex_);
  return open_.emplace(open_.end());
}

void Claims::close(Holder holder) noexcept {
  const std::scoped_lock lock(mutex_);
  open_.erase(holder);
}

void Claims::check(Holder holder, const WriteSet& wanted, const CatalogSnapshot& snapshot) const {
  for (auto commit = commits_.rbegin(); commit != commits_.rend() && commit->number > snapshot.commit_number;
       ++commit) {
    check_conflicts(wanted, snapshot, commit->write_set, Rival::kCommitted);
  }
  for (const WriteSet& other : open_) {
    if (&other != &*holder) check_conflicts(wanted, snapshot, other, Rival::kActive);
  }
}

void Claims::claim(Holder holder, const WriteSet& wanted, const CatalogSnapshot& snapshot) {
  const std::scoped_lock lock(mutex_);
  check(holder, wanted, snapshot);
  holder->unite(wanted);
}

void Claims::restore(Holder holder, WriteSet earlier) {
  const std::scoped_lock lock(mutex_);
  *holder = std::move(earlier);
}

const WriteSet& Claims::commit(Holder holder, const CatalogSnapshot& snapshot, std::uint64_t number) {
  const std::scoped_lock lock(mutex_);
  check(holder, *holder, snapshot);
  // The holder gives up its claims in the same step: a transaction that begins once this commit is visible must not
  // meet them as those of an open rival.
  return commits_.emplace_back(Commit{number, std::exchange(*holder, {})}).write_set;
}

void Claims::add_commit(WriteSet write_set, std::uint64_t number) {
  const std::scoped_lock lock(mutex_);
  commits_.push_back({number, std::move(write_set)});
}

void Claims::revoke_from(std::uint64_t number) noexcept {
  const std::scoped_lock lock(mutex_);
  while (!commits_.empty() && commits_.back().number >= number) commits_.pop_back();
}

void Claims::forget_through(std::uint64_t number) noexcept {
  const std::scoped_lock lock(mutex_);
  while (!commits_.empty() && commits_.front().number <= number) commits_.pop_front();
}

}  // namespace tiercel
