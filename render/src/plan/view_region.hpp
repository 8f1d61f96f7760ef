#pragma once

#include <optional>
#include <vector>

#include "lamina/scene.hpp"

namespace lamina::detail {

/// The convex part of a volume that a frame's rays pass through.
class ViewRegion {
 public:
  /// `scene` has a fitted camera, and `volume` is where the volume is drawn.
  ViewRegion(const Scene& scene, const Placement& volume);

  /// The least side of a pixel within the region.
  [[nodiscard]] double pixel_mm() const { return pixel_mm_; }

  /// The voxels of a level that rays interpolate between, with `margin` more voxels to each side. Unset if no ray meets
  /// the volume.
  [[nodiscard]] std::optional<Box> box_in(const Placement& level, const Vec3& margin) const;

  /// False only if rays read no voxel of `box`, even with that margin.
  [[nodiscard]] bool may_touch(const Placement& level, const Box& box, const Vec3& margin) const;

 private:
  /// The points for which dot(normal, point - origin_) is at least `offset`.
  struct HalfSpace {
    Vec3 normal;
    double offset = 0;
  };

  void add(const Vec3& point, const Vec3& normal);
  void add_frustum(const Scene& scene);
  void find_corners();

  Vec3 origin_;
  double tolerance_mm_;
  std::vector<HalfSpace> sides_;
  std::vector<Vec3> corners_;
  double pixel_mm_ = 0;
};

}  // namespace lamina::detail
