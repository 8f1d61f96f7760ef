#include "dicom/image.hpp"

#include <cmath>
#include <cstdint>

#include "dicom/attributes.hpp"
#include "dicom/pixels.hpp"
#include "refusal.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

namespace tag {
constexpr Attribute character_set{0x00080005, "Specific Character Set"};
constexpr Attribute image_type{0x00080008, "Image Type"};
constexpr Attribute instance_uid{0x00080018, "SOP Instance UID"};
constexpr Attribute modality{0x00080060, "Modality"};
constexpr Attribute series_description{0x0008103E, "Series Description"};
constexpr Attribute slice_thickness{0x00180050, "Slice Thickness"};
constexpr Attribute series_uid{0x0020000E, "Series Instance UID"};
constexpr Attribute position{0x00200032, "Image Position (Patient)"};
constexpr Attribute orientation{0x00200037, "Image Orientation (Patient)"};
constexpr Attribute frame_of_reference{0x00200052, "Frame of Reference UID"};
constexpr Attribute samples_per_pixel{0x00280002, "Samples per Pixel"};
constexpr Attribute photometric{0x00280004, "Photometric Interpretation"};
constexpr Attribute planar{0x00280006, "Planar Configuration"};
constexpr Attribute frame_count{0x00280008, "Number of Frames"};
constexpr Attribute rows{0x00280010, "Rows"};
constexpr Attribute columns{0x00280011, "Columns"};
constexpr Attribute pixel_spacing{0x00280030, "Pixel Spacing"};
constexpr Attribute bits_allocated{0x00280100, "Bits Allocated"};
constexpr Attribute bits_stored{0x00280101, "Bits Stored"};
constexpr Attribute high_bit{0x00280102, "High Bit"};
constexpr Attribute is_signed{0x00280103, "Pixel Representation"};
constexpr Attribute padding_value{0x00280120, "Pixel Padding Value"};
constexpr Attribute window_center{0x00281050, "Window Center"};
constexpr Attribute window_width{0x00281051, "Window Width"};
constexpr Attribute intercept{0x00281052, "Rescale Intercept"};
constexpr Attribute slope{0x00281053, "Rescale Slope"};
constexpr Attribute rescale_type{0x00281054, "Rescale Type"};
constexpr Attribute modality_lut{0x00283000, "Modality LUT Sequence"};
constexpr Attribute pet_units{0x00541001, "Units"};
constexpr Attribute dose_scaling{0x3004000E, "Dose Grid Scaling"};
constexpr Attribute shared_groups{0x52009229, "Shared Functional Groups Sequence"};
constexpr Attribute frame_groups{0x52009230, "Per-frame Functional Groups Sequence"};
}  // namespace tag

// How far direction cosines may be from unit length and from a right angle.
constexpr double cosine_tolerance = 0.05;

bool has_image_type(const Attributes& attributes, std::string_view word) {
  return attributes.string(tag::image_type).find(word) != std::string_view::npos;
}

void refuse_other_kinds(const Attributes& attributes, const DicomFraming& framing) {
  if (attributes.string(tag::modality) == "SEG") throw_unsupported("is a DICOM segmentation (SEG)");
  if (attributes.has(tag::dose_scaling)) throw_unsupported("is a radiotherapy dose grid");
  if (attributes.has(tag::shared_groups) || attributes.has(tag::frame_groups)) {
    throw_unsupported("is an enhanced multi-frame image");
  }
  if (const double frames = attributes.number(tag::frame_count).value_or(1); frames > 1) {
    throw_unsupported("is a multi-frame image of ", frames, " frames");
  }
  if (has_image_type(attributes, "MOSAIC")) throw_unsupported("is a Siemens mosaic of many slices");
  if (attributes.has(tag::modality_lut)) throw_unsupported("maps its values through a modality LUT");
  if (framing.pixels == DicomFraming::Pixels::floats) throw_unsupported("has floating-point pixel data");
}

int required_word(const Attributes& attributes, Attribute attribute) {
  const int value = attributes.word(attribute).value_or(0);
  if (value == 0) throw_damaged("has no ", attribute.name);
  return value;
}

SampleType read_type(const Attributes& attributes, int bits) {
  const std::string_view photometric = attributes.string(tag::photometric);
  const int samples = attributes.word(tag::samples_per_pixel).value_or(1);
  const bool is_signed = attributes.word(tag::is_signed).value_or(0) != 0;
  if (photometric == "RGB" && samples == 3 && bits == 8 && !is_signed) return SampleType::rgb8;
  if (photometric == "PALETTE COLOR") throw_unsupported("has palette colour");
  if (samples != 1 || !(photometric.empty() || photometric.starts_with("MONOCHROME"))) {
    throw_unsupported("has ", bits, "-bit colour of the kind ", excerpt(photometric));
  }
  switch (bits) {
    case 8: return is_signed ? SampleType::int8 : SampleType::uint8;
    case 16: return is_signed ? SampleType::int16 : SampleType::uint16;
    case 32: return is_signed ? SampleType::int32 : SampleType::uint32;
    default: throw_unsupported("has ", bits, "-bit pixels");
  }
}

PixelLayout read_layout(const Attributes& attributes) {
  const int allocated = required_word(attributes, tag::bits_allocated);
  const SampleType type = read_type(attributes, allocated);
  const int stored = attributes.word(tag::bits_stored).value_or(allocated);
  const int high_bit = attributes.word(tag::high_bit).value_or(stored - 1);
  if (stored < 1 || high_bit + 1 < stored || high_bit >= allocated) {
    throw FileError(
        text("claims ", stored, " bits that end at bit ", high_bit, " of ", allocated, ", which cannot be"));
  }
  return {.size = {required_word(attributes, tag::columns), required_word(attributes, tag::rows)},
          .type = type,
          .bits_stored = stored,
          .low_bit = high_bit + 1 - stored,
          .planar = type == SampleType::rgb8 && attributes.word(tag::planar) == 1};
}

std::vector<double> required_geometry(const Attributes& attributes, Attribute attribute, std::size_t count) {
  const std::optional<std::vector<double>> numbers = attributes.numbers(attribute, count);
  if (!numbers) throw Unsupported(text("has no ", attribute.name, ", so its place in the patient is unknown"));
  return *numbers;
}

void read_geometry(const Attributes& attributes, DicomImage& image) {
  const std::vector<double> position = required_geometry(attributes, tag::position, 3);
  const std::vector<double> cosines = required_geometry(attributes, tag::orientation, 6);
  const std::vector<double> spacing = required_geometry(attributes, tag::pixel_spacing, 2);
  image.position_mm = {position[0], position[1], position[2]};
  image.x_axis = {cosines[0], cosines[1], cosines[2]};
  image.y_axis = {cosines[3], cosines[4], cosines[5]};
  // Pixel Spacing gives the distance between rows first.
  image.spacing_mm = {spacing[1], spacing[0], std::abs(attributes.hint(tag::slice_thickness).value_or(0))};

  const auto impossible = [&](Attribute attribute) {
    return FileError(text("has an impossible ", attribute.name, ", ", excerpt(attributes.string(attribute))));
  };
  if (!std::isfinite(length(image.position_mm))) throw impossible(tag::position);
  if (spacing[0] <= 0 || spacing[1] <= 0) throw impossible(tag::pixel_spacing);
  for (const double error : {length(image.x_axis) - 1, length(image.y_axis) - 1, dot(image.x_axis, image.y_axis)}) {
    if (std::abs(error) > cosine_tolerance) throw impossible(tag::orientation);
  }
}

std::string read_unit(const Attributes& attributes) {
  if (const std::string_view code = attributes.string(tag::pet_units); !code.empty()) {
    return code == "BQML" ? "Bq/ml" : code == "GML" ? "g/ml" : printable(code);
  }
  const std::string_view stated = attributes.string(tag::rescale_type);
  if (stated == "US") return "";  // "unspecified"
  if (!stated.empty()) return printable(stated);
  const bool hounsfield = attributes.string(tag::modality) == "CT" && attributes.has(tag::intercept) &&
                          !has_image_type(attributes, "LOCALIZER");
  return hounsfield ? "HU" : "";
}

Metadata read_metadata(const Attributes& attributes, SampleType type) {
  Metadata metadata{.modality = printable(attributes.string(tag::modality)),
                    .unit = read_unit(attributes),
                    .inverted = attributes.string(tag::photometric) == "MONOCHROME1",
                    .frame_of_reference = printable(attributes.string(tag::frame_of_reference))};
  // The sign follows the pixels, whatever the value representation says.
  if (const std::optional<int> padding = attributes.word(tag::padding_value)) {
    const bool is_signed = type == SampleType::int8 || type == SampleType::int16 || type == SampleType::int32;
    metadata.padding_value = is_signed ? static_cast<std::int16_t>(*padding) : *padding;
  }
  const std::optional<double> width = attributes.hint(tag::window_width);
  const std::optional<double> level = attributes.hint(tag::window_center);
  if (width && level && *width > 0) metadata.window = {*width, *level};
  return metadata;
}

DicomImage describe(const DicomFraming& framing) {
  const Attributes attributes(framing);
  refuse_other_kinds(attributes, framing);
  const std::string_view character_set = attributes.string(tag::character_set);
  const bool latin1 = character_set.empty() || character_set.ends_with("IR 100");
  DicomImage image{
      .series_uid = printable(attributes.string(tag::series_uid)),
      .instance_uid = printable(attributes.string(tag::instance_uid)),
      .description =
          printable(attributes.string(tag::series_description), latin1 ? Fallback::latin1 : Fallback::unknown),
      .localizer = has_image_type(attributes, "LOCALIZER"),
      .layout = read_layout(attributes),
      .rescale = {attributes.number(tag::slope).value_or(1), attributes.number(tag::intercept).value_or(0)}};
  image.metadata = read_metadata(attributes, image.layout.type);
  read_geometry(attributes, image);
  return image;
}

}  // namespace

DicomResult read_dicom(FileBytes file, std::span<std::byte> voxels) {
  const DicomFraming framing = check_framing(file);
  if (framing.pixels == DicomFraming::Pixels::none) {
    if (framing.storage_class.empty())
      throw FileError("is DICOM with no pixels: not an image, or one that was cut short");
    if (is_image_class(framing.storage_class)) throw_damaged("ends after ", file.size, " bytes, before its pixels");
    throw FileError(text("is DICOM but not an image (SOP class ", printable(framing.storage_class), ")"));
  }
  DicomResult result{describe(framing)};
  const PixelLayout& layout = result.image.layout;
  check_pixels(framing, layout);
  if (voxels.empty()) return result;
  if (voxels.size() != layout.pixel_count() * voxel_bytes(voxel_type_for(layout.type))) {
    throw FileError("has changed since it was opened; open it again");
  }
  if (framing.native.size() < framing.native_bytes) throw NeedsWholeFile();
  result.exact = decode_pixels(framing, layout, voxels);
  return result;
}

}  // namespace lamina::detail
