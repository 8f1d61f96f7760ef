#pragma once

#include <vector>

#include "lamina/transfer_function.hpp"
#include "ray/cast.hpp"

namespace lamina::detail {

/// A transfer function in the form that rays read.
struct TransferTable {
  std::vector<ray::Segment> segments;
  /// The values that are not transparent, ascending and disjoint.
  std::vector<ray::Range> visible;
  /// The least change of value that takes the opacity or a colour through its whole range; 0 for a step.
  double steepest_ramp = INFINITY;

  /// Points into the table.
  [[nodiscard]] ray::Transfer for_rays() const;
  /// The low end of the function, up to where a group of steps stops `ray::faint_alpha` of the light. `step_length` is
  /// in opacity distances.
  [[nodiscard]] ray::FaintTransfer faint_part(float step_length) const;
};

/// For a function with at least one opacity and one colour.
[[nodiscard]] TransferTable make_transfer_table(const TransferFunction& function);

}  // namespace lamina::detail
