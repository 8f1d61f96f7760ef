#include "lamina/lasso.hpp"

#include <algorithm>
#include <array>

#include "lamina/camera.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/detail/workers.hpp"
#include "masks/coarse_mask.hpp"

namespace lamina {
namespace {

constexpr double most_mask_voxels = 1 << 27;

// A lasso's outline, rasterised on a square grid in the camera's view.
class LassoStencil {
 public:
  explicit LassoStencil(const Lasso& lasso) : eye_(lasso.eye_mm), axes_(axes_of({.direction = lasso.direction})) {
    std::vector<Vec3> corners;
    Vec3 high{-INFINITY, -INFINITY};
    for (const Vec3& point : lasso.outline_mm) {
      const Vec3 seen = view_of(point);
      const Vec3 corner = seen / seen.z;
      if (!(seen.z > 0) || !is_finite(corner))
        throw InvalidArgument("a lasso needs a direction, and finite corners that lie ahead of its eye");
      corners.push_back(corner);
      low_ = {std::min(low_.x, corner.x), std::min(low_.y, corner.y)};
      high = {std::max(high.x, corner.x), std::max(high.y, corner.y)};
    }
    scale_ = {side / (high.x - low_.x), side / (high.y - low_.y)};
    // A loop with no area holds nothing.
    if (!is_finite(scale_)) scale_ = {};
    for (Vec3& corner : corners) corner = {(corner.x - low_.x) * scale_.x, (corner.y - low_.y) * scale_.y};
    for (int row = 0; row < side; ++row) fill_row(corners, row);
  }

  // x and y are in cells once they are divided by z. It is affine, so it can be stepped along a row of voxels.
  [[nodiscard]] Vec3 project(const Vec3& point_mm) const {
    const Vec3 seen = view_of(point_mm);
    return {(seen.x - low_.x * seen.z) * scale_.x, (seen.y - low_.y * seen.z) * scale_.y, seen.z};
  }

  [[nodiscard]] bool holds(const Vec3& projected) const {
    const auto [x, y, z] = projected;
    if (!(x >= 0 && y >= 0 && x < side * z && y < side * z)) return false;
    const double per_z = 1 / z;
    return cells_[std::min(static_cast<int>(y * per_z), side - 1) * side +
                  std::min(static_cast<int>(x * per_z), side - 1)] != 0;
  }

 private:
  static constexpr int side = 2048;

  [[nodiscard]] Vec3 view_of(const Vec3& point_mm) const {
    const Vec3 offset = point_mm - eye_.value_or(Vec3{});
    return {dot(offset, axes_.right), dot(offset, axes_.up), eye_ ? dot(offset, axes_.forward) : 1};
  }

  // By winding number, so that a loop that overshoots its start leaves no hole.
  void fill_row(const std::vector<Vec3>& corners, int row) {
    const double y = row + 0.5;
    std::array<int, side + 1> turns{};
    Vec3 a = corners.back();
    for (const Vec3& b : corners) {
      if ((a.y < y) != (b.y < y)) {
        const double x = std::lerp(a.x, b.x, (y - a.y) / (b.y - a.y));
        turns[std::clamp<long>(std::lround(x), 0, side)] += a.y < y ? 1 : -1;
      }
      a = b;
    }
    for (int column = 0, winding = 0; column < side; ++column) {
      winding += turns[column];
      cells_[row * side + column] = winding != 0;
    }
  }

  std::optional<Vec3> eye_;
  CameraAxes axes_;
  Vec3 low_{INFINITY, INFINITY};
  Vec3 scale_;
  std::vector<std::uint8_t> cells_ = std::vector<std::uint8_t>(std::size_t{side} * side);
};

// Clears each voxel of a row that the earlier mask hides.
void keep_earlier(const Snapshot& earlier, const Vec3& first_mm, const Vec3& step_mm, std::span<std::uint8_t> row) {
  const Placement& placement = earlier.placement();
  const Vec3 first = placement.to_grid(first_mm);
  const Vec3 step = placement.to_grid_direction(step_mm);
  const Extent extent = earlier.extent();
  const Slice* slice = nullptr;
  Placement::SlicePlace place;
  for (int x = 0; x < std::ssize(row); ++x) {
    const Vec3 point = first + step * x;
    if (!(point.z >= place.z_begin && point.z < place.z_end)) {
      const std::optional<int> z = placement.slice_at(point.z);
      slice = z ? &earlier.slices()[*z] : nullptr;
      place = z ? placement.slice(*z) : Placement::SlicePlace{};
    }
    const double column = point.x - place.origin.x + 0.5;
    const double line = point.y - place.origin.y + 0.5;
    const bool inside = slice != nullptr && column >= 0 && line >= 0 && column < extent.width && line < extent.height;
    if (!inside ||
        slice->rescale.apply(std::to_integer<int>(slice->row(static_cast<int>(line))[static_cast<int>(column)])) == 0)
      row[x] = 0;
  }
}

Stack allocate_mask(const Placement& placement, const std::string& frame_of_reference) {
  const auto [width, height, depth] = placement.extent();
  // A pyramid may be wider than a slice can be, and may have more voxels than an integer can count.
  const double for_voxels = std::sqrt(1.0 * width * height * depth / most_mask_voxels);
  const double for_sides = 1.0 * std::max(width, height) / max_slice_side;
  const auto merged = static_cast<int>(std::ceil(std::max(for_voxels, for_sides)));
  return detail::allocate_coarse_mask(placement, frame_of_reference, merged, merged);
}

}  // namespace

Stack lasso_mask(const Stack& stack, const Lasso& lasso, const std::optional<Stack>& earlier, int threads) {
  if (lasso.outline_mm.size() < 3 || lasso.outline_mm.size() > max_lasso_points) {
    throw InvalidArgument(
        detail::text("a lasso has from 3 to ", max_lasso_points, " corners, not ", lasso.outline_mm.size()));
  }
  if (earlier && earlier->voxel_type() != VoxelType::uint8)
    throw InvalidArgument(detail::text("a lasso cuts a mask of uint8, not of ", to_string(earlier->voxel_type())));
  const LassoStencil stencil(lasso);
  Stack mask = allocate_mask(stack.placement(), stack.metadata().frame_of_reference);
  const Placement placement = mask.placement();
  const Extent extent = placement.extent();
  const Vec3 step_mm = placement.geometry().x_axis * placement.geometry().spacing_mm.x;
  const std::optional<Snapshot> before = earlier ? std::optional(earlier->snapshot()) : std::nullopt;

  Edit edit = mask.edit();
  std::vector<std::span<std::uint8_t>> slices(extent.depth);
  for (int z = 0; z < extent.depth; ++z) slices[z] = edit.voxels<std::uint8_t>(z);
  const auto cut_slice = [&](std::size_t z) {
    for (int y = 0; y < extent.height; ++y) {
      const std::span row = slices[z].subspan(std::size_t{1} * y * extent.width, extent.width);
      const Vec3 first_mm = placement.voxel_center_mm({0, y, static_cast<int>(z)});
      const Vec3 first = stencil.project(first_mm);
      const Vec3 step = stencil.project(first_mm + step_mm) - first;
      for (int x = 0; x < std::ssize(row); ++x) row[x] = stencil.holds(first + step * x) == lasso.keep_inside;
      if (before) keep_earlier(*before, first_mm, step_mm, row);
    }
  };
  detail::parallel_for(extent.depth, cut_slice, threads);
  return mask;
}

}  // namespace lamina
