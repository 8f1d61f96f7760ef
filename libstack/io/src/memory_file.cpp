#include "memory_file.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

#include "lamina/error.hpp"

namespace lamina::detail {
namespace {

constexpr std::size_t buffer_bytes = 1U << 20U;

[[noreturn]] void throw_from_errno() {
  throw FileError("cannot be copied into memory: " + std::generic_category().message(errno));
}

}  // namespace

MemoryFile::MemoryFile() : descriptor_(memfd_create("lamina", MFD_CLOEXEC)) {
  if (descriptor_ < 0) throw_from_errno();
}

MemoryFile::~MemoryFile() { close(descriptor_); }

void MemoryFile::append(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) throw_from_errno();
    if (written > 0) bytes.remove_prefix(written);
  }
}

void MemoryFile::append(const InputFile& file, std::uint64_t offset) const {
  std::string buffer(buffer_bytes, '\0');
  while (const std::size_t count = file.read(offset, std::as_writable_bytes(std::span(buffer)))) {
    append({buffer.data(), count});
    offset += count;
  }
}

std::filesystem::path MemoryFile::path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

}  // namespace lamina::detail
