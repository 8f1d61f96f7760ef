// The C API for renderers.
#include "arguments.hpp"
#include "boundary.hpp"
#include "handles.hpp"
#include "lamina/table_mask.hpp"
#include "stop.hpp"

namespace {

std::vector<lamina::XrayPose> poses_of(const lamina_frame_options& options) {
  c::check_array(options.poses_mm, "poses_mm", options.pose_count, "pose_count", lamina::max_poses);
  std::vector<lamina::XrayPose> poses(options.pose_count);
  const double* xyz = options.poses_mm;
  for (lamina::XrayPose& pose : poses) {
    pose = {c::vec_of(xyz), c::vec_of(xyz + 3), c::vec_of(xyz + 6), c::vec_of(xyz + 9)};
    xyz += LAMINA_POSE_DOUBLES;
  }
  return poses;
}

}  // namespace

lamina_status lamina_c_arm_get_pose(const lamina_c_arm* arm, double pose_mm[LAMINA_POSE_DOUBLES]) {
  return c::guarded([&] {
    const lamina_c_arm given = c::read_struct(arm);
    lamina::CArm own{c::vec_of(given.isocenter_mm), given.primary_angle_deg, given.secondary_angle_deg};
    if (given.source_to_isocenter_mm != 0) own.source_to_isocenter_mm = given.source_to_isocenter_mm;
    if (given.source_to_detector_mm != 0) own.source_to_detector_mm = given.source_to_detector_mm;
    if (given.pixel_mm != 0) own.pixel_mm = given.pixel_mm;
    const lamina::XrayPose pose = lamina::pose_of(own);
    c::set_vec(LAMINA_REQUIRED(pose_mm), pose.source_mm);
    c::set_vec(pose_mm + 3, pose.detector_center_mm);
    c::set_vec(pose_mm + 6, pose.column_step_mm);
    c::set_vec(pose_mm + 9, pose.row_step_mm);
  });
}

lamina_status lamina_scene_resolve(const lamina_scene* base, const lamina_stack* stack,
                                   const lamina_frame_options* options, lamina_scene** scene) {
  return c::create(scene, [&] {
    return lamina::resolved(LAMINA_REQUIRED(base)->scene, LAMINA_REQUIRED(stack)->stack,
                            c::layers_of(c::read_struct(options)));
  });
}

lamina_status lamina_table_mask(const lamina_stack* ct, int32_t threads, lamina_stack** mask) {
  return c::create(mask, [&] { return lamina::table_mask(LAMINA_REQUIRED(ct)->stack, threads); });
}

lamina_status lamina_renderer_create(const lamina_renderer_options* options, lamina_renderer** renderer) {
  return c::create(renderer, [&] {
    const lamina_renderer_options given = c::read_struct(options);
    return lamina::Renderer({c::enum_of(given.backend, lamina::Backend::reference, "back end"),
                             given.device != nullptr ? std::optional(given.device->device) : std::nullopt,
                             c::enum_of(given.strategy, lamina::Strategy::batch, "strategy"), given.threads});
  });
}

lamina_status lamina_renderer_get_backend(const lamina_renderer* renderer, int32_t* backend, const char** reason) {
  return c::guarded([&] {
    const lamina::Backend own = LAMINA_REQUIRED(renderer)->renderer.backend();
    if (backend != nullptr) *backend = static_cast<int32_t>(own);
    if (reason != nullptr) *reason = renderer->renderer.reason().c_str();
  });
}

lamina_status lamina_renderer_upload(lamina_renderer* renderer, const lamina_stack* stack, uint64_t* bytes_in) {
  return c::guarded([&] {
    const auto report = LAMINA_REQUIRED(renderer)->renderer.upload(LAMINA_REQUIRED(stack)->stack);
    if (bytes_in != nullptr) *bytes_in = report ? report->bytes_in : 0;
  });
}

void lamina_renderer_release(lamina_renderer* renderer) { delete renderer; }

lamina_status lamina_render(lamina_renderer* renderer, const lamina_stack* stack, const lamina_scene* scene,
                            const lamina_frame_options* options, lamina_frame** frame) {
  return c::create(frame, [&] {
    const lamina_frame_options given = c::read_struct(options);
    const c::StopScope stop(given.stop);
    const auto [width, height] = LAMINA_REQUIRED(scene)->scene.size;
    const std::vector<lamina::XrayPose> poses = poses_of(given);
    const std::size_t pixels = std::max<std::size_t>(poses.size(), 1) * width * height;
    const lamina::FrameOptions own{
        .layers = c::layers_of(given),
        .depth = given.depth != 0,
        .stop = stop.token,
        .refine = given.refine != nullptr ? std::optional(given.refine->frame) : std::nullopt,
        .far_depth_mm = {given.far_depth_mm, given.far_depth_mm != nullptr ? pixels : 0},
        .values = given.values != 0,
        .poses = poses,
        .previous = given.previous != nullptr ? std::optional(given.previous->frame) : std::nullopt};
    const lamina::Renderer& drawing = LAMINA_REQUIRED(renderer)->renderer;
    return lamina_frame{drawing.render(LAMINA_REQUIRED(stack)->stack, scene->scene, own), drawing.device(),
                        given.pose_count};
  });
}
