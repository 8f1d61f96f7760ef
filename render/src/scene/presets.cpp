#include "lamina/presets.hpp"

#include <algorithm>
#include <array>

#include "lamina/detail/names.hpp"

namespace lamina {
namespace {

constexpr detail::Names<std::size_t, 13> names{
    "preset",
    {"auto", "bone", "soft-tissue", "vessels", "lung", "skin", "muscle", "airways", "clean-bone", "angiography",
     "mr-brain", "mr-angiography", "pet"}};

constexpr std::array<std::string_view, 13> scenes{
    "{}",
#include "bone.json.inc"
    ,
#include "soft-tissue.json.inc"
    ,
#include "vessels.json.inc"
    ,
#include "lung.json.inc"
    ,
#include "skin.json.inc"
    ,
#include "muscle.json.inc"
    ,
#include "airways.json.inc"
    ,
#include "clean-bone.json.inc"
    ,
#include "angiography.json.inc"
    ,
#include "mr-brain.json.inc"
    ,
#include "mr-angiography.json.inc"
    ,
#include "pet.json.inc"
};

}  // namespace

std::vector<std::string_view> preset_names() { return {names.spellings.begin(), names.spellings.end()}; }

Scene preset(std::string_view name) { return scene_from_json(scenes.at(names.parse(name))); }

std::string_view preset_modality(std::string_view name) {
  const TransferFunction function = preset(name).transfer_function;
  if (!function.opacity.empty()) return "CT";
  return function.subject == TransferSubject::any ? "" : function.subject == TransferSubject::pet ? "PT" : "MR";
}

std::string_view default_preset(const Metadata& metadata) {
  return metadata.modality == "CT" && (metadata.unit == "HU" || metadata.unit.empty()) ? "bone" : "auto";
}

Scene default_scene(const Metadata& metadata) {
  Scene scene = preset(default_preset(metadata));
  scene.window.reset();
  // As a picture is shown: columns run to the right, and rows down.
  if (metadata.is_microscopy()) scene.camera.look_from(View::inferior);
  return scene;
}

ChannelStyle style_of(const ChannelInfo& channel) {
  return {{channel.color.r / 255.0, channel.color.g / 255.0, channel.color.b / 255.0}};
}

Scene channel_scene(const Metadata& metadata) {
  Scene scene = default_scene(metadata);
  scene.channel = style_of(metadata.channel.value_or(ChannelInfo{}));
  return scene;
}

Scene opening_scene(const Metadata& metadata) {
  Scene scene = metadata.channel ? channel_scene(metadata) : default_scene(metadata);
  if (metadata.modality != "PT" && !metadata.channel) return scene;
  scene.mode = Mode::mip;
  scene.camera.projection = Projection::orthographic;
  if (metadata.channel) return scene;
  scene.inverted = true;
  match_inverted_background(scene);
  return scene;
}

double outline_width_px(const Scene& scene) {
  return scene.outline_width_px.value_or(std::max(2.0, scene.size.height / 512.0));
}

void match_inverted_background(Scene& scene) {
  if (scene.inverted == true && uses_window(scene.mode) && !scene.channel && scene.background == Color{})
    scene.background = color_at(scene.color_map, 1);
}

}  // namespace lamina
