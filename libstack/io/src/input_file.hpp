#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

namespace lamina::detail {

/// A regular file, open for reading. It is read and not mapped, since a bad sector under a mapping is a fatal signal.
/// Every member throws `FileError`.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);
  ~InputFile();
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  [[nodiscard]] std::uint64_t size() const { return size_; }
  /// Returns how many bytes it filled, which is fewer than all only at the end of the file.
  [[nodiscard]] std::size_t read(std::uint64_t offset, std::span<std::byte> buffer) const;
  /// The first `count` bytes, or all of a shorter file.
  [[nodiscard]] std::string head(std::uint64_t count) const;

 private:
  int descriptor_;
  std::uint64_t size_ = 0;
};

}  // namespace lamina::detail
