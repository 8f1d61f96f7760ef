#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "file_set.hpp"
#include "lamina/detail/file_hasher.hpp"
#include "lamina/detail/session.hpp"
#include "lamina/io.hpp"
#include "options/input_flags.hpp"

namespace lamina::cli {

/// An opened INPUT argument (a file, a folder, a URL or "phantom"): its list of series, and the one chosen to load.
class Input {
 public:
  /// Throws as `Catalog::open` does, and `InvalidArgument` if there is no such series or frame.
  /// `opened` reuses a catalog that other inputs share; its skipped files are then not reported.
  explicit Input(InputChoice choice, int threads = 0, const std::optional<Catalog>& opened = {});

  [[nodiscard]] const std::vector<SeriesInfo>& series() const { return series_; }
  [[nodiscard]] const std::vector<SkippedFile>& skipped() const { return skipped_; }

  [[nodiscard]] const InputChoice& choice() const { return choice_; }
  /// Unset for the phantom.
  [[nodiscard]] const std::optional<Catalog>& catalog() const { return catalog_; }
  [[nodiscard]] int series_index() const { return choice_.series.value_or(0); }
  [[nodiscard]] int frame() const {
    return choice_.frame ? *choice_.frame : info().frame_of(choice_.time.value_or(0), 0);
  }
  [[nodiscard]] const SeriesInfo& info() const { return series_[series_index()]; }
  /// These return a copy with another frame or series chosen.
  [[nodiscard]] Input at_frame(int frame) const;
  [[nodiscard]] Input with(int series) const;
  /// A copy with a session's series chosen, or nothing if the input lacks that series.
  [[nodiscard]] std::optional<Input> with(const detail::SeriesChoice& saved) const;

  /// A copy with a session's frame and SUV setting.
  [[nodiscard]] Input with_values_of(const detail::SeriesChoice& saved) const;
  /// Whether the chosen series has the contents that a session's id stands for. Unset if the id does not tell.
  [[nodiscard]] std::optional<bool> has_contents_of(const std::string& id) const;
  /// Whether the chosen series is the id's: by its contents if the id tells those, and else by its name and size.
  [[nodiscard]] bool is_saved_as(const std::string& id) const;

  /// The same series, loaded as a label map.
  [[nodiscard]] Input as_labels() const;

  void add_series_files(FileSet& files) const;
  /// Adds every file that is or may be part of a scan: those of all series, and the skipped ones. It leaves out what
  /// `lamina render` may have written there before, such as a lone picture or a scene.
  void add_all_files(FileSet& files) const;

  /// Which part of the catalog to load, and how. Throws `UsageError`.
  [[nodiscard]] LoadOptions load_options() const;
  /// Loads the chosen series, and prints the decoder's warnings.
  [[nodiscard]] Stack load() const { return load(frame()); }
  [[nodiscard]] Stack load(int frame, const std::function<SliceRange(const Placement&)>& slices = {}) const;
  /// Prints the skipped files, which series was taken, and that series' warnings.
  void print_warnings() const;
  /// Prints which series was taken, if there are several and no flag chose one.
  void print_default_series() const;

 private:
  [[nodiscard]] Catalog open(OpenOptions options);
  void list(const Catalog& catalog, bool with_skipped);

  InputChoice choice_;
  int threads_;
  std::optional<Catalog> catalog_;
  std::optional<Stack> phantom_;
  std::vector<SeriesInfo> series_;
  /// Where each of `series_` is in the catalog.
  std::vector<int> catalog_indices_;
  std::vector<SkippedFile> skipped_;
  /// Copies share it, so that a series is hashed once. Only one of them may compare contents at a time.
  std::shared_ptr<detail::FileHasher> hasher_ = std::make_shared<detail::FileHasher>();
};

/// What the viewer and its sessions call the phantom.
inline constexpr const char* phantom_description = "built-in chest phantom";

/// Runs the DICOMweb search of a choice that `is_search`. Throws `FileError` if nothing matches. If the server has an
/// OME-Zarr store there instead, returns none, and marks the choice as that.
[[nodiscard]] std::vector<WebSeries> search(InputChoice& choice);

}  // namespace lamina::cli
