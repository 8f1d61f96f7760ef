// The C API for scenes.
#include "boundary.hpp"
#include "handles.hpp"
#include "lamina/scene_bounds.hpp"

namespace {

template <class Aim>
lamina_status create_slice_scene(const lamina_scene* base, lamina_scene** scene, const Aim& aim) {
  return c::create(scene, [&] {
    lamina::Scene own = LAMINA_REQUIRED(base)->scene;
    own.mode = lamina::Mode::slice;
    aim(own);
    lamina::validate(own);
    return own;
  });
}

}  // namespace

lamina_status lamina_scene_preset(const char* name, lamina_scene** scene) {
  return c::create(scene, [&] { return lamina::preset(LAMINA_REQUIRED(name)); });
}

lamina_status lamina_scene_for_stack(const lamina_stack* stack, lamina_scene** scene) {
  return c::create(scene, [&] { return lamina::default_scene(LAMINA_REQUIRED(stack)->stack.metadata()); });
}

lamina_status lamina_scene_opening(const lamina_stack* stack, lamina_scene** scene) {
  return c::create(scene, [&] { return lamina::opening_scene(LAMINA_REQUIRED(stack)->stack.metadata()); });
}

lamina_status lamina_scene_from_json(const lamina_scene* base, const char* json, lamina_scene** scene) {
  return c::create(scene, [&] {
    return lamina::scene_from_json(LAMINA_REQUIRED(json), base != nullptr ? base->scene : lamina::Scene{});
  });
}

lamina_status lamina_scene_look_from(const lamina_scene* base, const char* view, lamina_scene** scene) {
  return c::create(scene, [&] {
    lamina::Scene turned = LAMINA_REQUIRED(base)->scene;
    turned.camera.look_from(lamina::parse_view(LAMINA_REQUIRED(view)));
    return turned;
  });
}

lamina_status lamina_scene_look_at_plane(const lamina_scene* base, const char* plane, const double normal[3],
                                         lamina_scene** scene) {
  return create_slice_scene(base, scene, [&](lamina::Scene& own) {
    plane != nullptr ? own.camera.look_at_plane(plane) : own.camera.look_at_plane(c::vec_of(LAMINA_REQUIRED(normal)));
  });
}

lamina_status lamina_scene_move_to(const lamina_scene* base, const lamina_stack* stack, double position_mm,
                                   lamina_scene** scene) {
  return create_slice_scene(base, scene, [&](lamina::Scene& own) {
    own.camera.move_to(enclosing_placement(LAMINA_REQUIRED(stack)->stack, own), position_mm);
  });
}

lamina_status lamina_scene_look_at_slice(const lamina_scene* base, const lamina_stack* stack, int32_t z,
                                         lamina_scene** scene) {
  return create_slice_scene(base, scene, [&](lamina::Scene& own) {
    own.camera.look_at_slice(LAMINA_REQUIRED(stack)->stack.placement(), z);
    if (own.transform) own.camera.follow(*own.transform);
  });
}

lamina_status lamina_scene_orbit(const lamina_scene* base, double azimuth_deg, double elevation_deg, double roll_deg,
                                 lamina_scene** scene) {
  return c::create(scene, [&] {
    lamina::Scene turned = LAMINA_REQUIRED(base)->scene;
    turned.camera.orbit(azimuth_deg, elevation_deg, roll_deg);
    lamina::validate(turned);
    return turned;
  });
}

lamina_status lamina_scene_to_json(const lamina_scene* scene, char** json) {
  return c::guarded([&] {
    LAMINA_REQUIRED(json);
    *json = c::new_text(lamina::to_json(LAMINA_REQUIRED(scene)->scene)).release();
  });
}

void lamina_scene_release(lamina_scene* scene) { delete scene; }
