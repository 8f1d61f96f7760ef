#include "options/scene_flags.hpp"

#include <algorithm>

#include "lamina/detail/text.hpp"
#include "lamina/presets.hpp"
#include "options/parsing.hpp"
#include "options/points.hpp"

namespace lamina::cli {
namespace {

using detail::quoted_text;
using detail::text;
using Text = std::string_view;

template <class Point, class Parse>
std::vector<Point> parse_points(Text list, Text form, Parse parse_second) {
  std::vector<Point> points;
  for (const Text item : split(list, ',')) {
    const std::vector<Text> parts = split(item, ':');
    if (parts.size() != 2) throw InvalidArgument(text(quoted_text(item), " is not of the form ", form));
    points.push_back({parse_number(parts[0]), parse_second(parts[1])});
  }
  return points;
}

Vec3 parse_vector(Text value) {
  const std::vector<double> numbers = parse_numbers(value, "X,Y,Z");
  return {numbers[0], numbers[1], numbers[2]};
}

void set_preset(Scene& scene, Text name) {
  const Scene look = preset(name);
  scene.transfer_function = look.transfer_function;
  scene.window = look.window;
  scene.lighting = look.lighting;
}

void set_opacity(Scene& scene, Text points) {
  scene.transfer_function.opacity = parse_points<OpacityPoint>(points, "VALUE:ALPHA", parse_number);
  scene.transfer_function.opacity_distance_mm = 1;
}

void set_light(Scene& scene, Text value) {
  const std::vector<double> n = parse_numbers(value, "AMBIENT,DIFFUSE,SPECULAR,POWER");
  scene.lighting = {.ambient = n[0], .diffuse = n[1], .specular = n[2], .specular_power = n[3]};
}

void add_light(Scene& scene, Text value) {
  const std::vector<Text> parts = split(value, ':');
  const std::vector<double> angles = parse_numbers(parts.front(), "AZIMUTH,ELEVATION");
  Light& light = scene.lights.emplace_back(Light{angles[0], angles[1]});
  for (const Text part : std::span(parts).subspan(1)) {
    if (part.starts_with('#')) {
      light.color = parse_color(part);
    } else if (part.starts_with("intensity=")) {
      light.intensity = parse_number(part.substr(part.find('=') + 1));
    } else if (part.starts_with("radius=")) {
      light.radius_deg = parse_number(part.substr(part.find('=') + 1));
    } else if (part == "patient") {
      light.fixed_to = LightAnchor::patient;
    } else {
      throw InvalidArgument(text(quoted_text(part), " is none of #RRGGBB, intensity=I, radius=DEGREES and patient"));
    }
  }
}

void set_plane(Scene& scene, Text plane) {
  plane.find(',') != Text::npos ? scene.camera.look_at_plane(parse_vector(plane)) : scene.camera.look_at_plane(plane);
}

void set_view(Scene& scene, Text side) {
  if (side == "axial" || side == "coronal" || side == "sagittal")
    throw InvalidArgument(text(side, " is a plane, and not a side to look from; use --plane ", side));
  scene.camera.look_from(parse_view(side));
}

void set_crop(Scene& scene, Text value) {
  const std::vector<double> n = parse_lengths(value, "X0,Y0,Z0,X1,Y1,Z1");
  scene.crop = {{std::min(n[0], n[3]), std::min(n[1], n[4]), std::min(n[2], n[5])},
                {std::max(n[0], n[3]), std::max(n[1], n[4]), std::max(n[2], n[5])}};
}

void add_clip(Scene& scene, Text value) {
  const std::vector<double> n = parse_numbers(value, "X,Y,Z,NX,NY,NZ");
  scene.clip_planes.push_back({{n[0], n[1], n[2]}, {n[3], n[4], n[5]}});
}

LabelStyle& style_of(Scene& scene, Text number) {
  const int label = parse_integer(number);
  std::vector<LabelStyle>& styles = scene.labels.styles;
  const auto found = std::find_if(styles.begin(), styles.end(), [&](const LabelStyle& s) { return s.label == label; });
  return found != styles.end()
             ? *found
             : styles.emplace_back(LabelStyle{.label = label, .visible = scene.labels.others_visible});
}

void set_label_colors(Scene& scene, Text list) {
  for (const Text item : split(list, ',')) {
    const std::vector<Text> parts = split(item, ':');
    if (parts.size() != 2) throw InvalidArgument(text(quoted_text(item), " is not of the form LABEL:#RRGGBB"));
    style_of(scene, parts[0]).color = parse_color(parts[1]);
  }
}

void set_label_opacities(Scene& scene, Text list) {
  for (const Text item : split(list, ',')) {
    const std::vector<Text> parts = split(item, ':');
    if (parts.size() > 2) throw InvalidArgument(text(quoted_text(item), " is not of the form ALPHA or LABEL:ALPHA"));
    const double opacity = parse_number(parts.back());
    (parts.size() == 1 ? scene.labels.opacity : style_of(scene, parts[0]).opacity) = opacity;
  }
}

void show_only_labels(Scene& scene, Text list) {
  scene.labels.others_visible = false;
  for (LabelStyle& style : scene.labels.styles) style.visible = false;
  if (list.empty()) return;
  for (const Text label : split(list, ',')) style_of(scene, label).visible = true;
}

void hide_labels(Scene& scene, Text list) {
  for (const Text label : split(list, ',')) style_of(scene, label).visible = false;
}

constexpr SceneFlag picture[]{
    {"--scene", "FILE", "A scene in JSON, or a session of the viewer; the other flags change it"},
    {"--preset", "NAME",
     "auto; for CT bone (the default), clean-bone, soft-tissue, muscle, skin, vessels, angiography, lung or airways; "
     "mr-brain, mr-angiography or pet",
     Needs::nothing, set_preset},
    {"--mode", "MODE",
     "composite, mip, minip, mean, iso, slice, cinematic or xray; if not given, mip for PET and channels, else "
     "composite",
     Needs::nothing, [](Scene& s, Text v) { s.mode = parse_mode(v); }},
    {"--size", "WxH", "In pixels, or with --dpi as 170x60mm; 1024x1024 if not given", Needs::nothing,
     [](Scene& s, Text v) { s.size = parse_size(v); }},
    {"--background", "COLOR", "#RRGGBB, white or transparent; black if not given", Needs::nothing,
     [](Scene& s, Text v) { s.background = v == "transparent" ? std::nullopt : std::optional(parse_color(v)); }},
    {"--step", "MM", "The distance between samples; half the smallest spacing if not given", Needs::nothing,
     [](Scene& s, Text v) { s.step_mm = parse_length(v); }},
    {"--supersampling", "N", "N x N rays for each pixel, up to 4, for smooth edges", Needs::nothing,
     [](Scene& s, Text v) { s.supersampling = parse_integer(v); }},
};

constexpr SceneFlag material[]{
    {"--vp", "FILE", "The transfer function and lighting from a 3D Slicer .vp or .vp.json file",
     Needs::transfer_function},
    {"--opacity", "VALUE:ALPHA,...", "Opacity per millimetre, linear between the points", Needs::transfer_function,
     set_opacity},
    {"--opacity-distance", "MM", "The length that --opacity refers to, such as 5um", Needs::opacity_distance,
     [](Scene& s, Text v) { s.transfer_function.opacity_distance_mm = parse_length(v); }},
    {"--color", "VALUE:#RRGGBB,...", "Colour, linear between the points", Needs::material_mode,
     [](Scene& s, Text v) { s.transfer_function.color = parse_points<ColorPoint>(v, "VALUE:#RRGGBB", parse_color); }},
    {"--gradient-opacity", "GRADIENT:FACTOR,...", "Scales the density by the change in value for each millimetre",
     Needs::material_mode,
     [](Scene& s, Text v) {
       s.transfer_function.gradient_opacity = parse_points<OpacityPoint>(v, "GRADIENT:FACTOR", parse_number);
     }},
    {"--lighting", "A,D,S,POWER", "Ambient, diffuse and specular light; 0.2,0.8,0.2,10 if not given", Needs::lighting,
     set_light},
    {"--no-shade", "", "No lighting", Needs::lighting, [](Scene& s, Text) { s.lighting.enabled = false; }},
    {"--light", "AZIMUTH,ELEVATION[:OPTION]...",
     "A light, up to three times; options are #RRGGBB, intensity=I, radius=DEGREES and patient", Needs::lights,
     add_light, true},
    {"--shadows", "", "Darken hollows, and give the first light a soft shadow", Needs::lighting,
     [](Scene& s, Text) { s.shadows = true; }},
    {"--isovalue", "VALUE", "The value at which --mode iso draws its surface", Needs::iso,
     [](Scene& s, Text v) { s.isosurface.value = parse_number(v); }},
    {"--iso-color", "#RRGGBB", "The surface's colour", Needs::iso,
     [](Scene& s, Text v) { s.isosurface.color = parse_color(v); }},
};

constexpr SceneFlag cinematic[]{
    {"--samples", "N", "Paths for a usual pixel; 128 if not given", Needs::cinematic,
     [](Scene& s, Text v) { s.cinematic.samples = parse_integer(v); }},
    {"--seed", "N", "The same seed gives the same picture", Needs::cinematic,
     [](Scene& s, Text v) { s.cinematic.seed = parse_integer(v); }},
    {"--bounces", "N", "How often light may scatter, from 1 to 16", Needs::cinematic,
     [](Scene& s, Text v) { s.cinematic.bounces = parse_integer(v); }},
    {"--exposure", "FACTOR", "Multiplies the brightness", Needs::cinematic,
     [](Scene& s, Text v) { s.cinematic.exposure = parse_number(v); }},
    {"--gloss", "SHARE", "From 0 (matt) to 1 (wet)", Needs::cinematic,
     [](Scene& s, Text v) { s.cinematic.gloss = parse_number(v); }},
    {"--dome", "COLOR", "The same light from all around, in place of a ceiling and a floor", Needs::cinematic,
     [](Scene& s, Text v) { s.cinematic.dome = parse_color(v); }},
    {"--denoise", "", "Filter the noise out, as is the default", Needs::cinematic,
     [](Scene& s, Text) { s.cinematic.denoise = true; }},
    {"--no-denoise", "", "Show the paths as they were traced", Needs::cinematic,
     [](Scene& s, Text) { s.cinematic.denoise = false; }},
};

constexpr SceneFlag slices[]{
    {"--window", "WIDTH,LEVEL", "The values from black to white", Needs::window_mode,
     [](Scene& s, Text v) { s.window = parse_window(v, "--range"); }},
    {"--range", "MIN,MAX", "The same by its ends", Needs::window_mode,
     [](Scene& s, Text v) { s.window = parse_range(v); }},
    {"--color-map", "NAME", "gray (the default), hot, viridis, rainbow, diverging, green or magenta",
     Needs::window_mode, [](Scene& s, Text v) { s.color_map = parse_color_map(v); }},
    {"--invert", "", "Run the colour map backwards", Needs::window_mode, [](Scene& s, Text) { s.inverted = true; }},
    {"--no-invert", "", "Do not invert the colour map, even if the scan asks to", Needs::window_mode,
     [](Scene& s, Text) { s.inverted = false; }},
    {"--plane", "PLANE", "Draw a slice: axial, coronal, sagittal, xy, xz, yz, or oblique with the normal X,Y,Z",
     Needs::nothing, set_plane},
    {"--position", "MM", "Where the slice lies: z if axial, y if coronal, x if sagittal; else the middle"},
    {"--slice", "N", "Draw the scan's own slice N, from 0"},
    {"--slab", "MM", "The slice's thickness", Needs::slice,
     [](Scene& s, Text v) { s.slab.thickness_mm = parse_length(v); }},
    {"--slab-mode", "MODE", "mean (the default), mip or minip", Needs::slice,
     [](Scene& s, Text v) { s.slab.mode = parse_mode(v); }},
};

constexpr SceneFlag camera[]{
    {"--view", "SIDE", "anterior (the default), posterior, left, right, superior or inferior", Needs::nothing,
     set_view},
    {"--azimuth", "DEGREES", "Orbit the camera to the right", Needs::nothing,
     [](Scene& s, Text v) { s.camera.orbit(parse_number(v)); }},
    {"--elevation", "DEGREES", "Orbit the camera upwards, after --azimuth", Needs::nothing,
     [](Scene& s, Text v) { s.camera.orbit(0, parse_number(v)); }},
    {"--roll", "DEGREES", "Turn the picture clockwise, after --elevation", Needs::nothing,
     [](Scene& s, Text v) { s.camera.orbit(0, 0, parse_number(v)); }},
    {"--zoom", "FACTOR", "Magnification; 1 fits the whole volume", Needs::nothing,
     [](Scene& s, Text v) { s.camera.zoom = parse_number(v); }},
    {"--target", "X,Y,Z", "The point in the picture's middle, in LPS millimetres", Needs::nothing,
     [](Scene& s, Text v) { s.camera.target_mm = parse_point(v, false); }},
    {"--distance", "MM", "The camera's distance from the target; it may be inside the volume", Needs::eye,
     [](Scene& s, Text v) { s.camera.distance_mm = parse_length(v); }},
    {"--fov", "DEGREES", "The vertical field of view; 30 if not given", Needs::perspective,
     [](Scene& s, Text v) { s.camera.field_of_view_deg = parse_number(v); }},
    {"--ortho", "", "Parallel rays instead of perspective", Needs::nothing,
     [](Scene& s, Text) { s.camera.projection = Projection::orthographic; }},
};

constexpr SceneFlag cuts[]{
    {"--crop", "X0,Y0,Z0,X1,Y1,Z1", "Keep the box with these corners, in LPS millimetres", Needs::nothing, set_crop},
    {"--clip", "X,Y,Z,NX,NY,NZ", "Keep the side of a plane that its normal points to; may be repeated", Needs::nothing,
     add_clip, true},
};

constexpr SceneFlag overlays[]{
    {"--label-color", "LABEL:#RRGGBB,...", "The colours of labels", Needs::labels, set_label_colors, true},
    {"--label-opacity", "[LABEL:]ALPHA,...", "0.3 sets all labels (default 0.5); 5:0.5 halves label 5", Needs::labels,
     set_label_opacities, true},
    {"--only-labels", "LABEL,...", "Show only these: numbers, ranges such as 3-7, or names such as rib*", Needs::labels,
     show_only_labels},
    {"--hide-labels", "LABEL,...", "Hide these labels", Needs::labels, hide_labels, true},
    {"--label-outline", "", "On a slice or a projection, draw only the edges of labels", Needs::labels_in_2d,
     [](Scene& s, Text) { s.labels.outline = true; }},
    {"--outline-width", "PIXELS", "Draw those edges this wide; 2 if not given", Needs::labels_in_2d,
     [](Scene& s, Text v) {
       s.labels.outline = true;
       s.outline_width_px = parse_number(v);
     }},
    {"--fuse-window", "WIDTH,LEVEL", "The fused scan's window; lower values are transparent", Needs::fused,
     [](Scene& s, Text v) { s.fusion.window = parse_window(v, "--fuse-range"); }},
    {"--fuse-range", "MIN,MAX", "The same by its ends", Needs::fused,
     [](Scene& s, Text v) { s.fusion.window = parse_range(v); }},
    {"--fuse-color-map", "NAME", "The fused scan's colour map; hot if not given", Needs::fused,
     [](Scene& s, Text v) { s.fusion.color_map = parse_color_map(v); }},
    {"--fuse-opacity", "ALPHA", "The fused scan's opacity; 0.5 if not given", Needs::fused,
     [](Scene& s, Text v) { s.fusion.opacity = parse_number(v); }},
};

constexpr SceneFlagGroup groups[]{
    {"Picture", picture}, {"Material", material}, {"Cinematic", cinematic}, {"Slices and projections", slices},
    {"Camera", camera},   {"Cutting", cuts},      {"Overlays", overlays}};

}  // namespace

std::span<const SceneFlagGroup> scene_flag_groups() { return groups; }

}  // namespace lamina::cli
