#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <stop_token>
#include <vector>

#include "lamina/label_maps.hpp"

// Makes triangle meshes with VTK's flying edges and windowed-sinc filters, and writes them. All functions are safe to
// call from any thread. VTK may use threads of its own.
namespace lamina {

/// A closed surface. Seen from outside, each triangle's corners run counter-clockwise.
struct Mesh {
  /// An isosurface has the label 0.
  LabelInfo info;
  /// In LPS millimetres.
  std::vector<std::array<float, 3>> points_mm;
  std::vector<std::array<std::uint32_t, 3>> triangles;
};

struct SurfaceOptions {
  /// Makes meshes only of these labels; see `choose_labels`.
  std::optional<std::vector<int>> labels;
  /// From 0, which leaves the voxels' steps, to 1. Unset, it is 0.5 for labels and 0.25 for an isosurface.
  std::optional<double> smoothing;
  /// The share of the triangles to remove, from 0 to 0.99. Fewer are removed if the topology would change.
  double decimation = 0;
  /// The most threads to use; 0 stands for `usable_cores()`.
  int threads = 0;
  std::stop_token stop;
};

/// A mesh for each label that has a voxel, in ascending order. Smoothing and decimation keep the voxels' volume.
///
/// Throws `InvalidArgument` for options out of range, `Unsupported` for colour voxels and in a build without VTK, and
/// `Cancelled`.
[[nodiscard]] std::vector<Mesh> label_surfaces(const LabelMaps& maps, const SurfaceOptions& options = {});

/// The surface of all that is at or above a rescaled value, closed at the stack's faces. Throws as `label_surfaces`
/// does, and `InvalidArgument` if no voxel reaches the value.
[[nodiscard]] Mesh isosurface(const Stack& stack, double value, const SurfaceOptions& options = {});

[[nodiscard]] double volume_mm3(const Mesh& mesh);

/// Throws the `InvalidArgument` that the two calls above would throw for these options with any stack.
void check_surface_options(const SurfaceOptions& options);

/// The file that `save_meshes` writes for each mesh. "{name}" and "{label}" in the path's last part give each mesh a
/// file of its own. Throws `InvalidArgument` unless the path ends in .stl, .ply or .glb. Touches no file.
[[nodiscard]] std::vector<std::filesystem::path> mesh_paths(const std::filesystem::path& path,
                                                            std::span<const Mesh> meshes);

/// Writes binary STL, binary PLY with colours, or binary glTF with names and colours, by the path's ending. STL and PLY
/// are in LPS millimetres; glTF is in metres, with the head up. Each file appears whole or not at all. The folder of
/// files for each mesh is made if it is missing.
///
/// Throws as `mesh_paths` does, `InvalidArgument` for no mesh, `Unsupported` past a format's limit, and `FileError`.
void save_meshes(const std::filesystem::path& path, std::span<const Mesh> meshes);

}  // namespace lamina
