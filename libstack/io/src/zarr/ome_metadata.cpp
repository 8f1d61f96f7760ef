#include "zarr/ome_metadata.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "channels.hpp"
#include "lamina/label_maps.hpp"
#include "length_units.hpp"
#include "read_errors.hpp"
#include "series.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

constexpr std::size_t max_levels = 64;

struct NamedAxis {
  std::string name;
  std::string type;
  std::string unit;
};

// Version 0.3 has only names, and earlier ones always have five axes.
std::vector<NamedAxis> listed_axes(const JsonNode& node) {
  if (!node.exists()) return {{"t"}, {"c"}, {"z"}, {"y"}, {"x"}};
  std::vector<NamedAxis> axes;
  for (const JsonNode& axis : node.items()) {
    if (axis.is_string()) {
      axes.push_back({lower_case(axis.string())});
    } else {
      axes.push_back(
          {lower_case(axis["name"].string()), lower_case(axis["type"].string_or("")), axis["unit"].string_or("")});
    }
  }
  return axes;
}

OmeAxes place_axes(const std::vector<NamedAxis>& named, const JsonNode& node) {
  OmeAxes axes{.count = static_cast<int>(named.size())};
  std::vector<int> in_space;
  for (int i = 0; i < axes.count; ++i) {
    const auto& [name, type, unit] = named[i];
    if (type == "space" || (type.empty() && is_among(name, "x|y|z"))) {
      in_space.insert(in_space.begin(), i);
      continue;
    }
    // An axis of a custom type takes the channels' place.
    int& place = type == "time" || (type.empty() && name == "t") ? axes.time : axes.channel;
    if (place >= 0) node.throw_expected("a list with one axis of time and one of channels at most");
    place = i;
  }
  if (in_space.size() < 2 || in_space.size() > 3) node.throw_expected("a list with two or three axes in space");
  std::string letters;
  for (const int axis : in_space) letters += named[axis].name;
  if (std::ranges::is_permutation(letters, std::string_view("xyz").substr(0, in_space.size())))
    std::ranges::sort(in_space, {}, [&](int axis) { return named[axis].name; });
  std::ranges::copy(in_space, axes.space.begin());
  return axes;
}

// Applies a list of scales and translations to a grid.
void apply_transforms(const JsonNode& list, const OmeAxes& axes, Geometry& grid) {
  for (const JsonNode& transform : list.items()) {
    const std::string type = transform["type"].string();
    if (type == "identity") continue;
    if (!is_among(type, "scale|translation") || transform["path"].exists())
      throw_unsupported("has a transform of the type ", quoted_text(type),
                        transform["path"].exists() ? " in a file" : "");
    const JsonNode node = transform[type.c_str()];
    const std::vector<JsonNode> numbers = node.items();
    if (std::ssize(numbers) != axes.count) node.throw_expected(text("a list of ", axes.count, " numbers"));
    for (std::size_t i = 0; const auto along : {&Vec3::x, &Vec3::y, &Vec3::z}) {
      const int axis = axes.space.at(i++);
      if (axis < 0) continue;
      const double number = numbers[axis].number();
      if (type == "scale" && number == 0) numbers[axis].throw_expected("a number other than 0");
      if (type == "scale") grid.spacing_mm.*along *= number;
      grid.origin_mm.*along = type == "scale" ? grid.origin_mm.*along * number : grid.origin_mm.*along + number;
    }
  }
}

// Millimetres in the unit of x, y and z. An axis with no known unit takes that of x, and gets a warning.
Vec3 units_mm(const std::vector<NamedAxis>& named, OmeMultiscale& image) {
  std::array<double, 3> mm{};
  for (std::size_t i = 0; i < mm.size(); ++i) {
    if (const int axis = image.axes.space.at(i); axis >= 0)
      mm.at(i) = microscopy_unit_in_mm(named[axis].unit, image.warnings);
  }
  if (mm[0] == 0 || mm[1] == 0) {
    image.warnings.emplace_back(no_spacing_warning);
    image.metadata.has_spacing = false;
    return {1, 1, 1};
  }
  if (mm[2] == 0 && image.axes.space[2] >= 0)
    image.warnings.emplace_back("the distance between its slices has no unit, and is taken to be in that of a pixel");
  return {mm[0], mm[1], mm[2] > 0 ? mm[2] : mm[0]};
}

Vec3 vector_in(const JsonNode& node) {
  const std::vector<JsonNode> numbers = node.items();
  if (numbers.size() != 3) node.throw_expected("a list of 3 numbers");
  return {numbers[0].number(), numbers[1].number(), numbers[2].number()};
}

// `grid` is in the store's units, and may have negative steps.
Geometry geometry_in_mm(const Geometry& grid, const Vec3& unit_mm, const JsonNode& orientation) {
  std::array<Vec3, 3> axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  if (orientation.exists())
    axes = {vector_in(orientation["x"]), vector_in(orientation["y"]), vector_in(orientation["z"])};
  const auto [x, y, z] = grid.spacing_mm;
  return {{std::abs(x) * unit_mm.x, std::abs(y) * unit_mm.y, std::abs(z) * unit_mm.z},
          axes[0] * (grid.origin_mm.x * unit_mm.x) + axes[1] * (grid.origin_mm.y * unit_mm.y) +
              axes[2] * (grid.origin_mm.z * unit_mm.z),
          x > 0 ? axes[0] : -axes[0],
          y > 0 ? axes[1] : -axes[1],
          z > 0 ? axes[2] : -axes[2]};
}

// How a channel looks is only a hint, so what makes no sense is left out.
ChannelInfo read_omero_channel(const JsonNode& node) {
  ChannelInfo channel{.color = {}};
  if (!node.is_object()) return channel;
  if (node["label"].is_string()) channel.name = printable(trimmed(node["label"].string()));
  std::string hex = node["color"].is_string() ? node["color"].string() : "";
  if (hex.starts_with('#')) hex.erase(0, 1);
  if (std::uint32_t rgb = 0;
      hex.size() == 6 && std::from_chars(hex.data(), hex.data() + 6, rgb, 16).ptr == hex.data() + 6)
    channel.color = rgb_of(rgb);
  if (const JsonNode window = node["window"];
      window.is_object() && window["start"].is_number() && window["end"].is_number())
    channel.window = window_between(window["start"].number(), window["end"].number());
  return channel;
}

std::vector<LabelInfo> read_image_labels(const JsonNode& node) {
  std::map<int, LabelInfo> labels;
  const auto entry_for = [&](const JsonNode& item) -> LabelInfo* {
    const double value = item["label-value"].number();
    if (!(value >= 1 && value <= max_label)) return nullptr;
    return &labels.try_emplace(static_cast<int>(value), LabelInfo{static_cast<int>(value)}).first->second;
  };
  for (const JsonNode& item : node["colors"].items()) {
    const std::vector<JsonNode> rgba = item["rgba"].items();
    const auto level = [&](int i) { return static_cast<std::uint8_t>(std::clamp(rgba[i].number(), 0.0, 255.0)); };
    if (LabelInfo* label = entry_for(item); label != nullptr && rgba.size() >= 3)
      label->color = {level(0), level(1), level(2)};
  }
  // The specification leaves the keys open. These are the usual ones for a name.
  for (const JsonNode& item : node["properties"].items()) {
    for (const char* key : {"class", "name"}) {
      if (LabelInfo* label = entry_for(item); label != nullptr && item[key].is_string())
        label->name = printable(item[key].string());
    }
  }
  // A map is known as one of labels by having some.
  if (labels.empty()) return {LabelInfo{}};
  std::vector<LabelInfo> list;
  list.reserve(labels.size());
  for (const auto& entry : labels) list.push_back(entry.second);
  return list;
}

void read_own_attributes(const JsonNode& own, Metadata& metadata) {
  if (const std::int64_t version = own.exists() ? own["format_version"].integer(1) : 0;
      version > own_attributes_version) {
    throw Unsupported(text("has Lamina's attributes in format_version ", version, ", and this Lamina reads up to ",
                           own_attributes_version, "; use a later release"));
  }
  metadata.modality = printable(own["modality"].string_or(""));
  metadata.unit = printable(own["unit"].string_or(""));
  metadata.has_orientation = own["orientation"].exists();
}

}  // namespace

OmeMultiscale::OmeMultiscale(const JsonNode& ome, const JsonNode& own) {
  const std::vector<JsonNode> all = ome["multiscales"].items();
  if (all.empty()) ome["multiscales"].throw_expected("a list with an image");
  const JsonNode& image = all.front();
  const std::string version = (ome["version"].exists() ? ome : image)["version"].string_or("0.4");
  if (!is_among(version.substr(0, version.find_first_not_of("0123456789", 2)), "0.1|0.2|0.3|0.4|0.5"))
    throw_unsupported("is of version ", quoted_text(version), " of OME-Zarr");
  if (all.size() > 1) warnings.push_back(text("it has ", all.size(), " pyramids, of which the first is used"));
  if (image["name"].is_string()) name = printable(trimmed(image["name"].string()));
  read_own_attributes(own, metadata);

  const std::vector<NamedAxis> named = listed_axes(image["axes"]);
  axes = place_axes(named, image["axes"]);
  const Vec3 unit_mm = units_mm(named, *this);
  const std::vector<JsonNode> listed = image["datasets"].items();
  if (listed.empty() || listed.size() > max_levels)
    image["datasets"].throw_expected(text("a list of 1 to ", max_levels, " levels"));
  for (const JsonNode& dataset : listed) {
    Geometry grid;
    apply_transforms(dataset["coordinateTransformations"], axes, grid);
    apply_transforms(image["coordinateTransformations"], axes, grid);
    // A lone plane is as thick as its pixels are wide.
    if (axes.space[2] < 0) grid.spacing_mm.z = datasets.empty() ? std::abs(grid.spacing_mm.x) : 1;
    datasets.push_back({dataset["path"].string(), geometry_in_mm(grid, unit_mm, own["orientation"])});
    if (axes.space[2] < 0) datasets.back().geometry.spacing_mm.z = datasets.front().geometry.spacing_mm.z;
  }
  for (const JsonNode& channel : ome["omero"]["channels"].items()) channels.push_back(read_omero_channel(channel));
  if (ome["image-label"].exists()) metadata.labels = read_image_labels(ome["image-label"]);
}

}  // namespace lamina::detail
