#include "lamina/detail/label_runs.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <numeric>

#include "lamina/detail/ascii.hpp"
#include "lamina/detail/cancellation.hpp"
#include "lamina/detail/workers.hpp"
#include "lamina/label_maps.hpp"

namespace lamina::detail {
namespace {

using SliceRuns = std::vector<std::pair<int, Run>>;

// The column after the last one that has the same bytes as column `x`.
template <class T>
int end_of_run(const std::byte* row, int x, int width) {
  const auto repeats = [&](int count) {
    return x + count < width && std::memcmp(row + x * sizeof(T), row + (x + 1) * sizeof(T), count * sizeof(T)) == 0;
  };
  constexpr int word = 8 / sizeof(T);
  while (repeats(word)) x += word;
  while (repeats(1)) ++x;
  return x + 1;
}

// Returns whether the slice has values that are no labels.
template <class T>
bool find_runs(const Slice& slice, Extent extent, int z, SliceRuns& runs) {
  bool has_other_values = false;
  for (int y = 0; y < extent.height; ++y) {
    const std::byte* row = slice.row(y);
    for (int x = 0, end_x = 0; x < extent.width; x = end_x) {
      end_x = end_of_run<T>(row, x, extent.width);
      T stored;
      std::memcpy(&stored, row + x * sizeof(T), sizeof stored);
      const double value = slice.rescale.apply(stored);
      if (value >= 1 && value <= max_label && value == static_cast<int>(value)) {
        runs.emplace_back(static_cast<int>(value), Run{z, y, x, end_x});
      } else {
        has_other_values = has_other_values || std::abs(value) > 0;
      }
    }
  }
  return has_other_values;
}

}  // namespace

LabelRuns label_runs(const Snapshot& map, int threads, const std::stop_token& stop) {
  if (map.voxel_type() == VoxelType::rgb8)
    throw Unsupported("the label map has colour voxels; it needs one number for each voxel");
  const std::span<const Slice> slices = map.slices();
  std::vector<SliceRuns> of_slices(slices.size());
  std::atomic<bool> has_other_values = false;
  const auto encode = [&](std::size_t z) {
    check_not_stopped(stop);
    visit_voxel_type(map.voxel_type(), [&]<class T>(T /*zero*/) {
      if constexpr (std::is_arithmetic_v<T>) {
        if (find_runs<T>(slices[z], map.extent(), static_cast<int>(z), of_slices[z])) has_other_values = true;
      }
    });
  };
  parallel_for(slices.size(), encode, threads);

  LabelRuns result{.has_other_values = has_other_values};
  std::vector<Runs*> lists;
  for (SliceRuns& of_slice : of_slices) {
    for (const auto& [label, run] : of_slice) {
      if (label >= std::ssize(lists)) lists.resize(label + 1);
      if (lists[label] == nullptr) lists[label] = &result.by_label[label];
      lists[label]->push_back(run);
    }
    of_slice = SliceRuns();
  }
  return result;
}

std::int64_t voxel_count(const Runs& runs) {
  return std::accumulate(runs.begin(), runs.end(), std::int64_t{0},
                         [](std::int64_t sum, const Run& run) { return sum + run.length(); });
}

bool is_same_grid(const Placement& one, const Placement& other) {
  constexpr double tolerance_voxels = 0.01;
  if (one.extent() != other.extent()) return false;
  const auto [width, height, depth] = one.extent();
  for (int z = 0; z < depth; ++z) {
    for (const Index voxel : {Index{0, 0, z}, Index{width, 0, z}, Index{0, height, z}}) {
      if (length(one.to_grid_direction(other.voxel_center_mm(voxel) - one.voxel_center_mm(voxel))) > tolerance_voxels)
        return false;
    }
  }
  return true;
}

double voxel_volume_mm3(const Placement& placement, int z) {
  const Geometry& grid = placement.geometry();
  const auto [x_mm, y_mm, z_mm] = grid.spacing_mm;
  return std::abs(dot(cross(grid.x_axis, grid.y_axis), grid.z_axis.value())) * x_mm * y_mm * z_mm *
         (placement.slice(z).z_end - placement.slice(z).z_begin);
}

LabelInfos::LabelInfos(const Metadata& metadata) {
  for (const LabelInfo& info : metadata.labels) known_[info.label] = info;
}

LabelInfo LabelInfos::operator[](int label) const {
  const auto found = known_.find(label);
  return found != known_.end() ? found->second : LabelInfo{label};
}

std::string comparable_name(std::string_view name) {
  std::string plain = lower_case(trimmed(name));
  std::ranges::replace(plain, '_', ' ');
  return plain;
}

}  // namespace lamina::detail
