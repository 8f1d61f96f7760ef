#include "commands/straightened_picture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "lamina/annotations.hpp"
#include "lamina/picture.hpp"

namespace lamina::cli {
namespace {

constexpr int picture_width = 1200;
constexpr int min_view_height = 120;
constexpr int max_view_height = 800;
constexpr int max_section_side = 400;
constexpr int section_gap = 4;
constexpr Size tick_size{2, 12};

}  // namespace

Bitmap straightened_picture(const Stack& straight, double length_mm, Scene look, int sections, int threads) {
  const Renderer renderer({.backend = Backend::cpu, .threads = threads});
  const auto draw = [&](Size size, const Camera& camera, const Annotations& annotations) {
    look.size = size;
    look.camera = camera;
    Bitmap part = draw_picture(renderer, straight, look).picture;
    annotate(part, annotations, straight, look);
    return part;
  };
  const auto distance_text = [&](double mm) {
    if (!straight.metadata().has_spacing) return fmt::format("{:.0f} px", mm);
    return length_mm < 1 ? fmt::format("{:.1f} µm", mm * 1000) : fmt::format("{:.{}f} mm", mm, length_mm < 10 ? 2 : 1);
  };

  const double width_mm = straight.extent().width * straight.placement().spacing_mm().x;
  const double pixel_mm = std::max(length_mm / picture_width, width_mm / max_view_height);
  const int view_height = std::max(min_view_height, static_cast<int>(std::lround(width_mm / pixel_mm)));
  const int side = sections > 0 ? std::min(max_section_side, picture_width / sections - section_gap) : 0;
  Bitmap picture =
      detail::filled_bitmap({picture_width, view_height + (sections > 0 ? section_gap + side : 0)}, {0, 0, 0, 255});
  const Camera along{.projection = Projection::orthographic,
                     .direction = {0, 1, 0},
                     .up = {1, 0, 0},
                     .target_mm = Vec3{0, 0, -length_mm / 2},
                     .height_mm = view_height * pixel_mm};
  detail::paste(
      picture,
      draw({picture_width, view_height}, along, {.scale_bar = true, .caption = "Length " + distance_text(length_mm)}),
      0, 0);

  const Bitmap tick = detail::filled_bitmap(tick_size, {255, 200, 0, 255});
  look.slab = {};
  for (int i = 0; i < sections; ++i) {
    const double share = (i + 0.5) / sections;
    Camera across{.target_mm = Vec3{0, 0, -share * length_mm}, .height_mm = width_mm};
    across.look_at_plane("axial");
    detail::paste(picture,
                  draw({side, side}, across, {.scale_bar = i == 0, .caption = distance_text(share * length_mm)}),
                  static_cast<int>(share * picture_width) - side / 2, view_height + section_gap);
    const double tick_x = picture_width / 2.0 + (share - 0.5) * length_mm / pixel_mm;
    detail::paste(picture, tick, static_cast<int>(std::lround(tick_x)) - tick_size.width / 2,
                  view_height + section_gap - tick_size.height);
  }
  return picture;
}

}  // namespace lamina::cli
