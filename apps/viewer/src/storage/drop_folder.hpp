#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lamina/detail/child_process.hpp"

namespace lamina::viewer {

/// A private temporary folder for files dragged onto the page, and for files to download. A "drop" is the files of
/// one drag-and-drop, in a subfolder. The folder is created on first use, and removed by the destructor or when the
/// process dies. Thread-safe; calls throw `Error`.
class DropFolder {
 public:
  DropFolder() = default;
  ~DropFolder();
  DropFolder(const DropFolder&) = delete;
  DropFolder& operator=(const DropFolder&) = delete;

  /// The path at which to store one file of a drop. `name` may contain folders, but cannot leave the drop's subfolder.
  [[nodiscard]] std::filesystem::path upload_path(const std::string& drop, const std::string& name,
                                                  std::uint64_t bytes);
  /// Returns the drop's subfolder, and refuses further files for it, because a stack may now memory-map its contents.
  [[nodiscard]] std::filesystem::path seal(const std::string& drop);
  /// Removes the files of a drop that is not sealed.
  void abandon(const std::string& drop);
  /// Has `write` make a file with this ending at an unused path in the folder. Returns its bytes, and removes it.
  [[nodiscard]] std::vector<std::byte> written_bytes(const std::string& ending,
                                                     const std::function<void(const std::filesystem::path&)>& write);

 private:
  [[nodiscard]] std::filesystem::path unsealed_folder(const std::string& drop);
  [[nodiscard]] std::filesystem::path scratch_file(const std::string& ending);
  [[nodiscard]] const std::filesystem::path& root();

  std::mutex mutex_;
  std::filesystem::path root_;
  std::optional<detail::Watchdog> watchdog_;
  std::set<std::string> sealed_;
  int scratch_files_ = 0;
};

}  // namespace lamina::viewer
