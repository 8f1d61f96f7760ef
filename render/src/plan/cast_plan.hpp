#pragma once

#include <functional>
#include <span>

#include "plan/volume_plan.hpp"

namespace lamina::detail {

/// All that the cells of an occupancy map depend on, apart from the size of the bricks.
struct OccupancyKey {
  struct Field {
    StackId stack = 0;
    Version version = 0;
    ray::Affine from_main;
    ray::Float3 reach;

    bool operator==(const Field&) const = default;
  };

  struct Volume {
    Field image;
    Field mask;
    std::vector<ray::Range> visible;
    bool leaves_out_padding = false;
    bool needs_clipping = false;
    int halo = 0;

    bool operator==(const Volume&) const = default;
  };

  std::vector<Volume> volumes;
  ray::BrickGrid grid;
  bool has_dark_cells = false;
  int glowing_volume = 0;
  float glow_limit = 0;

  bool operator==(const OccupancyKey&) const = default;
};

/// A scene and its stacks converted to what rays read, for any back end. It points into its inputs. `cast` lacks the
/// volumes, the illumination and the cells of its map, which a back end adds in its own memory.
struct CastPlan {
  ray::Cast cast;
  /// In the order of `ray::Cast::volume`.
  std::vector<VolumePlan> volumes;
  /// Whether skipping empty space saves more time than building its map takes.
  bool skips = false;
  std::vector<ray::RaySource> view_sources;
  std::span<const float> far_depths_mm;
  /// The whole picture, with all views.
  Size size;
  /// How many planes of values the frame has.
  int value_planes = 0;
  /// Set if the frame has lights of its own, shadows or paths. It lacks the cells of its light volume.
  std::optional<ray::Illumination> illumination;
  /// Set if the frame has a light volume: all that the volume's optical depths depend on.
  std::optional<ContentKey> shadow_casters;
  // For the mode `cinematic`. In other modes, `samples` is 0.
  int samples = 0;
  /// The rays in each pixel of the denoiser's guide, or 0 without the denoiser.
  int guide_rays = 0;
  float exposure = 1;

  [[nodiscard]] bool denoises() const { return guide_rays > 0; }
  [[nodiscard]] const InputStack& main() const { return volumes.front().input->image; }
  [[nodiscard]] OccupancyKey occupancy_key(const ray::BrickGrid& grid) const;
  /// Calls `visit(volume index, is_mask, field)` for each field that has voxels.
  template <class Visit>
  void for_each_field(const Visit& visit) const {
    for (std::size_t i = 0; i < volumes.size(); ++i) {
      if (volumes[i].image.has_voxels()) visit(i, false, volumes[i].image);
      if (volumes[i].mask.has_voxels()) visit(i, true, volumes[i].mask);
    }
  }
};

struct PlanOptions {
  /// No approximation and no acceleration.
  bool is_reference = false;
  bool depth = false;
  bool values = false;
  std::span<const XrayPose> poses;
  std::span<const float> far_depths_mm;
  /// Gives a stack's tables from a cache. Unset, they are made anew.
  std::function<std::shared_ptr<const SliceTables>(const InputStack&)> tables_of;
};

/// The distance between slices, if the frame is a MIP of channels whose slices face the camera. Values are linear
/// between slices, so one sample in each slice finds the exact maximum, with far fewer samples than usual.
[[nodiscard]] std::optional<double> slice_step_mm(const Scene& scene, const InputVolumes& inputs);

/// For a resolved scene. Throws `InvalidArgument` or `Unsupported` for options that do not suit it.
[[nodiscard]] CastPlan make_cast_plan(const Scene& scene, const InputVolumes& inputs, const PlanOptions& options);

/// A back end's own copy of a plan's volumes, to point at its own memory.
[[nodiscard]] std::vector<ray::Volume> copy_volumes(const CastPlan& plan);

[[nodiscard]] inline ray::Field& field_of(ray::Volume& volume, bool is_mask) {
  return is_mask ? volume.mask : volume.field;
}

}  // namespace lamina::detail
