#include "lamina/annotations.hpp"

#include <algorithm>
#include <array>
#include <numbers>
#include <utility>

#include "annotating.hpp"
#include "color_scales.hpp"
#include "lamina/detail/round_numbers.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/presets.hpp"
#include "pixels.hpp"

namespace lamina {
namespace {

using detail::Canvas;
using detail::text;

std::string length_text(double mm) {
  if (mm < 0.999e-3) return text(mm * 1e6, " nm");
  return mm < 0.999 ? text(mm * 1e3, " µm") : text(mm, " mm");
}

bool has_detector(const Scene& scene) { return scene.mode == Mode::xray && scene.xray_pose; }

// Draws the caption, orientation letters, scale bar and colour bars. The layout is in ems, which grow with the picture.
class Annotator {
 public:
  Annotator(Bitmap& picture, int em) : size_(picture.size), em_(em), canvas_(picture, em) {}

  void caption(std::string_view label) { canvas_.draw_text(label, em_ / 2, em_, 0); }

  void orientation(const CameraAxes& axes) {
    canvas_.draw_text(orientation_letters(-axes.right), em_ / 2, size_.height / 2, 0);
    canvas_.draw_text(orientation_letters(axes.right), size_.width - em_ / 2, size_.height / 2, 1);
    canvas_.draw_text(orientation_letters(axes.up), size_.width / 2, em_, 0.5);
    canvas_.draw_text(orientation_letters(-axes.up), size_.width / 2, size_.height - em_, 0.5);
  }

  // `voxel_mm` is set if the true spacing is unknown. The bar is then labelled in voxels.
  void scale_bar(const Scene& scene, std::optional<double> voxel_mm) {
    const auto [pixel_mm, place] = detail::pixel_scale(scene);
    // An eye at the target has no scale.
    if (pixel_mm <= 0) return;
    const double count = detail::round_number_below(0.3 * size_.width * pixel_mm / voxel_mm.value_or(1));
    const double bar_mm = count * voxel_mm.value_or(1);
    const std::string label = (voxel_mm ? text(count, count == 1 ? " voxel" : " voxels") : length_text(bar_mm)) + place;
    // A long label must pass above the orientation letter in the middle.
    const int lift = canvas_.width_of(label) + 3 * em_ / 2 > size_.width / 2 ? em_ / 2 : 0;
    const Rect bar{em_ / 2, size_.height - em_ - lift, static_cast<int>(std::lround(bar_mm / pixel_mm)),
                   std::max(2, em_ / 5)};
    canvas_.draw_bar(bar);
    canvas_.draw_text(label, bar.x, bar.y - em_ * 3 / 4, 0);
  }

  // The bar lies above the orientation letter on its side. Further bars stand in columns towards the middle.
  void color_bar(const detail::ColorScale& scale) {
    const bool at_right = !scale.is_fused;
    const std::string title = canvas_.shortened(scale.unit, 10 * em_);
    const int column_width = std::max(5 * em_, canvas_.width_of(title) + em_);
    int& taken = at_right ? right_bars_width_ : left_bars_width_;
    const int inset = em_ / 2 + std::exchange(taken, taken + column_width);
    if (inset > em_ && inset + column_width - em_ > size_.width / 2) return;
    const int width = em_ * 3 / 4;
    const int top = em_ * 7 / 2;
    const Rect bar{at_right ? size_.width - inset - width : inset, top, width,
                   std::max(2 * em_, size_.height / 2 - em_ * 3 / 2 - top)};
    draw_ramps(canvas_, scale, bar);
    const double align = at_right ? 1 : 0;
    canvas_.draw_text(title, at_right ? bar.x + width : bar.x, top - em_ * 5 / 4, align);
    for (const detail::Tick& tick : round_ticks(scale, std::clamp(bar.height / em_ / 2, 2, 5))) {
      canvas_.draw_text(tick.label, at_right ? bar.x - em_ / 3 : bar.x + width + em_ / 3,
                        top + static_cast<int>(bar.height * (1 - tick.fraction)), align);
    }
  }

 private:
  Size size_;
  int em_;
  Canvas canvas_;
  int left_bars_width_ = 0;
  int right_bars_width_ = 0;
};

}  // namespace

CameraAxes detail::picture_axes(const Scene& scene) {
  if (!has_detector(scene)) return axes_of(scene.camera);
  const Vec3 right = normalized(scene.xray_pose->column_step_mm);
  const Vec3 up = -normalized(scene.xray_pose->row_step_mm);
  return {cross(up, right), right, up};
}

std::pair<double, const char*> detail::pixel_scale(const Scene& scene) {
  if (has_detector(scene)) return {length(scene.xray_pose->column_step_mm), " at detector"};
  const Camera& camera = scene.camera;
  const bool perspective = camera.projection == Projection::perspective && scene.mode != Mode::slice;
  const double height_mm =
      perspective ? 2 * camera.distance_mm.value() * std::tan(camera.field_of_view_deg * std::numbers::pi / 360)
                  : camera.height_mm.value();
  return {height_mm / camera.zoom / scene.size.height, perspective ? " at centre" : ""};
}

void detail::check_picture_of(const Bitmap& picture, const Scene& scene) {
  check_pixel_count(picture.size, picture.rgba.size(), 4);
  if (picture.size != scene.size) {
    throw InvalidArgument(text("the picture is ", picture.size.width, " x ", picture.size.height, ", and its scene ",
                               scene.size.width, " x ", scene.size.height));
  }
}

std::string value_unit(const Metadata& metadata, Mode mode) {
  if (mode != Mode::xray) return metadata.unit;
  if (metadata.modality.empty() || metadata.modality == "CT") return "mm of water";
  return (metadata.unit.empty() ? "value" : metadata.unit) + " × mm";
}

std::string orientation_letters(const Vec3& direction) {
  const Vec3 unit = normalized(direction);
  std::array<double, 3> parts{unit.x, unit.y, unit.z};
  std::string letters;
  for (;;) {
    const auto weaker = [](double a, double b) { return std::abs(a) < std::abs(b) - 1e-9; };
    const auto axis = std::max_element(parts.begin(), parts.end(), weaker) - parts.begin();
    if (!(std::abs(parts[axis]) > std::sin(std::numbers::pi / 8))) return letters;
    letters += (parts[axis] > 0 ? "LPS" : "RAI")[axis];
    parts[axis] = 0;
  }
}

void annotate(Bitmap& picture, const Annotations& annotations, const Stack& stack, const Scene& scene,
              const Layers& layers) {
  detail::check_picture_of(picture, scene);
  if (!annotations.any()) return;
  detail::draw_annotations(picture, annotations, stack, resolved(scene, stack, layers), layers,
                           detail::default_em(picture.size));
}

void detail::draw_annotations(Bitmap& picture, const Annotations& annotations, const Stack& stack, const Scene& full,
                              const Layers& layers, int em) {
  Annotator annotator(picture, em);
  if (annotations.color_bar) {
    for (const ColorScale& scale : color_scales(stack, full, layers)) annotator.color_bar(scale);
  }
  const Metadata metadata = stack.metadata();
  if (annotations.scale_bar)
    annotator.scale_bar(full, metadata.has_spacing ? std::nullopt : std::optional(stack.placement().spacing_mm().x));
  if (annotations.orientation && metadata.has_orientation) annotator.orientation(picture_axes(full));
  annotator.caption(annotations.caption);
}

}  // namespace lamina
