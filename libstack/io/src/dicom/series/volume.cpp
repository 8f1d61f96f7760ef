#include "dicom/series/volume.hpp"

#include <algorithm>
#include <atomic>
#include <set>

#include "dicom/series/loading.hpp"
#include "dicom/series/slice_sources.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

// The middle slice represents the series: windows may vary, and those of the outer slices often suit only air.
const DicomSlice& middle_slice(const DicomSlices& slices) { return slices[slices.size() / 2]; }

Placement placement_of(const DicomSlices& slices) {
  std::vector<Vec3> positions;
  for (const DicomSlice& slice : slices) positions.push_back(slice.image->position_mm);
  return placement_of(*middle_slice(slices).image, std::move(positions));
}

// `factor` multiplies a slice's values.
LoadResult load_slices(SliceSources& sources, const LoadOptions& options, IoJob& job, int color_bits,
                       const std::function<double(const DicomSlice&)>& factor) {
  const DicomSlices& all = sources.frames[options.frame];
  const DicomSlices slices = options.preview ? DicomSlices{middle_slice(all)} : all;
  const auto& [file, image] = middle_slice(slices);
  Metadata metadata = file->metadata;
  if (image->window)
    metadata.window = {image->window->width * factor(middle_slice(slices)),
                       image->window->level * factor(middle_slice(slices))};
  if (options.suv) metadata.unit = "SUV";
  const Placement placement = placement_of(slices);
  const SliceRange wanted = job.wanted_slices(placement);
  LoadResult result{
      Stack::allocate(file->voxel_type, placement.extent(), placement.geometry(), metadata, {.only = wanted})};

  DecodeOutcome decoded;
  std::vector<std::filesystem::path> paths;
  {
    Edit edit = result.stack.edit();
    std::vector<std::span<std::byte>> buffers;
    for (int z = 0; z < std::ssize(slices); ++z) {
      const auto [slope, intercept] = slices[z].image->rescale;
      edit.set_rescale(z, {slope * factor(slices[z]), intercept * factor(slices[z])});
      buffers.push_back(wanted.contains(z) ? edit.bytes(z) : std::span<std::byte>());
      paths.push_back(slices[z].file->source.path);
    }
    const int first = std::clamp<int>(wanted.first, 0, slices.size());
    const DicomSlices some(slices.begin() + first,
                           slices.begin() + std::clamp<int>(wanted.end(), first, slices.size()));
    decoded = decode_slices(
        some, options, job, [&](std::size_t i) { return buffers[first + i]; }, {}, color_bits);
    decoded.failures.insert(decoded.failures.begin(), first, "");
    decoded.failures.resize(slices.size());
  }
  drop_failed_slices(result, paths, decoded.failures);
  if (!options.preview && !options.slices) sources.set_failures(options.frame, decoded.failures);
  if (!decoded.exact) result.warnings.push_back(precision_warning(file->layout.type));
  if (color_bits > 0 && color_bits < file->layout.bits_stored) {
    result.warnings.push_back(text("the colours use only ", color_bits, " of their ", file->layout.bits_stored,
                                   " bits, so ", (std::int64_t{1} << color_bits) - 1, " becomes 255"));
  }
  return result;
}

// One scale serves all slices and frames, so that they stay comparable. `cached` is negative until it is measured.
int series_color_bits(const std::vector<DicomSlices>& frames, const LoadOptions& options, IoJob& job,
                      std::atomic<int>& cached) {
  const DicomSlice& middle = middle_slice(frames[options.frame]);
  if (middle.file->voxel_type != VoxelType::rgb8) return 0;
  if (cached >= 0) return cached;
  if (options.preview) return used_color_bits({middle}, options, job);
  DicomSlices all;
  for (const DicomSlices& slices : frames) all.insert(all.end(), slices.begin(), slices.end());
  return cached = used_color_bits(all, options, job);
}

void add_distinct(std::vector<std::string>& warnings, const std::vector<std::string>& more) {
  // Each file may have a number of its own in the same warning.
  constexpr std::size_t max_warnings = 32;
  for (const std::string& warning : more) {
    if (warnings.size() < max_warnings && std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
  }
}

// What all files of a series have in common for SUV.
struct SeriesSuv {
  double start_s = 0;
  std::vector<std::string> warnings;
};

// Also sets `has_suv` or `why_no_suv` in `series`.
SeriesSuv series_suv(const std::vector<const DicomFile*>& files, Series& series) {
  SeriesSuv suv;
  std::vector<DecayTimes> starts;
  for (const DicomFile* file : files) {
    if (!file->pet) return {};
    if (!file->pet->problem.empty()) {
      series.why_no_suv = file->pet->problem;
      return {};
    }
    add_distinct(suv.warnings, file->pet->warnings);
    if (file->pet->start) starts.push_back(*file->pet->start);
  }
  series.info.has_suv = true;
  if (starts.empty()) return suv;
  const DecayReference reference = choose_decay_reference(starts);
  suv.start_s = reference.time_s;
  if (!reference.warning.empty()) suv.warnings.push_back(reference.warning);
  if (reference.is_before_injection) {
    series.info.warnings.emplace_back(
        "the series' time is before the injection and its acquisition long after; SUV takes the values to be corrected "
        "to the series' time, and is too low if they are not");
  }
  return suv;
}

}  // namespace

Series dicom_series(std::vector<DicomSlices> frames) {
  Series series = describe_series(*middle_slice(frames.front()).file, placement_of(frames.front()));
  series.info.frames = static_cast<int>(frames.size());
  std::set<const DicomFile*> seen;
  std::vector<const DicomFile*> files;
  for (const DicomSlices& slices : frames) {
    for (const auto& [file, image] : slices) {
      if (!seen.insert(file.get()).second) continue;
      files.push_back(file.get());
      series.files.push_back(file->source.path);
      add_distinct(series.info.warnings, file->warnings);
    }
  }
  series.info.file_count = static_cast<int>(files.size());
  series.dicom = std::make_shared<SliceSources>(std::move(frames));
  series.load = [sources = series.dicom, suv = series_suv(files, series),
                 cached_bits = std::make_shared<std::atomic<int>>(-1)](const LoadOptions& options, IoJob& job) {
    const int color_bits = series_color_bits(sources->frames, options, job, *cached_bits);
    LoadResult result = load_slices(*sources, options, job, color_bits, [&](const DicomSlice& slice) {
      return options.suv ? slice.file->pet->suv_factor(slice.image->frame, suv.start_s) : 1;
    });
    if (options.suv) result.warnings.insert(result.warnings.end(), suv.warnings.begin(), suv.warnings.end());
    return result;
  };
  return series;
}

}  // namespace lamina::detail
