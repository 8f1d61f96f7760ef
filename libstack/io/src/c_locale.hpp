#pragma once

#include <clocale>
#include <new>

namespace lamina::detail {

/// While it lives, C's number parsing on this thread expects a decimal point, whatever locale the host has set.
class CLocale {
 public:
  CLocale() : locale_(newlocale(LC_ALL_MASK, "C", nullptr)) {
    if (locale_ == nullptr) throw std::bad_alloc();
    previous_ = uselocale(locale_);
  }
  ~CLocale() {
    uselocale(previous_);
    freelocale(locale_);
  }
  CLocale(const CLocale&) = delete;
  CLocale& operator=(const CLocale&) = delete;

 private:
  locale_t locale_;
  locale_t previous_ = nullptr;
};

}  // namespace lamina::detail
