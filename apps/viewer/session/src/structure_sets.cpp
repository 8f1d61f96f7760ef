#include "lamina/detail/structure_sets.hpp"

#include <array>

#include "lamina/detail/printable.hpp"
#include "lamina/detail/series_ids.hpp"

namespace lamina::detail {

SeriesInfo structure_set_info(const std::filesystem::path& file) {
  return {.description = printable(file.filename().native()), .format = "DICOM", .modality = "RTSTRUCT"};
}

std::string structure_set_id(const std::filesystem::path& file, FileHasher& hasher) {
  return header_ids(std::array{structure_set_info(file)}).front() + "-" + hasher.hash(std::array{file});
}

}  // namespace lamina::detail
