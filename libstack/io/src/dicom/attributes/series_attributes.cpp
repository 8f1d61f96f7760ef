#include <optional>
#include <string>
#include <vector>

#include "catalog.hpp"
#include "dicom/attributes/attribute_list.hpp"
#include "dicom/series/slice_sources.hpp"
#include "lamina/attributes.hpp"
#include "read_errors.hpp"
#include "strings.hpp"

namespace lamina {
namespace {

// Empty for other formats than DICOM.
std::vector<detail::DicomSlice> dicom_slices_of(const Catalog& catalog, int series, int frame) {
  detail::check_index("frame", frame, catalog.series_at(series).frames);
  const auto& sources = detail::CatalogState::series_of(catalog, series).dicom;
  return sources ? sources->loaded(frame) : std::vector<detail::DicomSlice>();
}

}  // namespace

std::vector<Attribute> read_attributes(const Catalog& catalog, int series, int frame, int slice) {
  const std::vector<detail::DicomSlice> slices = dicom_slices_of(catalog, series, frame);
  detail::check_index("slice", slice, slices.empty() ? catalog.series_at(series).extent.depth : slices.size());
  std::vector<Attribute> attributes;
  if (slices.empty()) return attributes;
  const std::string failure = detail::failure_of([&] { attributes = detail::list_attributes(slices[slice]); });
  if (!failure.empty()) throw FileError(detail::path_message(slices[slice].file->source.path, failure));
  return attributes;
}

DicomNumbers dicom_numbers(const Catalog& catalog, int series, int frame) {
  const std::vector<detail::DicomSlice> slices = dicom_slices_of(catalog, series, frame);
  if (slices.empty()) return {};
  DicomNumbers numbers{.series_number = slices.front().file->series_number};
  for (const detail::DicomSlice& slice : slices) {
    const std::optional<int>& number = slice.file->instance_number;
    if (!number) return {.series_number = numbers.series_number};
    numbers.instance_numbers.push_back(*number);
  }
  return numbers;
}

}  // namespace lamina
