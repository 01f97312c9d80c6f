#include "python/arrow_data.h"

#include <span>
#include <vector>

namespace tiercel::python {
namespace {

template <typename Struct>
constexpr const char* kCapsuleName = std::is_same_v<Struct, ArrowSchema>  ? "arrow_schema"
                                     : std::is_same_v<Struct, ArrowArray> ? "arrow_array"
                                                                          : "arrow_array_stream";

template <typename Struct>
struct View {
  View(std::shared_ptr<const void> source, std::size_t child_count) : owner(std::move(source)), children(child_count) {}

  std::shared_ptr<const void> owner;
  std::vector<Owned<Struct>> children;
  std::vector<Struct*> pointers;
  Owned<Struct> dictionary;
};

}  // namespace

template <typename Struct>
void share(const Struct& source, const std::shared_ptr<const void>& owner, Struct& out) {
  auto view = std::make_unique<View<Struct>>(owner, source.n_children);
  for (std::int64_t i = 0; i < source.n_children; ++i) {
    share<Struct>(*source.children[i], owner, view->children[i]);
    view->pointers.push_back(&view->children[i]);
  }
  if (source.dictionary != nullptr) share<Struct>(*source.dictionary, owner, view->dictionary);
  out = source;
  out.children = view->pointers.data();
  out.dictionary = source.dictionary != nullptr ? &view->dictionary : nullptr;
  out.private_data = view.release();
  out.release = [](Struct* self) {
    delete static_cast<View<Struct>*>(self->private_data);
    self->release = nullptr;
  };
}

// The offset goes to the columns, since few consumers take a record batch that has one.
void Slice::share_into(ArrowArray& out) const {
  share(*batch, batch, out);
  if (row_count == batch->length) return;
  out.length = row_count;
  for (ArrowArray* column : std::span(out.children, out.n_children)) {
    column->offset = first_row;
    column->length = row_count;
    if (column->null_count != 0) column->null_count = column->n_buffers == 0 ? row_count : -1;
  }
}

template <typename Struct>
nb::object to_capsule(Owned<Struct>& source) {
  auto moved = std::make_unique<Owned<Struct>>();
  std::swap<Struct>(*moved, source);
  nb::object capsule = owned(PyCapsule_New(moved.get(), kCapsuleName<Struct>, [](PyObject* self) {
    delete static_cast<Owned<Struct>*>(PyCapsule_GetPointer(self, kCapsuleName<Struct>));
  }));
  std::ignore = moved.release();
  return capsule;
}

template <typename Struct>
Struct& in_capsule(nb::handle capsule) {
  if (PyCapsule_IsValid(capsule.ptr(), kCapsuleName<Struct>) == 0)
    throw Failure(TIERCEL_ERROR_INVALID_ARGUMENT,
                  std::string("the object gave no capsule of an ") + kCapsuleName<Struct>);
  auto& source = *static_cast<Struct*>(PyCapsule_GetPointer(capsule.ptr(), kCapsuleName<Struct>));
  if (source.release == nullptr) throw Failure(TIERCEL_ERROR_INVALID_ARGUMENT, "the Arrow capsule was already used");
  return source;
}

void check(ArrowArrayStream& stream, int status) {
  if (status == 0) return;
  const char* message = stream.get_last_error(&stream);
  throw Failure(message != nullptr ? message : "an Arrow stream failed");
}

template void share(const ArrowSchema&, const std::shared_ptr<const void>&, ArrowSchema&);
template void share(const ArrowArray&, const std::shared_ptr<const void>&, ArrowArray&);
template nb::object to_capsule(Owned<ArrowSchema>&);
template nb::object to_capsule(Owned<ArrowArray>&);
template nb::object to_capsule(Owned<ArrowArrayStream>&);
template ArrowSchema& in_capsule(nb::handle);
template ArrowArray& in_capsule(nb::handle);
template ArrowArrayStream& in_capsule(nb::handle);

}  // namespace tiercel::python
