#pragma once

#include <filesystem>
#include <string_view>

namespace lamina::detail {

/// A Zarr store that appears whole or not at all. Its files go to a hidden folder beside it until `commit()`. If the
/// process is killed, the next `OutputFolder` for the same path clears that away. Throws `FileError`.
class OutputFolder {
 public:
  /// Refuses a path at which there is anything but a Zarr store or an empty folder.
  explicit OutputFolder(const std::filesystem::path& path);
  /// Removes the hidden folder.
  ~OutputFolder();
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;

  /// Where the files are until `commit()`.
  [[nodiscard]] const std::filesystem::path& unfinished() const { return unfinished_; }
  /// Writes one file, and makes the folders on its way. Safe to call from any thread.
  void write(const std::string& name, std::string_view bytes) const;
  /// Puts the store in its place. An earlier store moves to the hidden folder, and is removed with that.
  void commit();

 private:
  [[noreturn]] void fail(std::error_code error) const;

  std::filesystem::path path_;
  std::filesystem::path target_;
  std::filesystem::path hidden_;
  std::filesystem::path unfinished_;
  /// Holds a lock on `hidden_`.
  int descriptor_ = -1;
};

}  // namespace lamina::detail
