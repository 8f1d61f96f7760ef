#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "samples.hpp"
#include "series.hpp"

// What the formats share that hold whole volumes in one file: NIfTI, NRRD and MetaImage.
namespace lamina::detail {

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

  /// Takes columns, rows, slices and frames, of which the last may be left out. Throws past the limits.
  void set_sizes(std::span<const std::int64_t> sizes);
  /// Turns steps and origin from a unit of `unit_mm` millimetres into millimetres.
  void apply_unit(double unit_mm);
  [[nodiscard]] std::size_t slice_bytes() const;
  [[nodiscard]] std::uint64_t frame_bytes() const { return std::uint64_t{slice_bytes()} * extent.depth; }
  [[nodiscard]] std::uint64_t total_bytes() const { return frame_bytes() * frames; }
};

inline constexpr const char* no_spacing_warning = "the file does not state its voxel size; 1 mm stands in for it";
inline constexpr const char* no_orientation_warning =
    "the file states no patient orientation, so left and right may be swapped";

/// Millimetres in a unit such as "um" or "cm"; 1 for no unit. Throws `Unsupported` if it is no known length.
[[nodiscard]] double unit_in_mm(std::string_view unit);

/// Checks the geometry and describes the volume. The caller sets `Series::load`.
[[nodiscard]] Series describe_volume(const VolumeHeader& header, const std::filesystem::path& header_file,
                                     const std::filesystem::path& data_file);

/// Makes a stack of one frame. `next_slice` fills a buffer with samples in the host's byte order.
[[nodiscard]] LoadResult fill_stack(const VolumeHeader& header,
                                    const std::function<void(std::span<std::byte>)>& next_slice);

}  // namespace lamina::detail
