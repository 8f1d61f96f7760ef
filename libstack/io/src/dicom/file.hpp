#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "dicom/pixels/pet.hpp"
#include "dicom/pixels/pixel_layout.hpp"
#include "files/input_file.hpp"
#include "lamina/io.hpp"
#include "lamina/vec3.hpp"

namespace lamina::detail {

/// The attributes that tell DICOM images at one position apart, most significant first. Indexes `DicomImage::order`.
enum SortKey : std::uint8_t {
  by_stack,
  by_time_point,
  by_acquisition,
  by_echo,
  by_type,
  by_inversion,
  by_diffusion,
  by_trigger,
  by_acquisition_time,
  by_frame_time,
  by_dimension,
  by_instance,
  by_frame,
  sort_key_count
};

/// One plane of pixels: a file's only image, one of its frames, or a tile of a mosaic.
struct DicomImage {
  int frame = 0;
  /// The image's rectangle within its frame.
  Rect tile;
  Vec3 position_mm;
  Vec3 x_axis{1, 0, 0};
  Vec3 y_axis{0, 1, 0};
  /// Between columns, between rows, and the slice's thickness, which is 0 if the file gives none.
  Vec3 spacing_mm{1, 1, 0};
  /// Stored pixels become values through `table` if it is set, and otherwise through `rescale`.
  Rescale rescale;
  std::optional<LookupTable> table;
  std::optional<Window> window;
  /// The value of each `SortKey`, or 0 where the file does not say.
  std::array<double, sort_key_count> order{};
  /// In a segmentation, the label that this image's pixels mark; 0 if the pixels are labels themselves.
  int segment = 0;

  [[nodiscard]] Vec3 normal() const { return normalized(cross(x_axis, y_axis)); }
};

class PixelReader;

/// Keeps a multi-frame file's reader between loads, so that each frame of a time series need not parse the file again.
struct PixelReaderCache {
  std::mutex mutex;
  std::shared_ptr<const PixelReader> reader;
};

/// The parsed header of one DICOM file. Its strings are printable.
struct DicomFile {
  FileSource source;
  /// A hash of the attributes, to notice a change before loading.
  std::size_t fingerprint = 0;
  std::string series_uid;
  /// The study's UID and the series' number, or empty if either is missing.
  std::string series_in_study;
  std::string instance_uid;
  std::optional<int> series_number;
  std::optional<int> instance_number;
  std::string description;
  Patient patient;
  bool is_localizer = false;
  /// Whether the file states a position. Radiographs, ultrasound and screenshots do not, and may lack a spacing too.
  bool is_placed = true;
  bool has_spacing = true;
  /// The Slice Location of a single image that has no position.
  std::optional<double> slice_location_mm;
  PixelLayout layout;
  VoxelType voxel_type = VoxelType::uint8;
  int frame_count = 1;
  Metadata metadata;
  std::optional<SuvConversion> pet;
  /// For a segmentation: the least pixel value that marks a segment.
  std::optional<int> segment_threshold;
  std::vector<DicomImage> images;
  /// Warnings to pass on to the file's series.
  std::vector<std::string> warnings;
  /// Null for a file of one frame.
  std::shared_ptr<PixelReaderCache> reader_cache;

  /// Adds a warning, unless the file has it.
  void warn(std::string_view warning);
  /// Makes the images slices of a stack whose place in the patient is unknown.
  void place_without_position();
};

/// One `DicomImage`, with the file that keeps it alive.
struct DicomSlice {
  std::shared_ptr<const DicomFile> file;
  const DicomImage* image = nullptr;
};

/// Parses a file's header; `head` is any prefix of the file. Returns null for a DICOMDIR, which only repeats what the
/// files say. Throws `FileError` or `Unsupported`.
[[nodiscard]] std::shared_ptr<const DicomFile> read_dicom(const FileSource& source, const InputFile& input,
                                                          std::string head);

}  // namespace lamina::detail
