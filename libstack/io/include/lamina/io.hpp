#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "lamina/chunk_cache.hpp"
#include "lamina/progress.hpp"
#include "lamina/pyramid.hpp"
#include "lamina/sample_type.hpp"
#include "lamina/stack.hpp"

// Reads scans into stacks; docs/formats.md says which kinds. What cannot be read correctly is refused with its cause.
// All text that comes from here is one line of valid UTF-8.
namespace lamina {
namespace detail {
struct CatalogState;
}

/// The patient, as a DICOM file names them. Never copied into a stack, a picture or a converted file.
struct Patient {
  /// With "^" between its parts, as DICOM has it.
  std::string name;
  std::string id;
  /// YYYYMMDD.
  std::string study_date;
};

/// An axis that is longer than this is not taken for channels.
inline constexpr int max_channels = 4096;

/// One volume, or a time series of them, as far as its headers tell.
struct SeriesInfo {
  /// The series' description, or the name of its file. May be empty.
  std::string description;
  /// "DICOM", "NIfTI", "NRRD", "MetaImage", "VTK", "TIFF", "OME-Zarr", "PNG", "JPEG", "BMP" or "raw".
  std::string format;
  /// As DICOM spells it ("CT", "MR", "PT"), or empty if unknown.
  std::string modality;
  /// The loaded stack's type. It is `float32` if the file's type has no `VoxelType`.
  VoxelType voxel_type = VoxelType::uint8;
  /// The size of one frame, in voxels.
  Extent extent;
  /// How many volumes there are: time points, echoes or the like, times the channels.
  int frames = 1;
  /// Between columns, between rows, and the median distance between slices along their normal.
  Vec3 spacing_mm;
  int file_count = 0;
  /// What a person should know before trusting the picture: tilt, uneven spacing, gaps, a missing spacing.
  std::vector<std::string> warnings;
  /// The unit of the values and the labels' names, as the loaded stack's `Metadata` will have them.
  std::string unit;
  std::vector<LabelInfo> labels;
  /// Whether `LoadOptions::suv` will work.
  bool has_suv = false;
  /// DICOM's Series Instance UID, which several volumes may share; empty for other formats.
  std::string uid;
  Patient patient;
  /// The pixels are indices into a palette, so `LoadOptions::palette_indices` changes what is loaded.
  bool has_palette = false;
  /// Empty unless the image has several channels, or is from a microscope.
  std::vector<ChannelInfo> channels;
  /// Whether the frames count through the time points first, as NIfTI's do, and not through the channels.
  bool counts_times_first = false;
  /// Empty unless the series is stored in chunks. `extent` and `spacing_mm` are those of level 0.
  std::vector<Level> levels;

  /// At least 1.
  [[nodiscard]] int channel_count() const { return channels.empty() ? 1 : static_cast<int>(channels.size()); }
  [[nodiscard]] int times() const { return frames / channel_count(); }
  /// Throws `InvalidArgument` if there is no such time point or channel.
  [[nodiscard]] int frame_of(int time, int channel) const;
  [[nodiscard]] int time_of(int frame) const { return counts_times_first ? frame % times() : frame / channel_count(); }
  [[nodiscard]] int channel_of(int frame) const {
    return counts_times_first ? frame / times() : frame % channel_count();
  }
};

/// A file that a `Catalog` could not put into any series, and the reason.
struct SkippedFile {
  /// The path that was opened, followed by the file's place in it or in its zip archive.
  std::filesystem::path path;
  /// Continues a sentence that begins with the path: "ends after 201,344 of 524,288 pixel bytes; copy it again or
  /// remove it".
  std::string reason;

  /// The path and the reason as that sentence, safe to print.
  [[nodiscard]] std::string message() const;
};

/// Describes a file that is nothing but voxels, with x running fastest.
struct RawFormat {
  Extent extent;
  SampleType type = SampleType::uint8;
  bool big_endian = false;
  /// Where the voxels begin. If this is unset, the voxels must fill the file exactly.
  std::optional<std::uint64_t> offset_bytes;
};

struct OpenOptions {
  /// The most threads to use; 0 stands for `usable_cores()`.
  int threads = 0;
  /// Replaces every series' distances between columns, rows and slices.
  std::optional<Vec3> spacing_mm;
  std::optional<RawFormat> raw;
  /// Refuses a header that names a data file outside the opened folder, or outside the opened file's folder. Set it for
  /// files that someone else sent.
  bool confined = false;
  std::stop_token stop;
  ProgressCallback progress;
  /// For the chunks of OME-Zarr. Unset, the catalog has a cache of its own, with the default bound.
  std::optional<ChunkCache> cache;
  /// How long the server of an OME-Zarr URL may take to accept a connection, or send nothing.
  int timeout_s = 30;
};

struct LoadOptions {
  /// An index into `Catalog::series()`; 0 is the largest.
  int series = 0;
  /// From 0 to `SeriesInfo::frames - 1`.
  int frame = 0;
  /// The most threads to use; 0 stands for `usable_cores()`.
  int threads = 0;
  /// Rescales PET to body-weight standardised uptake values, in g/ml.
  bool suv = false;
  /// Allows a stack of only the middle slice, where that is quicker, as for a thumbnail.
  bool preview = false;
  /// If set, returns the only slices that you will read. The other slices may be left as zeros that take no memory. A
  /// slice that cannot be decoded is then an error, instead of being left out.
  std::function<SliceRange(const Placement&)> slices;
  /// Maps 64 MiB or more of uncompressed voxels instead of reading them, so they may exceed RAM. Such a stack cannot be
  /// edited, and the process gets SIGBUS if the file is cut short while the stack lives.
  bool map_large_files = false;
  /// A program and its arguments, to be started as needed, whose `main` returns `serve_decoder()`. Compressed DICOM
  /// pixels are then decoded there, and a file that crashes or hangs a codec library costs only itself. If this is
  /// empty, the codecs run in the caller's process. They refuse the same damaged files either way.
  std::vector<std::string> decoder_command;
  std::stop_token stop;
  ProgressCallback progress;
  /// Loads a series that has a palette as a label map: the voxels are the palette's indices, and `Metadata::labels` has
  /// their colours. Without it, such a series loads in colour. It changes no other series.
  bool palette_indices = false;
  /// An index into `SeriesInfo::levels`. A series that has none has only level 0.
  int level = 0;
  /// If set, only these voxels of the level, in their true place. It replaces `slices`.
  std::optional<Box> box;
  /// For a series that has levels, returns `Stack::of` its pyramid at once, unless a level, a box or slices are chosen.
  /// `preview` does so too.
  bool as_needed = false;
};

struct LoadResult {
  /// Owns its slices, unless they are mapped. It may outlive the catalog.
  Stack stack;
  /// Problems found only in decoding, such as lost precision or a slice that had to be left out.
  std::vector<std::string> warnings;
};

/// The series in a file, folder or zip archive. Opening reads headers only, and keeps only zip archives open.
///
/// Immutable and cheap to copy. Every member is safe to call from any thread.
class Catalog {
 public:
  /// Looks at a file, or at all files in a folder and its subfolders or in a zip archive, and recognises them by their
  /// content. One DICOM file or numbered picture stands for its series in its folder. The path may also be the HTTP or
  /// HTTPS URL of an OME-Zarr store.
  ///
  /// If there is no series to list, throws `Unsupported` for a kind of image that cannot be read correctly, and
  /// `FileError` for a path that is missing, empty, unreadable, damaged or no image. Also throws `Unsupported` past a
  /// limit, `InvalidArgument` for wrong options, and `Cancelled`.
  [[nodiscard]] static Catalog open(const std::filesystem::path& path, const OpenOptions& options = {});

  // With no move operations, a catalog is never empty.
  Catalog(const Catalog&) = default;
  Catalog& operator=(const Catalog&) = default;
  ~Catalog() = default;

  /// The series, of which there is at least one. The volume with the most voxels comes first, but localizers,
  /// screenshots and segmentations follow all other DICOM. The span is valid while any copy of the catalog lives.
  [[nodiscard]] std::span<const SeriesInfo> series() const;
  /// One of `series()`. Throws `InvalidArgument` if there is no such series.
  [[nodiscard]] const SeriesInfo& series_at(int index) const;
  /// The files that a series is read from, as absolute paths; of OME-Zarr, the store.
  /// Throws `InvalidArgument` if there is no such series.
  [[nodiscard]] std::span<const std::filesystem::path> files(int series) const;
  /// The files that are in no series, ordered by path. The span is valid while any copy of the catalog lives.
  [[nodiscard]] std::span<const SkippedFile> skipped() const;

  /// Decodes one frame of one series. A slice in a file of its own that cannot be decoded is left out with a warning,
  /// so the stack may have fewer slices than `SeriesInfo::extent` says.
  ///
  /// Throws `InvalidArgument` if there is no such series, frame, level or box or no SUV, `FileError` if the voxels
  /// cannot be read or a level is larger than memory, `Cancelled` and `std::bad_alloc`.
  [[nodiscard]] LoadResult load(const LoadOptions& options = {}) const;

  /// Loads each channel of the time point that `options.frame` is in. To draw them together, give a renderer the first
  /// with `opening_scene`, and the others as `Layers::volumes`. Throws as `load` does.
  [[nodiscard]] std::vector<LoadResult> load_channels(LoadOptions options = {}) const;

 private:
  friend struct detail::CatalogState;
  explicit Catalog(std::shared_ptr<const detail::CatalogState> state) : state_(std::move(state)) {}

  std::shared_ptr<const detail::CatalogState> state_;
};

/// Does `Catalog::open(path).load(options)`, and throws as those calls do. The result has all warnings: the skipped
/// files, the series' own warnings, and those from decoding.
[[nodiscard]] LoadResult load(const std::filesystem::path& path, const LoadOptions& options = {});

/// Whether the folder has the metadata file of a Zarr store, or is named as one.
[[nodiscard]] bool is_zarr_store(const std::filesystem::path& folder);
/// Asks the server whether it has a Zarr store at the URL. False also if it cannot be reached.
[[nodiscard]] bool is_zarr_url(const std::string& url, int timeout_s = OpenOptions().timeout_s);

/// The main loop of a decoder process; see `LoadOptions::decoder_command`. Decodes the parent's requests from standard
/// input until that is closed, and returns an exit code.
[[nodiscard]] int serve_decoder();

}  // namespace lamina
