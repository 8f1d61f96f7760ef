#pragma once

#include <string_view>

#include "files/source.hpp"
#include "series.hpp"

// The formats that hold a series in one file. Each `is_` function recognises its format by a file's first bytes. Each
// `open_` function reads the header, and throws `FileError` or `Unsupported`.
namespace lamina::detail {

/// Also recognises a gzipped file.
[[nodiscard]] bool is_nifti(std::string_view head);
[[nodiscard]] Series open_nifti(const FileSource& source, std::string_view head);

[[nodiscard]] bool is_nrrd(std::string_view head);
[[nodiscard]] Series open_nrrd(const FileSource& source);

[[nodiscard]] bool is_metaimage(std::string_view head);
[[nodiscard]] Series open_metaimage(const FileSource& source);

[[nodiscard]] bool is_vtk(std::string_view head);
[[nodiscard]] Series open_vtk(const FileSource& source, std::string_view head);

[[nodiscard]] Series open_raw(const FileSource& source, const RawFormat& format);

}  // namespace lamina::detail
