#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "files/source.hpp"
#include "samples.hpp"
#include "series.hpp"

// What the readers of volume formats (NIfTI, NRRD, MetaImage, VTK, TIFF, raw) share: the header, and making stacks.
namespace lamina::detail {

/// How a file interleaves frames: `count` frames, or equal groups of frames, alternate in runs of `run_bytes`.
struct Interleaving {
  std::uint64_t count = 1;
  std::uint64_t run_bytes = 0;
};

/// A volume's size, type and geometry, independent of any file format. Readers fill it in, and writers print it.
struct VolumeHeader {
  std::string format;
  SampleType type = SampleType::uint8;
  Extent extent;
  int frames = 1;
  /// From a voxel to the next column, row and slice, in LPS.
  std::array<Vec3, 3> steps_mm{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  Vec3 origin_mm;
  Rescale rescale;
  Metadata metadata;
  std::vector<std::string> warnings;
  Interleaving interleaving;
  /// The bytes from a voxel's red to its green, within one frame. More than 1 if the colours lie in rows or planes.
  std::uint64_t color_stride = 1;
  /// As in `SeriesInfo`.
  std::vector<ChannelInfo> channels;
  bool counts_times_first = false;

  /// Takes columns, rows, slices and frames, of which the last may be left out. Throws past the limits.
  void set_sizes(std::span<const std::int64_t> sizes);
  /// Marks the frames as `count` unnamed channels. `are_slowest` means that all time points of a channel come together.
  void set_channels(std::int64_t count, bool are_slowest);
  /// Turns steps and origin from a unit of `unit_mm` millimetres into millimetres.
  void apply_unit(double unit_mm);
  [[nodiscard]] Geometry geometry() const;
  [[nodiscard]] std::size_t slice_bytes() const;
  [[nodiscard]] std::uint64_t frame_bytes() const { return std::uint64_t{slice_bytes()} * extent.depth; }
  [[nodiscard]] std::uint64_t total_bytes() const { return frame_bytes() * frames; }
};

/// How many frames two axes of these positive sizes make. Throws `Unsupported` past the limit.
[[nodiscard]] std::int64_t frame_count(std::int64_t slow_size, std::int64_t fast_size);
/// Says in which order two axes became frames.
[[nodiscard]] std::string frame_order_warning(std::int64_t slow_size, std::int64_t fast_size);

/// Checks the geometry and describes the volume. The caller sets `Series::load`.
[[nodiscard]] Series describe_volume(const VolumeHeader& header, const FileSource& header_file,
                                     const FileSource& data_file);

/// Makes a stack of one frame. `read_slice(z, samples)` fills a buffer in the host's byte order. It is called on all
/// threads, or with `in_order` on one.
[[nodiscard]] LoadResult fill_stack(const VolumeHeader& header, IoJob& job, bool in_order,
                                    const std::function<void(int, std::span<std::byte>)>& read_slice);

/// Makes a stack that memory-maps the file, with slice z at `offset_of(z)` in the host's byte order. Returns nothing if
/// the options forbid it, the frame is small, the type needs converting, or the file cannot be mapped.
[[nodiscard]] std::optional<Stack> map_stack(const VolumeHeader& header, const LoadOptions& options,
                                             const FileSource& file,
                                             const std::function<std::uint64_t(int)>& offset_of);

}  // namespace lamina::detail
