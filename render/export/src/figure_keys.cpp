#include "figure_keys.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lamina/detail/printable.hpp"
#include "outlines.hpp"

namespace lamina::detail {
namespace {

constexpr int most_bar_ticks = 6;
constexpr int least_legend_em = 10;
// In ems. A name that is too long for its column is cut short.
constexpr int widest_legend_column = 20;
constexpr int narrowest_legend_column = 8;

// Measures text without a picture.
class TextRuler {
 public:
  explicit TextRuler(int em) : canvas_(nothing_, em) {}

  [[nodiscard]] int width_of(std::string_view words) { return canvas_.width_of(words); }

 private:
  Bitmap nothing_;
  Canvas canvas_;
};

std::string more_text(std::size_t count) { return fmt::format("and {} more", count); }

int ramps_width(const ColorScale& scale, int em) { return em * (1 + static_cast<int>(scale.ramps.size())) / 2; }

}  // namespace

ColorBars::ColorBars(std::vector<ColorScale> scales, int em) : scales_(std::move(scales)), em_(em) {
  TextRuler ruler(em);
  for (const ColorScale& scale : scales_) {
    int ticks_width = 0;
    for (const Tick& tick : round_ticks(scale, most_bar_ticks))
      ticks_width = std::max(ticks_width, ruler.width_of(tick.label));
    widths_.push_back(em + std::max(ruler.width_of(scale.unit), ramps_width(scale, em) + em / 2 + ticks_width));
    width_ += widths_.back();
  }
}

void ColorBars::draw(Bitmap& picture, Rect area) const {
  Canvas canvas(picture, em_);
  const int height = std::clamp(area.height - 3 * em_, 1, 24 * em_);
  Rect bar{area.x + em_ * 3 / 4, area.y + (area.height - height) / 2 + em_ * 3 / 4, 0, height};
  for (std::size_t i = 0; i < scales_.size(); bar.x += widths_[i++]) {
    bar.width = ramps_width(scales_[i], em_);
    draw_ramps(canvas, scales_[i], bar);
    canvas.draw_text(scales_[i].unit, bar.x, bar.y - em_ * 5 / 4, 0);
    const int line = std::max(1, em_ / 16);
    for (const Tick& tick : round_ticks(scales_[i], std::clamp(height / em_ / 2, 2, most_bar_ticks))) {
      const int y = bar.y + static_cast<int>(std::lround((height - line) * (1 - tick.fraction)));
      canvas.draw_text(tick.label, bar.x + bar.width + em_ / 2, y, 0);
      const Rect mark{bar.x + bar.width + line, y, em_ / 4, line};
      canvas.fill(mark, canvas.colors_over(mark).first);
    }
  }
}

Legend::Legend(std::span<const ShownChannel> channels, const Statistics& statistics, const Labels& styles, Size room,
               int em)
    : em_(em) {
  if (std::ranges::any_of(channels, [](const ShownChannel& channel) { return !channel.info.name.empty(); })) {
    for (const ShownChannel& channel : channels) entries_.push_back({printable(name_of(channel.info)), channel.color});
  }
  const LabelLooks looks(styles);
  const bool has_suv = is_suv({.modality = statistics.modality, .unit = statistics.unit});
  for (const LabelStatistics& label : statistics.labels) {
    const std::string suv = has_suv && label.values ? fmt::format(", SUVmax {:.1f}", label.values->max) : "";
    entries_.push_back({printable(name_of(label.info)) + suv, looks.of(label.info).value().color});
  }
  if (entries_.empty()) return;
  const int least_em = std::max(least_legend_em, em * 3 / 4);
  while (!lay_out(room) && em_ > least_em) --em_;
  const std::size_t places = static_cast<std::size_t>(rows_) * columns_;
  if (places < std::min<std::size_t>(entries_.size(), 2)) rows_ = 0;
  if (rows_ == 0 || entries_.size() <= places) return;
  entries_[places - 1] = {more_text(entries_.size() - places + 1)};
  entries_.resize(places);
}

bool Legend::lay_out(Size room) {
  TextRuler ruler(em_);
  const int count = static_cast<int>(entries_.size());
  const int most_rows = std::max(0, (room.height - em_) / row_height());
  const int narrow_columns = room.width / (narrowest_legend_column * em_);
  if (most_rows == 0 || narrow_columns == 0) {
    rows_ = 0;
    return false;
  }
  // The swatch, and the gaps around it and after the name.
  const int margins = em_ * 5 / 2;
  const auto columns_for = [&](int text_width) {
    column_width_ = std::min({text_width + margins, widest_legend_column * em_, room.width});
    return room.width / column_width_;
  };
  // Each wider name leaves room for fewer entries, and those that cannot show need no measuring.
  int widest = 0;
  for (int i = 0; i < std::min(count, most_rows * columns_for(widest)); ++i)
    widest = std::max(widest, ruler.width_of(entries_[i].words));
  columns_ = columns_for(widest);
  const bool all_fit = count <= columns_ * most_rows;
  if (!all_fit && count <= narrow_columns * most_rows) {
    // Names are cut short only if every label then has a place.
    columns_ = (count + most_rows - 1) / most_rows;
    column_width_ = room.width / columns_;
  } else if (!all_fit) {
    columns_ = columns_for(std::max(widest, ruler.width_of(more_text(count))));
  }
  rows_ = std::min(most_rows, (count + columns_ - 1) / columns_);
  return all_fit && column_width_ >= std::min(widest + margins, widest_legend_column * em_);
}

void Legend::draw(Bitmap& picture, int left, int top) const {
  if (rows_ == 0) return;
  Canvas canvas(picture, em_);
  const int side = em_ * 4 / 5;
  for (int i = 0; i < std::ssize(entries_); ++i) {
    const int x = left + i / rows_ * column_width_ + em_ / 2;
    const int y = top + em_ / 2 + i % rows_ * row_height() + row_height() / 2;
    if (const std::optional<Color>& color = entries_[i].color) canvas.fill({x, y - side / 2, side, side}, *color);
    canvas.draw_text(canvas.shortened(entries_[i].words, column_width_ - em_ * 3 / 2), x + em_ * 5 / 4, y, 0);
  }
}

}  // namespace lamina::detail
