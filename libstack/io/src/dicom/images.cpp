#include "dicom/images.hpp"

#include <cmath>

#include "dicom/mosaic.hpp"
#include "dicom/tags.hpp"
#include "refusal.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

// How far direction cosines may be from unit length and from a right angle.
constexpr double cosine_tolerance = 0.05;

// Finds what holds for one frame: in its own functional groups, in the shared ones, or else at the top of the file.
class FrameAttributes {
 public:
  FrameAttributes(const Attributes& top, const Attributes& shared, const Attributes& own)
      : top_(top), shared_(shared), own_(own) {}

  /// Valid until the next call.
  [[nodiscard]] const Attributes& group(Attribute sequence) {
    if (!own_.has(sequence) && !shared_.has(sequence)) return top_;
    return found_ = (own_.has(sequence) ? own_ : shared_).first_item(sequence);
  }

 private:
  const Attributes& top_;
  const Attributes& shared_;
  const Attributes& own_;
  Attributes found_;
};

[[noreturn]] void throw_impossible(const Attributes& attributes, Attribute attribute) {
  throw FileError(text("has an impossible ", attribute.name, ", ", excerpt(attributes.string(attribute))));
}

// These three return whether the attributes are there.
bool read_position(const Attributes& attributes, DicomImage& image) {
  const auto xyz = attributes.numbers(tag::position, 3);
  if (xyz) image.position_mm = {(*xyz)[0], (*xyz)[1], (*xyz)[2]};
  if (!std::isfinite(length(image.position_mm))) throw_impossible(attributes, tag::position);
  return xyz.has_value();
}

bool read_orientation(const Attributes& attributes, DicomImage& image) {
  const auto cosines = attributes.numbers(tag::orientation, 6);
  if (!cosines) return false;
  image.x_axis = {(*cosines)[0], (*cosines)[1], (*cosines)[2]};
  image.y_axis = {(*cosines)[3], (*cosines)[4], (*cosines)[5]};
  for (const double error : {length(image.x_axis) - 1, length(image.y_axis) - 1, dot(image.x_axis, image.y_axis)}) {
    if (std::abs(error) > cosine_tolerance) throw_impossible(attributes, tag::orientation);
  }
  return true;
}

bool read_spacing(const Attributes& attributes, DicomImage& image) {
  image.spacing_mm.z = std::abs(attributes.hint(tag::slice_thickness).value_or(0));
  const Attribute attribute = attributes.has(tag::pixel_spacing) ? tag::pixel_spacing : tag::imager_pixel_spacing;
  const auto spacing = attributes.numbers(attribute, 2);
  if (!spacing) return false;
  if ((*spacing)[0] <= 0 || (*spacing)[1] <= 0) throw_impossible(attributes, attribute);
  // The distance between rows comes first.
  image.spacing_mm.x = (*spacing)[1];
  image.spacing_mm.y = (*spacing)[0];
  return true;
}

std::optional<Window> read_window(const Attributes& attributes) {
  const std::optional<double> width = attributes.hint(tag::window_width);
  const std::optional<double> level = attributes.hint(tag::window_center);
  if (!width || !level || *width <= 1e-30 || std::max(*width, std::abs(*level)) > 1e30) return std::nullopt;
  return Window{*width, *level};
}

std::string read_unit(const Attributes& top, const Attributes& rescale, const DicomFile& file) {
  std::string_view code = top.string(top.has(tag::dose_units) ? tag::dose_units : tag::pet_units);
  if (code.empty()) code = rescale.string(tag::rescale_type);
  if (code.empty())
    return file.metadata.modality == "CT" && rescale.has(tag::intercept) && !file.is_localizer ? "HU" : "";
  for (const auto& [known, name] : {std::pair{"US", ""},
                                    {"BQML", "Bq/ml"},
                                    {"GML", "g/ml"},
                                    {"CNTS", "counts"},
                                    {"CPS", "counts/s"},
                                    {"GY", "Gy"}}) {
    if (code == known) return name;
  }
  return printable(code);
}

// Magnitude comes before the images that are derived with it.
double rank_of_type(std::string_view image_type) {
  for (const std::string_view word : split(image_type, "\\")) {
    if (word == "R" || word == "REAL") return 1;
    if (word == "I" || word == "IMAGINARY") return 2;
    if (word == "P" || word == "PHASE") return 3;
  }
  return image_type.starts_with("DERIVED") ? 4 : 0;
}

void read_order(const Attributes& top, FrameAttributes& frame, DicomImage& image) {
  const auto stated = [&](Attribute attribute) { return top.hint(attribute).value_or(0); };
  auto& order = image.order;
  const Attributes& content = frame.group(tag::content_group);
  order[by_stack] = content.hint(tag::stack_id).value_or(0);
  order[by_time_point] = content.long_word(tag::temporal_index).value_or(0) + stated(tag::temporal_position);
  order[by_acquisition] = stated(tag::acquisition_number);
  order[by_echo] = frame.group(tag::echo_group)
                       .real(tag::effective_echo_time)
                       .value_or(top.hint(tag::echo_time).value_or(stated(tag::echo_number)));
  const Attributes& type = frame.group(tag::frame_type_group);
  order[by_type] = rank_of_type(type.string(type.has(tag::frame_type) ? tag::frame_type : tag::image_type));
  order[by_inversion] = stated(tag::inversion_time);
  order[by_diffusion] = frame.group(tag::diffusion_group).real(tag::b_value).value_or(0);
  order[by_trigger] = frame.group(tag::cardiac_group).real(tag::trigger_delay).value_or(stated(tag::trigger_time));
  order[by_clock] = stated(tag::acquisition_date) * 1e6 + stated(tag::acquisition_time);
  order[by_instance] = stated(tag::instance_number);
  order[by_frame] = image.frame;
}

// How far along the normal each frame lies, in the two older kinds of file that hold a volume; else empty.
std::vector<double> frame_offsets(const Attributes& top, int count) {
  std::vector<double> offsets =
      count > 1 ? top.numbers(tag::frame_offsets, count).value_or(std::vector<double>()) : std::vector<double>();
  if (!offsets.empty()) {
    // They may be from the first frame, or from the patient's origin.
    for (std::size_t i = offsets.size(); i-- > 0;) offsets[i] -= offsets.front();
  } else if (top.string(tag::image_type).find("RECON") != std::string_view::npos && top.has(tag::detectors) &&
             top.has(tag::slice_spacing)) {
    // A gated scan holds one volume after another. Only here does the sign of the spacing count.
    const int slices = std::max(1, top.word(tag::slice_count).value_or(count));
    for (int i = 0; i < count; ++i) offsets.push_back(i % slices * top.number(tag::slice_spacing).value_or(0));
  }
  return offsets;
}

DicomImage read_image(const Attributes& top, FrameAttributes frame, int number, DicomFile& file) {
  DicomImage image{.frame = number, .tile = {0, 0, file.layout.size.width, file.layout.size.height}};
  const Attributes detector = top.has(tag::position) ? Attributes() : top.first_item(tag::detectors);
  const bool has_position = read_position(frame.group(tag::position_group), image) || read_position(detector, image);
  const bool has_orientation =
      read_orientation(frame.group(tag::orientation_group), image) || read_orientation(detector, image);
  file.is_placed = file.is_placed && has_position && has_orientation;
  const Attributes& measures = frame.group(tag::measures_group);
  file.has_spacing = read_spacing(measures, image) && file.has_spacing;
  if (file.segment_threshold) {
    image.spacing_mm.z = std::abs(measures.hint(tag::slice_spacing).value_or(image.spacing_mm.z));
    image.segment = frame.group(tag::segment_group)
                        .word(tag::referenced_segment)
                        .value_or(top.string(tag::segmentation_type) == "LABELMAP" ? 0 : 1);
  }
  image.window = read_window(frame.group(tag::window_group));
  if (file.layout.voxel_type() == VoxelType::rgb8) {
    image.window.reset();
  } else {
    const Attributes& rescale = frame.group(tag::rescale_group);
    image.rescale = {rescale.number(tag::slope).value_or(top.number(tag::dose_scaling).value_or(1)),
                     rescale.number(tag::intercept).value_or(0)};
    if (image.rescale.slope == 0 && !file.pet) throw_impossible(rescale, tag::slope);
    if (number == 0) file.metadata.unit = read_unit(top, rescale, file);
  }
  read_order(top, frame, image);
  return image;
}

}  // namespace

void read_images(const Attributes& attributes, DicomFile& file) {
  const Attributes shared = attributes.first_item(tag::shared_groups);
  const std::vector<Attributes> groups = attributes.items(tag::frame_groups);
  if (!groups.empty() && std::ssize(groups) != file.frame_count) {
    throw_damaged("describes ", counted(groups.size(), "frame"), ", but has ", file.frame_count);
  }
  const std::vector<double> offsets =
      groups.empty() ? frame_offsets(attributes, file.frame_count) : std::vector<double>();
  for (int frame = 0; frame < file.frame_count; ++frame) {
    DicomImage& image = file.images.emplace_back(
        read_image(attributes, {attributes, shared, groups.empty() ? shared : groups[frame]}, frame, file));
    if (!offsets.empty())
      image.position_mm = image.position_mm + normalized(cross(image.x_axis, image.y_axis)) * offsets[frame];
  }
  // One position for many frames may mean a film, or a volume whose layout the file does not tell.
  if (file.frame_count > 1 && groups.empty() && offsets.empty()) file.is_placed = false;
  if (!file.is_placed) {
    if (file.segment_threshold)
      throw Unsupported("is a segmentation with no position, so its place in the patient is unknown");
    for (DicomImage& image : file.images) image.position_mm = {};
  } else if (file.frame_count == 1 && is_mosaic(attributes)) {
    file.images = split_mosaic(attributes, file.images.front());
  }
}

}  // namespace lamina::detail
