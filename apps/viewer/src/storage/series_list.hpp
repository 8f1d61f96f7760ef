#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>

#include "lamina/detail/file_hasher.hpp"
#include "lamina/viewer.hpp"
#include "requests/request.hpp"

namespace lamina::viewer {

/// `message` with `folder` and its slash taken off each path.
[[nodiscard]] std::string without_folder(std::string message, const std::string& folder);

/// Where one listed series comes from.
struct SeriesEntry {
  /// The path of `StructureSets` is that of one file.
  std::variant<Catalog, Stack, StructureSets> data;
  /// Its index in the catalog.
  int series = 0;
  /// The temporary folder of a drop, which means nothing to the user.
  std::string folder;
  std::vector<Stack> more_channels;
  std::vector<Stack> more_labels;
  /// A stack that a program may change. Its id says nothing of its contents.
  bool is_live = false;

  /// The sum of the versions of a stack's channels; 1 for files.
  [[nodiscard]] Version version() const;

  /// Returns `read()`, and takes `folder` out of the message of what it throws.
  template <class Read>
  [[nodiscard]] auto hiding_folder(const Read& read) const {
    try {
      return read();
    } catch (const FileError& error) {
      throw FileError(without_folder(error.what(), folder));
    } catch (const Unsupported& error) {
      throw Unsupported(without_folder(error.what(), folder));
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(without_folder(error.what(), folder));
    }
  }
};

/// The series that the user named or dropped, by their ids. A page can open nothing else. Thread-safe.
class SeriesList {
 public:
  struct Added {
    std::string chosen_id;
    /// Unset if all the input's series were listed before, so that nothing refers to the input.
    std::optional<std::string> first_new_id;
  };

  /// Lists those of the input's series that are new. Throws `InvalidArgument` for a choice that it lacks, and
  /// `Cancelled`.
  Added add(const ViewerInput& input, const std::string& folder = "", const std::stop_token& stop = {});
  /// Waits until there are more than `known` inputs, and returns all of them with their series.
  [[nodiscard]] Json wait_for_inputs(int known, const std::stop_token& stop);
  /// The entry never changes, and lasts as long as the list. Throws `InvalidArgument` for an unknown id.
  [[nodiscard]] const SeriesEntry& entry_of(const std::string& id);

 private:
  [[nodiscard]] const SeriesEntry* find(const std::string& id);
  /// `id`, with a suffix if another series has it.
  [[nodiscard]] std::string own_id(const std::string& id, const SeriesEntry& entry, detail::FileHasher& hasher);

  /// Held through all of `add`, which reads files, so that `mutex_` need not be.
  std::mutex adding_;
  std::mutex mutex_;
  std::condition_variable_any added_;
  std::map<std::string, SeriesEntry> entries_;
  Json inputs_ = Json::array();
};

}  // namespace lamina::viewer
