#include "lamina/detail/structure_sets.hpp"

#include <algorithm>
#include <array>
#include <system_error>

#include "lamina/detail/printable.hpp"
#include "lamina/detail/series_ids.hpp"
#include "lamina/load_labels.hpp"

namespace lamina::detail {
namespace {

void add_if_structure_set(std::vector<std::filesystem::path>& found, const std::filesystem::path& path) {
  std::error_code ignored;
  if (is_regular_file(path, ignored) && is_structure_set(path)) found.push_back(absolute(path, ignored));
}

}  // namespace

std::vector<std::filesystem::path> structure_sets_in(const Catalog& catalog) {
  std::vector<std::filesystem::path> found;
  for (const SkippedFile& file : catalog.skipped()) add_if_structure_set(found, file.path);
  return found;
}

std::vector<std::filesystem::path> structure_sets_at(const std::filesystem::path& path) {
  std::vector<std::filesystem::path> found;
  add_if_structure_set(found, path);
  std::error_code error;
  using Files = std::filesystem::recursive_directory_iterator;
  for (Files file(path, error); !error && file != Files(); file.increment(error)) add_if_structure_set(found, *file);
  std::ranges::sort(found);
  return found;
}

SeriesInfo structure_set_info(const std::filesystem::path& file) {
  return {.description = printable(file.filename().native()), .format = "DICOM", .modality = "RTSTRUCT"};
}

std::string structure_set_id(const std::filesystem::path& file, FileHasher& hasher) {
  return header_ids(std::array{structure_set_info(file)}).front() + "-" + hasher.hash(std::array{file});
}

}  // namespace lamina::detail
