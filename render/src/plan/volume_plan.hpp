#pragma once

#include "plan/inputs.hpp"
#include "plan/slice_tables.hpp"
#include "plan/transfer_table.hpp"

namespace lamina::detail {

/// Where a `ray::Field` comes from. Both are null for a mask that is not there, and for a volume that is not visible.
struct FieldPlan {
  const InputStack* input = nullptr;
  std::shared_ptr<const SliceTables> tables;
  /// For a label map in 3D: how many slices to either side of a sample its shading reads. Otherwise 0.
  int filter_slices = 0;

  [[nodiscard]] bool has_voxels() const { return tables && tables->layout.size.z > 0; }
};

/// One volume of a frame, with the tables that `volume` points into. A back end points its own copy at its own memory.
struct VolumePlan {
  VolumePlan() = default;
  VolumePlan(VolumePlan&&) = default;
  VolumePlan& operator=(VolumePlan&&) = default;

  const InputVolume* input = nullptr;
  ray::Volume volume;
  FieldPlan image;
  FieldPlan mask;
  TransferTable transfer;
  TransferTable gradient_opacity;
  std::vector<ray::Rgba> label_styles;
  /// The values that can change the picture, ascending and disjoint.
  std::vector<ray::Range> visible;
  /// The least change of value that takes a colour or an opacity from its lowest to its highest.
  double steepest_ramp = INFINITY;
  /// Samples must be exact to a small fraction of a stored number. Set for integrals and values, which have no window
  /// to show what error is harmless. A CT is exempt, as its numbers span thousands.
  bool needs_fractions = false;
};

struct AppearanceOptions {
  /// Steps may share a gradient, and a coarse volume may share a sample.
  bool may_approximate = false;
  /// A projection must find its extreme even beyond the window.
  bool needs_values = false;
};

/// Fills in how a volume's values look, for a resolved scene. `plan.input` is set.
void plan_appearance(VolumePlan& plan, const Scene& scene, const Placement& main, const AppearanceOptions& options);

/// Whether `xray` takes a stack's values as Hounsfield units.
[[nodiscard]] bool is_ct(const Metadata& metadata);

[[nodiscard]] double finest_spacing_mm(const Placement& placement);

/// The `ray::LabelFilter::reach` of a label map, in voxels along each axis.
[[nodiscard]] Vec3 label_filter_reach(const Placement& placement);

inline constexpr ray::Range all_values{-ray::infinity, ray::infinity};

/// The value at which `length` opacity distances of a channel or a fusion stop `alpha` of the light, which must be
/// small. It is at most the top of the window.
[[nodiscard]] float value_with_alpha(const ray::Volume& volume, double alpha, double length);

}  // namespace lamina::detail
