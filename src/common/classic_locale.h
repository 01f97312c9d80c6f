// While it lasts, the C library uses the "C" locale on this thread, whatever the host has chosen.
#pragma once

#include <clocale>

namespace tiercel {

class ClassicLocale {
 public:
  ClassicLocale() : outer_(uselocale(classic())) {}
  ClassicLocale(const ClassicLocale&) = delete;
  ClassicLocale& operator=(const ClassicLocale&) = delete;
  ~ClassicLocale() { uselocale(outer_); }

 private:
  static locale_t classic() {
    static const auto kClassic = newlocale(LC_ALL_MASK, "C", nullptr);
    return kClassic;
  }

  locale_t outer_;
};

}  // namespace tiercel
