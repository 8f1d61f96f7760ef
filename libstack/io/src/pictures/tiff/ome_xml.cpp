#include "pictures/tiff/ome_xml.hpp"

#include <algorithm>
#include <cmath>
#include <pugixml.hpp>

#include "channels.hpp"
#include "length_units.hpp"
#include "pictures/tiff/description_values.hpp"
#include "read_errors.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

// Ignores the prefix of the children's XML namespace.
std::vector<pugi::xml_node> children_named(pugi::xml_node parent, std::string_view wanted) {
  std::vector<pugi::xml_node> found;
  for (const pugi::xml_node child : parent.children()) {
    const std::string_view name = child.name();
    if (name.substr(name.find(':') + 1) == wanted) found.push_back(child);
  }
  return found;
}

pugi::xml_node child_named(pugi::xml_node parent, std::string_view wanted) {
  const std::vector<pugi::xml_node> found = children_named(parent, wanted);
  return found.empty() ? pugi::xml_node() : found.front();
}

pugi::xml_node parse_ome(pugi::xml_document& document, std::string_view xml) {
  const pugi::xml_parse_result result = document.load_buffer(xml.data(), xml.size());
  if (!result)
    throw_damaged("has OME-XML that is not well formed (", result.description(), " at byte ", result.offset, ")");
  return child_named(document.root(), "OME");
}

std::int64_t count_attribute(pugi::xml_node node, const char* name, int least) {
  return described_count(node.attribute(name).value(), name, least);
}

OmeTiffData read_tiff_data(pugi::xml_node node) {
  const pugi::xml_node file = child_named(node, "UUID");
  OmeTiffData data{.file_name = file.attribute("FileName").value(),
                   .uuid = std::string(trimmed(file.child_value())),
                   .ifd = count_attribute(node, "IFD", 0),
                   .first_z = count_attribute(node, "FirstZ", 0),
                   .first_c = count_attribute(node, "FirstC", 0),
                   .first_t = count_attribute(node, "FirstT", 0)};
  if (!node.attribute("IFD").empty()) data.plane_count = 1;
  // Schemas before 2010 say NumPlanes.
  for (const char* name : {"NumPlanes", "PlaneCount"}) {
    if (!node.attribute(name).empty()) data.plane_count = count_attribute(node, name, 0);
  }
  return data;
}

// Some writers count from 1, which shows in a last plane just past the end.
void count_from_zero(OmeImage& image, std::int64_t OmeTiffData::*first, std::int64_t size, char axis) {
  if (image.tiff_data.empty()) return;
  const auto [least, most] = std::ranges::minmax_element(image.tiff_data, {}, first);
  if ((*least).*first != 1 || (*most).*first != size) return;
  for (OmeTiffData& data : image.tiff_data) --(data.*first);
  image.warnings.push_back(text("its OME-XML seems to count First", axis, " from 1, and is read so"));
}

// A Channel element stands for each of its samples. Its colour is red, green, blue and alpha in a signed integer.
std::vector<ChannelInfo> read_ome_channels(pugi::xml_node pixels) {
  std::vector<ChannelInfo> channels;
  for (const pugi::xml_node node : children_named(pixels, "Channel")) {
    const pugi::xml_attribute name = node.attribute(*node.attribute("Name").value() != '\0' ? "Name" : "Fluor");
    const ChannelInfo channel{0, printable(trimmed(name.value())),
                              rgb_of(static_cast<std::uint32_t>(node.attribute("Color").as_llong()) >> 8U)};
    if (std::ssize(channels) < max_channels)
      channels.insert(channels.end(), std::clamp(node.attribute("SamplesPerPixel").as_int(), 1, max_channels), channel);
  }
  if (channels.empty()) channels.push_back({.color = {}});
  return channels;
}

OmeImage read_ome_image(pugi::xml_node node, pugi::xml_node pixels) {
  OmeImage image{.name = printable(trimmed(node.attribute("Name").value())),
                 .size = {static_cast<int>(count_attribute(pixels, "SizeX", 0)),
                          static_cast<int>(count_attribute(pixels, "SizeY", 0))},
                 .axes = {count_attribute(pixels, "SizeZ", 0), count_attribute(pixels, "SizeC", 1),
                          count_attribute(pixels, "SizeT", 1)}};
  if (const std::string_view order = trimmed(pixels.attribute("DimensionOrder").value()); order.size() == 5)
    image.axes.set_order(order.substr(2));
  const auto size_mm = [&](const std::string& name) {
    const double size = std::abs(described_number(pixels.attribute(name.c_str()).value(), name, 0));
    const std::string_view unit = pixels.attribute((name + "Unit").c_str()).value();
    return size == 0 ? 0 : size * (unit.empty() ? 1e-3 : microscopy_unit_in_mm(unit, image.warnings));
  };
  image.spacing_mm = {size_mm("PhysicalSizeX"), size_mm("PhysicalSizeY"), size_mm("PhysicalSizeZ")};
  if (!std::isnormal(image.spacing_mm.x) || !std::isnormal(image.spacing_mm.y)) image.spacing_mm = {};

  image.channels = read_ome_channels(pixels);
  for (const pugi::xml_node data : children_named(pixels, "TiffData")) image.tiff_data.push_back(read_tiff_data(data));
  count_from_zero(image, &OmeTiffData::first_z, image.axes.slices, 'Z');
  count_from_zero(image, &OmeTiffData::first_c, image.axes.channels, 'C');
  count_from_zero(image, &OmeTiffData::first_t, image.axes.times, 'T');
  return image;
}

}  // namespace

std::string OmeXml::uuid_of(std::string_view xml) {
  pugi::xml_document document;
  return std::string(trimmed(parse_ome(document, xml).attribute("UUID").value()));
}

OmeXml::OmeXml(std::string_view xml) {
  pugi::xml_document document;
  const pugi::xml_node root = parse_ome(document, xml);
  metadata_file = child_named(root, "BinaryOnly").attribute("MetadataFile").value();
  const bool has_more_axes = xml.find("ModuloAlong") != std::string_view::npos;
  for (const pugi::xml_node node : children_named(root, "Image")) {
    const pugi::xml_node pixels = child_named(node, "Pixels");
    if (pixels.empty() || !child_named(pixels, "MetadataOnly").empty()) continue;
    images.push_back(read_ome_image(node, pixels));
    if (has_more_axes)
      images.back().warnings.emplace_back("its OME-XML folds further axes, such as angles, into slices or frames");
  }
}

}  // namespace lamina::detail
