#include "surfaces/padded_box.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "surfaces/mesh_geometry.hpp"

namespace lamina::detail {
namespace {

// The indices from -1 to `count` that lie in a run or next to it. `range_of` gives a run's first index and its end.
template <class RangeOf>
std::vector<int> indices_near(const Runs& runs, int count, const RangeOf& range_of) {
  std::vector<std::uint8_t> is_near(count + 2);
  for (const Run& run : runs) {
    const auto [first, end] = range_of(run);
    std::fill(is_near.begin() + first, is_near.begin() + end + 2, 1);
  }
  std::vector<int> indices;
  for (int index = -1; index <= count; ++index) {
    if (is_near[index + 1] != 0) indices.push_back(index);
  }
  return indices;
}

std::size_t place_among(const std::vector<int>& indices, int index) {
  return std::ranges::lower_bound(indices, index) - indices.begin();
}

// Interpolates linearly between `value_of(0)`, `value_of(1)` and so on, of which there are `count`.
template <class ValueOf>
auto interpolated_at(double place, std::size_t count, const ValueOf& value_of) {
  const int below = std::clamp(static_cast<int>(place), 0, static_cast<int>(count) - 2);
  return value_of(below) + (value_of(below + 1) - value_of(below)) * (place - below);
}

}  // namespace

PaddedBox::PaddedBox(const Runs& runs, const Placement& placement) : placement_(placement) {
  const Extent whole = placement.extent();
  columns_ = indices_near(runs, whole.width, [](const Run& run) { return std::pair(run.x, run.end_x); });
  rows_ = indices_near(runs, whole.height, [](const Run& run) { return std::pair(run.y, run.y + 1); });
  slices_ = indices_near(runs, whole.depth, [](const Run& run) { return std::pair(run.z, run.z + 1); });
  std::erase_if(slices_, [&](int z) { return z < 0 || z == whole.depth; });
  for (const int z : slices_) {
    const Placement::SlicePlace& place = placement.slice(z);
    // The added plane mirrors the slice, so that the slice's face lies halfway to it.
    const auto add_plane_past = [&](double face_z) {
      planes_.push_back({z, false, {place.origin.x, place.origin.y, 2 * face_z - place.origin.z}});
    };
    if (z == 0 || placement.slice(z - 1).gap_after) add_plane_past(place.z_begin);
    plane_of_slice_.push_back(planes_.size());
    planes_.push_back({z, true, place.origin});
    if (z == whole.depth - 1 || place.gap_after) add_plane_past(place.z_end);
  }
}

std::size_t PaddedBox::offset_of(const Run& run) const {
  const std::size_t row = plane_of_slice_[place_among(slices_, run.z)] * rows_.size() + place_among(rows_, run.y);
  return row * columns_.size() + place_among(columns_, run.x);
}

// No point lies more than one voxel from the voxels inside, so none lies where the box has left something out.
void PaddedBox::to_patient(Mesh& mesh) const {
  for (std::array<float, 3>& point : mesh.points_mm) {
    const double x = interpolated_at(point[0], columns_.size(), [&](int i) { return columns_[i]; });
    const double y = interpolated_at(point[1], rows_.size(), [&](int i) { return rows_[i]; });
    const Vec3 origin = interpolated_at(point[2], planes_.size(), [&](int i) { return planes_[i].origin; });
    point = to_floats(placement_.to_patient(origin + Vec3{x, y, 0}));
  }
}

}  // namespace lamina::detail
