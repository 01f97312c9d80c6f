// A column on the device, one value a row in the lane of its layout, and the uploads that a query's kernels refer to.
#pragma once

#include <deque>
#include <span>
#include <unordered_map>

#include "expression/evaluator.h"
#include "gpu/runtime/stream.h"
#include "types/vector_ops.h"

namespace tiercel::gpu {

// The host's picture of a TextView. The bytes belong to a segment, or to an upload.
struct DeviceText {
  DeviceAddress bytes = 0;
  std::uint32_t size = 0;
};

struct ColumnView {
  DeviceAddress values = 0;
  DeviceAddress validity = 0;  // A byte for each row, if the layout is nullable.
};

struct FlatColumn {
  DeviceBuffer values;
  DeviceBuffer validity;

  ColumnView view() const { return {values.address(), validity.address()}; }
};

// What it returns by address, and the bytes of all text, last as long as it.
class Uploader {
 public:
  Uploader(Stream& stream, EvaluationContext evaluation) : stream_(stream), evaluation_(evaluation) {}

  const EvaluationContext& evaluation() const { return evaluation_; }

  FlatColumn upload(std::span<const VectorPiece> pieces, const ColumnLayout& layout);
  ColumnView keep(FlatColumn column);
  DeviceText text(std::string_view text);
  ColumnView entries(const Dictionary& dictionary);

 private:
  DeviceAddress upload_text_bytes(const char* bytes, std::size_t size);
  const DeviceText* upload_texts(const StringRef* strings, std::size_t count, Arena& arena);

  Stream& stream_;
  EvaluationContext evaluation_;
  std::deque<FlatColumn> kept_;
  std::unordered_map<std::uint64_t, ColumnView> dictionaries_;
};

}  // namespace tiercel::gpu
