#include "c/failing_new.hpp"

#include <atomic>
#include <cstdlib>
#include <new>

#include "gpu_double/fake_gpu.hpp"

namespace {

std::atomic<int> news_to_failure = -1;

}  // namespace

bool lamina::test::fail_new_after(int count) { return news_to_failure.exchange(count) >= 0; }

void* operator new(std::size_t bytes) {
  const bool fails = lamina::test::InDouble::depth == 0 && news_to_failure >= 0 && news_to_failure-- == 0;
  void* memory = fails ? nullptr : std::malloc(bytes + 1);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

// These are replaced too, because a sanitizer's versions would not match the `operator new` above.
void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept { return std::malloc(bytes + 1); }
void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }
