// A library for LD_PRELOAD, which raises a signal halfway through a write to a file. `signal_in_write` in program.hpp
// sets its variables.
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
  static std::atomic<int> matching_writes = 0;
  struct stat status {};
  const bool is_file = descriptor > STDERR_FILENO && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
  const std::string_view text(static_cast<const char*>(bytes), count);
  if (!is_file || !text.starts_with(std::getenv("LAMINA_TEST_WRITE_START")) ||
      matching_writes++ != std::stoi(std::getenv("LAMINA_TEST_SKIPPED_WRITES")))
    return syscall(SYS_write, descriptor, bytes, count);
  const ssize_t written = syscall(SYS_write, descriptor, bytes, (count + 1) / 2);
  raise(std::stoi(std::getenv("LAMINA_TEST_SIGNAL")));
  return written;
}
