#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>

namespace lamina::detail {

/// For new memory, where faulting in small pages takes longer than filling them. This is only a hint, so it may fail.
inline void ask_for_huge_pages(std::byte* memory, std::size_t bytes) {
  // Advise only whole huge pages. Each advised range becomes a mapping of its own, and Linux limits their number.
  constexpr std::size_t huge_page_bytes = 2 << 20;
  void* start = memory;
  if (std::align(huge_page_bytes, huge_page_bytes, start, bytes) != nullptr)
    madvise(start, bytes - bytes % huge_page_bytes, MADV_HUGEPAGE);
}

}  // namespace lamina::detail
