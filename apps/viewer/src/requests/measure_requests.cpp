// Handlers that measure voxel values: at a point, under a pixel, or in an ellipse.
#include "lamina/detail/cancellation.hpp"
#include "lamina/pick.hpp"
#include "lamina/pyramid.hpp"
#include "requests/ellipse_statistics.hpp"
#include "requests/handlers.hpp"

namespace lamina::viewer {
namespace {

constexpr std::size_t max_ellipses = 1000;
constexpr std::int64_t max_measured_voxels = 1 << 26;

// Of a pyramid, the voxels of level 0 around an ellipse; unset if they are too many. Any other stack is returned whole.
std::optional<Stack> voxels_around(const std::optional<Stack>& stack, const Ellipse& ellipse,
                                   const std::stop_token& stop) {
  if (!stack || !stack->pyramid()) return stack;
  const Placement placement = stack->placement();
  const Vec3 center = placement.to_grid(ellipse.center_mm);
  const Vec3 a = placement.to_grid_direction(ellipse.first_mm);
  const Vec3 b = placement.to_grid_direction(ellipse.second_mm);
  const auto along = [&](double Vec3::*axis, int size) {
    const auto end = [&](double side) {
      const double place = std::floor(center.*axis + side * std::hypot(a.*axis, b.*axis) + 0.5);
      return static_cast<int>(std::fmax(0.0, std::fmin(place, size - 1.0)));
    };
    return SliceRange{end(-1), std::max(1, end(1) - end(-1) + 1)};
  };
  const SliceRange x = along(&Vec3::x, placement.extent().width);
  const SliceRange y = along(&Vec3::y, placement.extent().height);
  const SliceRange z = along(&Vec3::z, placement.extent().depth);
  const Box box{{x.first, y.first, z.first}, {x.count, y.count, z.count}};
  if (box.extent.voxel_count() > max_measured_voxels) return std::nullopt;
  return stack->pyramid()->read({0, box}, 0, stop);
}

// A number, a colour, or null outside the stack.
Json value_at(const std::optional<Stack>& whole, const Vec3& point_mm, const std::stop_token& stop) {
  const std::optional<Stack> stack = voxels_around(whole, {point_mm}, stop);
  if (!stack) return {};
  const Snapshot snapshot = stack->snapshot();
  const std::optional<Index> voxel = snapshot.placement().voxel_at(point_mm);
  if (!voxel) return {};
  if (snapshot.voxel_type() != VoxelType::rgb8) return snapshot.value(*voxel);
  const Rgb8 color = snapshot.color(*voxel);
  return {color.r, color.g, color.b};
}

Json statistics_json(const std::optional<Stack>& whole, const Ellipse& ellipse, const std::stop_token& stop) {
  const std::optional<Stack> stack = voxels_around(whole, ellipse, stop);
  const Statistics found = stack ? statistics_in(stack->snapshot(), ellipse) : Statistics{};
  if (found.count == 0) return {};
  return {{"mean", found.mean}, {"deviation", found.deviation}, {"least", found.min}, {"greatest", found.max}};
}

}  // namespace

Response probe(ServerContext& context, const Request& request) {
  const auto [stack, layers, warnings] = context.load_content(request);
  const Vec3 point_mm = request.fields.point("point_mm");
  Json more_values = Json::array();
  for (const VolumeLayer& channel : layers.volumes)
    more_values.push_back(value_at(channel.stack, point_mm, request.stop));
  return {{{"position_mm", point_mm},
           {"more_values", more_values},
           {"value", value_at(stack, point_mm, request.stop)},
           {"label", value_at(layers.labels, point_mm, request.stop)},
           {"fused_value", value_at(layers.fused, point_mm, request.stop)}}};
}

Response pick_pixel(ServerContext& context, const Request& request) {
  const auto [stack, layers, warnings] = context.load_content(request);
  const std::optional<Pick> found =
      pick(stack, scene_from_json(request.fields.object("scene").dump()),
           request.fields.integer("x", 0, max_picture_side), request.fields.integer("y", 0, max_picture_side), layers);
  if (!found) return {};
  return {{{"position_mm", found->position_mm},
           {"value", found->value},
           {"more_values", found->volume_values},
           {"label", found->label},
           {"fused_value", found->fused_value ? Json(*found->fused_value) : Json()}}};
}

Response measure_ellipses(ServerContext& context, const Request& request) {
  const auto [stack, layers, warnings] = context.load_content(request);
  Json results = Json::array();
  for (const detail::JsonFields& fields : request.fields.objects("ellipses", max_ellipses)) {
    detail::check_not_stopped(request.stop);
    const Ellipse ellipse{fields.point("center_mm"), fields.point("first_mm"), fields.point("second_mm")};
    Json more_channels = Json::array();
    for (const VolumeLayer& channel : layers.volumes)
      more_channels.push_back(statistics_json(channel.stack, ellipse, request.stop));
    results.push_back({{"volume", statistics_json(stack, ellipse, request.stop)},
                       {"more_channels", more_channels},
                       {"fused", statistics_json(layers.fused, ellipse, request.stop)}});
  }
  return {results};
}

}  // namespace lamina::viewer
