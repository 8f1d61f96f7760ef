#include "labels/structure_set.hpp"

#include <algorithm>
#include <map>

#include "dicom/parsing/character_sets.hpp"
#include "dicom/parsing/file_layout.hpp"
#include "dicom/parsing/tags.hpp"
#include "lamina/label_maps.hpp"
#include "read_errors.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

// A kilometre. Further out, the contours' arithmetic would lose its precision.
constexpr double max_contour_coordinate_mm = 1e6;

std::optional<Rgb8> display_color(const Attributes& item) {
  const std::optional<std::vector<double>> rgb = parse_numbers(item.string(tag::roi_color), "\\");
  if (!rgb || rgb->size() != 3) return std::nullopt;
  const auto level = [&](int i) { return static_cast<std::uint8_t>(std::clamp((*rgb)[i], 0.0, 255.0)); };
  return Rgb8{level(0), level(1), level(2)};
}

Contour read_contour(const Attributes& item, const std::string& name) {
  const std::optional<std::vector<double>> numbers = parse_numbers(item.string(tag::contour_data), "\\");
  const auto is_near = [](double coordinate) { return std::abs(coordinate) <= max_contour_coordinate_mm; };
  if (!numbers || numbers->size() % 3 != 0 || !std::ranges::all_of(*numbers, is_near))
    throw_damaged("has a contour of ", quoted_text(name), " that is no list of points");
  Contour points;
  for (std::size_t i = 0; i < numbers->size(); i += 3)
    points.push_back({(*numbers)[i], (*numbers)[i + 1], (*numbers)[i + 2]});
  if (const auto stated = item.lenient_number(tag::contour_point_count); stated > points.size()) {
    throw_damaged("has a contour of ", quoted_text(name), " with ", points.size(), " of its ", *stated, " points");
  }
  return points;
}

// Returns whether it left out an open line, which encloses nothing.
bool read_contours(const Attributes& item, Structure& structure) {
  bool has_open_lines = false;
  if (const std::optional<Rgb8> color = display_color(item)) structure.info.color = color;
  for (const Attributes& contour : item.items(tag::contours)) {
    const std::string type = lower_case(contour.string(tag::contour_type));
    has_open_lines = has_open_lines || type.starts_with("open");
    if (!type.starts_with("closed")) continue;
    Contour points = read_contour(contour, structure.info.name);
    if (points.size() >= 3) structure.contours.push_back(std::move(points));
  }
  return has_open_lines;
}

// The frame of reference of a structure that names none, as in the files of some converters. Empty if it is unknown.
std::string_view default_frame_of_reference(const Attributes& top) {
  const std::vector<Attributes> listed = top.items(tag::referenced_frames);
  return listed.size() == 1 ? listed.front().string(tag::frame_of_reference) : "";
}

// By ROI number.
std::map<double, Structure> read_structures(const Attributes& top) {
  std::map<double, Structure> structures;
  std::string_view default_frame;
  failure_of([&] { default_frame = default_frame_of_reference(top); });
  for (const Attributes& item : top.items(tag::rois)) {
    const std::optional<double> number = item.number(tag::roi_number);
    if (!number) throw_damaged("has a structure with no ", tag::roi_number.name);
    if (structures.contains(*number)) throw_damaged("has two structures with the number ", *number);
    Structure& structure = structures[*number];
    structure.info.name = decoded_text(item.string(tag::roi_name), top.string(tag::character_set));
    const std::string_view own_frame = item.string(tag::referenced_frame_of_reference);
    structure.frame_of_reference = printable(own_frame.empty() ? default_frame : own_frame);
  }
  if (structures.size() > max_label) throw Unsupported(text("has more than the limit of ", max_label, " structures"));
  return structures;
}

}  // namespace

bool begins_as_structure_set(const FileSource& source) {
  // The class is in the file's meta information, or else among its first few elements.
  const std::string head = InputFile(source).head(1024);
  if (!is_dicom(head) || head.find(structure_set_class) == std::string::npos) return false;
  DicomFileLayout layout;
  const auto bytes = std::make_shared<const std::string>(head);
  failure_of([&] { layout.read(InputFile(FileSource{.bytes = bytes}), head); });
  return layout.storage_class == structure_set_class;
}

StructureSet read_structure_set(const FileSource& source) {
  DicomFileLayout layout;
  layout.read(InputFile(source), "");
  const Attributes top(layout.attributes, layout.encoding);
  if (!top.has(tag::roi_contours)) throw FileError("has no contours, or was cut short before them");
  std::map<double, Structure> structures = read_structures(top);

  StructureSet set{.patient_id = decoded_text(top.string(tag::patient_id), top.string(tag::character_set))};
  for (const Attributes& item : top.items(tag::roi_contours)) {
    const auto found = structures.find(item.number(tag::referenced_roi).value_or(INFINITY));
    if (found == structures.end()) throw_damaged("has contours of a structure that it does not list");
    if (read_contours(item, found->second))
      set.warnings.push_back(text("the open lines of ", quoted_text(found->second.info.name), " are left out"));
  }

  // Some planning systems count from 0, and others use very large numbers.
  const bool keeps_numbers = std::ranges::all_of(structures, [](const auto& entry) {
    return entry.first >= 1 && entry.first <= max_label && entry.first == std::floor(entry.first);
  });
  int place = 0;
  for (auto& [number, structure] : structures) {
    ++place;
    structure.info.label = keeps_numbers ? static_cast<int>(number) : place;
    if (!structure.contours.empty()) set.structures.push_back(std::move(structure));
  }
  if (set.structures.empty()) throw FileError("has no closed contour, and so marks no region");
  return set;
}

}  // namespace lamina::detail
