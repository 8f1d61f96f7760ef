#pragma once

#include <string>
#include <string_view>

namespace lamina::detail {

/// A DICOM value that is no sequence, as one short line of UTF-8. Several values are joined by "\", as in the file.
/// `character_set` is the value of Specific Character Set.
[[nodiscard]] std::string dicom_value_text(std::string_view vr, std::string_view bytes, bool big_endian,
                                           std::string_view character_set);

}  // namespace lamina::detail
