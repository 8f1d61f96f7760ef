#include "lamina/load_labels.hpp"

#include <algorithm>
#include <set>

#include "catalog.hpp"
#include "files/input_file.hpp"
#include "input_limits.hpp"
#include "labels/contour_filling.hpp"
#include "labels/label_table.hpp"
#include "labels/mask_folder.hpp"
#include "labels/structure_set_search.hpp"
#include "strings.hpp"

namespace lamina {
namespace {

namespace fs = std::filesystem;
using detail::LabelSegment;
using detail::path_message;

// Runs `read`, and puts the path before the message of what it throws.
template <class Read>
auto about_file(const fs::path& path, const Read& read) {
  try {
    return read();
  } catch (const FileError& error) {
    throw FileError(path_message(path, error.what()));
  } catch (const Unsupported& error) {
    throw Unsupported(path_message(path, error.what()));
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(path_message(path, error.what()));
  }
}

// Reads sources one by one, and then joins their labels.
class LabelLoader {
 public:
  LabelLoader(const LabelOptions& options, std::span<const LabelInfo> table, bool is_only_source)
      : options_(options), is_only_source_(is_only_source) {
    for (const LabelInfo& entry : table) {
      table_numbers_[detail::comparable_name(entry.name)] = entry.label;
      last_table_number_ = std::max(last_table_number_, entry.label);
    }
  }

  void add(const LabelSource& source) {
    if (const auto contours = source.catalog ? std::nullopt : detail::only_structure_set_at(source.path))
      return about_file(source.path, [&] { add_contours(*contours); });
    const LoadOptions& loading = options_.loading;
    const Catalog catalog = source.catalog ? *source.catalog
                                           : Catalog::open(source.path, {.threads = loading.threads,
                                                                         .confined = options_.confined,
                                                                         .stop = loading.stop,
                                                                         .progress = loading.progress});
    if (source.series || !is_mask_folder(catalog)) return add_series(source, catalog);
    for (detail::NamedSegments& mask : detail::load_masks(catalog, loading, result_.warnings)) join(std::move(mask));
  }

  [[nodiscard]] LabelResult finish() {
    if (!segments_.empty()) result_.maps = pack_segments(std::move(segments_));
    for (Stack& map : result_.maps) place_like_scan(map);
    return result_;
  }

 private:
  // Some anonymisers give all patients one frame of reference. The IDs are not quoted, as warnings reach galleries.
  void compare_patient(const fs::path& path, const std::string& id) {
    if (id.empty() || options_.patient_id.empty() || id == options_.patient_id) return;
    result_.warnings.push_back(
        path_message(path, "has another patient ID than the scan; check that it belongs to this scan"));
  }

  void add_contours(const detail::FileSource& file) {
    if (!options_.scan) throw InvalidArgument("has contours and no voxels; give the scan that they were drawn on too");
    detail::StructureSet set = read_structure_set(file);
    compare_patient(file.path, set.patient_id);
    join({file.path,
          fill_contours(set, {options_.scan->placement(), options_.scan->metadata()}, options_.loading.stop)});
    result_.warnings.insert(result_.warnings.end(), set.warnings.begin(), set.warnings.end());
  }

  void add_series(const LabelSource& source, const Catalog& catalog) {
    LoadOptions loading = options_.loading;
    loading.series = source.series.value_or(0);
    loading.frame = source.frame;
    loading.palette_indices = true;
    // Labels that are joined are needed whole.
    loading.as_needed = loading.as_needed && is_only_source_;
    if (!source.series) loading.series = default_label_series(catalog);
    auto [map, warnings] = catalog.load(loading);
    compare_patient(source.path, catalog.series()[loading.series].patient.id);
    if (map.voxel_type() == VoxelType::rgb8)
      throw Unsupported(path_message(source.path, "is in colour; give one of numbers"));
    const bool overlaps = std::erase(warnings, detail::overlap_warning) > 0;
    if (!source.catalog) {
      for (const SkippedFile& file : catalog.skipped()) result_.warnings.push_back(file.message());
      std::ranges::copy(catalog.series()[loading.series].warnings, std::back_inserter(result_.warnings));
    }
    result_.warnings.insert(result_.warnings.end(), warnings.begin(), warnings.end());
    if (const int frames = catalog.series()[loading.series].frames; frames > 1 && !source.catalog)
      result_.warnings.push_back(
          path_message(source.path, detail::text("has ", frames, " frames, and only one is used")));
    std::error_code ignored;
    const bool is_in_folder = catalog.series()[loading.series].levels.empty() && is_directory(source.path, ignored) &&
                              detail::is_one_mask_file(catalog);
    if (is_only_source_ && !overlaps && !is_in_folder) return result_.maps.push_back(map);

    detail::NamedSegments part{is_in_folder ? catalog.files(0).front() : source.path,
                               detail::segments_of(map, loading.threads).segments};
    if (overlaps) {
      detail::IoJob job(loading);
      std::map<int, detail::Runs> whole =
          detail::CatalogState::series_of(catalog, loading.series).load_runs(loading, job);
      for (LabelSegment& segment : part.segments) segment.runs = std::move(whole[segment.info.label]);
    }
    if (part.segments.empty()) part.segments.push_back(detail::empty_segment(map));
    join(std::move(part));
  }

  [[nodiscard]] int last_taken() const { return taken_.empty() ? 0 : *taken_.rbegin(); }

  // A table gives an organ the same number in every case, whichever other masks are there.
  [[nodiscard]] int number_for_mask(const LabelInfo& mask) const {
    const auto listed = table_numbers_.find(detail::comparable_name(mask.name));
    if (listed != table_numbers_.end() && !taken_.contains(listed->second)) return listed->second;
    // 255 only stands for "inside".
    const bool keeps_number =
        mask.label != UINT8_MAX && mask.label > last_table_number_ && !taken_.contains(mask.label);
    return keeps_number ? mask.label : std::max(last_taken(), last_table_number_) + 1;
  }

  [[nodiscard]] int shift_for(const std::vector<LabelSegment>& segments) const {
    const auto is_taken = [&](const LabelSegment& one) { return taken_.contains(one.info.label); };
    return std::ranges::any_of(segments, is_taken) ? last_taken() + 1 - segments.front().info.label : 0;
  }

  void join(detail::NamedSegments part) {
    LabelInfo& first = part.segments.front().info;
    const bool is_mask = part.segments.size() == 1 && first.name.empty();
    if (is_mask) first.name = detail::mask_name(part.path);
    const int shift = is_mask ? number_for_mask(first) - first.label : shift_for(part.segments);
    if (shift != 0 && !is_mask) {
      result_.warnings.push_back(detail::text("the labels of ", detail::printable(part.path.filename().native()),
                                              " have numbers that are taken, so ", shift, " is added to each"));
    }
    for (LabelSegment& segment : part.segments) {
      segment.info.label += shift;
      if (segment.info.label > max_label) throw Unsupported(detail::text("the labels need numbers past ", max_label));
      taken_.insert(segment.info.label);
      segments_.push_back(std::move(segment));
    }
  }

  // Pictures from a segmentation program often state no voxel size.
  void place_like_scan(Stack& map) {
    if (!options_.scan || map.pyramid()) return;
    const Metadata of_scan = options_.scan->metadata();
    Metadata metadata = map.metadata();
    if (metadata.has_spacing || !of_scan.has_spacing || map.extent() != options_.scan->extent()) return;
    metadata.has_spacing = true;
    metadata.has_orientation = of_scan.has_orientation;
    Edit edit = map.edit();
    edit.set_geometry(options_.scan->placement().geometry());
    edit.set_metadata(metadata);
    result_.warnings.emplace_back("the labels state no voxel size, so they are laid over the scan voxel for voxel");
  }

  const LabelOptions& options_;
  bool is_only_source_;
  LabelResult result_;
  std::vector<LabelSegment> segments_;
  std::set<int> taken_;
  std::map<std::string, int> table_numbers_;
  int last_table_number_ = 0;
};

}  // namespace

LabelResult load_labels(std::span<const LabelSource> sources, const LabelOptions& options) {
  if (sources.empty()) throw InvalidArgument("there are no labels to load; give a file or a folder");
  const std::vector<LabelInfo> table = options.table ? read_label_table(*options.table) : std::vector<LabelInfo>();
  LabelLoader loader(options, table, sources.size() == 1);
  for (const LabelSource& source : sources) loader.add(source);
  LabelResult result = loader.finish();
  if (options.table) apply_label_table(result.maps, table);
  return result;
}

int default_label_series(const Catalog& catalog) {
  const std::span<const SeriesInfo> series = catalog.series();
  const auto found =
      std::ranges::find_if(series, [](const SeriesInfo& one) { return !one.levels.empty() && !one.labels.empty(); });
  return found != series.end() && !series.front().levels.empty() ? static_cast<int>(found - series.begin()) : 0;
}

LabelResult load_labels(const fs::path& path, const LabelOptions& options) {
  return load_labels(std::array{LabelSource{path}}, options);
}

std::vector<LabelInfo> read_label_table(const fs::path& path) {
  return about_file(path, [&] {
    std::error_code ignored;
    const detail::InputFile file({absolute(path, ignored)});
    if (file.size() > detail::max_text_header_bytes)
      throw Unsupported("is longer than the limit of " + detail::bytes_text(detail::max_text_header_bytes));
    return detail::parse_label_table(file.whole());
  });
}

Stack flattened(const LabelMaps& maps) {
  if (maps.empty()) throw InvalidArgument("there is no label map");
  std::vector<LabelSegment> segments;
  for (const Stack& map : maps) {
    if (!detail::is_same_grid(maps.front().placement(), map.placement()))
      throw InvalidArgument("the labels lie on different grids, so they cannot be one map; resample them first");
    for (LabelSegment& segment : detail::segments_of(map, 0).segments) segments.push_back(std::move(segment));
  }
  return segments.empty() ? maps.front() : overlay_segments(segments);
}

}  // namespace lamina
