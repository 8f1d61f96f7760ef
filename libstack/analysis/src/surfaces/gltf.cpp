#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "lamina/detail/printable.hpp"
#include "surfaces/mesh_geometry.hpp"
#include "surfaces/mesh_writing.hpp"

namespace lamina::detail {
namespace {

// glTF's y is up and its z is the front. This is a rotation, so the triangles still face outwards.
Vec3 to_gltf_axes(const Vec3& lps) { return {lps.x, lps.z, -lps.y}; }

std::array<float, 3> gltf_point(const std::array<float, 3>& point_mm) {
  return to_floats(to_gltf_axes(to_vec3(point_mm)) / 1000);
}

// A material's colour is linear light.
double from_srgb(std::uint8_t level) {
  const double share = level / 255.0;
  return share <= 0.04045 ? share / 12.92 : std::pow((share + 0.055) / 1.055, 2.4);
}

// The JSON chunk. The binary chunk has each mesh's points, normals and triangles in turn.
class GltfDescription {
 public:
  void add(const Mesh& mesh) {
    const std::size_t index = json_["meshes"].size();
    const std::string name = printable(name_of(mesh.info));
    const auto [r, g, b] = color_of(mesh.info);
    json_["scenes"][0]["nodes"].push_back(index);
    json_["nodes"].push_back({{"name", name}, {"mesh", index}});
    json_["materials"].push_back({{"name", name},
                                  {"pbrMetallicRoughness",
                                   {{"baseColorFactor", {from_srgb(r), from_srgb(g), from_srgb(b), 1}},
                                    {"metallicFactor", 0},
                                    {"roughnessFactor", 0.6}}}});
    const nlohmann::json primitive = {{"attributes", {{"POSITION", 3 * index}, {"NORMAL", 3 * index + 1}}},
                                      {"indices", 3 * index + 2},
                                      {"material", index}};
    json_["meshes"].push_back({{"name", name}, {"primitives", nlohmann::json::array({primitive})}});

    std::array<float, 3> low = gltf_point(mesh.points_mm.front());
    std::array<float, 3> high = low;
    for (const std::array<float, 3>& point_mm : mesh.points_mm) {
      const std::array<float, 3> point = gltf_point(point_mm);
      for (int axis = 0; axis < 3; ++axis) {
        low[axis] = std::min(low[axis], point[axis]);
        high[axis] = std::max(high[axis], point[axis]);
      }
    }
    add_accessor(mesh.points_mm.size(), false).update({{"min", low}, {"max", high}});
    add_accessor(mesh.points_mm.size(), false);
    add_accessor(3 * mesh.triangles.size(), true);
    json_["buffers"][0]["byteLength"] = binary_bytes_;
  }

  [[nodiscard]] std::string text() const { return json_.dump(); }
  [[nodiscard]] std::uint64_t binary_bytes() const { return binary_bytes_; }

 private:
  nlohmann::json& add_accessor(std::size_t count, bool is_indices) {
    // OpenGL's numbers for these types and targets.
    constexpr int unsigned_int = 5125;
    constexpr int float32 = 5126;
    constexpr int array_buffer = 34962;
    constexpr int element_array_buffer = 34963;
    const std::uint64_t bytes = count * (is_indices ? 4 : 12);
    json_["accessors"].push_back({{"bufferView", json_["bufferViews"].size()},
                                  {"componentType", is_indices ? unsigned_int : float32},
                                  {"count", count},
                                  {"type", is_indices ? "SCALAR" : "VEC3"}});
    json_["bufferViews"].push_back({{"buffer", 0},
                                    {"byteOffset", binary_bytes_},
                                    {"byteLength", bytes},
                                    {"target", is_indices ? element_array_buffer : array_buffer}});
    binary_bytes_ += bytes;
    return json_["accessors"].back();
  }

  nlohmann::json json_ = {{"asset", {{"version", "2.0"}, {"generator", "Lamina"}}}, {"scene", 0}};
  std::uint64_t binary_bytes_ = 0;
};

}  // namespace

void write_gltf(BinaryWriter& out, std::span<const Mesh* const> meshes) {
  GltfDescription description;
  for (const Mesh* mesh : meshes) description.add(*mesh);
  std::string json = description.text();
  json.resize((json.size() + 3) / 4 * 4, ' ');
  constexpr std::uint64_t header_bytes = 12 + 8 + 8;
  const std::uint64_t total_bytes = header_bytes + json.size() + description.binary_bytes();
  if (total_bytes > UINT32_MAX)
    throw Unsupported("a glTF file holds at most 4 GiB; decimate the surfaces, or write PLY");

  constexpr std::uint32_t version = 2;
  out.add_text("glTF");
  out.add(version, static_cast<std::uint32_t>(total_bytes), static_cast<std::uint32_t>(json.size()));
  out.add_text("JSON" + json);
  out.add(static_cast<std::uint32_t>(description.binary_bytes()), std::array{'B', 'I', 'N', '\0'});
  for (const Mesh* mesh : meshes) {
    for (const std::array<float, 3>& point_mm : mesh->points_mm) out.add(gltf_point(point_mm));
    for (const Vec3& area : point_area_vectors(*mesh)) out.add(to_floats(to_gltf_axes(unit_normal(area))));
    for (const auto& triangle : mesh->triangles) out.add(triangle);
  }
}

}  // namespace lamina::detail
