#include "plan/inputs.hpp"

#include <algorithm>
#include <array>

#include "lamina/detail/derived_geometry.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/error.hpp"
#include "lamina/snapshots.hpp"
#include "scene/camera_axes.hpp"

namespace lamina::detail {
namespace {

std::string mask_name(const InputVolume& volume) {
  return volume.role == Role::main ? "the mask" : "the mask of " + volume.name();
}

void require_numbers(const InputStack& input, const std::string& name) {
  if (input.snapshot.voxel_type() == VoxelType::rgb8)
    throw Unsupported(text(name, " has colour voxels; a layer needs one number for each voxel"));
}

void check_voxel_types(const Scene& scene, const InputVolume& volume) {
  const VolumeStyle style = style_of(scene, volume);
  if (style.channel || style.labels || style.fusion)
    require_numbers(volume.image, volume.role == Role::main ? "the channel" : volume.name());
  if (!volume.mask) return;
  require_numbers(*volume.mask, mask_name(volume));
  if (volume.mask->snapshot.extent().depth == 0)
    throw InvalidArgument(text(mask_name(volume), " has no slices, and would hide everything"));
}

// Whether the boxes of two stacks lie apart along an axis of the first.
bool lies_beside(const Placement& own, const Placement& other) {
  const Placement::Bounds bounds = own.grid_bounds();
  const auto corners = other.corners_mm();
  const std::array axes{&Vec3::x, &Vec3::y, &Vec3::z};
  return std::any_of(axes.begin(), axes.end(), [&](double Vec3::*axis) {
    const auto is_below = [&](const Vec3& corner) { return own.to_grid(corner).*axis <= bounds.low.*axis; };
    const auto is_above = [&](const Vec3& corner) { return own.to_grid(corner).*axis >= bounds.high.*axis; };
    return std::all_of(corners.begin(), corners.end(), is_below) ||
           std::all_of(corners.begin(), corners.end(), is_above);
  });
}

}  // namespace

std::string InputVolume::name() const {
  if (role == Role::listed) return text("volumes[", index, "]");
  return role == Role::main ? "the stack" : role == Role::fused ? "the fused stack" : "the label map";
}

std::optional<RigidTransform> transform_of(const Scene& scene, Role role, std::size_t index) {
  if (role != Role::listed) return scene.transform;
  return index < scene.volumes.size() ? scene.volumes[index].transform : std::nullopt;
}

InputStack placed(const Stack& stack, const Snapshot& snapshot, const std::optional<RigidTransform>& transform) {
  const Placement& own = snapshot.placement();
  return {stack, snapshot,
          transform ? std::make_shared<const Placement>(moved_by(own.geometry(), transform), own.extent()) : nullptr,
          diagonal_mm(own)};
}

ContentKey::ContentKey(Scene shown, const InputVolumes& inputs) : scene(std::move(shown)) {
  scene.camera = {};
  scene.size = {};
  for (const auto& [image, mask, role, index] : inputs) {
    stacks.emplace_back(role, false, image.snapshot.id(), image.snapshot.version());
    if (mask) stacks.emplace_back(role, true, mask->snapshot.id(), mask->snapshot.version());
  }
}

InputVolumes take_snapshots(const Stack& stack, const Layers& layers, const Scene& scene) {
  validate(scene);
  if (const std::size_t count = layers.volumes.size() + layers.more_labels.size(); count > max_volumes)
    throw Unsupported(text("there are ", count, " volumes beside the main stack; the limit is ", max_volumes));
  std::vector<Stack> stacks;
  const auto for_each_volume = [&](const auto& visit) {
    visit(stack, layers.mask, Role::main, 0);
    for (std::size_t i = 0; i < layers.volumes.size(); ++i)
      visit(layers.volumes[i].stack, layers.volumes[i].mask, Role::listed, i);
    if (layers.fused) visit(*layers.fused, std::nullopt, Role::fused, 0);
    for (const Stack& map : layers.label_maps()) visit(map, std::nullopt, Role::labels, 0);
  };
  for_each_volume([&](const Stack& image, const std::optional<Stack>& mask, Role /*role*/, std::size_t /*index*/) {
    stacks.push_back(image);
    if (mask) stacks.push_back(*mask);
  });

  const std::vector<Snapshot> snapshots = snapshots_of(stacks);
  auto snapshot = snapshots.begin();
  InputVolumes inputs;
  for_each_volume([&](const Stack& image, const std::optional<Stack>& mask, Role role, std::size_t index) {
    const std::optional<RigidTransform> transform = transform_of(scene, role, index);
    inputs.push_back({placed(image, *snapshot++, transform), std::nullopt, role, index});
    if (mask) inputs.back().mask = placed(*mask, *snapshot++, transform);
    check_voxel_types(scene, inputs.back());
  });
  return inputs;
}

VolumeStyle style_of(const Scene& scene, const InputVolume& volume) {
  switch (volume.role) {
    case Role::listed: return volume.index < scene.volumes.size() ? scene.volumes[volume.index] : VolumeStyle{};
    case Role::fused: return {.fusion = scene.fusion};
    case Role::labels: return {.labels = scene.labels};
    case Role::main: break;
  }
  return {.transform = scene.transform,
          .transfer_function = scene.transfer_function,
          .isosurface = scene.isosurface,
          .window = scene.window,
          .color_map = scene.color_map,
          .channel = scene.channel};
}

Placement::Bounds bounds_of(const InputVolumes& inputs) {
  const Placement& main = inputs.front().image.placement();
  Placement::Bounds bounds = main.grid_bounds();
  for (const InputVolume& volume : inputs) {
    if (volume.role != Role::listed || volume.image.snapshot.extent().depth == 0) continue;
    for (const Vec3& corner : volume.image.placement().corners_mm()) {
      const Vec3 p = main.to_grid(corner);
      // A volume on the same grid must not widen the box by a rounding error.
      constexpr double tolerance = 1e-3;
      for (const auto axis : {&Vec3::x, &Vec3::y, &Vec3::z}) {
        if (p.*axis < bounds.low.*axis - tolerance) bounds.low.*axis = p.*axis;
        if (p.*axis > bounds.high.*axis + tolerance) bounds.high.*axis = p.*axis;
      }
    }
  }
  return bounds;
}

std::optional<Placement> enclosing_box(const InputVolumes& inputs) {
  const Placement& main = inputs.front().image.placement();
  const auto [low, high] = bounds_of(inputs);
  if (low == main.grid_bounds().low && high == main.grid_bounds().high) return std::nullopt;
  const Geometry& own = main.geometry();
  const Vec3 sides = high - low;
  return Placement({{own.spacing_mm.x * sides.x, own.spacing_mm.y * sides.y, own.spacing_mm.z * sides.z},
                    main.to_patient((low + high) / 2),
                    own.x_axis,
                    own.y_axis,
                    own.z_axis},
                   {1, 1, 1});
}

Camera fitted_camera(const Scene& scene, const InputVolumes& inputs) {
  const std::optional<Placement> enclosing = enclosing_box(inputs);
  Camera camera = fitted(scene.camera, enclosing ? *enclosing : inputs.front().image.placement(), scene.size);
  // What is fitted for an extreme camera must still pass `validate`.
  camera.distance_mm = std::min(camera.distance_mm.value(), 1e30);
  camera.height_mm = std::clamp(camera.height_mm.value(), 1e-30, 1e30);
  return camera;
}

std::vector<std::string> find_warnings(const Scene& scene, const InputVolumes& inputs) {
  std::vector<std::string> warnings;
  const auto compare = [&](const InputStack& layer, const std::string& name, const InputVolume& base,
                           bool must_overlap) {
    const std::string& own = base.image.snapshot.metadata().frame_of_reference;
    const std::string& other = layer.snapshot.metadata().frame_of_reference;
    // A transform is the caller's own registration.
    const bool is_registered = !must_overlap && (layer.moved || base.image.moved);
    if (!own.empty() && !other.empty() && own != other && !is_registered) {
      warnings.push_back(text(name, " has another frame of reference than ", base.name(),
                              ", so they may not line up; align them first"));
    }
    if (must_overlap && (lies_beside(base.image.placement(), layer.placement()) ||
                         lies_beside(layer.placement(), base.image.placement())))
      warnings.push_back(text(name, " lies wholly outside ", base.name(), "; check its origin and orientation"));
  };
  std::size_t listed = 0;
  for (const InputVolume& volume : inputs) {
    listed += volume.role == Role::listed ? 1 : 0;
    if (volume.role != Role::main) compare(volume.image, volume.name(), inputs.front(), volume.role != Role::listed);
    if (volume.mask) compare(*volume.mask, mask_name(volume), volume, true);
  }
  // Several label maps may have the same fault.
  warnings.erase(std::unique(warnings.begin(), warnings.end()), warnings.end());
  if (scene.volumes.size() > listed)
    warnings.push_back(text("the scene has styles for ", scene.volumes.size(), " volumes beside the stack, but ",
                            listed, " were given"));
  return warnings;
}

}  // namespace lamina::detail
