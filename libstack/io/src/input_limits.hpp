#pragma once

#include <cstddef>
#include <cstdint>

// Limits on what a file may claim, so that a damaged one cannot exhaust memory or time. docs/formats.md lists them.
namespace lamina::detail {

inline constexpr std::size_t max_files = 1'048'576;
inline constexpr int max_folder_depth = 64;
inline constexpr int max_frames = 1'048'576;
inline constexpr double max_voxels = 0x1p40;
/// The unpacked size of a compressed slice, which may be far larger than its file.
inline constexpr std::uint64_t max_packed_slice_bytes = 1ULL << 30U;
inline constexpr std::uint64_t max_unpacked_zip_bytes = 256ULL << 30U;
/// Zip archives inside one another, counting the outermost.
inline constexpr int max_zip_depth = 4;
/// The archives inside a zip archive may together be this many times its size, or `small_inner_zip_bytes`.
inline constexpr std::uint64_t max_inner_zip_ratio = 32;
inline constexpr std::uint64_t small_inner_zip_bytes = 256ULL << 20U;
/// What a gzip or zlib stream may hold besides the voxels. All of it must be unpacked to reach the checksum.
inline constexpr std::uint64_t max_extra_unpacked_bytes = 1ULL << 30U;
/// Diffusion scans and segmentations list thousands of fields.
inline constexpr std::size_t max_text_header_bytes = 4U << 20U;
/// The size of a file that has to be held in memory whole.
inline constexpr std::uint64_t max_in_memory_file_bytes = 4ULL << 30U;
inline constexpr std::uint64_t max_zarr_metadata_bytes = 64U << 20U;
inline constexpr std::uint64_t max_download_bytes = 32ULL << 30U;

}  // namespace lamina::detail
