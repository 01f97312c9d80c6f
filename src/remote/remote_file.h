// A RemoteObject as a File. Reads that follow one another are answered from windows that are fetched ahead.
#pragma once

#include "remote/remote_object.h"

namespace tiercel {

// The windows of one file, which its readers share. Each is twice as long as the one before it, up to a limit, so a
// reader that stops has fetched at most three times what it used.
class ReadAhead {
 public:
  void read(const RemoteObject& object, ReadRequest request);

 private:
  void take_from_windows(ReadRequest& request) const;

  std::mutex mutex_;  // Held while a window is fetched, since other readers will want that one.
  std::vector<FetchedRange> windows_;
  FileRange last_fetched_;
};

// `tail` may be null.
std::unique_ptr<File> make_remote_file(std::shared_ptr<const RemoteObject> object,
                                       std::shared_ptr<const FetchedRange> tail, std::shared_ptr<ReadAhead> read_ahead);

}  // namespace tiercel
