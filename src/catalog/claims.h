// Who holds which rows and definitions of one store: the write sets of the open transactions, and of those that
// committed after the oldest open one began. Any thread may call it.
#pragma once

#include <deque>
#include <list>
#include <mutex>

#include "catalog/write_set.h"

namespace tiercel {

class Claims {
 public:
  // Only its transaction changes it, through this class, so that one may read it without a lock.
  using Holder = std::list<WriteSet>::iterator;

  Holder open();
  void close(Holder holder) noexcept;

  // Adds to what the holder has, or throws kConflict. `snapshot` is what its transaction sees.
  void claim(Holder holder, const WriteSet& wanted, const CatalogSnapshot& snapshot);
  // Goes back to a write set that the holder had before.
  void restore(Holder holder, WriteSet earlier);

  // Checks the holder's whole write set again, and moves it into commit `number`. The result lasts until that is
  // revoked or forgotten.
  const WriteSet& commit(Holder holder, const CatalogSnapshot& snapshot, std::uint64_t number);
  // Records a commit by another process.
  void add_commit(WriteSet write_set, std::uint64_t number);
  // Forgets the commits from `number` on, which failed.
  void revoke_from(std::uint64_t number) noexcept;
  // Forgets the commits that every open transaction sees.
  void forget_through(std::uint64_t number) noexcept;

 private:
  struct Commit {
    std::uint64_t number;
    WriteSet write_set;
  };

  void check(Holder holder, const WriteSet& wanted, const CatalogSnapshot& snapshot) const;

  std::mutex mutex_;  // Guards both.
  std::list<WriteSet> open_;
  std::deque<Commit> commits_;
};

}  // namespace tiercel
