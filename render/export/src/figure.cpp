// Lays a figure out, and draws it.

#include "lamina/figure.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "annotating.hpp"
#include "figure_keys.hpp"
#include "figure_panels.hpp"
#include "lamina/detail/printable.hpp"
#include "lamina/detail/text.hpp"
#include "pixels.hpp"

namespace lamina {
namespace {

using detail::ColorScale;
using detail::PanelPlan;
using detail::Subject;
using detail::text;

constexpr double page_width_inches = 170 / 25.4;
constexpr double text_height_inches = 8.0 / 72;
constexpr int panel_width_px = 600;

void check_figure(const Figure& figure) {
  detail::check_dpi(figure.dpi);
  if (figure.size) validate({.size = *figure.size});
  if (figure.panels.size() > max_panels) {
    throw Unsupported(text("there are ", figure.panels.size(), " panels; the limit is ", max_panels,
                           figure.split_channels ? ", so choose fewer channels or views" : ""));
  }
  if (figure.columns.value_or(1) < 1) throw InvalidArgument(text("a figure cannot have ", *figure.columns, " columns"));
}

std::string panel_letters(std::size_t index) {
  constexpr std::size_t letters = 26;
  const std::string last(1, static_cast<char>('a' + index % letters));
  return index < letters ? last : static_cast<char>('a' + index / letters - 1) + last;
}

// Replaces each panel with one for each channel and one for their merge. Those share a row, unless it would be long.
void add_channel_panels(Figure& figure, const Subject& subject) {
  constexpr int longest_row = 5;
  const std::vector<detail::ShownChannel> channels = shown_channels(subject);
  if (channels.size() < 2) throw InvalidArgument("there are not two channels to split");
  if (figure.panels.empty()) figure.panels.emplace_back();
  std::vector<Panel> panels;
  for (const Panel& merged : figure.panels) {
    for (const detail::ShownChannel& channel : channels)
      panels.push_back({merged.kind, merged.content, merged.position_mm, std::nullopt, channel.place});
    panels.push_back(merged);
  }
  figure.panels = panels;
  const int row = static_cast<int>(channels.size()) + 1;
  if (!figure.columns && !figure.size && row <= longest_row) figure.columns = row;
}

// The figure with its panels, its columns and its width chosen. A height of 0 is left to the layout.
Figure with_defaults(Figure figure, const Subject& subject) {
  if (figure.split_channels) add_channel_panels(figure, subject);
  check_figure(figure);
  validate(subject.scene);
  if (figure.panels.empty()) {
    figure.panels.emplace_back();
    if (!figure.size) figure.size = subject.scene.size;
  }
  const int count = static_cast<int>(figure.panels.size());
  if (!figure.columns && figure.size) {
    const double aspect = panel_aspect(figure.panels, subject);
    const auto panel_width = [&](int columns) {
      return std::min(1.0 * figure.size->width / columns,
                      figure.size->height / std::ceil(1.0 * count / columns) / aspect);
    };
    figure.columns = 1;
    for (int columns = 2; columns <= count; ++columns) {
      if (panel_width(columns) > panel_width(*figure.columns)) figure.columns = columns;
    }
  }
  const int square_columns = static_cast<int>(std::ceil(std::sqrt(count)));
  figure.columns = std::min(count, figure.columns.value_or(count == 3 ? 3 : square_columns));
  if (figure.size) return figure;
  const double width =
      figure.dpi ? *figure.dpi * page_width_inches / (count == 1 ? 2 : 1) : panel_width_px * *figure.columns;
  figure.size = {static_cast<int>(std::lround(width)), 0};
  return figure;
}

// If some slices or projections have another window, the bar must say which panels it is for.
void name_panels_of(ColorScale& scale, const std::vector<PanelPlan>& panels, const Subject& subject) {
  std::string letters;
  bool has_others = false;
  for (std::size_t i = 0; i < panels.size() && !scale.is_fused; ++i) {
    const auto [stack, layers] = panels[i].stacks_of(subject.stack, subject.layers);
    const std::vector<ColorScale> own = detail::color_scales(stack, panels[i].scene, layers);
    const bool is_same = !own.empty() && own.front().low == scale.low && own.front().high == scale.high;
    if (is_same) letters += text(letters.empty() ? "" : ",", panel_letters(i));
    has_others = has_others || (!is_same && uses_window(panels[i].scene.mode));
  }
  if (has_others) scale.unit += text(" (", letters, ")");
}

// One scale serves all panels: a fused stack's if there is one, and else the first panel's.
std::vector<ColorScale> figure_scales(const std::vector<PanelPlan>& panels, const Subject& subject) {
  std::vector<ColorScale> chosen;
  std::optional<ColorScale> of_fused_alone;
  const bool has_merge = std::ranges::any_of(panels, [](const PanelPlan& plan) { return !plan.panel.channel; });
  for (const PanelPlan& plan : panels) {
    if (plan.panel.channel && has_merge) continue;
    const auto [stack, layers] = plan.stacks_of(subject.stack, subject.layers);
    std::vector<ColorScale> scales = detail::color_scales(stack, plan.scene, layers);
    const auto has_fused = [](const std::vector<ColorScale>& list) {
      return std::ranges::any_of(list, &ColorScale::is_fused);
    };
    if (plan.panel.content == Panel::Content::fused) {
      of_fused_alone = scales.at(0);
    } else if (chosen.empty() || (has_fused(scales) && !has_fused(chosen))) {
      if (has_fused(scales) && !plan.scene.channel && !scales.front().is_fused) scales.erase(scales.begin());
      chosen = scales;
    }
  }
  if (chosen.size() == 1) name_panels_of(chosen.front(), panels, subject);
  if (!of_fused_alone) return chosen;
  const auto fused = std::ranges::find_if(chosen, &ColorScale::is_fused);
  if (fused == chosen.end()) return {*of_fused_alone};
  fused->ramps.insert(fused->ramps.begin(), of_fused_alone->ramps.front());
  return chosen;
}

}  // namespace

struct FigureRenderer::Plan {
  Plan(const Renderer& own_renderer, const Figure& given, Subject subject)
      : renderer(own_renderer),
        figure(with_defaults(given, subject)),
        size(figure.size.value()),
        background(subject.scene.background) {
    const int count = static_cast<int>(figure.panels.size());
    columns = figure.columns.value();
    rows = (count + columns - 1) / columns;
    const Size cell{size.width / columns, size.height > 0 ? size.height / rows : size.width};
    em = figure.dpi ? std::max(6, static_cast<int>(std::lround(*figure.dpi * text_height_inches)))
         : figure.is_compact || count == 1 ? detail::default_em(cell)
                                           : std::max(11, std::min(cell.width, cell.height) / 26);
    if (!subject.scene.outline_width_px) subject.scene.outline_width_px = std::clamp(em / 10.0, 2.0, 100.0);

    Team* team = renderer.team().get();
    const Statistics labels = measure_for_figure(subject, team);
    if (figure.annotations.color_bar) {
      // The scales do not depend on the panels' sizes, which depend on the bars' width.
      const std::vector<Size> any_sizes(count, cell);
      bars.emplace(figure_scales(plan_panels(figure, any_sizes, subject, labels, team), subject), em);
      if (bars->width() > size.width / 3) {
        warnings.push_back(text("the colour bars are left out, as they would take ", bars->width(), " of the figure's ",
                                size.width, " pixels of width; show fewer channels, or make the figure wider"));
        bars.reset();
      }
    }
    // The titles of split panels and the colour bars name the channels already.
    const bool lists_channels = !figure.split_channels && !bars;
    if (figure.legend)
      legend.emplace(lists_channels ? shown_channels(subject) : std::vector<detail::ShownChannel>(), labels,
                     subject.scene.labels, Size{size.width, size.height > 0 ? size.height / 4 : size.width / 2}, em);
    place_panels(panel_aspect(figure.panels, subject));
    std::vector<Size> sizes;
    for (const Rect& place : places) sizes.push_back({place.width, place.height});
    panels = plan_panels(figure, sizes, subject, labels, team);
    const auto in_3d =
        std::ranges::find_if(panels, [](const PanelPlan& plan) { return !uses_window(plan.scene.mode); });
    if (in_3d == panels.end()) return;
    const LabelMaps smooth = with_smooth_labels(subject.stack, in_3d->scene, subject.layers).label_maps();
    for (std::size_t i = 0; const Stack& map : subject.layers.label_maps())
      smooth_maps.emplace(std::pair(map.id(), map.version()), smooth.at(i++));
  }

  [[nodiscard]] Layers with_smooth_maps(Layers layers) const {
    LabelMaps maps = layers.label_maps();
    for (Stack& map : maps) {
      if (const auto found = smooth_maps.find({map.id(), map.version()}); found != smooth_maps.end())
        map = found->second;
    }
    layers.set_label_maps(maps);
    return layers;
  }

  void place_panels(double aspect) {
    const bool is_alone = figure.panels.size() == 1 && !figure.panels.front().title;
    const int gap = figure.is_compact || is_alone ? 0 : em / 4;
    title_height = figure.is_compact || is_alone ? 0 : em * 7 / 4;
    const int legend_height = legend ? legend->height() : 0;
    area.y = figure.is_compact || figure.annotations.caption.empty() ? 0 : 2 * em;
    area.width = size.width - (bars ? bars->width() : 0);
    if (size.height == 0) {
      const double panel_height = aspect * (1.0 * area.width / columns - 2 * gap);
      size.height = area.y + rows * (static_cast<int>(panel_height) + title_height + gap) + legend_height;
      validate({.size = size});
    }
    area.height = size.height - area.y - legend_height;
    for (int i = 0; i < std::ssize(figure.panels); ++i) {
      const int left = area.width * (i % columns) / columns + gap;
      const int top = area.y + area.height * (i / columns) / rows + title_height;
      places.push_back({left, top, area.width * (i % columns + 1) / columns - gap - left,
                        area.y + area.height * (i / columns + 1) / rows - gap - top});
      if (places.back().width < 1 || places.back().height < 1) {
        throw InvalidArgument(text("a figure of ", size.width, " x ", size.height, " pixels has no room for ",
                                   detail::counted(figure.panels.size(), "panel"), "; make it larger"));
      }
    }
  }

  [[nodiscard]] Drawing draw_panel(std::size_t i, const Stack& all, const Layers& all_layers,
                                   const std::optional<Camera>& camera, const std::stop_token& stop) const {
    const PanelPlan& plan = panels[i];
    Scene scene = plan.scene;
    if (camera && !plan.is_plane()) scene.camera = plan.moved_camera(*camera);
    const auto [stack, layers] = plan.stacks_of(all, all_layers);
    Drawing drawing =
        draw_picture(renderer, stack, scene, uses_window(scene.mode) ? layers : with_smooth_maps(layers), stop);
    Annotations marks{.scale_bar = figure.annotations.scale_bar, .orientation = figure.annotations.orientation};
    if (figure.is_compact) marks.caption = i + 1 == panels.size() ? figure.annotations.caption : plan.title();
    if (marks.any()) detail::draw_annotations(drawing.picture, marks, stack, scene, layers, em);
    return drawing;
  }

  void draw_margins(Bitmap& picture) const {
    detail::Canvas canvas(picture, em);
    if (area.y > 0) canvas.draw_text(detail::printable(figure.annotations.caption), em / 2, em, 0);
    for (std::size_t i = 0; i < panels.size() && title_height > 0; ++i) {
      const std::string letter = panels.size() > 1 ? text("(", panel_letters(i), ") ") : "";
      const std::string title =
          canvas.shortened(detail::printable(panels[i].title()), places[i].width - canvas.width_of(letter));
      canvas.draw_text(letter + title, places[i].x + em / 4, places[i].y - em * 3 / 4, 0);
    }
    if (bars) bars->draw(picture, {area.width, area.y + title_height, bars->width(), area.height - title_height});
    if (legend) legend->draw(picture, 0, area.y + area.height);
  }

  Renderer renderer;
  Figure figure;
  Size size;
  std::optional<Color> background;
  int columns = 1;
  int rows = 1;
  int em = 0;
  int title_height = 0;
  /// Where all panels lie, with their titles.
  Rect area;
  /// Where each panel's picture lies.
  std::vector<Rect> places;
  std::vector<PanelPlan> panels;
  /// What 3D panels draw in place of each label map, as long as that is unchanged.
  std::map<std::pair<StackId, Version>, Stack> smooth_maps;
  std::optional<detail::ColorBars> bars;
  std::optional<detail::Legend> legend;
  /// Those of the layout, which every drawing reports.
  std::vector<std::string> warnings;
};

FigureRenderer::FigureRenderer(const Renderer& renderer, const Figure& figure, const Stack& stack, const Scene& scene,
                               const Layers& layers)
    : plan_(std::make_shared<const Plan>(renderer, figure, Subject{stack, scene, layers})) {}

Size FigureRenderer::size() const { return plan_->size; }

Drawing FigureRenderer::draw(const Stack& stack, const Layers& layers, const std::optional<Camera>& camera,
                             const std::stop_token& stop) const {
  const Plan& plan = *plan_;
  Drawing whole{detail::filled_bitmap(plan.size, {})};
  if (plan.background)
    detail::Canvas(whole.picture, plan.em).fill({0, 0, plan.size.width, plan.size.height}, *plan.background);
  std::vector<std::string> warnings = plan.warnings;
  for (std::size_t i = 0; i < plan.panels.size(); ++i) {
    const Drawing panel = plan.draw_panel(i, stack, layers, camera, stop);
    detail::paste(whole.picture, panel.picture, plan.places[i].x, plan.places[i].y);
    whole.report = panel.report;
    for (const std::string& warning : panel.report.warnings) {
      if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
    }
  }
  whole.report.warnings = warnings;
  plan.draw_margins(whole.picture);
  return whole;
}

}  // namespace lamina
