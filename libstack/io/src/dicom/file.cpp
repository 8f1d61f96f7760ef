#include "dicom/file.hpp"

#include <algorithm>
#include <climits>

#include "dicom/images.hpp"
#include "dicom/parsing/character_sets.hpp"
#include "dicom/parsing/tags.hpp"
#include "dicom/pixels/pixel_reader.hpp"
#include "discovery.hpp"
#include "input_limits.hpp"
#include "read_errors.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

constexpr std::string_view directory_class = "1.2.840.10008.1.3.10";

// An exception of type `Cause` that also names the DICOM series that the failed file belongs to.
template <class Cause>
struct SeriesError : Cause, InDicomSeries {
  SeriesError(const Cause& cause, std::string uid) : Cause(cause), InDicomSeries{std::move(uid)} {}
};

// The standard's SOP classes that must have pixels (DICOM PS3.4, B.5). A dose may hold only histograms.
bool is_image_class(std::string_view uid) {
  constexpr std::string_view storage = "1.2.840.10008.5.1.4.1.1.";
  if (!uid.starts_with(storage)) return false;
  const std::string rest = std::string(uid.substr(storage.size())) + ".";
  constexpr std::string_view spectroscopy = "4.2.";
  constexpr std::array families{"1.",  "2.",  "3.",  "4.",    "5.",    "6.",  "7.",   "12.",  "13.",
                                "14.", "20.", "30.", "66.4.", "66.7.", "77.", "128.", "130.", "481.1."};
  return rest != spectroscopy && std::ranges::any_of(families, [&](const char* one) { return rest.starts_with(one); });
}

[[noreturn]] void throw_no_pixels(const DicomFileLayout& file_layout, const InputFile& input) {
  if (file_layout.storage_class.empty() && !file_layout.skips_image)
    throw FileError("is DICOM with no pixels: not an image, or one that was cut short");
  if (is_image_class(file_layout.storage_class) && !file_layout.skips_image)
    throw_damaged("ends after ", file_layout.data(input).size(), " bytes, before its pixels");
  if (file_layout.storage_class == structure_set_class)
    throw NoImage("is an RT structure set, which has contours and no image; give it as the labels of its scan");
  throw NoImage(text("is DICOM but not an image", file_layout.storage_class.empty()
                                                      ? ""
                                                      : " (SOP class " + printable(file_layout.storage_class) + ")"));
}

int read_frame_count(const Attributes& attributes) {
  const double count = attributes.number(tag::frame_count).value_or(1);
  if (count > max_frames) throw Unsupported(text("has ", count, " frames, past the limit of ", max_frames));
  return static_cast<int>(std::max(count, 1.0));
}

std::string series_in_study(const Attributes& attributes) {
  const std::string_view study = attributes.string(tag::study_uid);
  const std::string_view number = attributes.string(tag::series_number);
  return study.empty() || number.empty() ? "" : std::string(study).append(" ").append(number);
}

std::optional<int> lenient_integer(const Attributes& attributes, Attribute attribute) {
  const std::optional<double> number = attributes.lenient_number(attribute);
  if (!number || *number < INT_MIN || *number > INT_MAX) return std::nullopt;
  return static_cast<int>(*number);
}

void read_segments(const Attributes& attributes, DicomFile& file) {
  if (file.voxel_type != VoxelType::uint8 && file.voxel_type != VoxelType::uint16)
    throw_damaged("is a segmentation whose pixels are not unsigned");
  const bool is_fractional = attributes.string(tag::segmentation_type) == "FRACTIONAL";
  file.segment_threshold =
      is_fractional ? std::max(1, (attributes.uint16(tag::largest_fraction).value_or(255) + 1) / 2) : 1;
  for (const Attributes& segment : attributes.items(tag::segments)) {
    const std::vector<int> lab = segment.uint16s(tag::segment_color);
    const int label = segment.uint16(tag::segment_number).value_or(0);
    if (label == 0) continue;
    file.metadata.labels.push_back(
        {label, decoded_text(segment.string(tag::segment_label), attributes.string(tag::character_set)),
         lab.size() == 3 ? std::optional(lab_to_rgb(lab)) : std::nullopt});
  }
  if (file.metadata.labels.empty()) throw_damaged("is a segmentation with no segments");
}

std::shared_ptr<const DicomFile> describe_file(const FileSource& source, const InputFile& input,
                                               const std::shared_ptr<const DicomFileLayout>& file_layout) {
  if (file_layout->storage_class == directory_class) return nullptr;
  if (file_layout->pixels == DicomFileLayout::Pixels::none) throw_no_pixels(*file_layout, input);
  const Attributes attributes(file_layout->attributes, file_layout->encoding);
  const auto words = [&](Attribute attribute) {
    return decoded_text(attributes.string(attribute), attributes.string(tag::character_set));
  };
  const PixelLayout layout = read_layout(attributes, file_layout->pixels == DicomFileLayout::Pixels::floats);
  const auto file = std::make_shared<DicomFile>(
      DicomFile{.source = source,
                .fingerprint = std::hash<std::string>()(file_layout->attributes),
                .series_uid = file_layout->series_uid,
                .series_in_study = series_in_study(attributes),
                .instance_uid = printable(attributes.string(tag::instance_uid)),
                .series_number = lenient_integer(attributes, tag::series_number),
                .instance_number = lenient_integer(attributes, tag::instance_number),
                .description = words(tag::series_description),
                .patient = {words(tag::patient_name), words(tag::patient_id), words(tag::study_date)},
                .is_localizer = attributes.string(tag::image_type).find("LOCALIZER") != std::string_view::npos,
                .layout = layout,
                .voxel_type = layout.is_color() ? VoxelType::rgb8 : voxel_type_for(layout.type),
                .frame_count = read_frame_count(attributes),
                .metadata = {.modality = printable(attributes.string(tag::modality)),
                             .inverted = attributes.string(tag::photometric) == "MONOCHROME1",
                             .frame_of_reference = printable(attributes.string(tag::frame_of_reference))}});
  file->warnings = PixelReader(file_layout, layout, file->frame_count, input).check_first_frame(input);
  if (file->frame_count > 1) file->reader_cache = std::make_shared<PixelReaderCache>();
  if (file->metadata.modality == "SEG") read_segments(attributes, *file);
  read_images(attributes, *file);
  // A table may give padding the same value as anatomy.
  if (!file->images.front().table) file->metadata.padding_value = layout.padding_value;
  return file;
}

}  // namespace

void DicomFile::warn(std::string_view warning) {
  if (std::ranges::count(warnings, warning) == 0) warnings.emplace_back(warning);
}

void DicomFile::place_without_position() {
  is_placed = true;
  // Another scan in the same frame of reference would not line up with it.
  metadata.frame_of_reference.clear();
  warn(no_orientation_warning);
}

std::shared_ptr<const DicomFile> read_dicom(const FileSource& source, const InputFile& input, std::string head) {
  const auto file_layout = std::make_shared<DicomFileLayout>();
  try {
    file_layout->read(input, std::move(head));
    return describe_file(source, input, file_layout);
  } catch (const NoImage&) {
    throw;
  } catch (const FileError& error) {
    throw SeriesError(error, file_layout->series_uid);
  } catch (const Unsupported& error) {
    throw SeriesError(error, file_layout->series_uid);
  }
}

}  // namespace lamina::detail
