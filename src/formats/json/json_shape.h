// What has been seen at one place of the records: the kinds of its values and, below it, the shapes of its fields.
// The result depends neither on the order in which blocks are seen nor on how they are shared among threads.
#pragma once

#include "formats/json/json_keys.h"
#include "formats/json/json_scalars.h"

namespace tiercel::json {

class Shape {
 public:
  struct Observation {
    const Tokens& tokens;
    std::size_t block;
    const TimeFormats& formats;
    Arena& arena;
  };

  // Looks into objects down to `depth` levels. Below that, they count as text.
  void observe(const Observation& observation, Token value, std::size_t depth);
  void merge(const Shape& other);
  // As if a value had been seen that needs this type.
  void admit(const Type& type, const TimeFormats& formats);

  bool has(Kind kind) const { return (kinds_ & bit_of(kind)) != 0; }
  bool has_only_objects() const { return (kinds_ & ~bit_of(Kind::kNull)) == bit_of(Kind::kObject); }
  // The most specific that holds every value. It is NULL if there has been none, and VARCHAR if they are nested.
  Type type(const TimeFormats& formats) const;

  std::size_t field_count() const { return fields_.size(); }
  struct NamedField {
    std::string_view key;
    Shape* shape;
  };
  // In the order in which they first appear in the file.
  std::vector<NamedField> fields();

  static constexpr unsigned bit_of(Kind kind) { return 1U << static_cast<unsigned>(kind); }

 private:
  using Position = std::pair<std::size_t, Token>;

  Shape& field(std::size_t number, Position position);

  unsigned kinds_ = 0;
  Position first_seen_;
  std::unique_ptr<KeyTable> keys_;
  std::vector<Shape> fields_;  // As keys_ numbers them.
};

}  // namespace tiercel::json
