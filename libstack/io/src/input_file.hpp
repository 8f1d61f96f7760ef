#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "source.hpp"

namespace lamina::detail {

class ZipMember;

/// A source, open for reading. Safe to use from any thread. Every member throws `FileError` or `Unsupported`.
class InputFile {
 public:
  explicit InputFile(const FileSource& source);
  ~InputFile();
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  [[nodiscard]] std::uint64_t size() const { return size_; }
  /// Returns how many bytes it filled, which is fewer than all only at the end of the file.
  [[nodiscard]] std::size_t read(std::uint64_t offset, std::span<std::byte> buffer) const;
  /// Up to `count` bytes.
  [[nodiscard]] std::string bytes(std::uint64_t offset, std::uint64_t count) const;
  [[nodiscard]] std::string head(std::uint64_t count) const { return bytes(0, count); }
  [[nodiscard]] std::string whole() const;

  /// In an archive, only reading to the end shows that the bytes before it were right.
  void verify() const;
  /// All of the file, read-only, for as long as the pointer lives. Null if it is not on a disk that can be mapped.
  [[nodiscard]] std::shared_ptr<const std::byte> map() const;

 private:
  int descriptor_ = -1;
  std::unique_ptr<ZipMember> member_;
  std::shared_ptr<const std::string> memory_;
  std::uint64_t size_ = 0;
};

}  // namespace lamina::detail
