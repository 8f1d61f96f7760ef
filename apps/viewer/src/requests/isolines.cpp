// Marching squares, on a grid of samples over the part of the picture that the stack covers.
#include "requests/isolines.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "requests/interpolator.hpp"

namespace lamina::viewer {
namespace {

constexpr double cells_per_voxel = 3;
constexpr double max_cells_per_side = 160;

// The places of the samples along one side of the picture, in shares of that side.
struct SampleAxis {
  double first = 0;
  double step = 0;
  int cells = 0;

  [[nodiscard]] double at(double index) const { return first + index * step; }
};

// `side_mm` runs along the whole side from `corner_mm`.
SampleAxis axis_over(const Placement& placement, const Vec3& corner_mm, const Vec3& side_mm) {
  double low = INFINITY;
  double high = -INFINITY;
  for (const Vec3& corner : placement.corners_mm()) {
    const double share = dot(corner - corner_mm, side_mm) / dot(side_mm, side_mm);
    low = std::min(low, share);
    high = std::max(high, share);
  }
  // The outer samples must not fall outside by rounding.
  const double inset = 1e-6 * (high - low);
  low = std::max(low + inset, 0.0);
  high = std::min(high - inset, 1.0);
  if (!(low < high)) return {};
  const double voxels = length(placement.to_grid_direction(side_mm * (high - low)));
  const int cells = static_cast<int>(std::clamp(std::round(cells_per_voxel * voxels), 16.0, max_cells_per_side));
  return {low, (high - low) / cells, cells};
}

// `values` are those of the corners, clockwise from the top left. Calls `add` with both ends of each piece, in the
// cell.
template <class Add>
void trace_cell(const std::array<double, 4>& values, double level, const Add& add) {
  constexpr std::array<std::array<double, 2>, 4> corners{{{0, 0}, {1, 0}, {1, 1}, {0, 1}}};
  std::array<std::array<double, 2>, 4> crossings{};
  int count = 0;
  for (int i = 0; i < 4; ++i) {
    const int next = (i + 1) % 4;
    if ((values[i] >= level) == (values[next] >= level)) continue;
    const double share = (level - values[i]) / (values[next] - values[i]);
    crossings[count++] = {std::lerp(corners[i][0], corners[next][0], share),
                          std::lerp(corners[i][1], corners[next][1], share)};
  }
  // At a saddle, the middle decides which two corners are joined.
  const double middle = (values[0] + values[1] + values[2] + values[3]) / 4;
  if (count == 4 && (middle >= level) != (values[0] >= level))
    std::rotate(crossings.begin(), crossings.begin() + 1, crossings.end());
  for (int i = 0; i < count; ++i) add(crossings[i][0], crossings[i][1]);
}

}  // namespace

std::vector<Segments> trace_isolines(const Snapshot& snapshot, const Camera& camera, Size size,
                                     std::span<const double> levels) {
  Interpolator interpolator(snapshot);
  const CameraAxes axes = axes_of(camera);
  const double height_mm = camera.height_mm.value() / camera.zoom;
  const Vec3 across_mm = axes.right * (height_mm * size.width / size.height);
  const Vec3 down_mm = -axes.up * height_mm;
  const Vec3 corner_mm =
      camera.target_mm.value() - across_mm * (0.5 + camera.shift_right) - down_mm * (0.5 - camera.shift_up);
  const SampleAxis columns = axis_over(snapshot.placement(), corner_mm, across_mm);
  const SampleAxis rows = axis_over(snapshot.placement(), corner_mm, down_mm);

  std::vector<Segments> lines(levels.size());
  std::vector<double> above(columns.cells + 1, NAN);
  std::vector<double> below(above.size());
  for (int row = 0; row <= rows.cells; ++row, above.swap(below)) {
    for (int column = 0; column <= columns.cells; ++column)
      below[column] = interpolator.at(corner_mm + across_mm * columns.at(column) + down_mm * rows.at(row));
    for (int column = 0; column < columns.cells; ++column) {
      const std::array values{above[column], above[column + 1], below[column + 1], below[column]};
      if (!std::isfinite(values[0] + values[1] + values[2] + values[3])) continue;
      const auto [least, greatest] = std::ranges::minmax(values);
      for (std::size_t i = 0; i < levels.size(); ++i) {
        if (levels[i] <= least || levels[i] > greatest) continue;
        trace_cell(values, levels[i], [&](double x, double y) {
          lines[i].insert(lines[i].end(), {columns.at(column + x), rows.at(row - 1 + y)});
        });
      }
    }
  }
  return lines;
}

}  // namespace lamina::viewer
