#include "lamina/contact_sheet.hpp"

#include "lamina/detail/text.hpp"
#include "lamina/figure.hpp"

namespace lamina {

Figure contact_sheet_figure(const Scene& scene, const Annotations& annotations) {
  using Kind = Panel::Kind;
  const auto [width, height] = scene.size;
  if (width < 2 || height < 2)
    throw InvalidArgument(detail::text("a contact sheet needs 2 x 2 pixels or more, not ", width, " x ", height));
  const bool is_projection = uses_window(scene.mode) && scene.mode != Mode::slice;
  return {.panels = {{Kind::axial}, {Kind::coronal}, {Kind::sagittal}, {is_projection ? Kind::scene : Kind::volume}},
          .columns = 2,
          .size = scene.size,
          .annotations = annotations,
          .is_compact = true};
}

ContactSheet contact_sheet(const Renderer& renderer, const Stack& stack, const Scene& scene, const Layers& layers,
                           const Annotations& annotations) {
  validate(scene);
  auto [picture, report] =
      FigureRenderer(renderer, contact_sheet_figure(scene, annotations), stack, scene, layers).draw(stack, layers);
  return {std::move(picture), std::move(report)};
}

}  // namespace lamina
