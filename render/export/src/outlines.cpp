#include "outlines.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace lamina::detail {
namespace {

// In voxels. With more, a hole of one voxel would close.
constexpr double outline_blur_voxels = 0.45;
constexpr double min_outline_blur_px = 0.7;
constexpr double max_outline_blur_px = 24;

// A Gaussian along one axis of a field.
struct Blur {
  explicit Blur(double voxel_px)
      : deviation(std::clamp(outline_blur_voxels * voxel_px, min_outline_blur_px, max_outline_blur_px)),
        reach(static_cast<int>(std::ceil(2.5 * deviation))) {
    for (int i = -reach; i <= reach; ++i)
      weights.push_back(static_cast<float>(std::exp(-0.5 * i * i / deviation / deviation)));
    const float total = std::accumulate(weights.begin(), weights.end(), 0.0F);
    for (float& weight : weights) weight /= total;
  }

  double deviation;
  int reach;
  std::vector<float> weights;
};

// Folds each value's neighbours along one axis with `fold(result, neighbour, weight)`. The field's margin takes what
// wraps around from other rows.
template <class Fold>
std::vector<float> filtered(const std::vector<float>& field, std::size_t stride, const Blur& blur, const Fold& fold) {
  constexpr std::size_t block = 4096;
  std::vector<float> result(field.size());
  const std::size_t margin = blur.reach * stride;
  for (std::size_t first = margin; first < field.size() - margin; first += block) {
    const std::size_t count = std::min(block, field.size() - margin - first);
    float* out = &result[first];
    for (const float* in = &field[first - margin]; const float weight : blur.weights) {
      for (std::size_t i = 0; i < count; ++i) out[i] = fold(out[i], in[i], weight);
      if (in != &field[first + margin]) in += stride;
    }
  }
  return result;
}

// One label's pixels, blurred. It is above 0 inside the smooth outline.
class SmoothRegion {
 public:
  SmoothRegion(const LabelPlane& plane, int label, Rect box) {
    // The steps of thick slices need smoothing along the slices too.
    const double larger_px = std::max(plane.voxel_width_px, plane.voxel_height_px);
    const Blur across(std::max(plane.voxel_width_px, 0.8 * larger_px));
    const Blur down(std::max(plane.voxel_height_px, 0.8 * larger_px));
    const int margin = 2 * std::max(across.reach, down.reach) + 2;
    area_ = {box.x - margin, box.y - margin, box.width + 2 * margin, box.height + 2 * margin};
    values_.reserve(area_.area());
    // A label that the picture's edge cuts goes on past it, and gets no line there.
    for (int y = area_.y; y < area_.y + area_.height; ++y) {
      const float* row = &plane.labels[std::clamp<std::int64_t>(y, 0, plane.size.height - 1) * plane.size.width];
      for (int x = area_.x; x < area_.x + area_.width; ++x)
        values_.push_back(static_cast<int>(row[std::clamp(x, 0, plane.size.width - 1)]) == label ? 1 : 0);
    }
    const auto filter = [&](const auto& fold) {
      return filtered(filtered(values_, 1, across, fold), area_.width, down, fold);
    };
    values_ = filter([](float sum, float value, float weight) { return sum + value * weight; });
    // The edge is at half of the greatest value nearby, and not at one half, so that a thin label keeps its width.
    const std::vector<float> peaks =
        filter([](float peak, float value, float /*weight*/) { return std::max(peak, value); });
    for (std::size_t i = 0; i < values_.size(); ++i) values_[i] -= 0.5F * peaks[i];
  }

  [[nodiscard]] float at(int x, int y) const {
    return values_[std::int64_t{y - area_.y} * area_.width + (x - area_.x)];
  }

  // The pixels of the picture that may be inside.
  [[nodiscard]] Rect within(Size size) const {
    const int x = std::max(0, area_.x);
    const int y = std::max(0, area_.y);
    return {x, y, std::min(size.width, area_.x + area_.width) - x, std::min(size.height, area_.y + area_.height) - y};
  }

 private:
  Rect area_;
  std::vector<float> values_;
};

// For each pixel of `area`, the squared distance to where the region's edge passes between two pixels, up to `reach`.
std::vector<float> squared_edge_distances(const SmoothRegion& region, Rect area, int reach) {
  std::vector<float> squares(area.area(), INFINITY);
  const auto add_point = [&](int x, int y, float dx, float dy) {
    for (int j = std::max(0, y - reach); j <= std::min(area.height - 1, y + reach + 1); ++j) {
      for (int i = std::max(0, x - reach); i <= std::min(area.width - 1, x + reach + 1); ++i) {
        const float across = static_cast<float>(i - x) - dx;
        const float down = static_cast<float>(j - y) - dy;
        float& least = squares[std::int64_t{j} * area.width + i];
        least = std::min(least, across * across + down * down);
      }
    }
  };
  for (int y = 0; y < area.height; ++y) {
    for (int x = 0; x < area.width; ++x) {
      const float here = region.at(area.x + x, area.y + y);
      const float right = region.at(area.x + std::min(x + 1, area.width - 1), area.y + y);
      const float below = region.at(area.x + x, area.y + std::min(y + 1, area.height - 1));
      if ((here > 0) != (right > 0)) add_point(x, y, here / (here - right), 0);
      if ((here > 0) != (below > 0)) add_point(x, y, 0, here / (here - below));
    }
  }
  return squares;
}

}  // namespace

LabelLooks::LabelLooks(const Labels& labels) : others_visible_(labels.others_visible) {
  for (const LabelStyle& style : labels.styles) styles_[style.label] = style;
}

std::optional<LabelStyle> LabelLooks::of(const LabelInfo& label) const {
  const auto found = styles_.find(label.label);
  LabelStyle style =
      found != styles_.end() ? found->second : LabelStyle{.label = label.label, .visible = others_visible_};
  if (!style.visible || style.opacity == 0) return std::nullopt;
  const auto [r, g, b] = color_of(label);
  if (!style.color) style.color = {r / 255.0, g / 255.0, b / 255.0};
  return style;
}

std::map<int, Rect> label_boxes(const LabelPlane& plane) {
  std::map<int, Rect> boxes;
  for (int y = 0; y < plane.size.height; ++y) {
    const float* row = &plane.labels[std::int64_t{y} * plane.size.width];
    for (int x = 0, end = 1; x < plane.size.width; x = end++) {
      while (end < plane.size.width && row[end] == row[x]) ++end;
      if (!(row[x] > 0)) continue;
      Rect& box = boxes.try_emplace(static_cast<int>(row[x]), Rect{x, y, 0, 0}).first->second;
      box = {std::min(box.x, x), box.y, std::max(box.x + box.width, end) - std::min(box.x, x), y + 1 - box.y};
    }
  }
  return boxes;
}

void draw_outline(Canvas& canvas, const LabelPlane& plane, const LabelStyle& style, Rect box, double width_px) {
  const SmoothRegion region(plane, style.label, box);
  const Rect area = region.within(plane.size);
  const std::vector<float> squares = squared_edge_distances(region, area, static_cast<int>(width_px) + 1);
  for (std::size_t i = 0; i < squares.size(); ++i) {
    if (std::isinf(squares[i])) continue;
    const int x = area.x + static_cast<int>(i % area.width);
    const int y = area.y + static_cast<int>(i / area.width);
    const double depth = (region.at(x, y) > 0 ? 1 : -1) * std::sqrt(double{squares[i]});
    // The share of the pixel that lies between the edge and the line's inner side.
    const double coverage = std::min(depth + 0.5, width_px) - std::max(depth - 0.5, 0.0);
    canvas.blend(x, y, style.color.value(), coverage * style.opacity);
  }
}

}  // namespace lamina::detail
