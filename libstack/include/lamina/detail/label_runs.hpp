#pragma once

#include <map>
#include <stop_token>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "lamina/snapshot.hpp"

// Run-length encoding of label maps. Work on runs grows with a label's size, and not with the whole volume's.
namespace lamina::detail {

/// The voxels of one row from `x` up to, but without, `end_x`.
struct Run {
  int z = 0;
  int y = 0;
  int x = 0;
  int end_x = 0;

  [[nodiscard]] int length() const { return end_x - x; }
  bool operator<(const Run& other) const { return std::tie(z, y, x) < std::tie(other.z, other.y, other.x); }
};

/// Ascending, and without overlap.
using Runs = std::vector<Run>;

struct LabelRuns {
  std::map<int, Runs> by_label;
  /// Some voxel is neither 0, nor NaN, nor a label.
  bool has_other_values = false;
};

/// Throws `Unsupported` for colour voxels, and `Cancelled`.
[[nodiscard]] LabelRuns label_runs(const Snapshot& map, int threads = 0, const std::stop_token& stop = {});

[[nodiscard]] std::int64_t voxel_count(const Runs& runs);

/// Whether each voxel of one lies within a hundredth of a voxel of the same voxel of the other.
[[nodiscard]] bool is_same_grid(const Placement& one, const Placement& other);

/// The volume of each voxel of slice `z`, which depends on the distance to the neighbouring slices.
[[nodiscard]] double voxel_volume_mm3(const Placement& placement, int z);

/// Finds the entries of `Metadata::labels` by their numbers.
class LabelInfos {
 public:
  explicit LabelInfos(const Metadata& metadata);

  /// A label that is not listed has only its number.
  [[nodiscard]] LabelInfo operator[](int label) const;

 private:
  std::map<int, LabelInfo> known_;
};

/// The form in which two names are compared.
[[nodiscard]] std::string comparable_name(std::string_view name);

}  // namespace lamina::detail
