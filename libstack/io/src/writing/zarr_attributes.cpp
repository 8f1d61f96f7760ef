#include "writing/zarr_attributes.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "zarr/codecs.hpp"
#include "zarr/ome_metadata.hpp"

namespace lamina::detail {
namespace {

using ZarrJson = nlohmann::ordered_json;

// A value for each of the image's axes. Those of time and channels are there only if they are longer than 1.
ZarrJson along_axes(const ZarrDescription& image, const ZarrJson& time, const ZarrJson& channel, const ZarrJson& z,
                    const ZarrJson& y, const ZarrJson& x) {
  ZarrJson list = ZarrJson::array();
  if (image.times > 1) list.push_back(time);
  if (image.channel_count() > 1) list.push_back(channel);
  for (const ZarrJson& value : {z, y, x}) list.push_back(value);
  return list;
}

ZarrJson multiscale_of(const ZarrDescription& image) {
  const bool is_in_micrometres = image.metadata.has_spacing && image.levels.front().geometry.spacing_mm.x < 0.05;
  const double per_mm = is_in_micrometres ? 1000 : 1;
  const auto in_space = [&](const char* name) {
    ZarrJson axis{{"name", name}, {"type", "space"}};
    if (image.metadata.has_spacing) axis["unit"] = is_in_micrometres ? "micrometer" : "millimeter";
    return axis;
  };
  ZarrJson datasets = ZarrJson::array();
  for (const Level& level : image.levels) {
    const Geometry& grid = level.geometry;
    const Vec3 scale = grid.spacing_mm * per_mm;
    const auto offset = [&](const Vec3& axis) { return dot(grid.origin_mm, axis) * per_mm + 0.0; };
    const ZarrJson translation =
        along_axes(image, 0.0, 0.0, offset(grid.z_axis.value()), offset(grid.y_axis), offset(grid.x_axis));
    datasets.push_back({{"path", std::to_string(datasets.size())},
                        {"coordinateTransformations",
                         {{{"type", "scale"}, {"scale", along_axes(image, 1.0, 1.0, scale.z, scale.y, scale.x)}},
                          {{"type", "translation"}, {"translation", translation}}}}});
  }
  ZarrJson multiscale{
      {"axes", along_axes(image, {{"name", "t"}, {"type", "time"}}, {{"name", "c"}, {"type", "channel"}}, in_space("z"),
                          in_space("y"), in_space("x"))},
      {"datasets", datasets},
      {"type", image.metadata.labels.empty() ? "mean" : "mode"}};
  if (image.version == ZarrVersion::v0_4) multiscale["version"] = "0.4";
  return multiscale;
}

ZarrJson omero_of(const ZarrDescription& image) {
  ZarrJson channels = ZarrJson::array();
  for (std::size_t i = 0; i < image.channels.size(); ++i) {
    const auto& [index, name, color, window] = image.channels[i];
    const auto [low, high] = i < image.ranges.size() ? image.ranges[i] : std::pair(0.0, 0.0);
    channels.push_back({{"active", true},
                        {"label", name},
                        {"color", fmt::format("{:02X}{:02X}{:02X}", color.r, color.g, color.b)},
                        {"window",
                         {{"min", low},
                          {"max", high},
                          {"start", window ? window->level - window->width / 2 : low},
                          {"end", window ? window->level + window->width / 2 : high}}}});
  }
  return {{"channels", channels}};
}

ZarrJson image_label_of(const std::vector<LabelInfo>& labels) {
  ZarrJson description = ZarrJson::object();
  for (const auto& [label, name, color] : labels) {
    if (color) description["colors"].push_back({{"label-value", label}, {"rgba", {color->r, color->g, color->b, 255}}});
    if (!name.empty()) description["properties"].push_back({{"label-value", label}, {"name", name}});
  }
  return description;
}

ZarrJson own_attributes_of(const ZarrDescription& image) {
  const Metadata& metadata = image.metadata;
  ZarrJson own{{"format_version", own_attributes_version}, {"modality", metadata.modality}, {"unit", metadata.unit}};
  const Geometry& grid = image.levels.front().geometry;
  const auto list = [](const Vec3& v) { return ZarrJson{v.x, v.y, v.z}; };
  if (metadata.has_orientation)
    own["orientation"] = {{"x", list(grid.x_axis)}, {"y", list(grid.y_axis)}, {"z", list(grid.z_axis.value())}};
  return own;
}

ZarrJson array_of(const ZarrDescription& image, const Level& level) {
  const auto [width, height, depth] = level.extent;
  const ZarrJson shape = along_axes(image, image.times, image.channel_count(), depth, height, width);
  const ZarrJson chunk = along_axes(image, 1, 1, level.chunk.depth, level.chunk.height, level.chunk.width);
  if (image.version == ZarrVersion::v0_4) {
    constexpr std::array codes{"|u1", "|i1", "<u2", "<i2", "<f4"};
    return {{"zarr_format", 2},
            {"shape", shape},
            {"chunks", chunk},
            {"dtype", image.has_wide_labels() ? "<u4" : codes.at(static_cast<int>(image.type))},
            {"fill_value", 0},
            {"order", "C"},
            {"filters", nullptr},
            {"dimension_separator", "/"},
            {"compressor",
             {{"id", "blosc"}, {"cname", "zstd"}, {"clevel", blosc_level}, {"shuffle", 1}, {"blocksize", 0}}}};
  }
  const ZarrJson blosc{{"cname", "zstd"},
                       {"clevel", blosc_level},
                       {"shuffle", "shuffle"},
                       {"typesize", voxel_bytes(image.type)},
                       {"blocksize", 0}};
  return {
      {"zarr_format", 3},
      {"node_type", "array"},
      {"shape", shape},
      {"data_type", image.has_wide_labels() ? "uint32" : to_string(image.type)},
      {"chunk_grid", {{"name", "regular"}, {"configuration", {{"chunk_shape", chunk}}}}},
      {"chunk_key_encoding", {{"name", "default"}, {"configuration", {{"separator", "/"}}}}},
      {"fill_value", 0},
      {"codecs",
       {{{"name", "bytes"}, {"configuration", {{"endian", "little"}}}}, {{"name", "blosc"}, {"configuration", blosc}}}},
      {"dimension_names", along_axes(image, "t", "c", "z", "y", "x")}};
}

std::string text_of(const ZarrJson& json) {
  return json.dump(2, ' ', false, ZarrJson::error_handler_t::replace) + "\n";
}

}  // namespace

std::string ZarrDescription::chunk_file(int level, int frame, Index voxel) const {
  const Extent chunk = levels[level].chunk;
  std::string name = fmt::format("{}{}", level, version == ZarrVersion::v0_4 ? "" : "/c");
  for (const ZarrJson& number : along_axes(*this, frame / channel_count(), frame % channel_count(),
                                           voxel.z / chunk.depth, voxel.y / chunk.height, voxel.x / chunk.width))
    name.append("/").append(number.dump());
  return name;
}

std::map<std::string, std::string> ZarrDescription::metadata_files() const {
  const bool is_old = version == ZarrVersion::v0_4;
  ZarrJson ome = ZarrJson::object();
  if (!is_old) ome["version"] = "0.5";
  ome["multiscales"].push_back(multiscale_of(*this));
  if (!channels.empty()) ome["omero"] = omero_of(*this);
  if (!metadata.labels.empty()) ome["image-label"] = image_label_of(metadata.labels);
  ZarrJson attributes = is_old ? ome : ZarrJson{{"ome", ome}};
  attributes["lamina"] = own_attributes_of(*this);

  std::map<std::string, std::string> files;
  if (is_old) {
    files = {{".zgroup", text_of({{"zarr_format", 2}})}, {".zattrs", text_of(attributes)}};
  } else {
    files["zarr.json"] = text_of({{"zarr_format", 3}, {"node_type", "group"}, {"attributes", attributes}});
  }
  for (std::size_t i = 0; i < levels.size(); ++i)
    files[fmt::format("{}/{}", i, is_old ? ".zarray" : "zarr.json")] = text_of(array_of(*this, levels[i]));
  return files;
}

}  // namespace lamina::detail
