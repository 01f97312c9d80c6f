#include "storage/key_span.h"

#include <limits>

namespace tiercel {

std::shared_ptr<const KeySpan> KeySpanSlot::get() const {
  const std::scoped_lock lock(mutex_);
  return span_;
}

void KeySpanSlot::set(KeySpan span) {
  auto shared = std::make_shared<const KeySpan>(std::move(span));
  const std::scoped_lock lock(mutex_);
  span_ = std::move(shared);
}

void KeySpanSlot::save(RecordWriter& writer) const {
  const std::shared_ptr<const KeySpan> span = get();
  writer.write_bool(span != nullptr);
  if (!span) return;
  writer.write_unsigned(span->order_id);
  writer.write_text(span->low);
  writer.write_text(span->high);
  writer.write_bool(span->is_sorted);
  writer.write_unsigned(span->place_in_run);
}

void KeySpanSlot::load(RecordReader& reader) {
  if (!reader.read_bool()) return;
  KeySpan span;
  span.order_id = static_cast<std::uint32_t>(reader.read_unsigned(std::numeric_limits<std::uint32_t>::max()));
  span.low = reader.read_raw(reader.read_unsigned(kMaxSpanKeyBytes));
  span.high = reader.read_raw(reader.read_unsigned(kMaxSpanKeyBytes));
  reader.expect(span.low <= span.high, "a range is impossible");
  span.is_sorted = reader.read_bool();
  span.place_in_run = reader.read_unsigned();
  set(std::move(span));
}

}  // namespace tiercel
