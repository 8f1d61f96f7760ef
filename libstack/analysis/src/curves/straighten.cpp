// Lays cross-sections along a curve, and samples a stack on them.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "borrowed_slices.hpp"
#include "coordinates.hpp"
#include "grid_boxes.hpp"
#include "lamina/cores.hpp"
#include "lamina/curve.hpp"
#include "lamina/detail/cancellation.hpp"
#include "lamina/detail/resample_planes.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/detail/thread_limit.hpp"
#include "lamina/pyramid.hpp"

namespace lamina {
namespace {

constexpr double most_default_voxels = 1 << 25;
constexpr double most_default_side = 4096;

// The result's grid, and where its slices lie in the patient.
struct CrossSections {
  // The voxels on each side of the middle one.
  int half_side = 0;
  double spacing_mm = 1;
  double step_mm = 1;
  std::vector<Curve::Station> stations;

  [[nodiscard]] int side() const { return 2 * half_side + 1; }
  [[nodiscard]] double reach_mm() const { return half_side * spacing_mm; }
  [[nodiscard]] Geometry geometry() const {
    return {.spacing_mm = {spacing_mm, spacing_mm, step_mm},
            .origin_mm = {-reach_mm(), -reach_mm(), 0},
            .z_axis = Vec3{0, 0, -1}};
  }
};

void check_straighten_options(const StraightenOptions& options) {
  detail::check_length_mm(options.width_mm, "the width of the cross-sections");
  if (options.spacing_mm) detail::check_length_mm(*options.spacing_mm, "the spacing");
  if (!std::isfinite(options.angle_deg))
    throw InvalidArgument(detail::text("the angle is ", options.angle_deg, " degrees; it must be finite"));
  detail::check_thread_limit(options.threads);
}

double least_of(const Vec3& v) { return std::min({v.x, v.y, v.z}); }

CrossSections cross_sections(const Placement& source, const Curve& curve, const StraightenOptions& options) {
  const double width = options.width_mm;
  const double span = curve.length_mm();
  const double spacing = options.spacing_mm.value_or(
      std::max({least_of(source.spacing_mm()), std::cbrt(width * width * span / most_default_voxels),
                width / most_default_side, span / most_default_side / 16}));
  const double half_side = std::round(width / spacing / 2);
  const double side = 2 * half_side + 1;
  const double steps = std::max(1.0, std::round(span / spacing));
  const double limit =
      std::min<double>(max_straightened_voxels, static_cast<double>(usable_memory_bytes()) / 2 / sizeof(float));
  if (side * side * (steps + 1) > limit || steps >= max_slice_count) {
    throw Unsupported(detail::text("the straightened stack would have ", side, " x ", side, " x ", steps + 1,
                                   " voxels, past the limit of ", static_cast<std::int64_t>(limit), " voxels or ",
                                   max_slice_count, " slices; use a larger spacing or a smaller width"));
  }
  CrossSections sections{.half_side = static_cast<int>(half_side), .spacing_mm = spacing, .step_mm = span / steps};
  for (int z = 0; z <= static_cast<int>(steps); ++z)
    sections.stations.push_back(curve.at(span * (z / steps)).turned(options.angle_deg));
  return sections;
}

Stack part_around(const Pyramid& pyramid, const CrossSections& sections, const StraightenOptions& options) {
  const std::span<const Level> levels = pyramid.levels();
  // A level serves if no axis is coarser than both the result and the finest level.
  const auto is_fine_enough = [&](const Vec3& spacing) {
    const Vec3 finest = levels.front().geometry.spacing_mm;
    const auto fits = [&](double own, double least) { return own <= 1.001 * std::max(least, sections.spacing_mm); };
    return fits(spacing.x, finest.x) && fits(spacing.y, finest.y) && fits(spacing.z, finest.z);
  };
  int level = 0;
  while (level + 1 < std::ssize(levels) && is_fine_enough(levels[level + 1].geometry.spacing_mm)) ++level;
  std::vector<Vec3> corners_mm;
  for (const Curve::Station& station : sections.stations) {
    for (const Vec3& diagonal : {station.right + station.down, station.right - station.down}) {
      corners_mm.push_back(station.point_mm + diagonal * sections.reach_mm());
      corners_mm.push_back(station.point_mm - diagonal * sections.reach_mm());
    }
  }
  const Placement grid(levels[level].geometry, levels[level].extent);
  // Interpolation reads one voxel further. A curve that misses the pyramid gets any one voxel, which it misses too.
  const Box box = detail::widened_box(detail::box_around(grid, corners_mm, 0), {1, 1, 1}, grid.extent());
  return pyramid.read({level, box.extent.depth > 0 ? box : Box{{}, {1, 1, 1}}}, options.threads, options.stop);
}

Stack sample_cross_sections(const Snapshot& source, const CrossSections& sections, const StraightenOptions& options) {
  std::vector<detail::SamplePlane> planes;
  planes.reserve(sections.stations.size());
  for (const Curve::Station& station : sections.stations) {
    planes.push_back({station.point_mm - (station.right + station.down) * sections.reach_mm(),
                      station.right * sections.spacing_mm, station.down * sections.spacing_mm});
  }
  return detail::resample_planes(source, planes,
                                 {.size = {sections.side(), sections.side()},
                                  .geometry = sections.geometry(),
                                  .nearest = options.nearest.value_or(!source.metadata().labels.empty()),
                                  .threads = options.threads,
                                  .stop = options.stop});
}

}  // namespace

Stack straighten(const Stack& stack, const Curve& curve, const StraightenOptions& options) {
  check_straighten_options(options);
  detail::check_not_stopped(options.stop);
  const Snapshot source = stack.snapshot();
  if (source.extent().depth == 0) throw InvalidArgument("the stack has no slices to straighten");
  const CrossSections sections = cross_sections(source.placement(), curve, options);
  if (source.pyramid() == nullptr) return sample_cross_sections(source, sections, options);

  // The part may be shared, so it cannot be given the stack's metadata by an edit.
  const Snapshot part = part_around(*source.pyramid(), sections, options).snapshot();
  const Stack described = detail::borrow_slices_of(part, part.placement().geometry(), source.metadata());
  return sample_cross_sections(described.snapshot(), sections, options);
}

}  // namespace lamina
