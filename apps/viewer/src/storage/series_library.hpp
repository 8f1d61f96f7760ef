#pragma once

#include <condition_variable>
#include <map>
#include <mutex>

#include "lamina/detail/session.hpp"
#include "lamina/viewer.hpp"
#include "requests/request.hpp"
#include "storage/stack_cache.hpp"

namespace lamina::viewer {

/// The stacks that a pane's `PaneContent` names, loaded and ready to render.
struct LoadedContent {
  Stack stack;
  Layers layers;
  /// Warnings from decoding the files.
  std::vector<std::string> warnings;
};

/// Lists the series that the user named or dropped, and loads them through a cache. A page can open nothing else.
/// Thread-safe.
class SeriesLibrary {
 public:
  explicit SeriesLibrary(const ViewerOptions& options);

  [[nodiscard]] int threads() const { return threads_; }

  /// Lists the input's series, and returns the id of the chosen one. `folder` is stripped from paths in messages.
  std::string add(const ViewerInput& input, const std::string& folder = "");
  /// Waits until there are more than `known` inputs, and returns all of them with their series.
  [[nodiscard]] Json wait_for_inputs(int known, const std::stop_token& stop);

  /// All loads throw `InvalidArgument` for an unknown id, and whatever `Catalog::load` throws.
  [[nodiscard]] LoadResult load(const detail::SeriesChoice& choice, const Request& request);
  /// Like `load`, but an image with a palette gives its indices instead of colours.
  [[nodiscard]] LoadResult load_labels(const detail::SeriesChoice& choice, const Request& request);
  [[nodiscard]] LoadedContent load_content(const detail::PaneContent& content, const Request& request);
  /// The sum of the versions of a live stack's channels.
  [[nodiscard]] Version live_version(const std::string& id);
  /// A stack with at least the middle slice, for a thumbnail. Throws `Unsupported` if that needs a long load.
  [[nodiscard]] Stack preview(const std::string& id, const Request& request);

 private:
  struct Entry {
    std::variant<Catalog, Stack> data;
    int series = 0;
    std::string folder;
    std::vector<Stack> more_channels;
  };

  [[nodiscard]] Entry entry_of(const std::string& id);
  [[nodiscard]] LoadResult load_entry(const Entry& entry, LoadOptions options, const Request& request) const;
  [[nodiscard]] std::optional<Stack> mask_of(const Stack& stack, const detail::PaneContent& content,
                                             const Request& request);

  int threads_;
  bool map_large_files_;
  std::vector<std::string> decoder_command_;
  StackCache cache_;
  std::mutex mutex_;
  std::condition_variable_any added_;
  std::map<std::string, Entry> entries_;
  Json inputs_ = Json::array();
};

/// `message` with `folder` and its slash taken off each path.
[[nodiscard]] std::string without_folder(std::string message, const std::string& folder);

}  // namespace lamina::viewer
