// The C API for the surfaces of labels and of an isovalue.
#include "lamina/surfaces.hpp"

#include "arguments.hpp"
#include "stop.hpp"

struct lamina_surfaces {  // NOLINT(readability-identifier-naming): lamina.h names it.
  std::vector<lamina::Mesh> meshes;
};

namespace lamina::c {
namespace {

template <class Make>
lamina_status create_surfaces(const lamina_surface_options* options, lamina_surfaces** surfaces, const Make& make) {
  return create(surfaces, [&] {
    const lamina_surface_options given = read_struct(options);
    const StopScope stop(given.stop);
    return make(SurfaceOptions{label_list(given.labels, given.label_count),
                               given.has_smoothing != 0 ? std::optional(given.smoothing) : std::nullopt,
                               given.decimation, given.threads, stop.token});
  });
}

}  // namespace
}  // namespace lamina::c

lamina_status lamina_surfaces_of_labels(const lamina_stack* const* maps, int32_t map_count,
                                        const lamina_surface_options* options, lamina_surfaces** surfaces) {
  return c::create_surfaces(options, surfaces, [&](const lamina::SurfaceOptions& own) {
    return lamina::label_surfaces(c::stacks_of(maps, "maps", map_count, "map_count"), own);
  });
}

lamina_status lamina_surfaces_of_isovalue(const lamina_stack* stack, double value,
                                          const lamina_surface_options* options, lamina_surfaces** surfaces) {
  return c::create_surfaces(options, surfaces, [&](const lamina::SurfaceOptions& own) {
    std::vector<lamina::Mesh> meshes;
    meshes.push_back(lamina::isosurface(LAMINA_REQUIRED(stack)->stack, value, own));
    return meshes;
  });
}

lamina_status lamina_surfaces_get_count(const lamina_surfaces* surfaces, int32_t* mesh_count) {
  return c::guarded(
      [&] { *LAMINA_REQUIRED(mesh_count) = static_cast<int32_t>(LAMINA_REQUIRED(surfaces)->meshes.size()); });
}

lamina_status lamina_surfaces_get_mesh(const lamina_surfaces* surfaces, int32_t index, lamina_mesh* mesh) {
  return c::guarded([&] {
    const lamina::Mesh& own = c::item_at(LAMINA_REQUIRED(surfaces)->meshes, index, "mesh");
    c::write_struct(mesh, {.name = own.info.name.c_str(),
                           .label = own.info.label,
                           .color = c::packed_color(color_of(own.info)),
                           .points_mm = reinterpret_cast<const float*>(own.points_mm.data()),
                           .triangles = reinterpret_cast<const uint32_t*>(own.triangles.data()),
                           .point_count = own.points_mm.size(),
                           .triangle_count = own.triangles.size(),
                           .volume_ml = volume_mm3(own) / 1000});
  });
}

lamina_status lamina_surfaces_save(const lamina_surfaces* surfaces, const char* path) {
  return c::guarded([&] { lamina::save_meshes(LAMINA_REQUIRED(path), LAMINA_REQUIRED(surfaces)->meshes); });
}

void lamina_surfaces_release(lamina_surfaces* surfaces) { delete surfaces; }
