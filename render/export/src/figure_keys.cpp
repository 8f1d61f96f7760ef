#include "figure_keys.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lamina/detail/printable.hpp"
#include "outlines.hpp"

namespace lamina::detail {
namespace {

constexpr int most_bar_ticks = 6;
constexpr int least_legend_em = 10;
// In ems. A longer name is cut short.
constexpr int widest_legend_column = 20;

// Measures text without a picture.
class TextRuler {
 public:
  explicit TextRuler(int em) : canvas_(nothing_, em) {}

  [[nodiscard]] int width_of(std::string_view words) { return canvas_.width_of(words); }

 private:
  Bitmap nothing_;
  Canvas canvas_;
};

int ramps_width(const ColorScale& scale, int em) { return em * (1 + static_cast<int>(scale.ramps.size())) / 2; }

// Cuts the middle out, as names such as "rib_left_10" differ at their ends.
std::string shortened_to(Canvas& canvas, const std::string& words, int width) {
  const auto is_continuation = [&](std::size_t i) { return i < words.size() && (words[i] & 0xC0) == 0x80; };
  std::string shown = words;
  for (std::size_t kept = std::min<std::size_t>(words.size() / 2, 64); kept > 0 && canvas.width_of(shown) > width;
       --kept) {
    if (!is_continuation(kept) && !is_continuation(words.size() - kept))
      shown = words.substr(0, kept) + "…" + words.substr(words.size() - kept);
  }
  return shown;
}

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
  entries_[places - 1] = {fmt::format("and {} more", entries_.size() - places + 1)};
  entries_.resize(places);
}

bool Legend::lay_out(Size room) {
  TextRuler ruler(em_);
  const int count = static_cast<int>(entries_.size());
  const int most_rows = std::max(0, (room.height - em_) / row_height());
  const int most_columns = room.width / (8 * em_);
  int widest = 0;
  for (int i = 0; i < std::min(count, most_rows * most_columns); ++i)
    widest = std::max(widest, ruler.width_of(entries_[i].words));
  column_width_ = std::min({widest + em_ * 5 / 2, widest_legend_column * em_, room.width});
  columns_ = room.width / column_width_;
  // Names are cut short before labels are left out.
  if (most_rows > 0 && columns_ * most_rows < count && most_columns > columns_) {
    columns_ = std::min(most_columns, (count + most_rows - 1) / most_rows);
    column_width_ = room.width / columns_;
  }
  rows_ = most_columns == 0 ? 0 : std::min(most_rows, (count + columns_ - 1) / columns_);
  return rows_ * columns_ >= count && column_width_ >= std::min(widest + em_ * 5 / 2, widest_legend_column * em_);
}

void Legend::draw(Bitmap& picture, int left, int top) const {
  if (rows_ == 0) return;
  Canvas canvas(picture, em_);
  const int side = em_ * 4 / 5;
  for (int i = 0; i < std::ssize(entries_); ++i) {
    const int x = left + i / rows_ * column_width_ + em_ / 2;
    const int y = top + em_ / 2 + i % rows_ * row_height() + row_height() / 2;
    if (const std::optional<Color>& color = entries_[i].color) canvas.fill({x, y - side / 2, side, side}, *color);
    canvas.draw_text(shortened_to(canvas, entries_[i].words, column_width_ - em_ * 3 / 2), x + em_ * 5 / 4, y, 0);
  }
}

}  // namespace lamina::detail
