#include "alignment/samples.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <random>

namespace lamina::detail::alignment {
namespace {

Vec3 grid_point_of(std::size_t voxel, Extent extent) {
  const std::size_t row = voxel / extent.width;
  const std::size_t slice = row / extent.height;
  return {static_cast<double>(voxel % extent.width), static_cast<double>(row % extent.height),
          static_cast<double>(slice)};
}

}  // namespace

std::vector<Vec3> draw_samples(const LevelImage& image, std::size_t count, unsigned seed) {
  // The standard fixes this engine's numbers, but not those of its distributions.
  std::mt19937 random(seed);
  const auto fraction = [&] { return (static_cast<double>(random()) + 0.5) / (std::mt19937::max() + 1.0); };
  const Placement& placement = image.placement;
  const auto usable = static_cast<double>(std::ranges::count(image.is_usable, 1));
  const double stratum = usable / static_cast<double>(count);

  // Stratified sampling: one point in each run of `stratum` usable voxels. Points lie off the voxels' centres, since
  // interpolation would otherwise favour the poses at which the two grids meet.
  std::vector<Vec3> points;
  double next = fraction() * stratum;
  double passed = 0;
  for (std::size_t voxel = 0; voxel < image.is_usable.size(); ++voxel) {
    passed += image.is_usable[voxel];
    while (next < passed && points.size() < count) {
      const Vec3 jitter{fraction() - 0.5, fraction() - 0.5, fraction() - 0.5};
      points.push_back(placement.to_patient(grid_point_of(voxel, placement.extent()) + jitter));
      next = (static_cast<double>(points.size()) + fraction()) * stratum;
    }
  }
  // The metric takes the range of its histogram from the samples.
  for (const float extreme : {0.0F, 1.0F}) {
    const std::size_t voxel = std::ranges::find(image.values, extreme) - image.values.begin();
    points.push_back(placement.to_patient(grid_point_of(voxel, placement.extent())));
  }
  return points;
}

Vec3 center_of_mass_mm(const LevelImage& image) {
  const Extent extent = image.placement.extent();
  std::vector<float> outer;
  for (std::size_t voxel = 0; voxel < image.values.size(); ++voxel) {
    const auto [x, y, z] = grid_point_of(voxel, extent);
    if (std::min({x, y, z, extent.width - 1 - x, extent.height - 1 - y, extent.depth - 1 - z}) == 0)
      outer.push_back(image.values[voxel]);
  }
  const auto median = outer.begin() + std::ssize(outer) / 2;
  std::ranges::nth_element(outer, median);
  Vec3 moment;
  double total = 0;
  for (std::size_t voxel = 0; voxel < image.values.size(); ++voxel) {
    const double mass = std::abs(image.values[voxel] - *median);
    moment = moment + grid_point_of(voxel, extent) * mass;
    total += mass;
  }
  return image.placement.to_patient(moment / total);
}

}  // namespace lamina::detail::alignment
