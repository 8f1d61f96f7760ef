#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "lamina/detail/pane_layers.hpp"
#include "storage/series_list.hpp"
#include "storage/stack_cache.hpp"

namespace lamina::viewer {

/// The stacks that a pane's `PaneContent` names, loaded and in their places.
struct LoadedContent : detail::PaneLayers {
  std::size_t more_channel_count = 0;
  std::size_t more_fused_count = 0;
  /// Warnings from decoding the files.
  std::vector<std::string> warnings;

  [[nodiscard]] std::span<const VolumeLayer> more_channels() const {
    return std::span(layers.volumes).first(more_channel_count);
  }
  [[nodiscard]] std::span<const VolumeLayer> more_fused() const {
    return std::span(layers.volumes).subspan(more_channel_count, more_fused_count);
  }
  /// What a renderer takes, for the page's scene.
  [[nodiscard]] Layers drawn_layers() const { return cuts.applied_to(layers); }
  [[nodiscard]] Scene drawn_scene(Scene scene) const { return cuts.applied_to(std::move(scene), layers); }
};

/// Loads the listed series through caches. All loads throw `InvalidArgument` for an unknown id, and whatever
/// `Catalog::load` and `PaneBuilder` throw. Thread-safe.
class SeriesLibrary {
 public:
  explicit SeriesLibrary(const ViewerOptions& options);

  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] SeriesList& list() { return list_; }
  /// Lists the input's series, and returns the id of the chosen one.
  std::string add(const ViewerInput& input) { return list_.add(input).chosen_id; }

  /// The series, moved and straightened as the choice says.
  [[nodiscard]] Stack load(const detail::SeriesChoice& choice, const Request& request);
  /// The series as label maps, where its files put it. Contours need the `scan` that they are drawn on.
  [[nodiscard]] detail::MadeStacks load_label_maps(const detail::SeriesChoice& choice,
                                                   const std::optional<detail::SeriesChoice>& scan,
                                                   const Request& request);
  /// The region's label map, on its source as the source's transform places it.
  [[nodiscard]] detail::MadeStacks load_region(const detail::RegionChoice& region, const Request& request);
  [[nodiscard]] LoadedContent load_content(const detail::PaneContent& content, const Request& request);
  /// A stack with at least the middle slice, for a thumbnail. Throws `Unsupported` if that needs a long load.
  [[nodiscard]] Stack preview(const std::string& id, const Request& request);

 private:
  [[nodiscard]] detail::PaneBuilder builder(const Request& request) {
    return detail::PaneBuilder(threads_, request.stop, &derived_);
  }
  [[nodiscard]] LoadOptions load_options(LoadOptions options, const Request& request) const;
  /// The series where its files put it.
  [[nodiscard]] detail::MadeStacks load_unplaced(const detail::SeriesChoice& choice, const Request& request);

  int threads_;
  bool map_large_files_;
  std::vector<std::string> decoder_command_;
  SeriesList list_;
  StackCache scans_;
  DerivedStacks derived_;
};

}  // namespace lamina::viewer
