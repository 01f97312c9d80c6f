// The host's callbacks, as the engine holds them.
#pragma once

#include <memory>
#include <utility>

#include "api/c_error.h"

namespace tiercel {

// Owns a struct of callbacks, and calls its `destroy` once.
template <typename Callbacks>
class HostCallbacks {
 public:
  HostCallbacks() = default;
  explicit HostCallbacks(const Callbacks* given) : callbacks_(given != nullptr ? *given : Callbacks{}) {}
  HostCallbacks(HostCallbacks&& other) noexcept : callbacks_(std::exchange(other.callbacks_, {})) {}
  ~HostCallbacks() {
    if (callbacks_.destroy != nullptr) callbacks_.destroy(callbacks_.context);
  }

  Callbacks* get() { return &callbacks_; }
  const Callbacks* operator->() const { return &callbacks_; }

  // Throws the error that the callback returns.
  template <typename Callback, typename... Arguments>
  void call(Callback Callbacks::* callback, Arguments... arguments) const {
    if (tiercel_error* error = (callbacks_.*callback)(callbacks_.context, arguments...)) throw_host_error(error);
  }

 private:
  Callbacks callbacks_{};
};

template <typename Callbacks>
std::shared_ptr<const HostCallbacks<Callbacks>> shared(HostCallbacks<Callbacks>& callbacks) {
  return std::make_shared<HostCallbacks<Callbacks>>(std::move(callbacks));
}

}  // namespace tiercel
