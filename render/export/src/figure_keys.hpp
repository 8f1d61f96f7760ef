#pragma once

#include "color_scales.hpp"
#include "figure_panels.hpp"
#include "lamina/statistics.hpp"

// The keys of a figure, which stand outside its panels: colour bars, and the legend.
namespace lamina::detail {

/// Upright colour bars side by side, each with its unit above it and its ticks at its right.
class ColorBars {
 public:
  /// `em` is the size of the text.
  ColorBars(std::vector<ColorScale> scales, int em);

  [[nodiscard]] int width() const { return width_; }
  void draw(Bitmap& picture, Rect area) const;

 private:
  std::vector<ColorScale> scales_;
  int em_;
  /// Of each bar with its text, and of all.
  std::vector<int> widths_;
  int width_ = 0;
};

/// A swatch and a name for each label, and for each channel if any has a name, in columns.
class Legend {
 public:
  /// To stay within `room`, the legend takes smaller text, and then either cuts names short or leaves labels out.
  Legend(std::span<const ShownChannel> channels, const Statistics& statistics, const Labels& styles, Size room, int em);

  /// 0 if there is no entry or no room.
  [[nodiscard]] int height() const { return rows_ == 0 ? 0 : rows_ * row_height() + em_; }
  void draw(Bitmap& picture, int left, int top) const;

 private:
  struct Entry {
    std::string words;
    std::optional<Color> color;
  };

  [[nodiscard]] int row_height() const { return em_ * 4 / 3; }
  /// Chooses the rows and columns. Returns whether all entries fit, with their whole names.
  bool lay_out(Size room);

  std::vector<Entry> entries_;
  int em_;
  int column_width_ = 0;
  int columns_ = 0;
  int rows_ = 0;
};

}  // namespace lamina::detail
