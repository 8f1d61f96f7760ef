#pragma once

#include <filesystem>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "lamina/io.hpp"

namespace lamina {

/// The versions of OME-Zarr, which are built on Zarr 2 and Zarr 3.
enum class ZarrVersion : std::uint8_t { v0_4, v0_5 };

/// Reads "0.4" or "0.5". Throws `InvalidArgument`.
[[nodiscard]] ZarrVersion parse_zarr_version(std::string_view name);

struct SaveOptions {
  /// The most threads to use; 0 stands for `usable_cores()`.
  int threads = 0;
  std::stop_token stop;
  ProgressCallback progress;
  ZarrVersion zarr_version = ZarrVersion::v0_5;
};

/// Writes rescaled values as NIfTI (`.nii`, `.nii.gz`), NRRD (`.nrrd`), MetaImage (`.mha`) or TIFF (`.tif`, `.tiff`),
/// by the path's ending. The file appears whole or not at all. A geometry that the format cannot hold is resampled.
/// A `.seg.nrrd` is a segmentation of 3D Slicer: compressed, with a name and a colour for each of `Metadata::labels`.
/// OME-Zarr (`.zarr`) is a folder, with a pyramid; it replaces only another store.
/// NumPy's `.npy` holds no geometry: it gets the voxels as they are, as float32, from frames that must share one shape.
///
/// Returns a sentence for each thing that was changed or lost. Safe to call from any thread. Throws `InvalidArgument`
/// for another ending or no voxels, `Unsupported` past a limit of the format, `FileError` and `Cancelled`.
[[nodiscard]] std::vector<std::string> save(const std::filesystem::path& path, const Stack& stack,
                                            const SaveOptions& options = {});

/// Saves a time series as the other overload saves one stack. All frames go on the first one's grid, grown to fit.
/// Frames that have `Metadata::channel` count through their channels first; TIFF and OME-Zarr keep those apart.
[[nodiscard]] std::vector<std::string> save(const std::filesystem::path& path, std::span<const Stack> frames,
                                            const SaveOptions& options = {});

/// All frames of a series, all channels at the time point of one frame, or only that frame.
enum class ConvertedFrames : std::uint8_t { all, one_time, one };

/// Those frames, in the order in which `save` takes them. Throws `InvalidArgument` if there is no such frame.
[[nodiscard]] std::vector<int> frames_to_convert(const SeriesInfo& series, ConvertedFrames choice, int frame);

struct ConvertOptions {
  /// The series, level and box. Its threads and its stop token are those of `save`.
  LoadOptions load;
  ConvertedFrames frames = ConvertedFrames::all;
  SaveOptions save;
};

/// Loads a series and saves it, with the channels of each time point together. OME-Zarr is written box by box, so the
/// series may be larger than memory, unless it must be resampled. Returns the warnings of both steps, and throws as
/// they do; `InvalidArgument` also if the path is the series' own.
[[nodiscard]] std::vector<std::string> convert(const Catalog& catalog, const std::filesystem::path& path,
                                               const ConvertOptions& options = {});

/// Whether `save` would write the path as a folder of OME-Zarr.
[[nodiscard]] bool has_zarr_ending(const std::filesystem::path& path);

/// Throws `InvalidArgument` unless `save` knows the path's ending. Touches no file.
void check_save_format(const std::filesystem::path& path);

}  // namespace lamina
