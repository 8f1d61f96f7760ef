#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "input_file.hpp"

namespace lamina::detail {

/// Bytes in memory that have a path, for a library that reads only files. Every member throws `FileError`.
class MemoryFile {
 public:
  MemoryFile();
  ~MemoryFile();
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;

  void append(std::string_view bytes) const;
  /// Appends all of `file` from `offset` on.
  void append(const InputFile& file, std::uint64_t offset) const;
  /// Valid in this process, while the object lives.
  [[nodiscard]] std::filesystem::path path() const;

 private:
  int descriptor_;
};

}  // namespace lamina::detail
