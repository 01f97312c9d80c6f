// Evaluates a function of one text column once for each entry of its dictionary, and then looks rows up by their codes.
//
// If any entry fails, that dictionary is evaluated row by row, so that only a live row can fail the query.
#include "expression/node.h"
#include "types/vector_ops.h"

namespace tiercel {
namespace {

// A dictionary is evaluated once the rows that have used it number at least its entries divided by this.
constexpr std::size_t kEntriesPerRow = 2;

// The test for the codes whose bit is set.
ColumnFilter code_filter(const std::uint64_t* bits, std::size_t entry_count) {
  IntegerRange range = {kInt128Max, kInt128Min};
  for_each_set_bit(bits, entry_count, [&](std::size_t code) { range = range.unite({code, code}); });
  if (!range.empty() && range.span() + 1 == count_set_bits(bits, entry_count)) return range;
  return KeyBitmap{{0, entry_count - 1}, bits};
}

class DictionaryNode final : public Node {
 public:
  DictionaryNode(Node* subtree, std::size_t position, bool column_is_nullable, MemoryPool& memory)
      : subtree_(subtree), position_(position), column_is_nullable_(column_is_nullable), arena_(memory) {}

 private:
  // What is known of the latest dictionary. Scans finish with one before they bring the next.
  struct Table {
    std::uint64_t dictionary_id = 0;
    std::size_t rows_seen = 0;
    bool ready = false;
    bool failed = false;
    Dictionary results;
    bool has_null_entry = false;              // NULL has a result that is not NULL, after those of the entries.
    std::optional<ColumnFilter> valid_codes;  // Nothing if all are.
    std::optional<ColumnFilter> true_codes;   // Made on first use.
  };

  Vector compute(const Frame& frame, const std::uint64_t* live) override {
    if (!prepare(frame)) return subtree_->evaluate(frame, live);
    Vector result = codes(frame);
    result.validity = validity(result, frame);
    result.form = VectorForm::kDictionary;
    result.dictionary = &table_.results;
    return result.value_lane() == Lane::kString ? result : flatten(result, frame.row_count, frame.arena);
  }

  Truth compute_truth(const Frame& frame, const std::uint64_t* live) override {
    if (!prepare(frame)) return subtree_->test(frame, live);
    if (!table_.true_codes) {
      const Dictionary& results = table_.results;
      auto* bits = arena_.allocate<std::uint64_t>(mask_words(results.size));
      bytes_to_mask(to_lane(results.values, results.size, Lane::kInt8, arena_).values<std::int8_t>(), results.size,
                    bits);
      table_.true_codes = code_filter(bits, results.size);
    }
    const Vector row_codes = codes(frame);
    return {matching_rows(*table_.true_codes, row_codes, frame), validity(row_codes, frame)};
  }

  // Returns whether the table serves this frame.
  bool prepare(const Frame& frame) {
    const Vector& column = frame.columns[position_];
    if (!column.is_dictionary()) return false;
    if (column.dictionary->id != table_.dictionary_id) table_ = {.dictionary_id = column.dictionary->id};
    table_.rows_seen += frame.row_count;
    if (!table_.ready && !table_.failed && column.dictionary->size <= table_.rows_seen * kEntriesPerRow) {
      try {
        fill_table(*column.dictionary);
      } catch (const Error& error) {
        if (error.code() == ErrorCode::kInterrupted) throw;
        table_.failed = true;
      }
    }
    return table_.ready;
  }

  void fill_table(const Dictionary& dictionary) {
    arena_.reset();
    Vector entries = dictionary.values;
    std::size_t count = dictionary.size;
    if (column_is_nullable_) {
      const VectorPiece pieces[] = {{entries, count++}, {null_vector(Lane::kString), 1}};
      entries = concatenate(pieces, {.lane = Lane::kString}, arena_);
    }
    const Frame frame = {&entries, count, arena_, new_frame_id(), true};
    Vector results = flatten(subtree_->evaluate(frame, nullptr), count, arena_);
    if (is_integer_lane(results.lane)) {
      results = to_lane(results, count, lane_for(measure_range(results, count).unite({0, 0})), arena_);
    }
    table_.has_null_entry = column_is_nullable_ && results.is_valid(dictionary.size);
    if (results.validity != nullptr && count_set_bits(results.validity, dictionary.size) < dictionary.size) {
      table_.valid_codes = code_filter(results.validity, count);
    }
    table_.results = {.id = new_dictionary_id(),
                      .values = {.data = results.data, .lane = results.lane},
                      .size = dictionary.size + (table_.has_null_entry ? 1 : 0)};
    table_.ready = true;
  }

  Vector codes(const Frame& frame) const {
    const Vector column = frame.columns[position_].codes();
    if (!table_.has_null_entry || column.validity == nullptr) return column;
    const auto* old_codes = to_lane(column, frame.row_count, Lane::kInt32, frame.arena).values<std::int32_t>();
    auto* new_codes = frame.arena.allocate<std::int32_t>(frame.row_count);
    const auto null_code = static_cast<std::int32_t>(table_.results.size - 1);
    for (std::size_t row = 0; row < frame.row_count; ++row) {
      new_codes[row] = test_bit(column.validity, row) ? old_codes[row] : null_code;
    }
    return flat_vector(new_codes);
  }

  static const std::uint64_t* matching_rows(const ColumnFilter& filter, const Vector& codes, const Frame& frame) {
    std::uint64_t* mask = frame.copy_mask(nullptr);
    apply_filter(filter, codes, frame.row_count, mask, frame.arena);
    return mask;
  }

  const std::uint64_t* validity(const Vector& codes, const Frame& frame) const {
    return table_.valid_codes ? matching_rows(*table_.valid_codes, codes, frame) : codes.validity;
  }

  Node* subtree_;
  std::size_t position_;
  bool column_is_nullable_;
  Arena arena_;
  Table table_;
};

}  // namespace

NodePtr make_dictionary_node(Node* subtree, std::size_t position, bool column_is_nullable, MemoryPool& memory) {
  return std::make_unique<DictionaryNode>(subtree, position, column_is_nullable, memory);
}

}  // namespace tiercel
