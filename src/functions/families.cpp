#include "functions/families.h"

namespace tiercel {

std::span<const FunctionFamily> function_families() {
  static constexpr FunctionFamily kFamilies[] = {
      {"Arithmetic", register_arithmetic_operators},
      {"Bits", register_bit_operators},
      {"Mathematics", register_math_functions},
      {"Angles", register_trigonometric_functions},
      {"Divisors and factorials", register_number_theory_functions},
      {"Rounding", register_rounding_functions},
      {"Text", register_text_functions},
      {"Editing text", register_text_editing_functions},
      {"Searching text", register_text_search_functions},
      {"Regular expressions", register_regex_functions},
      {"Similarity", register_similarity_functions},
      {"Formatting", register_format_functions},
      {"Encodings and digests", register_encoding_functions},
      {"Fields of dates and times", register_date_functions},
      {"The calendar", register_calendar_functions},
      {"Counts from 1970", register_epoch_functions},
      {"Distances and buckets in time", register_date_distance_functions},
      {"Formatting and parsing times", register_time_format_functions},
      {"Intervals", register_interval_functions},
      {"UUIDs", register_uuid_functions},
      {"Making nested values and taking them apart", register_nested_functions},
      {"Lists", register_list_functions},
      {"Searching and sorting lists", register_list_search_functions},
      {"Arithmetic on lists", register_list_math_functions},
      {"Maps", register_map_functions},
      {"Structs, unions and enums", register_struct_functions},
      {"Text to lists", register_splitting_functions},
      {"Lambdas", register_lambda_functions},
      {"Any type", register_generic_functions},
  };
  return kFamilies;
}

}  // namespace tiercel
