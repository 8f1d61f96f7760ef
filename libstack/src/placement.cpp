#include "lamina/placement.hpp"

#include <algorithm>
#include <numbers>

#include "checks.hpp"
#include "lamina/detail/slice_search.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/error.hpp"
#include "lamina/pyramid.hpp"

namespace lamina {
namespace {

using detail::text;

constexpr double regular_tolerance_voxels = 0.02;
// One or two missing slices are bridged; more leave a gap. The margin absorbs rounded positions.
constexpr double gap_ratio = 3.1;
// The sine of the smallest angle between the two axes, and between the slices and the direction they advance in.
constexpr double min_sine = 0.01;

std::string vector_text(const Vec3& v) { return text("(", v.x, ", ", v.y, ", ", v.z, ")"); }

Vec3 unit_axis(const Vec3& axis, const char* name) {
  const Vec3 unit = normalized(axis);
  if (!is_finite(unit) || unit == Vec3{}) {
    throw InvalidArgument(text(name, " is ", vector_text(axis), "; it must be a finite direction"));
  }
  return unit;
}

void check_positions(const Geometry& geometry, int depth) {
  const std::vector<Vec3>& positions = geometry.slice_positions_mm;
  if (positions.size() != static_cast<std::size_t>(depth)) {
    throw InvalidArgument(text("there are ", positions.size(), " slice positions for ", depth, " slices"));
  }
  for (int z = 0; z < depth; ++z) detail::check_next_position(geometry, z, positions[z]);
}

Geometry with_defaults(Geometry geometry, int depth) {
  const Vec3 spacing = geometry.spacing_mm;
  if (!is_finite(spacing) || std::min({spacing.x, spacing.y, spacing.z}) <= 0) {
    throw InvalidArgument(text("spacing_mm is ", vector_text(spacing),
                               "; each must be finite and above 0 (to reverse an axis, negate its direction)"));
  }
  if (!is_finite(geometry.origin_mm)) {
    throw InvalidArgument(text("origin_mm is ", vector_text(geometry.origin_mm), "; it must be finite"));
  }
  geometry.x_axis = unit_axis(geometry.x_axis, "x_axis");
  geometry.y_axis = unit_axis(geometry.y_axis, "y_axis");
  const Vec3 normal = cross(geometry.x_axis, geometry.y_axis);
  if (length(normal) < min_sine) throw InvalidArgument("x_axis and y_axis are parallel, so they span no plane");
  Vec3 z_axis = unit_axis(geometry.z_axis.value_or(normal), "z_axis");
  if (std::abs(dot(z_axis, normalized(normal))) < min_sine) {
    throw InvalidArgument("z_axis lies in the plane of the slices");
  }

  std::vector<Vec3>& positions = geometry.slice_positions_mm;
  if (positions.empty()) {
    for (int z = 0; z < depth; ++z) positions.push_back(geometry.origin_mm + z_axis * (z * spacing.z));
  }
  check_positions(geometry, depth);
  if (depth > 0) geometry.origin_mm = positions.front();
  if (depth > 1) {
    const Vec3 span = positions.back() - positions.front();
    z_axis = normalized(span);
    geometry.spacing_mm.z = length(span) / (depth - 1);
  }
  geometry.z_axis = z_axis;
  return geometry;
}

}  // namespace

void detail::check_next_position(const Geometry& geometry, int z, const Vec3& position) {
  if (!is_finite(position)) {
    throw InvalidArgument(text("the position of slice ", z, " is ", vector_text(position), "; it must be finite"));
  }
  if (z == 0) return;
  const std::vector<Vec3>& positions = geometry.slice_positions_mm;
  const Vec3 normal = normalized(cross(geometry.x_axis, geometry.y_axis));
  const Vec3 step = position - positions[z - 1];
  const double advance = dot(step, normal);
  const double first_advance = z == 1 ? advance : dot(positions[1] - positions[0], normal);
  if (advance == 0 || std::abs(advance) < 1e-6 * length(step)) {
    throw InvalidArgument(text("slices ", z - 1, " and ", z, " lie in the same plane; each needs a plane of its own"));
  }
  if ((advance > 0) != (first_advance > 0)) {
    throw InvalidArgument(text("slice ", z, " at ", vector_text(position), " mm steps back from slice ", z - 1,
                               "; order the slices along their normal"));
  }
}

Placement::Placement(const Geometry& geometry, Extent extent) : extent_(extent) {
  detail::check_extent(extent, max_level_side);
  geometry_ = with_defaults(geometry, extent.depth);
  const Vec3 spacing = geometry_.spacing_mm;
  steps_mm_ = {geometry_.x_axis * spacing.x, geometry_.y_axis * spacing.y, *geometry_.z_axis * spacing.z};
  const auto& [a, b, c] = steps_mm_;
  const double determinant = dot(a, cross(b, c));
  inverse_ = {cross(b, c) / determinant, cross(c, a) / determinant, cross(a, b) / determinant};
  if (!std::isnormal(determinant) || !std::all_of(inverse_.begin(), inverse_.end(), is_finite)) {
    throw InvalidArgument(text("a spacing of ", vector_text(spacing), " mm is too small or too large to compute with"));
  }
  place_slices();
  measure_slices();
}

void Placement::place_slices() {
  slices_.resize(extent_.depth);
  for (int z = 0; z < extent_.depth; ++z) {
    const Vec3 origin = to_grid(geometry_.slice_positions_mm[z]);
    slices_[z].origin = origin;
    regular_ = regular_ &&
               std::max({std::abs(origin.x), std::abs(origin.y), std::abs(origin.z - z)}) <= regular_tolerance_voxels;
  }
  if (!regular_) return;
  for (int z = 0; z < extent_.depth; ++z) slices_[z].origin = {0, 0, static_cast<double>(z)};
}

void Placement::measure_slices() {
  const int depth = extent_.depth;
  std::vector<double> steps;
  for (int z = 0; z + 1 < depth; ++z) steps.push_back(slices_[z + 1].origin.z - slices_[z].origin.z);
  const int count = static_cast<int>(steps.size());
  const auto step = [&](int i) { return i >= 0 && i < count ? steps[i] : 0.0; };

  for (int z = 0; z < count && count > 1; ++z) {
    slices_[z].gap_after = steps[z] > gap_ratio * std::max(step(z - 1), step(z + 1));
  }
  const auto bridged = [&](int i) { return i >= 0 && i < count && !slices_[i].gap_after; };
  bounds_ = {{-0.5, -0.5, -0.5}, {extent_.width - 0.5, extent_.height - 0.5, -0.5}};
  for (int z = 0; z < depth; ++z) {
    // A side with no near neighbour mirrors the other side. A slice that a gap cuts off borrows the step beyond it.
    const double fallback = depth == 1 ? 1 : std::max(step(z - 2), step(z + 1));
    const double below = bridged(z - 1) ? steps[z - 1] : bridged(z) ? steps[z] : fallback;
    const double above = bridged(z) ? steps[z] : below;
    SlicePlace& slice = slices_[z];
    slice.z_begin = bridged(z - 1) ? slices_[z - 1].z_end : slice.origin.z - below / 2;
    slice.z_end = slice.origin.z + above / 2;
    bounds_.low = {std::min(bounds_.low.x, slice.origin.x - 0.5), std::min(bounds_.low.y, slice.origin.y - 0.5),
                   slices_.front().z_begin};
    bounds_.high = {std::max(bounds_.high.x, slice.origin.x + extent_.width - 0.5),
                    std::max(bounds_.high.y, slice.origin.y + extent_.height - 0.5), slice.z_end};
  }

  double median = 1;
  if (count > 0) {
    const auto middle = steps.begin() + (count - 1) / 2;
    std::nth_element(steps.begin(), middle, steps.end());
    median = *middle;
  }
  spacing_mm_ = {geometry_.spacing_mm.x, geometry_.spacing_mm.y, median / length(inverse_[2])};
}

double Placement::tilt_deg() const {
  const Vec3 normal = normalized(inverse_[2]);
  return std::atan2(length(cross(normal, steps_mm_[2])), dot(normal, steps_mm_[2])) * 180 / std::numbers::pi;
}

const Placement::SlicePlace& Placement::slice(int z) const {
  detail::check_slice_number(z, extent_.depth);
  return slices_[z];
}

std::array<Vec3, 8> Placement::corners_mm() const {
  std::array<Vec3, 8> corners;
  for (unsigned i = 0; i < corners.size(); ++i) {
    const auto side = [&](unsigned bit) { return (i & bit) != 0 ? bounds_.high : bounds_.low; };
    corners[i] = to_patient({side(1).x, side(2).y, side(4).z});
  }
  return corners;
}

Vec3 Placement::to_patient(const Vec3& grid_point) const {
  return geometry_.origin_mm + steps_mm_[0] * grid_point.x + steps_mm_[1] * grid_point.y + steps_mm_[2] * grid_point.z;
}

Vec3 Placement::to_grid(const Vec3& point_mm) const { return to_grid_direction(point_mm - geometry_.origin_mm); }

Vec3 Placement::to_grid_direction(const Vec3& direction_mm) const {
  return {dot(inverse_[0], direction_mm), dot(inverse_[1], direction_mm), dot(inverse_[2], direction_mm)};
}

Vec3 Placement::voxel_center_mm(Index voxel) const {
  detail::check_slice_number(voxel.z, extent_.depth);
  return geometry_.slice_positions_mm[voxel.z] + steps_mm_[0] * voxel.x + steps_mm_[1] * voxel.y;
}

std::optional<int> Placement::slice_at(double grid_z) const {
  if (slices_.empty()) return std::nullopt;
  const int z = detail::find_slice(slices_.data(), extent_.depth, grid_z);
  return grid_z >= slices_[z].z_begin && grid_z < slices_[z].z_end ? std::optional(z) : std::nullopt;
}

std::optional<Index> Placement::voxel_at(const Vec3& point_mm) const {
  const Vec3 point = to_grid(point_mm);
  const std::optional<int> z = slice_at(point.z);
  if (!z || !is_finite(point)) return std::nullopt;
  const double x = std::floor(point.x - slices_[*z].origin.x + 0.5);
  const double y = std::floor(point.y - slices_[*z].origin.y + 0.5);
  if (x < 0 || x >= extent_.width || y < 0 || y >= extent_.height) return std::nullopt;
  return Index{static_cast<int>(x), static_cast<int>(y), *z};
}

}  // namespace lamina
