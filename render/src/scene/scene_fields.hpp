#pragma once

#include "lamina/scene.hpp"

// The JSON keys of each of a scene's structs, for reading and writing alike.
namespace lamina::detail {

template <class Visit>
void fields(Camera& camera, Visit&& visit) {
  visit("projection", camera.projection);
  visit("direction", camera.direction);
  visit("up", camera.up);
  visit("target_mm", camera.target_mm);
  visit("distance_mm", camera.distance_mm);
  visit("field_of_view_deg", camera.field_of_view_deg);
  visit("height_mm", camera.height_mm);
  visit("zoom", camera.zoom);
  visit("shift_right", camera.shift_right);
  visit("shift_up", camera.shift_up);
}

template <class Visit>
void fields(TransferFunction& function, Visit&& visit) {
  visit("opacity", function.opacity);
  visit("color", function.color);
  visit("opacity_distance_mm", function.opacity_distance_mm);
  visit("gradient_opacity", function.gradient_opacity);
  visit("subject", function.subject);
}

template <class Visit>
void fields(Window& window, Visit&& visit) {
  visit("width", window.width);
  visit("level", window.level);
}

template <class Visit>
void fields(Slab& slab, Visit&& visit) {
  visit("thickness_mm", slab.thickness_mm);
  visit("mode", slab.mode);
}

template <class Visit>
void fields(Isosurface& surface, Visit&& visit) {
  visit("value", surface.value);
  visit("color", surface.color);
}

template <class Visit>
void fields(Lighting& lighting, Visit&& visit) {
  visit("enabled", lighting.enabled);
  visit("ambient", lighting.ambient);
  visit("diffuse", lighting.diffuse);
  visit("specular", lighting.specular);
  visit("specular_power", lighting.specular_power);
}

template <class Visit>
void fields(Cinematic& cinematic, Visit&& visit) {
  visit("samples", cinematic.samples);
  visit("seed", cinematic.seed);
  visit("bounces", cinematic.bounces);
  visit("exposure", cinematic.exposure);
  visit("gloss", cinematic.gloss);
  visit("denoise", cinematic.denoise);
  visit("dome", cinematic.dome);
}

template <class Visit>
void fields(Light& light, Visit&& visit) {
  visit("azimuth_deg", light.azimuth_deg);
  visit("elevation_deg", light.elevation_deg);
  visit("fixed_to", light.fixed_to);
  visit("color", light.color);
  visit("intensity", light.intensity);
  visit("radius_deg", light.radius_deg);
}

template <class Visit>
void fields(CropBox& box, Visit&& visit) {
  visit("low_mm", box.low_mm);
  visit("high_mm", box.high_mm);
}

template <class Visit>
void fields(ClipPlane& plane, Visit&& visit) {
  visit("point_mm", plane.point_mm);
  visit("normal", plane.normal);
}

template <class Visit>
void fields(LabelStyle& style, Visit&& visit) {
  visit("label", style.label);
  visit("color", style.color);
  visit("opacity", style.opacity);
  visit("visible", style.visible);
}

template <class Visit>
void fields(Labels& labels, Visit&& visit) {
  visit("opacity", labels.opacity);
  visit("outline", labels.outline);
  visit("others_visible", labels.others_visible);
  visit("styles", labels.styles);
}

template <class Visit>
void fields(Fusion& fusion, Visit&& visit) {
  visit("window", fusion.window);
  visit("color_map", fusion.color_map);
  visit("opacity", fusion.opacity);
}

template <class Visit>
void fields(ChannelStyle& channel, Visit&& visit) {
  visit("color", channel.color);
  visit("opacity", channel.opacity);
  visit("gamma", channel.gamma);
  visit("index", channel.index);
}

template <class Visit>
void fields(RigidTransform& transform, Visit&& visit) {
  visit("rotation", transform.rotation);
  visit("translation_mm", transform.translation_mm);
}

template <class Visit>
void fields(XrayPose& pose, Visit&& visit) {
  visit("source_mm", pose.source_mm);
  visit("detector_center_mm", pose.detector_center_mm);
  visit("column_step_mm", pose.column_step_mm);
  visit("row_step_mm", pose.row_step_mm);
}

template <class Visit>
void fields(VolumeStyle& style, Visit&& visit) {
  visit("visible", style.visible);
  visit("transform", style.transform);
  visit("transfer_function", style.transfer_function);
  visit("isosurface", style.isosurface);
  visit("window", style.window);
  visit("color_map", style.color_map);
  visit("channel", style.channel);
  visit("labels", style.labels);
  visit("fusion", style.fusion);
}

template <class Visit>
void fields(Scene& scene, Visit&& visit) {
  visit("mode", scene.mode);
  visit("size", scene.size);
  visit("camera", scene.camera);
  visit("transfer_function", scene.transfer_function);
  visit("window", scene.window);
  visit("color_map", scene.color_map);
  visit("inverted", scene.inverted);
  visit("slab", scene.slab);
  visit("isosurface", scene.isosurface);
  visit("lighting", scene.lighting);
  visit("cinematic", scene.cinematic);
  visit("crop", scene.crop);
  visit("clip_planes", scene.clip_planes);
  visit("labels", scene.labels);
  visit("fusion", scene.fusion);
  visit("step_mm", scene.step_mm);
  visit("supersampling", scene.supersampling);
  visit("background", scene.background);
  visit("channel", scene.channel);
  visit("transform", scene.transform);
  visit("volumes", scene.volumes);
  visit("xray_pose", scene.xray_pose);
  visit("outline_width_px", scene.outline_width_px);
  visit("lights", scene.lights);
  visit("shadows", scene.shadows);
}

}  // namespace lamina::detail
