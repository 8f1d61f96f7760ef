#include "surfaces/padded_box.hpp"

#include <algorithm>

#include "surfaces/mesh_geometry.hpp"

namespace lamina::detail {

PaddedBox::PaddedBox(const Runs& runs, const Placement& placement)
    : placement_(placement),
      first_x_(std::ranges::min(runs, {}, &Run::x).x - 1),
      first_y_(std::ranges::min(runs, {}, &Run::y).y - 1),
      first_z_(std::max(0, runs.front().z - 1)),
      width_(std::ranges::max(runs, {}, &Run::end_x).end_x + 1 - first_x_),
      height_(std::ranges::max(runs, {}, &Run::y).y + 2 - first_y_) {
  const int depth = placement.extent().depth;
  for (int z = first_z_; z <= std::min(depth - 1, runs.back().z + 1); ++z) {
    const Placement::SlicePlace& place = placement.slice(z);
    // It mirrors the slice, so that the slice's face lies halfway to it.
    const auto add_plane_past = [&](double face_z) {
      planes_.push_back({z, false, {place.origin.x, place.origin.y, 2 * face_z - place.origin.z}});
    };
    if (z == 0 || placement.slice(z - 1).gap_after) add_plane_past(place.z_begin);
    plane_of_slice_.push_back(planes_.size());
    planes_.push_back({z, true, place.origin});
    if (z == depth - 1 || place.gap_after) add_plane_past(place.z_end);
  }
}

std::size_t PaddedBox::offset_of(const Run& run) const {
  return (plane_of_slice_[run.z - first_z_] * height_ + (run.y - first_y_)) * width_ + (run.x - first_x_);
}

void PaddedBox::to_patient(Mesh& mesh) const {
  for (std::array<float, 3>& point : mesh.points_mm) {
    const int below = std::clamp(static_cast<int>(point[2]), 0, static_cast<int>(planes_.size()) - 2);
    const Vec3 from = planes_[below].origin;
    const Vec3 origin = from + (planes_[below + 1].origin - from) * (double{point[2]} - below);
    point =
        to_floats(placement_.to_patient(origin + Vec3{double{point[0]} + first_x_, double{point[1]} + first_y_, 0}));
  }
}

}  // namespace lamina::detail
