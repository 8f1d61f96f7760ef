#include "lamina/detail/pane_content.hpp"

#include "lamina/layers.hpp"

namespace lamina::detail {
namespace {

RigidTransform read_transform(const JsonFields& fields) {
  const std::vector<Vec3> rows = fields.points("rotation");
  if (rows.size() != 3) fields.throw_expected("rotation", "three rows");
  return {{rows[0], rows[1], rows[2]}, fields.point("translation_mm")};
}

RegionStep read_step(const JsonFields& fields) {
  const std::string& kind = fields.string("kind");
  if (kind == "growth") {
    return Growth{fields.point("seed_mm"), fields.number("radius_mm"), fields.number_or_null("low"),
                  fields.number_or_null("high"), fields.number_or_null("share_of_maximum")};
  }
  if (kind != "stroke") fields.throw_expected("kind", "growth or stroke");
  return Stroke{fields.points("points_mm"), fields.number("radius_mm"), fields.point_or_null("normal"),
                fields.flag("erases")};
}

}  // namespace

SeriesChoice read_choice(const JsonFields& fields) {
  SeriesChoice choice{fields.string("id"), fields.has("frame") ? fields.integer("frame", 0, max_frame) : 0,
                      fields.flag("suv")};
  if (fields.has("transform")) choice.transform = read_transform(fields.object("transform"));
  if (fields.has("curve")) {
    const JsonFields curve = fields.object("curve");
    choice.curve = {curve.points("points_mm"), curve.number("width_mm")};
  }
  return choice;
}

RegionChoice read_region(const JsonFields& fields) {
  RegionChoice region{read_choice(fields.object("source"))};
  for (const JsonFields& step : fields.objects("steps", max_region_steps)) region.steps.push_back(read_step(step));
  return region;
}

PaneContent read_content(const JsonFields& fields) {
  PaneContent content{.volume = read_choice(fields.object("volume")),
                      .remove_table = fields.flag("remove_table"),
                      .lassos_cut_labels = fields.flag("lassos_cut_labels"),
                      .lassos_cut_fused = fields.flag("lassos_cut_fused")};
  if (fields.has("labels")) content.labels = read_choice(fields.object("labels"));
  if (fields.has("fused")) content.fused = read_choice(fields.object("fused"));
  for (const JsonFields& lasso : fields.objects("lassos", max_lassos)) {
    content.lassos.push_back({lasso.points("outline_mm"), lasso.point("direction"), lasso.point_or_null("eye_mm"),
                              lasso.flag("keep_inside")});
  }
  for (const JsonFields& channel : fields.objects("more_channels", max_volumes))
    content.more_channels.push_back(channel.integer("frame", 0, max_frame));
  for (const JsonFields& fused : fields.objects("more_fused", max_more_fused))
    content.more_fused.push_back(read_choice(fused));
  if (fields.has("region")) content.region = read_region(fields.object("region"));
  if (fields.has("region_cut")) {
    content.region_cut = read_region(fields.object("region_cut"));
    content.cut_keeps_region = fields.object("region_cut").flag("keeps_region");
  }
  return content;
}

}  // namespace lamina::detail
