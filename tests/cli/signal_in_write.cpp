// A library for LD_PRELOAD. It raises the signal LAMINA_TEST_SIGNAL halfway through a write to a file: the first write
// that begins with LAMINA_TEST_WRITE_START, which may be empty.
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <string>
#include <string_view>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.
extern "C" ssize_t write(int descriptor, const void* bytes, std::size_t count) {
  static std::atomic_flag has_signalled;
  struct stat status {};
  const bool is_file = descriptor > STDERR_FILENO && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
  const std::string_view text(static_cast<const char*>(bytes), count);
  if (!is_file || !text.starts_with(std::getenv("LAMINA_TEST_WRITE_START")) || has_signalled.test_and_set())
    return syscall(SYS_write, descriptor, bytes, count);
  const ssize_t written = syscall(SYS_write, descriptor, bytes, (count + 1) / 2);
  raise(std::stoi(std::getenv("LAMINA_TEST_SIGNAL")));
  return written;
}
