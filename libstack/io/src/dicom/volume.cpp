#include "dicom/volume.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "dicom/loading.hpp"

namespace lamina::detail {
namespace {

// The middle slice speaks for the series: windows may vary, and the outer slices' are often for empty air.
const DicomSlice& typical(const DicomSlices& slices) { return slices[slices.size() / 2]; }

Placement placement_of(const DicomSlices& slices) {
  std::vector<Vec3> positions;
  for (const DicomSlice& slice : slices) positions.push_back(slice.image->position_mm);
  return placement_of(*typical(slices).image, std::move(positions));
}

// `factor` multiplies a slice's values.
LoadResult load_slices(const DicomSlices& slices, const LoadOptions& options, Work& work,
                       const std::function<double(const DicomSlice&)>& factor) {
  const auto& [file, image] = typical(slices);
  Metadata metadata = file->metadata;
  if (image->window)
    metadata.window = {image->window->width * factor(typical(slices)), image->window->level * factor(typical(slices))};
  if (options.suv) metadata.unit = "SUV";
  const Placement placement = placement_of(slices);
  LoadResult result{Stack::allocate(file->layout.voxel_type(), placement.extent(), placement.geometry(), metadata)};

  Decoded decoded;
  std::vector<std::filesystem::path> paths;
  {
    Edit edit = result.stack.edit();
    std::vector<std::span<std::byte>> buffers;
    for (int z = 0; z < std::ssize(slices); ++z) {
      const auto [slope, intercept] = slices[z].image->rescale;
      edit.set_rescale(z, {slope * factor(slices[z]), intercept * factor(slices[z])});
      buffers.push_back(edit.bytes(z));
      paths.push_back(slices[z].file->source.path);
    }
    const SliceRange wanted = work.wanted_slices(placement);
    const int first = std::clamp<int>(wanted.first, 0, slices.size());
    const DicomSlices some(slices.begin() + first,
                           slices.begin() + std::clamp<int>(wanted.end(), first, slices.size()));
    decoded = decode_slices(some, options, work, [&](std::size_t i) { return buffers[first + i]; });
    decoded.failures.insert(decoded.failures.begin(), first, "");
    decoded.failures.resize(slices.size());
  }
  drop_failed_slices(result, paths, decoded.failures);
  if (!decoded.exact) result.warnings.push_back(precision_warning(file->layout.type));
  return result;
}

}  // namespace

Series dicom_series(std::vector<DicomSlices> frames) {
  Series series = describe_series(*typical(frames.front()).file, placement_of(frames.front()));
  series.info.frames = static_cast<int>(frames.size());
  series.info.has_suv = typical(frames.front()).file->pet.has_value();
  std::set<const DicomFile*> seen;
  double earliest_delay_s = INFINITY;
  for (const DicomSlices& slices : frames) {
    for (const auto& [file, image] : slices) {
      if (!seen.insert(file.get()).second) continue;
      series.files.push_back(file->source.path);
      if (!file->pet) continue;
      earliest_delay_s = std::min(earliest_delay_s, file->pet->acquisition_delay_s.value_or(INFINITY));
      if (file->pet->problem.empty()) continue;
      series.info.has_suv = false;
      series.why_no_suv = file->pet->problem;
    }
  }
  if (const auto& pet = typical(frames.front()).file->pet; pet && has_doubtful_start(*pet, earliest_delay_s)) {
    series.info.warnings.emplace_back(
        "the series' time is before the injection and its acquisition long after; SUV takes the values to be corrected "
        "to the series' time, and is too low if they are not");
  }
  series.info.file_count = static_cast<int>(series.files.size());
  series.load = [frames = std::move(frames), earliest_delay_s](const LoadOptions& options, Work& work) {
    const DicomSlices& slices = frames[options.frame];
    return load_slices(options.preview ? DicomSlices{typical(slices)} : slices, options, work,
                       [&](const DicomSlice& slice) {
                         return options.suv ? suv_factor(slice.file->pet.value(), earliest_delay_s) : 1;
                       });
  };
  return series;
}

}  // namespace lamina::detail
