#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>

namespace lamina::detail {

/// For new memory, where faulting in small pages takes longer than filling them. This is only a hint, so it may fail.
inline void ask_for_huge_pages(std::byte* memory, std::size_t bytes) {
  // A block of less than a huge page can share one with its neighbours, but a small one would only split the heap.
  if (bytes < (64 << 10)) return;
  const std::size_t into_page = reinterpret_cast<std::uintptr_t>(memory) % sysconf(_SC_PAGESIZE);
  madvise(memory - into_page, bytes + into_page, MADV_HUGEPAGE);
}

}  // namespace lamina::detail
