// The spellings of the renderer's enumerations and colours, to and from text.
#include "lamina/detail/names.hpp"

#include <charconv>

#include "lamina/backend.hpp"
#include "lamina/scene.hpp"

namespace lamina {
namespace {

constexpr detail::Names<Backend, 4> backends{"back end", {"auto", "cuda", "cpu", "reference"}};
constexpr detail::Names<Mode, 8> modes{"mode",
                                       {"composite", "mip", "minip", "mean", "iso", "slice", "cinematic", "xray"}};
constexpr detail::Names<ColorMap, 7> color_maps{"colour map",
                                                {"gray", "hot", "viridis", "rainbow", "diverging", "green", "magenta"}};
constexpr detail::Names<Projection, 2> projections{"projection", {"perspective", "orthographic"}};
constexpr detail::Names<View, 6> views{"view", {"anterior", "posterior", "left", "right", "superior", "inferior"}};
constexpr detail::Names<LightAnchor, 2> light_anchors{"anchor", {"camera", "patient"}};
constexpr detail::Names<TransferSubject, 4> subjects{"subject", {"any", "mr-brain", "mr-angiography", "pet"}};

}  // namespace

std::string_view to_string(Backend backend) { return backends.of(backend); }
std::string_view to_string(Mode mode) { return modes.of(mode); }
std::string_view to_string(ColorMap map) { return color_maps.of(map); }
std::string_view to_string(Projection projection) { return projections.of(projection); }
std::string_view to_string(View view) { return views.of(view); }
std::string_view to_string(LightAnchor anchor) { return light_anchors.of(anchor); }
std::string_view to_string(TransferSubject subject) { return subjects.of(subject); }

Backend parse_backend(std::string_view name) { return backends.parse(name); }
Mode parse_mode(std::string_view name) { return modes.parse(name); }
ColorMap parse_color_map(std::string_view name) { return color_maps.parse(name); }
Projection parse_projection(std::string_view name) { return projections.parse(name); }
View parse_view(std::string_view name) { return views.parse(name); }
LightAnchor parse_light_anchor(std::string_view name) { return light_anchors.parse(name); }
TransferSubject parse_subject(std::string_view name) { return subjects.parse(name); }

Color parse_color(std::string_view hex) {
  if (hex == "black" || hex == "white") return hex == "white" ? Color{1, 1, 1} : Color{};
  unsigned rgb = 0;
  const char* end = hex.data() + hex.size();
  if (hex.size() != 7 || hex[0] != '#' || std::from_chars(hex.data() + 1, end, rgb, 16).ptr != end) {
    throw InvalidArgument(detail::text(detail::quoted_text(hex), " is not a colour of the form #RRGGBB"));
  }
  return {(rgb >> 16U) / 255.0, (rgb >> 8U & 0xFFU) / 255.0, (rgb & 0xFFU) / 255.0};
}

}  // namespace lamina
