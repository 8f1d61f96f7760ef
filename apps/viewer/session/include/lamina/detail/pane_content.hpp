#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "lamina/detail/json_fields.hpp"
#include "lamina/lasso.hpp"
#include "lamina/region.hpp"
#include "lamina/rigid_transform.hpp"

// What a viewer pane shows, as the page's requests and saved sessions describe it.
namespace lamina::detail {

inline constexpr std::size_t max_lassos = 64;
inline constexpr std::size_t max_more_fused = 3;
inline constexpr std::size_t max_region_steps = 1000;
inline constexpr int max_frame = 1'048'575;

/// The curve along which a series is straightened.
struct CurveChoice {
  std::vector<Vec3> points_mm;
  double width_mm = 0;
};

/// Selects a series by its id, one of its time frames, and whether to convert PET values to SUV.
struct SeriesChoice {
  std::string id;
  int frame = 0;
  bool suv = false;
  /// Moves the series, as an alignment says.
  std::optional<RigidTransform> transform;
  /// Straightens the series, after `transform`.
  std::optional<CurveChoice> curve;
};

/// A region, as the steps that make it on the voxels of `source`. The steps lie where the source's transform puts it,
/// and before its curve applies.
struct RegionChoice {
  SeriesChoice source;
  std::vector<RegionStep> steps;
};

/// The data that a viewer pane shows: its volume, overlays and cuts. A `Scene` says how to draw them.
struct PaneContent {
  SeriesChoice volume;
  std::optional<SeriesChoice> labels;
  std::optional<SeriesChoice> fused;
  bool remove_table = false;
  std::vector<Lasso> lassos;
  /// The frames of `volume` that are drawn with it as channels. `Scene::volumes` has a style for each of these, then
  /// for each of `more_fused`, and then for `region`.
  std::vector<int> more_channels;
  std::vector<SeriesChoice> more_fused;
  std::optional<RegionChoice> region;
  /// Hides this region of the volume, or all but this region.
  std::optional<RegionChoice> region_cut;
  bool cut_keeps_region = false;
  /// Whether the lassos also cut the labels and the region, and the fused volumes.
  bool lassos_cut_labels = false;
  bool lassos_cut_fused = false;
};

/// These throw `InvalidArgument`, naming the key.
[[nodiscard]] SeriesChoice read_choice(const JsonFields& fields);
[[nodiscard]] RegionChoice read_region(const JsonFields& fields);
[[nodiscard]] PaneContent read_content(const JsonFields& fields);

}  // namespace lamina::detail
