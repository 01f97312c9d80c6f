#include "catalog/attachments.h"

#include <algorithm>

#include "common/ascii.h"
#include "common/error.h"

namespace tiercel {
namespace {

bool is_reserved(std::string_view name) {
  return equal_ignoring_case(name, kTemporaryDatabase) || equal_ignoring_case(name, "main") ||
         equal_ignoring_case(name, "system");
}

std::string default_name(std::string_view path) {
  if (path.empty()) return "memory";
  std::string_view stem = path.substr(path.rfind('/') + 1);
  stem.remove_prefix(std::min(stem.find_first_not_of('.'), stem.size()));
  stem = stem.substr(0, stem.find('.'));
  return std::string(stem) + (stem.empty() || is_reserved(stem) ? "_db" : "");
}

}  // namespace

Attachments::Attachments(const StoreOptions& first, MemoryPool& memory, std::function<void()> before_close)
    : memory_(memory), before_close_(std::move(before_close)), buffers_(memory) {
  attach("", first);
}

std::shared_ptr<Store> Attachments::open_store(std::string name, const StoreOptions& options) {
  return {new Store(std::move(name), options, memory_, buffers_), [this](const Store* store) {
            before_close_();
            delete store;
          }};
}

void Attachments::attach(std::string name, const StoreOptions& options, IfAttached if_attached) {
  if (name.empty()) name = default_name(options.path);
  if (is_reserved(name))
    throw Error(ErrorCode::kInvalidArgument, "\"{}\" is reserved and cannot name a database", name);
  const std::scoped_lock turn(attach_mutex_);
  const std::shared_ptr<Store> replaced = find(name);  // It closes after mutex_ is released.
  if (replaced && if_attached == IfAttached::kSkip) return;
  if (replaced && (if_attached == IfAttached::kFail || replaced == stores().front())) {
    throw Error(ErrorCode::kAlreadyExists, "a database named \"{}\" already exists", name)
        .hint("give this one another name with AS");
  }
  // Under another spelling of its path a file opens a second time, and the two take turns as two processes would.
  for (const std::shared_ptr<Store>& store : stores()) {
    if (store != replaced && !options.path.empty() && store->options().path == options.path) {
      throw Error(ErrorCode::kAlreadyExists, "\"{}\" is already attached as \"{}\"", options.path, store->name());
    }
  }
  const auto store = open_store(std::move(name), options);
  const std::scoped_lock lock(mutex_);
  stores_.push_back(store);
  std::erase(stores_, replaced);
  version_.fetch_add(1, std::memory_order_release);
}

void Attachments::detach(std::string_view name, bool if_exists) {
  const std::scoped_lock turn(attach_mutex_);
  const std::shared_ptr<Store> store = find(name);  // It closes after mutex_ is released.
  if (!store && if_exists) return;
  if (!store) throw Error(ErrorCode::kUnknownTable, "there is no database named \"{}\"", name);
  const std::scoped_lock lock(mutex_);
  if (store == stores_.front()) {
    throw Error(ErrorCode::kInvalidQuery, "cannot detach \"{}\": it is the database that was opened", name);
  }
  std::erase(stores_, store);
  version_.fetch_add(1, std::memory_order_release);
}

std::shared_ptr<Store> Attachments::make_temporary_store() { return open_store(std::string(kTemporaryDatabase), {}); }

std::shared_ptr<Store> Attachments::find(std::string_view name) const {
  const std::scoped_lock lock(mutex_);
  const auto found =
      std::ranges::find_if(stores_, [&](const auto& store) { return equal_ignoring_case(store->name(), name); });
  return found == stores_.end() ? nullptr : *found;
}

std::vector<std::shared_ptr<Store>> Attachments::stores() const {
  const std::scoped_lock lock(mutex_);
  return stores_;
}

}  // namespace tiercel
