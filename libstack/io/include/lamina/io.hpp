#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "lamina/stack.hpp"

// Reads DICOM, NIfTI, NRRD and MetaImage files into stacks; docs/formats.md says which kinds. What cannot be read
// correctly is refused with its cause. All text that comes from here is one line of valid UTF-8.
//
// Files are parsed in the caller's process. Their structure is checked first, so a file that was cut short is safe, but
// GDCM's codecs can still abort, or write to standard error, on compressed pixels that are damaged inside.
namespace lamina {
namespace detail {
struct CatalogState;
}

/// One volume, or a time series of them, as far as its headers tell.
struct SeriesInfo {
  /// The series' description, or the name of its file. May be empty.
  std::string description;
  /// "DICOM", "NIfTI", "NRRD" or "MetaImage".
  std::string format;
  /// As DICOM spells it ("CT", "MR", "PT"), or empty if unknown.
  std::string modality;
  /// Of the loaded stack, which is `float32` where the file's type has no `VoxelType`.
  VoxelType voxel_type = VoxelType::uint8;
  /// Of one frame.
  Extent extent;
  /// How many volumes there are: time points, echoes or the like.
  int frames = 1;
  /// Between columns, between rows, and the median distance between slices along their normal.
  Vec3 spacing_mm;
  int file_count = 0;
  /// What a person should know before trusting the picture: tilt, uneven spacing, gaps, a missing spacing.
  std::vector<std::string> warnings;
};

/// A file that is in no series.
struct SkippedFile {
  /// The path that was opened, followed by the file's place in it.
  std::filesystem::path path;
  /// Continues a sentence that begins with the path: "ends after 201,344 of 524,288 pixel bytes; copy it again or
  /// remove it".
  std::string reason;

  /// The path and the reason as that sentence, safe to print.
  [[nodiscard]] std::string message() const;
};

struct OpenOptions {
  /// The most threads to use; 0 stands for `usable_cores()`.
  int threads = 0;
};

struct LoadOptions {
  /// An index into `Catalog::series()`; 0 is the largest.
  int series = 0;
  /// From 0 to `SeriesInfo::frames - 1`.
  int frame = 0;
  /// The most threads to use; 0 stands for `usable_cores()`.
  int threads = 0;
};

struct LoadResult {
  /// Owns its slices, one allocation for each, and needs neither the catalog nor the files.
  Stack stack;
  /// What came to light only in decoding, such as lost precision or a slice that had to be left out.
  std::vector<std::string> warnings;
};

/// What a file or a folder holds. Opening reads headers only, and keeps no file open.
///
/// Immutable and cheap to copy. Every member is safe to call from any thread.
class Catalog {
 public:
  /// Looks at a file, or at all files in a folder and its subfolders, and recognises them by their content.
  ///
  /// If there is no series to list, throws `Unsupported` for a kind of image that cannot be read correctly, and
  /// `FileError` for a path that is missing, empty, unreadable, damaged or no image.
  [[nodiscard]] static Catalog open(const std::filesystem::path& path, const OpenOptions& options = {});

  // With no move operations, a catalog is never empty.
  Catalog(const Catalog&) = default;
  Catalog& operator=(const Catalog&) = default;
  ~Catalog() = default;

  /// At least one, the volume with the most voxels first. Lasts as long as any copy of the catalog.
  [[nodiscard]] std::span<const SeriesInfo> series() const;
  /// Ordered by path. Lasts as long as any copy of the catalog.
  [[nodiscard]] std::span<const SkippedFile> skipped() const;

  /// Decodes one frame of one series. A DICOM slice that cannot be decoded is left out with a warning, so the stack
  /// may have fewer slices than `SeriesInfo::extent` says.
  ///
  /// Throws `InvalidArgument` if there is no such series or frame, `FileError` if the voxels cannot be read, and
  /// `std::bad_alloc`.
  [[nodiscard]] LoadResult load(const LoadOptions& options = {}) const;

 private:
  explicit Catalog(std::shared_ptr<const detail::CatalogState> state) : state_(std::move(state)) {}

  std::shared_ptr<const detail::CatalogState> state_;
};

/// `Catalog::open(path).load(options)`, and throws as those do. Its warnings are all that there are: the skipped
/// files, the series' own, and those from decoding.
[[nodiscard]] LoadResult load(const std::filesystem::path& path, const LoadOptions& options = {});

}  // namespace lamina
