#include "options/figure_flags.hpp"

#include "options/parsing.hpp"
#include "program.hpp"

namespace lamina::cli {

std::vector<Panel> FigureArguments::parsed_panels() const {
  std::vector<Panel> parsed;
  for (const std::string& list : panels) {
    for (const std::string_view words : split(list, ','))
      parsed.push_back(from_flag("--panels", [&] { return parse_panel(words); }));
  }
  return parsed;
}

Figure FigureArguments::figure(const Scene& scene, bool has_size, const Annotations& annotations) const {
  Figure own =
      contact_sheet
          ? contact_sheet_figure(scene, annotations)
          : Figure{parsed_panels(), columns, has_size ? std::optional(scene.size) : std::nullopt, {}, annotations};
  own.dpi = dpi;
  own.split_channels = split_channels;
  own.legend = legend.value_or(true);
  return own;
}

}  // namespace lamina::cli
