// Handlers that measure voxel values: at a point, under a pixel, or in an ellipse.
#include <algorithm>
#include <cmath>
#include <optional>
#include <span>

#include "lamina/detail/cancellation.hpp"
#include "lamina/detail/voxel_values.hpp"
#include "lamina/pyramid.hpp"
#include "requests/ellipse_statistics.hpp"
#include "requests/handlers.hpp"
#include "requests/shown_point.hpp"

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

struct VoxelReading {
  /// A number or a colour. Null outside the stack, and for padding.
  Json value;
  bool is_padding = false;
};

VoxelReading read_voxel(const std::optional<Stack>& whole, const Vec3& point_mm, const std::stop_token& stop) {
  const std::optional<Stack> stack = voxels_around(whole, {point_mm}, stop);
  if (!stack) return {};
  const Snapshot snapshot = stack->snapshot();
  const std::optional<Index> voxel = snapshot.placement().voxel_at(point_mm);
  if (!voxel) return {};
  if (detail::is_padding(snapshot, detail::stored_number(snapshot, *voxel), voxel->z)) return {.is_padding = true};
  if (snapshot.voxel_type() != VoxelType::rgb8) return {snapshot.value(*voxel)};
  const Rgb8 color = snapshot.color(*voxel);
  return {Json::array({color.r, color.g, color.b})};
}

Json values_at(const LoadedContent& loaded, const Vec3& point_mm, const std::stop_token& stop) {
  const auto values_of = [&](std::span<const VolumeLayer> volumes) {
    Json values = Json::array();
    for (const VolumeLayer& volume : volumes) values.push_back(read_voxel(volume.stack, point_mm, stop).value);
    return values;
  };
  // Where labels overlap, the later map is drawn on top.
  Json label;
  for (const Stack& map : loaded.layers.label_maps()) {
    const Json own = read_voxel(map, point_mm, stop).value;
    if (label.is_null() || own > 0) label = own;
  }
  const VoxelReading main = read_voxel(loaded.stack, point_mm, stop);
  return {{"position_mm", point_mm},
          {"value", main.value},
          {"is_padding", main.is_padding},
          {"more_values", values_of(loaded.more_channels())},
          {"label", label},
          {"fused_value", read_voxel(loaded.layers.fused, point_mm, stop).value},
          {"more_fused_values", values_of(loaded.more_fused())}};
}

Json statistics_json(const std::optional<Stack>& whole, const Ellipse& ellipse, const std::stop_token& stop) {
  const std::optional<Stack> stack = voxels_around(whole, ellipse, stop);
  const EllipseStatistics found = stack ? statistics_in(stack->snapshot(), ellipse) : EllipseStatistics{};
  if (found.weight == 0) return {};
  return {{"mean", found.mean}, {"deviation", found.deviation}, {"least", found.min}, {"greatest", found.max}};
}

}  // namespace

Response probe(ServerContext& context, const Request& request) {
  return {values_at(context.load_content(request), request.fields.point("point_mm"), request.stop)};
}

Response pick_pixel(ServerContext& context, const Request& request) {
  const LoadedContent loaded = context.load_content(request);
  const Scene scene = loaded.drawn_scene(scene_from_json(request.fields.object("scene").dump()));
  const std::optional<Vec3> point_mm =
      shown_point(loaded.stack, scene, loaded.drawn_layers(), request.fields.integer("x", 0, max_picture_side),
                  request.fields.integer("y", 0, max_picture_side), request.stop);
  return {point_mm ? values_at(loaded, *point_mm, request.stop) : Json()};
}

Response measure_ellipses(ServerContext& context, const Request& request) {
  const LoadedContent loaded = context.load_content(request);
  Json results = Json::array();
  for (const detail::JsonFields& fields : request.fields.objects("ellipses", max_ellipses)) {
    detail::check_not_stopped(request.stop);
    const Ellipse ellipse{fields.point("center_mm"), fields.point("first_mm"), fields.point("second_mm")};
    const auto statistics_of = [&](std::span<const VolumeLayer> volumes) {
      Json all = Json::array();
      for (const VolumeLayer& volume : volumes) all.push_back(statistics_json(volume.stack, ellipse, request.stop));
      return all;
    };
    results.push_back({{"volume", statistics_json(loaded.stack, ellipse, request.stop)},
                       {"more_channels", statistics_of(loaded.more_channels())},
                       {"fused", statistics_json(loaded.layers.fused, ellipse, request.stop)},
                       {"more_fused", statistics_of(loaded.more_fused())}});
  }
  return {results};
}

}  // namespace lamina::viewer
