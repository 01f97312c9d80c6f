#include "formats/arrow/ipc/ipc_columns.h"

#include "formats/arrow/arrow_column.h"

namespace tiercel::ipc {
namespace {

ArrayShape shape_of(const ArrowFormat& format) {
  if (format.layout == ArrowLayout::kNull) return {0};
  return format.layout == ArrowLayout::kOffsets ? ArrayShape{3} : ArrayShape{2, format.layout == ArrowLayout::kViews};
}

}  // namespace

std::shared_ptr<const LoadedColumn> LoadedColumn::load(const File& file, const StoredBatch& batch, const Column& column,
                                                       std::size_t first, std::size_t count, MemoryPool& memory) {
  const ArrowField& field = column.field;
  if (count != batch.row_count && (batch.codec || field.run_ends)) return nullptr;
  const ArrowFormat& format = field.codes ? *field.codes : field.values;
  const StoredArray* stored = &batch.arrays[column.first_array];
  auto loaded = std::make_shared<LoadedColumn>(file, batch, first, memory);
  if (field.run_ends) {
    loaded->run_ends_.load(*field.run_ends, stored[1], 0, stored[1].length);
    loaded->values_.load(format, stored[2], 0, stored[2].length);
    loaded->array_ = borrowed_array(count);
    loaded->array_.n_children = 2;
    loaded->array_.children = loaded->children_;
  } else {
    if (!loaded->values_.load(format, *stored, first, count)) return nullptr;
    loaded->array_ = loaded->values_.array();
  }
  Arena scratch(memory);
  check_arrow_column(field, &loaded->array_, count, scratch);
  return loaded;
}

LoadedDictionary::LoadedDictionary(const File& file, const DictionaryEntry* entry, const ArrowFormat& format,
                                   const SourceContext& context)
    : arena_(context.memory) {
  const ArrayShape shape = shape_of(format);
  std::vector<const ArrowArray*> arrays;
  for (std::uint64_t offset : entry != nullptr ? std::span(entry->offsets) : std::span<const std::uint64_t>()) {
    context.check_interrupt();
    const std::optional<Message> message = read_message(file, offset, context.memory);
    const wire::DictionaryBatch* header = message ? message->metadata->header_as_DictionaryBatch() : nullptr;
    require(header != nullptr, "a dictionary is missing");
    const StoredBatch batch(*message, header->data(), {&shape, 1});
    LoadedArray& part = parts_.emplace_back(file, batch, context.memory);
    part.load(format, batch.arrays[0], 0, batch.arrays[0].length);
    check_arrow_array(format, arrays.emplace_back(&part.array()), 0);
  }
  entries_ = read_arrow_dictionary(format, arrays, arena_);
}

}  // namespace tiercel::ipc
