#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace lamina::viewer {

/// The work of one browser tab on one series. Only the page knows what the text means.
struct KeptWork {
  std::string tab;
  /// In milliseconds since 1970.
  std::int64_t saved_ms = 0;
  std::string text;
};

/// Keeps the user's work in $XDG_STATE_HOME/lamina/work/SERIES/TAB.json, where only they can read it. Each file is
/// written whole or not at all, and none is removed but on request. Thread-safe; calls throw `Error`.
class WorkStore {
 public:
  /// Whose work it is. `id` must be that of a listed series, as it names a folder.
  struct Series {
    std::string id;
    /// The same id may stand for other voxels tomorrow, so the work is kept only in memory.
    bool is_live = false;
  };

  /// Replaces the tab's work with `text`. An unset `text` removes the work.
  void keep(const Series& series, const std::string& tab, const std::optional<std::string>& text);
  /// The newest first, and at most 32.
  [[nodiscard]] std::vector<KeptWork> list(const Series& series);

 private:
  [[nodiscard]] static std::filesystem::path default_folder();
  [[nodiscard]] std::filesystem::path folder_of(const Series& series) const;
  void keep_in_memory(const Series& series, const std::string& tab, const std::optional<std::string>& text);

  /// Empty if the user has no home folder.
  std::filesystem::path folder_ = default_folder();
  std::mutex mutex_;
  /// By series, and then by tab.
  std::map<std::string, std::map<std::string, KeptWork>> in_memory_;
};

}  // namespace lamina::viewer
