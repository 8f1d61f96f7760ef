#include "volumes/nifti_labels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <pugixml.hpp>
#include <set>
#include <tuple>

#include "binary_numbers.hpp"
#include "lamina/label_maps.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

// Four bytes announce the extensions. Each begins with its size and its code.
constexpr std::size_t extender_bytes = 4;
constexpr std::size_t extension_start_bytes = 8;
constexpr std::uint32_t caret_extension_code = 30;

std::optional<Rgb8> caret_color(pugi::xml_node label) {
  std::array<std::uint8_t, 3> levels{};
  for (std::size_t i = 0; const char* name : {"Red", "Green", "Blue"}) {
    const std::optional<double> share = parse_number(label.attribute(name).value());
    if (!share) return std::nullopt;
    levels[i++] = static_cast<std::uint8_t>(std::lround(255 * std::clamp(*share, 0.0, 1.0)));
  }
  return Rgb8{levels[0], levels[1], levels[2]};
}

std::vector<LabelInfo> caret_labels(const pugi::xml_document& document) {
  std::vector<LabelInfo> labels;
  std::set<std::tuple<int, int, int>> colors;
  for (const pugi::xml_node label :
       document.child("CaretExtension").child("VolumeInformation").child("LabelTable").children("Label")) {
    const int key = label.attribute("Key").as_int();
    if (key < 1 || key > max_label) continue;
    const std::optional<Rgb8> color = caret_color(label);
    labels.push_back({key, printable(trimmed(label.text().get())), color});
    if (color) colors.emplace(color->r, color->g, color->b);
  }
  // TotalSegmentator repeats twelve colours among its hundred organs. The default colours tell those apart.
  if (2 * colors.size() < labels.size()) {
    for (LabelInfo& label : labels) label.color.reset();
  }
  return labels;
}

}  // namespace

std::vector<LabelInfo> read_nifti_labels(std::string_view extensions, bool big_endian,
                                         std::vector<std::string>& warnings) {
  if (extensions.size() < extender_bytes || extensions.front() == '\0') return {};
  for (extensions.remove_prefix(extender_bytes); extensions.size() > extension_start_bytes;) {
    const std::size_t size = std::min<std::size_t>(read_uint(extensions.substr(0, 4), big_endian), extensions.size());
    if (size < extension_start_bytes) break;
    // The content tells, as TotalSegmentator gives its extension the code 0.
    const std::string_view xml = trimmed(extensions.substr(extension_start_bytes, size - extension_start_bytes));
    extensions.remove_prefix(size);
    if (xml.find("<CaretExtension") == std::string_view::npos) continue;
    if (pugi::xml_document document; document.load_buffer(xml.data(), xml.size())) return caret_labels(document);
    warnings.emplace_back("the extension with the labels' names is damaged, and is ignored");
  }
  return {};
}

std::string nifti_label_extension(const std::vector<LabelInfo>& labels) {
  std::string bytes(extender_bytes, '\0');
  if (labels.empty()) return bytes;
  bytes.front() = 1;
  std::string xml =
      R"(<?xml version="1.0" encoding="UTF-8"?><CaretExtension><VolumeInformation Index="0"><LabelTable>)";
  for (const LabelInfo& label : labels) {
    const auto [r, g, b] = color_of(label);
    xml += fmt::format(R"(<Label Key="{}" Red="{:.4f}" Green="{:.4f}" Blue="{:.4f}" Alpha="1">{}</Label>)", label.label,
                       r / 255.0, g / 255.0, b / 255.0, markup_text(printable(label.name)));
  }
  xml += "</LabelTable><VolumeType>Label</VolumeType></VolumeInformation></CaretExtension>";
  constexpr std::size_t alignment = 16;
  const std::size_t size = (extension_start_bytes + xml.size() + alignment - 1) / alignment * alignment;
  xml.resize(size - extension_start_bytes, ' ');
  return bytes + little_endian(size, 4) + little_endian(caret_extension_code, 4) + xml;
}

}  // namespace lamina::detail
