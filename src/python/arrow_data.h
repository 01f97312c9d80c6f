// Owning, sharing and handing over the structs of Arrow's C interface. Nothing here copies a buffer.
#pragma once

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>

#include "python/interpreter.h"

namespace tiercel::python {

template <typename Struct>
struct Owned : Struct {
  Owned() : Struct{} {}
  Owned(const Owned&) = delete;
  ~Owned() { reset(); }

  void reset() {
    if (this->release != nullptr) this->release(this);
    this->release = nullptr;
  }
};

// Makes `out` another view of `source`, each of whose nodes keeps `owner` alive.
template <typename Struct>
void share(const Struct& source, const std::shared_ptr<const void>& owner, Struct& out);

// Rows of one of the engine's record batches, in which every offset is 0.
struct Slice {
  std::shared_ptr<const ArrowArray> batch;
  std::int64_t first_row = 0;
  std::int64_t row_count = 0;

  void share_into(ArrowArray& out) const;
};

// The capsule releases what no consumer has taken from it.
template <typename Struct>
nb::object to_capsule(Owned<Struct>& source);
template <typename Struct>
Struct& in_capsule(nb::handle capsule);
template <typename Struct>
void take_from_capsule(nb::handle capsule, Struct& out) {
  Struct& source = in_capsule<Struct>(capsule);
  out = source;
  source.release = nullptr;
}

inline bool bit_at(const void* bits, std::int64_t index) {
  return (static_cast<const std::uint8_t*>(bits)[index >> 3] >> (index & 7) & 1) != 0;
}

inline bool is_valid(const ArrowArray& array, std::int64_t row) {
  return array.null_count == 0 || (array.n_buffers != 0 && bit_at(array.buffers[0], row));
}

template <typename T>
const T* values_of(const ArrowArray& array) {
  return static_cast<const T*>(array.buffers[1]);
}

inline int decimal_scale(const ArrowSchema& schema) { return std::atoi(std::strchr(schema.format, ',') + 1); }

// Throws the stream's last error, if `status` is one.
void check(ArrowArrayStream& stream, int status);

// Makes a stream of an object with get_schema(ArrowSchema&) and get_next(ArrowArray&), which may throw.
template <typename Source>
void export_stream(std::unique_ptr<Source> source, ArrowArrayStream& out) {
  struct State {
    static State& of(ArrowArrayStream* stream) { return *static_cast<State*>(stream->private_data); }
    int guard(const std::function<void()>& work) noexcept {
      try {
        work();
        return 0;
      } catch (const std::exception& exception) {
        error = exception.what();
        return EIO;
      }
    }

    std::unique_ptr<Source> source;
    std::string error;
  };
  out.private_data = new State{std::move(source)};
  out.get_schema = [](ArrowArrayStream* self, ArrowSchema* schema) {
    return State::of(self).guard([&] { State::of(self).source->get_schema(*schema = {}); });
  };
  out.get_next = [](ArrowArrayStream* self, ArrowArray* array) {
    return State::of(self).guard([&] { State::of(self).source->get_next(*array = {}); });
  };
  out.get_last_error = [](ArrowArrayStream* self) { return State::of(self).error.c_str(); };
  out.release = [](ArrowArrayStream* self) {
    delete &State::of(self);
    self->release = nullptr;
  };
}

}  // namespace tiercel::python
