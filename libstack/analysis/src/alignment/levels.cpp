// Brings a stack of any geometry to the few small, regular images that the search compares.
#include "alignment/levels.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <optional>
#include <span>
#include <utility>

#include "lamina/detail/cancellation.hpp"
#include "lamina/detail/derived_geometry.hpp"
#include "lamina/detail/stored_numbers.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/detail/workers.hpp"
#include "lamina/resample.hpp"
#include "row_values.hpp"

namespace lamina::detail::alignment {
namespace {

// A thin stack keeps this many voxels across at every level, if it has them.
constexpr double least_voxels_across = 8;

// For normalised convolution: a mean that leaves out missing voxels is the mean of `values` over that of `weights`.
struct Weighted {
  Stack values;
  Stack weights;
};

// The round edge of a CT's padding is fixed to the scanner, and would pull the two scans' edges together. Formats such
// as NIfTI cannot declare padding, but it fills the corners with a value far below air.
std::optional<double> padding_number(const Snapshot& source) {
  if (source.metadata().padding_value) return source.metadata().padding_value;
  constexpr double below_air = -1100;
  const auto [width, height, depth] = source.extent();
  const int z = depth / 2;
  const std::array corners{Index{0, 0, z}, Index{width - 1, 0, z}, Index{0, height - 1, z},
                           Index{width - 1, height - 1, z}};
  const std::vector<float> numbers = stored_numbers(source, corners);
  if (std::ranges::count(numbers, numbers[0]) < 4 || source.rescale(z).apply(numbers[0]) >= below_air) return {};
  return numbers[0];
}

// Averages blocks of columns x rows within each slice. Voxels that are left over at the far edges are dropped.
Weighted binned(const Snapshot& source, const RigidTransform& transform, int columns, int rows,
                const AlignOptions& options) {
  const Geometry geometry = moved_by(binned_by(source.placement().geometry(), columns, rows), transform);
  const Extent extent{source.extent().width / columns, source.extent().height / rows, source.extent().depth};
  Weighted result{Stack::allocate(VoxelType::float32, extent, geometry),
                  Stack::allocate(VoxelType::float32, extent, geometry)};
  Edit values_edit = result.values.edit();
  Edit weights_edit = result.weights.edit();
  std::vector<std::pair<std::span<float>, std::span<float>>> planes;
  planes.reserve(extent.depth);
  for (int z = 0; z < extent.depth; ++z)
    planes.emplace_back(values_edit.voxels<float>(z), weights_edit.voxels<float>(z));

  const std::optional<double> padding = padding_number(source);
  const std::span<const Slice> slices = source.slices();
  const float share = 1.0F / static_cast<float>(columns * rows);
  const auto bin_slice = [&](std::size_t z) {
    check_not_stopped(options.stop);
    const auto [values, weights] = planes[z];
    const float missing = padding ? static_cast<float>(slices[z].rescale.apply(*padding)) : NAN;
    std::vector<float> row(static_cast<std::size_t>(extent.width) * columns);
    for (int y = 0; y < extent.height * rows; ++y) {
      read_row(slices[z], source.voxel_type(), y, 0, std::span(row));
      std::size_t bin = static_cast<std::size_t>(y / rows) * extent.width;
      for (std::size_t first = 0; first < row.size(); first += columns, ++bin) {
        for (const float value : std::span(row).subspan(first, columns)) {
          if (value == missing || !std::isfinite(value)) continue;
          values[bin] += share * value;
          weights[bin] += share;
        }
      }
    }
  };
  parallel_for(planes.size(), bin_slice, options.threads);
  return result;
}

// Maps the values to the range from 0 to 1, and NaN to 0. Returns false if they are all the same.
bool normalize_values(std::vector<float>& values) {
  std::vector<float> known;
  known.reserve(values.size());
  std::ranges::copy_if(values, std::back_inserter(known), [](float value) { return std::isfinite(value); });
  if (known.empty()) return false;
  // Without this, metal or a PET's bladder would leave few bins of the histogram to all else.
  for (const double tail : {0.002, 0.0}) {
    const auto skipped = static_cast<std::ptrdiff_t>(tail * static_cast<double>(known.size()));
    std::ranges::nth_element(known, known.begin() + skipped);
    const double low = known[skipped];
    std::ranges::nth_element(known, known.end() - 1 - skipped);
    const double high = *(known.end() - 1 - skipped);
    // Less than this is the rounding of the filters.
    if (high - low <= 1e-5 * std::max(std::abs(low), std::abs(high))) continue;
    for (float& value : values)
      value = std::isfinite(value) ? static_cast<float>(std::clamp((value - low) / (high - low), 0.0, 1.0)) : 0;
    return true;
  }
  return false;
}

// Partial histogram equalisation of values from 0 to 1. On a linear scale, a CT's fat and muscle would share a bin of
// the metric, and nothing inside the body but bone would count. Full equalisation would spend most bins on the noise of
// air.
void equalize(LevelImage& level) {
  constexpr std::size_t bins = 256;
  const auto bin_of = [](float value) { return std::min(static_cast<std::size_t>(value * bins), bins - 1); };
  std::array<double, bins> widths{};
  for (std::size_t i = 0; i < level.values.size(); ++i) widths[bin_of(level.values[i])] += level.is_usable[i];
  std::array<double, bins + 1> edges{};
  for (std::size_t bin = 0; bin < bins; ++bin) edges[bin + 1] = edges[bin] + std::sqrt(widths[bin]);
  for (float& value : level.values) {
    const std::size_t bin = bin_of(value);
    value = static_cast<float>(std::lerp(edges[bin], edges[bin + 1], value * bins - static_cast<double>(bin)) /
                               edges.back());
  }
}

// Clears the 26 neighbours of each 0.
void erode(std::vector<std::uint8_t>& mask, Extent extent) {
  std::size_t stride = 1;
  for (const int count : {extent.width, extent.height, extent.depth}) {
    const std::vector<std::uint8_t> before = mask;
    const std::size_t block = stride * count;
    for (std::size_t first = 0; first < mask.size(); first += block) {
      for (std::size_t i = first + stride; i < first + block; ++i) {
        mask[i] &= before[i - stride];
        mask[i - stride] &= before[i];
      }
    }
    stride = block;
  }
}

LevelImage make_level(const Weighted& source, const std::string& name, double voxel_mm, const AlignOptions& options) {
  const Placement own = source.values.placement();
  const Vec3 sides = sides_mm(own);
  const auto spacing = [&](double side_mm, double own_mm) {
    return std::max(own_mm, std::min(voxel_mm, side_mm / least_voxels_across));
  };
  // Where slices are uneven, their median distance may be far less than their mean, which bounds the level's size.
  const ResampleOptions grid{
      .spacing_mm = Vec3{spacing(sides.x, own.spacing_mm().x), spacing(sides.y, own.spacing_mm().y),
                         spacing(sides.z, sides.z / own.extent().depth)},
      .smooth = true,
      .outside_value = 0,
      .threads = options.threads,
      .stop = options.stop};
  const Snapshot values = resample(source.values, grid).stack.snapshot();
  const Snapshot weights = resample(source.weights, grid).stack.snapshot();

  LevelImage level{values.placement()};
  const std::size_t count = values.extent().voxel_count();
  const std::span sums(static_cast<const float*>(values.slice(0).data), count);
  const std::span shares(static_cast<const float*>(weights.slice(0).data), count);
  level.values.resize(count);
  level.is_usable.resize(count);
  for (std::size_t i = 0; i < count; ++i) {
    level.is_usable[i] = shares[i] > 0.25F ? 1 : 0;
    level.values[i] = level.is_usable[i] != 0 ? sums[i] / shares[i] : NAN;
  }
  erode(level.is_usable, values.extent());
  if (std::ranges::find(level.is_usable, 1) == level.is_usable.end())
    throw InvalidArgument(text("the ", name, " stack is nearly all padding, NaN or gaps; choose another series"));
  if (!normalize_values(level.values))
    throw InvalidArgument(text("the ", name, " stack has one value throughout, so it shows nothing to align by"));
  equalize(level);
  return level;
}

}  // namespace

Vec3 sides_mm(const Placement& placement) {
  const Geometry& geometry = placement.geometry();
  const auto [low, high] = placement.grid_bounds();
  const double upright = std::abs(dot(normalized(cross(geometry.x_axis, geometry.y_axis)), geometry.z_axis.value()));
  return {geometry.spacing_mm.x * placement.extent().width, geometry.spacing_mm.y * placement.extent().height,
          geometry.spacing_mm.z * (high.z - low.z) * upright};
}

std::vector<LevelImage> make_levels(const Stack& stack, const std::string& name, const RigidTransform& transform,
                                    const std::vector<double>& voxel_sizes_mm, const AlignOptions& options) {
  const Weighted small = [&] {
    const Snapshot source = stack.snapshot();
    const auto factor = [&](double spacing_mm, int count) {
      return static_cast<int>(std::max(1.0, std::min(voxel_sizes_mm.back() / spacing_mm, count / least_voxels_across)));
    };
    const Vec3 spacing_mm = source.placement().spacing_mm();
    return binned(source, transform, factor(spacing_mm.x, source.extent().width),
                  factor(spacing_mm.y, source.extent().height), options);
  }();
  std::vector<LevelImage> levels;
  levels.reserve(voxel_sizes_mm.size());
  for (const double voxel_mm : voxel_sizes_mm) levels.push_back(make_level(small, name, voxel_mm, options));
  return levels;
}

}  // namespace lamina::detail::alignment
