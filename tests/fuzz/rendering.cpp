#include "rendering.hpp"

#include "fuzz.hpp"
#include "lamina/pick.hpp"
#include "lamina/presets.hpp"
#include "lamina/renderer.hpp"

namespace lamina::fuzz {
namespace {

// Half of it is empty, so that there is space to skip.
Stack make_steps(int lowest, int step, const Geometry& geometry, const Metadata& metadata) {
  const Extent extent{20, 6, 5};
  Stack stack = Stack::allocate(VoxelType::int16, extent, geometry, metadata);
  Edit edit = stack.edit();
  for (int z = 0; z < extent.depth; ++z) {
    auto* voxels = reinterpret_cast<std::int16_t*>(edit.bytes(z).data());
    for (int i = 0; i < extent.width * extent.height; ++i)
      voxels[i] = static_cast<std::int16_t>(lowest + (i % extent.width < 10 ? 0 : (i + z) % 7 * step));
  }
  return stack;
}

}  // namespace

const Stack& small_scan() {
  static const Stack stack = make_steps(-1000, 350, {{1, 2, 3}, {-10, -5, -6}}, {.modality = "CT"});
  return stack;
}

const Stack& small_labels() {
  static const Stack stack = make_steps(0, 1, {{1, 1, 2}, {-12, -3, -4}}, {});
  return stack;
}

Scene with_small_workload(Scene given) {
  given.size = {shrunk(given.size.width, 5, max_picture_side), shrunk(given.size.height, 3, max_picture_side)};
  given.cinematic.samples = shrunk(given.cinematic.samples, 2, max_cinematic_samples);
  // A step of 1e-5 mm or less stays, so that its refusal is tested.
  if (given.step_mm && *given.step_mm > 1e-5) given.step_mm = std::max(*given.step_mm, 0.25);
  return given;
}

void round_trip_and_render(const Scene& given, const Layers& layers) {
  const std::string json = to_json(given);
  require(scene_from_json(json) == given, "JSON gives a scene back exactly", json);
  static const Renderer renderer({.backend = Backend::cpu, .threads = 1});
  const Scene quick = with_small_workload(given);
  if (!succeeds([&] { static_cast<void>(renderer.render(small_scan(), quick, {.layers = layers}).pixels()); })) return;
  succeeds([&] { static_cast<void>(pick(small_scan(), quick, 0, 0, layers)); });
  validate(resolved(quick, small_scan(), layers));
}

}  // namespace lamina::fuzz
