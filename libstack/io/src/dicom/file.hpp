#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "dicom/pet.hpp"
#include "dicom/pixel_layout.hpp"
#include "input_file.hpp"
#include "lamina/io.hpp"
#include "lamina/vec3.hpp"

namespace lamina::detail {

/// What tells images at one position apart, in the order in which it sorts them. It is 0 where a file does not say.
enum Distinction : std::uint8_t {
  by_stack,
  by_time_point,
  by_acquisition,
  by_echo,
  by_type,
  by_inversion,
  by_diffusion,
  by_trigger,
  by_clock,
  by_instance,
  by_frame,
  distinction_count
};

/// One plane of pixels: a file's only image, one of its frames, or a tile of a mosaic.
struct DicomImage {
  int frame = 0;
  /// Where it lies in its frame.
  Rect tile;
  Vec3 position_mm;
  Vec3 x_axis{1, 0, 0};
  Vec3 y_axis{0, 1, 0};
  /// Between columns, between rows, and the slice's thickness, which is 0 if the file gives none.
  Vec3 spacing_mm{1, 1, 0};
  Rescale rescale;
  std::optional<Window> window;
  std::array<double, distinction_count> order{};
  /// Of a segmentation: the label that its pixels mark, or 0 if they are labels themselves.
  int segment = 0;
};

/// What a file's header says. Its text is printable.
struct DicomFile {
  FileSource source;
  /// Of its attributes, to notice a change before loading.
  std::size_t fingerprint = 0;
  std::string series_uid;
  std::string instance_uid;
  std::string description;
  Patient patient;
  bool is_localizer = false;
  /// Radiographs, ultrasound and screenshots have no position, and may have no spacing.
  bool is_placed = true;
  bool has_spacing = true;
  PixelLayout layout;
  int frame_count = 1;
  Metadata metadata;
  std::optional<PetDose> pet;
  /// For a segmentation: the least pixel value that marks a segment.
  std::optional<int> segment_threshold;
  std::vector<DicomImage> images;
};

/// Points into a file.
struct DicomSlice {
  std::shared_ptr<const DicomFile> file;
  const DicomImage* image = nullptr;
};

/// Reads no more than it must. Null for a DICOMDIR, which says nothing that the files do not. Throws `FileError` or
/// `Unsupported`.
[[nodiscard]] std::shared_ptr<const DicomFile> read_dicom(const FileSource& source, const InputFile& input,
                                                          std::string head);

}  // namespace lamina::detail
