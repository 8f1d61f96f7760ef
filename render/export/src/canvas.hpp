#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "lamina/bitmap.hpp"
#include "lamina/transfer_function.hpp"

namespace lamina::detail {

/// Draws rectangles and text on a bitmap, which must outlive it, and clips to its edges. Text is white with a dark
/// outline, or on a light part of the picture black with a light one.
class Canvas {
 public:
  Canvas(Bitmap& bitmap, int text_pixels);
  ~Canvas();
  Canvas(const Canvas&) = delete;
  Canvas& operator=(const Canvas&) = delete;

  void fill(Rect rect, const Color& color);
  /// Fills a rectangle in the colours that text would have there.
  void draw_bar(Rect rect);

  /// Fills a rectangle and a thin margin in the colour that text would have there, as a frame for what is drawn next.
  void draw_frame(Rect rect);

  /// The colour for text over this rectangle, and that of its outline.
  [[nodiscard]] std::pair<Color, Color> colors_over(Rect rect) const;

  /// Lays a colour over one pixel.
  void blend(int x, int y, const Color& color, double opacity);

  /// `y` is the middle of a capital letter. `align` is 0, 0.5 or 1 for an `x` at the left, the middle or the right.
  void draw_text(std::string_view utf8, int x, int y, double align);
  [[nodiscard]] int width_of(std::string_view utf8);
  /// The text, with an ellipsis in place of its middle if it is wider than `width`. Names such as "rib_left_10" differ
  /// at their ends, so those stay.
  [[nodiscard]] std::string shortened(const std::string& utf8, int width);

 private:
  struct Font;
  void draw_glyphs(std::string_view utf8, int x, int baseline, const Color& color, double opacity);

  Bitmap& bitmap_;
  int text_pixels_;
  int outline_pixels_;
  std::unique_ptr<Font> font_;
};

}  // namespace lamina::detail
