#include "writing/headers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <vector>

#include "lamina/label_maps.hpp"
#include "read_errors.hpp"
#include "strings.hpp"
#include "volumes/nifti_fields.hpp"
#include "volumes/nifti_labels.hpp"

namespace lamina::detail {
namespace {

// Each table is indexed by `VoxelType`.
constexpr std::array nifti_types{nifti::uint8, nifti::int8, nifti::uint16, nifti::int16, nifti::float32, nifti::rgb24};
constexpr std::array nrrd_types{"uint8", "int8", "uint16", "int16", "float", "uint8"};
constexpr std::array metaimage_types{"MET_UCHAR", "MET_CHAR", "MET_USHORT", "MET_SHORT", "MET_FLOAT", "MET_UCHAR"};

std::string joined(const Vec3& v, const char* separator) {
  return exact_text(v.x) + separator + exact_text(v.y) + separator + exact_text(v.z);
}

std::string sizes_of(const VolumeHeader& header) {
  const auto [width, height, depth] = header.extent;
  return fmt::format("{} {} {}{}", width, height, depth, header.frames > 1 ? fmt::format(" {}", header.frames) : "");
}

// The labels' names and colours, as the key:=value pairs of a 3D Slicer segmentation.
std::string segment_fields(const std::vector<LabelInfo>& labels) {
  std::string fields;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const auto& [label, name, color] = labels[i];
    std::string plain = printable(name);
    std::replace(plain.begin(), plain.end(), '\\', '/');
    fields += fmt::format("Segment{0}_ID:=Segment_{1}\nSegment{0}_Name:={2}\n", i, label, plain);
    fields += fmt::format("Segment{0}_LabelValue:={1}\nSegment{0}_Layer:=0\n", i, label);
    if (!color) continue;
    const Vec3 rgb = Vec3{1.0 * color->r, 1.0 * color->g, 1.0 * color->b} / 255;
    fields += fmt::format("Segment{}_Color:={}\n", i, joined(rgb, " "));
  }
  return fields;
}

// `fields` are whole lines.
std::string nrrd_header_with(const VolumeHeader& header, std::string_view encoding, std::string_view fields) {
  const bool is_color = header.type == SampleType::rgb8;
  const bool has_frames = header.frames > 1;
  if (is_color && has_frames) throw Unsupported("NRRD cannot hold a time series in colour; write NIfTI or MetaImage");
  std::string directions;
  for (const Vec3& step : header.steps_mm) directions += " (" + joined(step, ",") + ")";
  return fmt::format(
      "NRRD0004\ntype: {}\ndimension: {}\nspace: left-posterior-superior\nsizes: {}{}\nspace directions:{}{}{}\n"
      "kinds: {}domain domain domain{}\nendian: little\nencoding: {}\nspace origin: ({})\n{}\n",
      nrrd_types.at(static_cast<int>(header.type)), is_color || has_frames ? 4 : 3, is_color ? "3 " : "",
      sizes_of(header), is_color ? " none" : "", directions, has_frames ? " none" : "", is_color ? "RGB-color " : "",
      has_frames ? " list" : "", encoding, joined(header.origin_mm, ","), has_frames ? "" : fields);
}

}  // namespace

std::string nifti_header(const VolumeHeader& header) {
  const auto [width, height, depth] = header.extent;
  if (std::max({width, height, depth, header.frames}) > INT16_MAX)
    throw Unsupported(text("NIfTI holds at most ", INT16_MAX, " voxels along an axis; write NRRD or MetaImage"));
  const std::string extensions = nifti_label_extension(header.metadata.labels);
  NiftiFields fields{.magic = {'n', '+', '1'},
                     .dim = {header.frames > 1 ? 4 : 3, width, height, depth, header.frames, 1, 1, 1},
                     .datatype = nifti_types.at(static_cast<int>(header.type)),
                     .bitpix = static_cast<int>(8 * sample_bytes(header.type)),
                     .xyzt_units = nifti::millimetre,
                     .vox_offset = static_cast<double>(nifti::header_bytes[1] + extensions.size()),
                     .scl_slope = 1};
  fields.set_forms({header.steps_mm[0], header.steps_mm[1], header.steps_mm[2], header.origin_mm});
  return to_bytes(fields) + extensions;
}

std::string nrrd_header(const VolumeHeader& header) {
  return nrrd_header_with(header, "raw", segment_fields(header.metadata.labels));
}

std::string segmentation_header(const VolumeHeader& header) {
  // Slicer shows a segment with no name as blank, draws all with no colour in one grey, and warns of a missing extent.
  std::vector<LabelInfo> labels = header.metadata.labels;
  std::string fields;
  const auto [width, height, depth] = header.extent;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    labels[i] = {labels[i].label, name_of(labels[i]), color_of(labels[i])};
    fields += fmt::format("Segment{}_Extent:=0 {} 0 {} 0 {}\n", i, width - 1, height - 1, depth - 1);
  }
  if (!labels.empty()) {
    fields +=
        "Segmentation_ContainedRepresentationNames:=Binary labelmap|\n"
        "Segmentation_MasterRepresentation:=Binary labelmap\n"
        "Segmentation_ReferenceImageExtentOffset:=0 0 0\n";
  }
  return nrrd_header_with(header, "gzip", segment_fields(labels) + fields);
}

std::string metaimage_header(const VolumeHeader& header) {
  const bool has_frames = header.frames > 1;
  const auto& [x, y, z] = header.steps_mm;
  std::string matrix;
  for (const Vec3& step : header.steps_mm) matrix += text(" ", joined(normalized(step), " "), has_frames ? " 0" : "");
  const std::string& modality = header.metadata.modality;
  return fmt::format(
      "ObjectType = Image\nNDims = {}\nBinaryData = True\nBinaryDataByteOrderMSB = False\nCompressedData = False\n"
      "TransformMatrix ={}{}\nOffset = {}{}\nElementSpacing = {}{}\nDimSize = {}\n{}{}ElementType = {}\n"
      "ElementDataFile = LOCAL\n",
      has_frames ? 4 : 3, matrix, has_frames ? " 0 0 0 1" : "", joined(header.origin_mm, " "), has_frames ? " 0" : "",
      joined({length(x), length(y), length(z)}, " "), has_frames ? " 1" : "", sizes_of(header),
      modality == "CT" || modality == "MR" ? "Modality = MET_MOD_" + modality + "\n" : "",
      header.type == SampleType::rgb8 ? "ElementNumberOfChannels = 3\n" : "",
      metaimage_types.at(static_cast<int>(header.type)));
}

}  // namespace lamina::detail
