#include "label_interpolation.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "lamina/detail/label_runs.hpp"
#include "lamina/detail/workers.hpp"

namespace lamina::detail {
namespace {

constexpr double max_interpolated_voxels = 0x1p28;

using LabelRunsOfSlice = std::vector<std::pair<int, Run>>;
using LabelImage = std::vector<std::uint16_t>;

// Finds where the labels change between two slices. The images have a margin of one pixel.
class SlicePair {
 public:
  SlicePair(const LabelRunsOfSlice& lower, const LabelRunsOfSlice& upper, Extent extent)
      : stride_(extent.width + 2), lower_(image_of(lower, extent)), upper_(image_of(upper, extent)) {
    for (std::size_t i = 0; i < lower_.size(); ++i) {
      if (lower_[i] != upper_[i]) changing_.push_back(i);
    }
  }

  // Calls `visit(x, y, lower label, upper label, height)`. The height of the change is 0 at the lower slice and 1 at
  // the upper. `step_px` is the distance between the slices.
  template <class Visit>
  void for_each_change(float step_px, const Visit& visit) const {
    const std::vector<float> to_lower = distances(lower_);
    const std::vector<float> to_upper = distances(upper_);
    for (const std::size_t i : changing_) {
      // A label that ends here reaches halfway, as its voxels do, but has its rim bevelled.
      const float lower = std::isinf(to_lower[i]) ? std::max(to_upper[i], 2 * step_px - to_upper[i]) : to_lower[i];
      const float upper = std::isinf(to_upper[i]) ? std::max(to_lower[i], 2 * step_px - to_lower[i]) : to_upper[i];
      visit(i % stride_ - 1, i / stride_ - 1, lower_[i], upper_[i], std::isinf(lower) ? 0.5F : upper / (lower + upper));
    }
  }

 private:
  [[nodiscard]] LabelImage image_of(const LabelRunsOfSlice& runs, Extent extent) const {
    LabelImage image(stride_ * (extent.height + 2));
    for (const auto& [label, run] : runs) std::fill_n(&image[(run.y + 1) * stride_ + run.x + 1], run.length(), label);
    return image;
  }

  // For each changing pixel, the chamfer distance within its label in `own` to where both slices have that label.
  [[nodiscard]] std::vector<float> distances(const LabelImage& own) const {
    std::vector<float> found(own.size(), -0.5F);
    for (const std::size_t i : changing_) found[i] = INFINITY;
    const auto relax = [&](std::size_t i, std::ptrdiff_t way) {
      const auto stride = static_cast<std::ptrdiff_t>(stride_);
      for (const std::ptrdiff_t step : {std::ptrdiff_t{1}, stride, stride - 1, stride + 1}) {
        const std::size_t next = i + way * step;
        const float length = step == 1 || step == stride ? 1 : std::numbers::sqrt2_v<float>;
        if (own[next] == own[i] && !is_margin(next)) found[i] = std::min(found[i], found[next] + length);
      }
    };
    for (const std::size_t i : changing_) relax(i, -1);
    std::for_each(changing_.rbegin(), changing_.rend(), [&](std::size_t i) { relax(i, 1); });
    return found;
  }

  [[nodiscard]] bool is_margin(std::size_t i) const {
    return i < stride_ || i + stride_ >= lower_.size() || (i + 1) % stride_ < 2;
  }

  std::size_t stride_;
  LabelImage lower_;
  LabelImage upper_;
  std::vector<std::size_t> changing_;
};

Geometry with_parted_slices(const Placement& placement, int parts) {
  Geometry geometry = placement.geometry();
  geometry.spacing_mm.z /= parts;
  geometry.slice_positions_mm.clear();
  for (int z = 0; z < placement.extent().depth; ++z) {
    const Placement::SlicePlace& slice = placement.slice(z);
    for (int part = -parts / 2; part <= parts / 2; ++part) {
      const double half = part < 0 ? slice.origin.z - slice.z_begin : slice.z_end - slice.origin.z;
      geometry.slice_positions_mm.push_back(placement.to_patient(slice.origin + Vec3{0, 0, 2 * half * part / parts}));
    }
  }
  return geometry;
}

template <class Label>
Stack interpolated(const Snapshot& map, const std::vector<LabelRunsOfSlice>& runs, int parts) {
  const Extent extent = map.extent();
  Stack result = Stack::allocate(voxel_type_of<Label>(), {extent.width, extent.height, extent.depth * parts},
                                 with_parted_slices(map.placement(), parts), map.metadata());
  Edit edit = result.edit();
  std::vector<Label*> slices(extent.depth * parts);
  for (int z = 0; z < extent.depth * parts; ++z) slices[z] = reinterpret_cast<Label*>(edit.bytes(z).data());
  const std::size_t width = extent.width;
  parallel_for(slices.size(), [&](std::size_t z) {
    for (const auto& [label, run] : runs[z / parts])
      std::fill_n(slices[z] + run.y * width + run.x, run.length(), label);
  });
  const auto step_px = static_cast<float>(map.placement().spacing_mm().z / map.placement().spacing_mm().x);
  parallel_for(extent.depth - 1, [&](std::size_t z) {
    if (map.placement().slice(static_cast<int>(z)).gap_after || (runs[z].empty() && runs[z + 1].empty())) return;
    SlicePair(runs[z], runs[z + 1], extent)
        .for_each_change(step_px, [&](std::size_t x, std::size_t y, int lower, int upper, float height) {
          for (int part = 1; part < parts; ++part) {
            const bool is_below = static_cast<float>(part) < height * static_cast<float>(parts);
            slices[z * parts + parts / 2 + part][y * width + x] = static_cast<Label>(is_below ? lower : upper);
          }
        });
  });
  return result;
}

}  // namespace

Stack with_interpolated_slices(const Stack& map, double pixel_mm) {
  const Snapshot snapshot = map.snapshot();
  const auto [column_mm, row_mm, slice_mm] = snapshot.placement().spacing_mm();
  const auto [width, height, depth] = snapshot.extent();
  const double coarseness = slice_mm / std::max({column_mm, row_mm, pixel_mm});
  const double most_parts = max_interpolated_voxels / width / height / depth;
  const int parts = coarseness >= 4 && most_parts >= 5 ? 5 : 3;
  if (coarseness < 1.75 || depth < 2 || parts > most_parts) return map;

  const LabelRuns found = label_runs(snapshot);
  std::vector<LabelRunsOfSlice> runs(depth);
  for (const auto& [label, own] : found.by_label) {
    for (const Run& run : own) runs[run.z].emplace_back(label, run);
  }
  const bool is_wide = !found.by_label.empty() && found.by_label.rbegin()->first > UINT8_MAX;
  return is_wide ? interpolated<std::uint16_t>(snapshot, runs, parts)
                 : interpolated<std::uint8_t>(snapshot, runs, parts);
}

}  // namespace lamina::detail
