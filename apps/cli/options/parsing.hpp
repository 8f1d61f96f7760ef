#pragma once

#include <string_view>
#include <vector>

#include "lamina/extent.hpp"
#include "lamina/metadata.hpp"
#include "lamina/vec3.hpp"

// Parsers for the values of flags. They throw `InvalidArgument`, and do not depend on the locale.
namespace lamina::cli {

[[nodiscard]] double parse_number(std::string_view text);
[[nodiscard]] int parse_integer(std::string_view text);
/// A number of a series, a frame or a channel.
[[nodiscard]] int parse_index(std::string_view text);
/// Exactly as many numbers as `form`, such as "X,Y,Z", has parts.
[[nodiscard]] std::vector<double> parse_numbers(std::string_view text, std::string_view form);
/// Like `parse_numbers`, for lengths in millimetres. Each may end in mm, um or nm; the default is the last one's unit.
[[nodiscard]] std::vector<double> parse_lengths(std::string_view text, std::string_view form);
[[nodiscard]] double parse_length(std::string_view text);
[[nodiscard]] double parse_positive_length(std::string_view text);
/// One length above 0 for all axes, or "X,Y,Z".
[[nodiscard]] Vec3 parse_spacing(std::string_view words);
/// Such as "256M" or "1.5G", in powers of 1024.
[[nodiscard]] std::size_t parse_bytes(std::string_view text);
/// "WIDTH,LEVEL". The error for a width of 0 or less points to `range_flag`, which takes "MIN,MAX".
[[nodiscard]] Window parse_window(std::string_view text, std::string_view range_flag);
/// "MIN,MAX".
[[nodiscard]] Window parse_range(std::string_view text);

[[nodiscard]] Size parse_size(std::string_view text);
[[nodiscard]] Extent parse_extent(std::string_view text);
/// "X,Y,Z,WxHxD": the first voxel, and the size.
[[nodiscard]] Box parse_box(std::string_view text);
/// Splits `text` and trims each part. Keeps empty parts.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, char separator);

}  // namespace lamina::cli
