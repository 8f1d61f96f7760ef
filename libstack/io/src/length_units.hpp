#pragma once

#include <string>
#include <string_view>
#include <vector>

// Converts the units of length that files name to millimetres.
namespace lamina::detail {

/// Millimetres in a unit such as "um" or "cm"; 1 for no unit. Throws `Unsupported` if it is no known length.
[[nodiscard]] double unit_in_mm(std::string_view unit);

/// Millimetres in a unit of ImageJ, OME-XML or OME-Zarr, or 0 if the unit is no length. Adds one warning for such a
/// unit, unless it is empty or the pixel.
[[nodiscard]] double microscopy_unit_in_mm(std::string_view unit, std::vector<std::string>& warnings);

}  // namespace lamina::detail
