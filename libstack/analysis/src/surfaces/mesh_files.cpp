// Names the files of meshes, and writes STL and PLY.

#include <algorithm>
#include <map>

#include "lamina/detail/ascii.hpp"
#include "lamina/detail/printable.hpp"
#include "lamina/detail/text.hpp"
#include "surfaces/mesh_geometry.hpp"
#include "surfaces/mesh_writing.hpp"

namespace lamina {
namespace {

namespace fs = std::filesystem;
using detail::BinaryWriter;
using detail::text;
using MeshList = std::span<const Mesh* const>;

// The size of `Mesh::points_mm` or `Mesh::triangles` in all meshes together.
template <class Member>
std::uint32_t total_size(MeshList meshes, Member member) {
  std::uint64_t count = 0;
  for (const Mesh* mesh : meshes) count += (mesh->*member).size();
  if (count > INT32_MAX)
    throw Unsupported(text("a file holds at most ", INT32_MAX, " triangles; decimate the surfaces"));
  return static_cast<std::uint32_t>(count);
}

void write_stl(BinaryWriter& out, MeshList meshes) {
  // 3D Slicer reads the coordinate system from here.
  std::string header = "Lamina. SPACE=LPS, in millimetres";
  header.resize(80, ' ');
  out.add_text(header);
  out.add(total_size(meshes, &Mesh::triangles));
  for (const Mesh* mesh : meshes) {
    const auto& points = mesh->points_mm;
    for (const auto& triangle : mesh->triangles) {
      out.add(std::array{detail::to_floats(detail::unit_normal(detail::area_vector(*mesh, triangle))),
                         points[triangle[0]], points[triangle[1]], points[triangle[2]]},
              std::uint16_t{0});
    }
  }
}

void write_ply(BinaryWriter& out, MeshList meshes) {
  out.add_text("ply\nformat binary_little_endian 1.0\ncomment SPACE=LPS\nelement vertex " +
               std::to_string(total_size(meshes, &Mesh::points_mm)) +
               "\nproperty float x\nproperty float y\nproperty float z\n"
               "property uchar red\nproperty uchar green\nproperty uchar blue\nelement face " +
               std::to_string(total_size(meshes, &Mesh::triangles)) +
               "\nproperty list uchar int vertex_indices\nend_header\n");
  for (const Mesh* mesh : meshes) {
    const Rgb8 color = color_of(mesh->info);
    for (const std::array<float, 3>& point : mesh->points_mm) out.add(point, color);
  }
  std::uint32_t first = 0;
  for (const Mesh* mesh : meshes) {
    for (const auto& [a, b, c] : mesh->triangles) out.add(std::uint8_t{3}, std::array{first + a, first + b, first + c});
    first += mesh->points_mm.size();
  }
}

auto mesh_writer_for(const fs::path& path) {
  const std::string extension = detail::lower_case(path.extension().native());
  if (extension != ".stl" && extension != ".ply" && extension != ".glb")
    throw InvalidArgument("surfaces are written as STL, PLY or glTF; end the name in .stl, .ply or .glb");
  return extension == ".stl" ? write_stl : extension == ".ply" ? write_ply : detail::write_gltf;
}

// A name from a file must not lead out of the folder, hide the file, or be too long for one.
std::string file_name_of(const LabelInfo& label) {
  constexpr std::size_t longest = 100;
  std::string name = detail::printable(name_of(label).substr(0, longest));
  std::ranges::replace_if(
      name, [](char c) { return std::string_view("/\\:*?\"<>|{} ").find(c) != std::string_view::npos; }, '_');
  if (name.starts_with('.') || name.starts_with('-')) name.front() = '_';
  return name;
}

void check_mesh(const Mesh& mesh) {
  const auto has_points = [&](const auto& triangle) { return std::ranges::max(triangle) < mesh.points_mm.size(); };
  if (mesh.triangles.empty() || !std::ranges::all_of(mesh.triangles, has_points))
    throw InvalidArgument(
        text("the mesh of ", detail::quoted_text(name_of(mesh.info)), " has no triangle, or lacks a triangle's point"));
}

}  // namespace

std::vector<fs::path> mesh_paths(const fs::path& path, std::span<const Mesh> meshes) {
  mesh_writer_for(path);
  std::map<std::string, int> uses;
  for (const Mesh& mesh : meshes) ++uses[detail::lower_case(file_name_of(mesh.info))];
  std::vector<fs::path> paths;
  for (const Mesh& mesh : meshes) {
    const std::string label = std::to_string(mesh.info.label);
    std::string name = file_name_of(mesh.info);
    if (uses.at(detail::lower_case(name)) > 1) {
      // The longer name may be another label's own.
      do {
        name += "_" + label;
      } while (uses.contains(detail::lower_case(name)));
    }
    paths.push_back(path.parent_path() /
                    detail::replaced_all(detail::replaced_all(path.filename(), "{label}", label), "{name}", name));
  }
  return paths;
}

void save_meshes(const fs::path& path, std::span<const Mesh> meshes) {
  const auto write = mesh_writer_for(path);
  if (meshes.empty()) throw InvalidArgument("there is no surface to write, as no voxel has a label that was asked for");
  std::ranges::for_each(meshes, check_mesh);
  const std::vector<fs::path> paths = mesh_paths(path, meshes);
  std::map<fs::path, std::vector<const Mesh*>> files;
  for (std::size_t i = 0; i < meshes.size(); ++i) files[paths[i]].push_back(&meshes[i]);
  // A failure here shows when the first file is opened.
  if (std::error_code ignored; paths.front().filename() != path.filename())
    create_directories(path.parent_path(), ignored);
  for (const auto& [file, own] : files) {
    BinaryWriter out(file);
    write(out, own);
    out.commit();
  }
}

}  // namespace lamina
