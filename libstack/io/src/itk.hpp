#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>

#include "volume_file.hpp"

// All of Lamina's calls to ITK, whose headers are slow to compile. Safe to call from any thread; the calls take turns.
// They throw `FileError` or `Unsupported`.
namespace lamina::detail {

/// The type, sizes and geometry of a NRRD file, in the file's own unit of length.
[[nodiscard]] VolumeHeader itk_nrrd_header(const std::filesystem::path& path);
/// Reads every frame of a NRRD file into `samples`, in the host's byte order.
void itk_nrrd_samples(const std::filesystem::path& path, std::span<std::byte> samples);

/// What a MetaImage header says, in its own unit of length. MetaIO prints its complaints, so `lines` must be sound.
[[nodiscard]] VolumeHeader itk_metaimage_header(const std::string& lines);

}  // namespace lamina::detail
