#pragma once

#include <string_view>

#include "dicom/image.hpp"

namespace lamina::detail {

enum class Codec { jpeg, jpeg_ls, jpeg_2000, rle };

/// Holds a compressed image's own header against the DICOM header, and returns the bits of a sample in the stream.
/// Throws `FileError` if the two disagree or the stream has no end.
int check_codestream(Codec codec, std::string_view stream, const PixelLayout& layout);

}  // namespace lamina::detail
