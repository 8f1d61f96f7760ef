#pragma once

#include <span>

#include "lamina/surfaces.hpp"

// The only code that uses VTK.
namespace lamina::detail {

/// The surface at which a field crosses a level, with points in the field's voxels. It is closed if the field is below
/// the level on all its faces. `smoothing` is as in `SurfaceOptions`, and moves no point past the centre of a voxel.
[[nodiscard]] Mesh contour(std::span<std::uint8_t> field, Extent extent, double level, double smoothing);
[[nodiscard]] Mesh contour(std::span<float> field, Extent extent, double level, double smoothing);

/// Removes that share of the triangles, or as many as keep the topology.
void decimate(Mesh& mesh, double share);

/// Throws `Unsupported` in a build without VTK, as the calls above do.
void check_has_filters();

}  // namespace lamina::detail
