#include "labels/mask_folder.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "io_job.hpp"
#include "lamina/detail/workers.hpp"
#include "lamina/load_labels.hpp"
#include "strings.hpp"

namespace lamina {
namespace detail {
namespace {

bool has_mask_extension(const std::filesystem::path& path) {
  return is_among(lower_case(path.extension().native()), ".gz|.nii|.nrrd|.nhdr|.seg|.mha|.mhd|.vtk|.tif|.tiff");
}

void check_mask_sizes(const Catalog& catalog) {
  const auto size_text = [](const SeriesInfo& info) {
    return text(info.extent.width, " x ", info.extent.height, " x ", info.extent.depth);
  };
  std::map<std::string, int> counts;
  for (const SeriesInfo& info : catalog.series()) ++counts[size_text(info)];
  const SeriesInfo& usual =
      *std::ranges::max_element(catalog.series(), {}, [&](const SeriesInfo& info) { return counts[size_text(info)]; });
  for (int i = 0; i < std::ssize(catalog.series()); ++i) {
    if (catalog.series()[i].extent == usual.extent) continue;
    throw FileError(path_message(catalog.files(i).front(), text("has ", size_text(catalog.series()[i]), " voxels, and ",
                                                                usual.description, " beside it has ", size_text(usual),
                                                                "; the masks in a folder must have one size")));
  }
}

// The scan itself often lies among its masks. Its values are many, and change from voxel to voxel.
bool looks_like_scan(const MapSegments& found) {
  std::int64_t excess = 0;
  for (const LabelSegment& segment : found.segments) excess += voxel_count(segment.runs) - 2 * std::ssize(segment.runs);
  return found.has_other_values || found.segments.size() > UINT8_MAX || (found.segments.size() > 16 && excess < 0);
}

}  // namespace

bool is_one_mask_file(const Catalog& catalog) {
  return catalog.series().size() == 1 && catalog.files(0).size() == 1 && has_mask_extension(catalog.files(0).front());
}

std::string mask_name(std::filesystem::path path) {
  if (!path.has_filename()) path = path.parent_path();
  while (has_mask_extension(path)) path.replace_extension();
  return printable(path.filename().native());
}

LabelSegment empty_segment(const Stack& map) {
  return {{1}, {}, std::make_shared<const SegmentGrid>(SegmentGrid{map.placement(), map.metadata()})};
}

std::vector<NamedSegments> load_masks(const Catalog& catalog, const LoadOptions& options,
                                      std::vector<std::string>& warnings) {
  // Leaving a damaged mask out would look like a missing organ.
  for (const SkippedFile& file : catalog.skipped()) {
    if (has_mask_extension(file.path)) throw FileError(file.message());
  }
  check_mask_sizes(catalog);
  std::vector<int> order(catalog.series().size());
  std::iota(order.begin(), order.end(), 0);
  const auto path_of = [&](int series) { return catalog.files(series).front(); };
  std::ranges::sort(order, [&](int a, int b) { return naturally_less(path_of(a).native(), path_of(b).native()); });

  std::vector<NamedSegments> masks(order.size());
  IoJob job(options);
  job.begin(Progress::Stage::loading, std::ssize(order) * catalog.series().front().extent.depth);
  const auto load_mask = [&](std::size_t i) {
    const Stack map =
        catalog.load({.series = order[i], .threads = 1, .stop = options.stop, .palette_indices = true}).stack;
    MapSegments found = segments_of(map, 1);
    const bool is_scan = looks_like_scan(found) && map.metadata().labels.empty();
    if (found.segments.empty()) found.segments.push_back(empty_segment(map));
    masks[i] = {path_of(order[i]), is_scan ? std::vector<LabelSegment>() : std::move(found.segments)};
    job.advance(map.extent().depth);
  };
  parallel_for(order.size(), load_mask, options.threads);

  const auto is_no_mask = [](const NamedSegments& mask) { return mask.segments.empty(); };
  if (std::ranges::all_of(masks, is_no_mask))
    throw FileError(
        path_message(masks.front().path.parent_path(), "holds no mask: each volume has values that are no labels"));
  for (const NamedSegments& mask : masks) {
    if (is_no_mask(mask))
      warnings.push_back(path_message(mask.path.filename(), "is left out, as its values are no labels"));
  }
  std::erase_if(masks, is_no_mask);
  return masks;
}

}  // namespace detail

bool is_mask_folder(const Catalog& catalog) {
  const auto is_damaged_mask = [](const SkippedFile& file) { return detail::has_mask_extension(file.path); };
  const auto may_be_mask = [](const SeriesInfo& info) {
    return info.format != "DICOM" && (info.labels.empty() || info.levels.empty()) && info.frames == 1 &&
           info.file_count <= 2 && info.voxel_type != VoxelType::rgb8;
  };
  return std::ssize(catalog.series()) + std::ranges::count_if(catalog.skipped(), is_damaged_mask) > 1 &&
         std::ranges::all_of(catalog.series(), may_be_mask);
}

}  // namespace lamina
