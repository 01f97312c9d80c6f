// What the readers of files share.
#pragma once

#include <string>
#include <vector>

#include "formats/table_functions.h"

namespace tiercel {

// Renames a field that repeats an earlier name, whatever the case: a, a_1, a_2.
void make_names_unique(Schema& schema);

// A cast would take such a text, as 03/04/24, for a day of the year 3.
bool starts_with_short_year(std::string_view text);

// Cuts a series of parts, such as files or row groups, into morsels, in space that does not grow with their number.
class MorselMap {
 public:
  struct Place {
    std::size_t part;
    std::size_t morsel_in_part;
  };

  void add_part(std::size_t morsel_count) { ends_.push_back(this->morsel_count() + morsel_count); }
  std::size_t morsel_count() const { return ends_.empty() ? 0 : ends_.back(); }
  Place locate(std::size_t morsel) const;

 private:
  std::vector<std::size_t> ends_;
};

}  // namespace tiercel
