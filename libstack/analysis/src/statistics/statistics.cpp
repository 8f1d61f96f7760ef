#include "lamina/statistics.hpp"

#include <algorithm>
#include <set>

#include "borrowed_slices.hpp"
#include "grid_boxes.hpp"
#include "lamina/detail/cancellation.hpp"
#include "lamina/detail/printable.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/detail/thread_limit.hpp"
#include "lamina/detail/workers.hpp"
#include "lamina/resample.hpp"
#include "lamina/snapshots.hpp"
#include "statistics/agreement.hpp"
#include "statistics/peak.hpp"
#include "statistics/region_values.hpp"
#include "statistics/shape.hpp"

namespace lamina {
namespace {

using detail::comparable_name;
using detail::Runs;
using detail::text;

// A label map as runs.
struct EncodedMap {
  // The snapshot's voxels, so that they can be resampled while the snapshot keeps writers out.
  Stack stack;
  // In voxels if the spacing is unknown.
  Placement measured;
  std::map<int, Runs> runs;
  detail::LabelInfos infos;
};

Stack stack_over(const Snapshot& snapshot) {
  return detail::borrow_slices_of(snapshot, snapshot.placement().geometry(), snapshot.metadata());
}

// One call of `label_statistics`.
class Measurement {
 public:
  Measurement(const LabelMaps& maps, const StatisticsOptions& options) : options_(options) {
    if (options.labels) chosen_.insert(options.labels->begin(), options.labels->end());
    std::vector<Stack> stacks = maps;
    stacks.insert(stacks.end(), options.reference.begin(), options.reference.end());
    if (options.scan) stacks.push_back(*options.scan);
    snapshots_ = snapshots_of(stacks);
    const std::span<const Snapshot> all_maps = std::span(snapshots_).first(maps.size() + options.reference.size());
    result_.has_spacing = std::ranges::all_of(all_maps, [](const Snapshot& map) { return map.metadata().has_spacing; });
    if (!result_.has_spacing) result_.warnings.emplace_back("the voxel size is unknown, so lengths are in pixels");
    for (std::size_t i = 0; i < all_maps.size(); ++i)
      (i < maps.size() ? maps_ : references_).push_back(encode(all_maps[i]));
    for (EncodedMap& map : maps_) std::erase_if(map.runs, [&](const auto& entry) { return !is_chosen(entry.first); });
  }

  [[nodiscard]] Statistics run() {
    if (options_.scan) describe_scan(snapshots_.back());
    if (!references_.empty()) index_references();
    for (const EncodedMap& map : maps_) {
      std::vector<LabelStatistics> rows;
      for (const auto& entry : map.runs) rows.push_back({map.infos[entry.first]});
      for_each(rows, [&](LabelStatistics& row) { row.shape = shape_of(map.runs.at(row.info.label), map.measured); });
      if (options_.scan && !rows.empty()) measure_values(map, snapshots_.back(), rows);
      if (!references_.empty()) compare(map, rows);
      result_.labels.insert(result_.labels.end(), rows.begin(), rows.end());
    }
    std::ranges::stable_sort(result_.labels, {}, [](const LabelStatistics& row) { return row.info.label; });
    if (result_.labels.empty() && !options_.labels) warn("no voxel has a label");
    add_empty_labels();
    return result_;
  }

 private:
  // A label of the reference.
  struct Counterpart {
    const EncodedMap* map = nullptr;
    int label = 0;
    bool is_paired = false;
  };

  [[nodiscard]] bool is_chosen(int label) const { return !options_.labels || chosen_.contains(label); }

  void warn(const std::string& warning) {
    if (std::ranges::count(result_.warnings, warning) == 0) result_.warnings.push_back(warning);
  }

  template <class Measure>
  void for_each(std::vector<LabelStatistics>& rows, const Measure& measure) const {
    const auto measure_one = [&](std::size_t i) {
      detail::check_not_stopped(options_.stop);
      measure(rows[i]);
    };
    detail::parallel_for(rows.size(), measure_one, options_.threads);
  }

  EncodedMap encode(const Snapshot& map) {
    detail::LabelRuns runs = detail::label_runs(map, options_.threads, options_.stop);
    if (runs.has_other_values)
      warn(text("only whole numbers from 1 to ", max_label, " are labels, and the label map has other values too"));
    return {stack_over(map), result_.has_spacing ? map.placement() : Placement({}, map.extent()),
            std::move(runs.by_label), detail::LabelInfos(map.metadata())};
  }

  [[nodiscard]] Stack resampled(const Stack& stack, const Stack& like, Interpolation interpolation) const {
    return resample(stack, {.like = like,
                            .interpolation = interpolation,
                            .outside_value = interpolation == Interpolation::nearest ? 0 : NAN,
                            .threads = options_.threads,
                            .stop = options_.stop})
        .stack;
  }

  // The voxels of `like` whose centres lie in each label.
  [[nodiscard]] std::map<int, Runs> runs_on(const Stack& like, const EncodedMap& map) const {
    if (detail::is_same_grid(like.placement(), map.stack.placement())) return map.runs;
    // A small region is measured after each stroke of a brush, so it must not cost a pass over the whole scan.
    if (const std::optional<Index> first = detail::place_of_box(map.stack.placement(), like.placement())) {
      std::map<int, Runs> moved = map.runs;
      for (auto& entry : moved) {
        for (detail::Run& run : entry.second)
          run = {run.z + first->z, run.y + first->y, run.x + first->x, run.end_x + first->x};
      }
      return moved;
    }
    return detail::label_runs(resampled(map.stack, like, Interpolation::nearest).snapshot(), options_.threads,
                              options_.stop)
        .by_label;
  }

  void check_frames_of_reference(const Metadata& labels, const Metadata& other, std::string_view name) {
    if (!labels.frame_of_reference.empty() && !other.frame_of_reference.empty() &&
        labels.frame_of_reference != other.frame_of_reference)
      warn(text("the labels have another frame of reference than ", name, ", so they may not line up"));
  }

  void describe_scan(const Snapshot& scan) {
    if (scan.voxel_type() == VoxelType::rgb8) throw Unsupported("the scan is in colour; give one of numbers");
    result_.modality = scan.metadata().modality;
    result_.unit = scan.metadata().unit;
    finds_peak_ = options_.peak.value_or(result_.modality == "PT");
    if (finds_peak_ && !scan.metadata().has_spacing) {
      warn("the scan's voxel size is unknown, so there is no peak within 1 ml");
      finds_peak_ = false;
    }
    if (!options_.dose.value_or(result_.modality == "RTDOSE")) return;
    dose_axis_ = detail::dose_axis_of(scan);
    result_.dvh_step = dose_axis_->step;
  }

  // For a label that is so small that it holds the centre of none of the scan's voxels.
  static Runs voxels_touched(const Runs& runs, const Placement& own, const Placement& scan) {
    std::set<detail::Run> touched;
    for (const detail::Run& run : runs) {
      for (int x = run.x; x < run.end_x; ++x) {
        if (const auto voxel = scan.voxel_at(own.voxel_center_mm({x, run.y, run.z})))
          touched.insert({voxel->z, voxel->y, voxel->x, voxel->x + 1});
      }
    }
    return {touched.begin(), touched.end()};
  }

  void measure_values(const EncodedMap& map, const Snapshot& given, std::vector<LabelStatistics>& rows) {
    check_frames_of_reference(map.stack.metadata(), given.metadata(), "the scan");
    const Placement own = map.stack.placement();
    if (!detail::is_same_grid(own, given.placement())) warn_of_parts_outside(map, given.placement());
    if (given.extent().depth == 0) return;
    Stack stack = stack_over(given);
    // A dose is smooth, and its few large voxels would give a small organ a histogram of a few steps.
    if (dose_axis_ && 1.1 * detail::voxel_volume_mm3(own, 0) < detail::voxel_volume_mm3(given.placement(), 0))
      stack = resampled(stack, map.stack, Interpolation::linear);
    const std::map<int, Runs> on_scan = runs_on(stack, map);
    const Snapshot scan = stack.snapshot();
    detail::PeakFinder peaks(scan);
    for_each(rows, [&](LabelStatistics& row) {
      const auto found = on_scan.find(row.info.label);
      const Runs touched =
          found == on_scan.end() ? voxels_touched(map.runs.at(row.info.label), own, scan.placement()) : Runs();
      const Runs& runs = found == on_scan.end() ? touched : found->second;
      row.values = region_values(scan, runs, dose_axis_);
      if (row.values && finds_peak_) row.values->peak = peaks.find(runs, options_.stop);
    });
  }

  void warn_of_parts_outside(const EncodedMap& map, const Placement& scan) {
    const Placement own = map.stack.placement();
    std::vector<std::string> partly;
    std::vector<std::string> wholly;
    for (const auto& [label, runs] : map.runs) {
      const double share = volume_outside(runs, own, scan) / volume_of(runs, own);
      // Two grids over the same box differ by a sliver at its faces.
      if (share > 0.01) (share > 1 - 1e-9 ? wholly : partly).push_back(name_of(map.infos[label]));
    }
    const auto subject = [](const std::vector<std::string>& names) {
      return text(detail::quoted_text(names.front()),
                  names.size() > 1 ? text(" and ", detail::counted(names.size() - 1, "other label"), " lie") : " lies");
    };
    if (!partly.empty()) warn(subject(partly) + " partly outside the scan; the values are of what lies inside");
    if (!wholly.empty()) warn(subject(wholly) + " wholly outside the scan; check that the labels are this scan's");
  }

  static std::size_t label_count(const std::vector<EncodedMap>& maps) {
    std::size_t count = 0;
    for (const EncodedMap& map : maps) count += map.runs.size();
    return count;
  }

  [[nodiscard]] std::string key_of(const LabelInfo& info) const {
    if (pairs_by_name_ && !info.name.empty()) return comparable_name(info.name);
    // Masks have 1 or 255 for "inside".
    return text("\n", are_masks_ && info.label == UINT8_MAX ? 1 : info.label);
  }

  void index_references() {
    const auto names_in = [](const std::vector<EncodedMap>& maps) {
      std::set<std::string> names;
      for (const EncodedMap& map : maps) {
        for (const LabelInfo& info : map.stack.metadata().labels) names.insert(comparable_name(info.name));
      }
      names.erase("");
      return names;
    };
    const std::set<std::string> own = names_in(maps_);
    const std::set<std::string> other = names_in(references_);
    pairs_by_name_ = std::ranges::any_of(own, [&](const std::string& name) { return other.contains(name); });
    are_masks_ = label_count(maps_) == 1 && label_count(references_) == 1;
    if (!pairs_by_name_ && (own.size() > 1 || other.size() > 1 || (!own.empty() && !other.empty()))) {
      warn(
          "the labels and the reference share no name, so they are paired by their numbers, which may be of "
          "different organs; a label table can name them");
    }
    for (const EncodedMap& map : references_) {
      for (const auto& entry : map.runs)
        counterparts_.try_emplace(key_of(map.infos[entry.first]), Counterpart{&map, entry.first});
    }
  }

  void compare(const EncodedMap& map, std::vector<LabelStatistics>& rows) {
    for (LabelStatistics& row : rows) row.agreement.emplace();
    for (const EncodedMap& reference : references_) {
      check_frames_of_reference(map.stack.metadata(), reference.stack.metadata(), "the reference");
      std::map<int, int> pairs;
      for (const LabelStatistics& row : rows) {
        const auto found = counterparts_.find(key_of(row.info));
        if (found == counterparts_.end() || found->second.map != &reference) continue;
        found->second.is_paired = true;
        pairs[row.info.label] = found->second.label;
      }
      if (pairs.empty()) continue;
      std::map<int, Runs> on_own_grid = runs_on(map.stack, reference);
      for (const auto& pair : pairs) on_own_grid.try_emplace(pair.second);
      for_each(rows, [&](LabelStatistics& row) {
        const auto pair = pairs.find(row.info.label);
        if (pair == pairs.end()) return;
        row.agreement =
            detail::agreement_of({map.runs.at(pair->first), map.measured},
                                 {reference.runs.at(pair->second), reference.measured}, on_own_grid.at(pair->second));
      });
    }
  }

  // An organ that a network missed must show in the table.
  void add_empty_labels() {
    std::map<std::string, int> own_numbers;
    for (const EncodedMap& map : maps_) {
      for (const LabelInfo& info : map.stack.metadata().labels) own_numbers[key_of(info)] = info.label;
    }
    const auto first = std::ssize(result_.labels);
    for (const auto& [key, counterpart] : counterparts_) {
      LabelInfo info = counterpart.map->infos[counterpart.label];
      if (own_numbers.contains(key)) info.label = own_numbers[key];
      if (counterpart.is_paired || !is_chosen(info.label)) continue;
      const double volume = volume_of(counterpart.map->runs.at(counterpart.label), counterpart.map->measured);
      result_.labels.push_back({.info = info, .agreement = Agreement{.reference_volume_mm3 = volume}});
    }
    std::set<int> listed;
    for (const LabelStatistics& row : result_.labels) listed.insert(row.info.label);
    for (const EncodedMap& map : maps_) {
      for (const LabelInfo& info : map.stack.metadata().labels) {
        if (info.label > 0 && !info.name.empty() && is_chosen(info.label) && listed.insert(info.label).second)
          result_.labels.push_back({info});
      }
    }
    std::ranges::sort(result_.labels.begin() + first, result_.labels.end(), {},
                      [](const LabelStatistics& row) { return row.info.label; });
  }

  const StatisticsOptions& options_;
  std::set<int> chosen_;
  std::vector<Snapshot> snapshots_;
  std::vector<EncodedMap> maps_;
  std::vector<EncodedMap> references_;
  Statistics result_;
  bool finds_peak_ = false;
  std::optional<detail::DoseAxis> dose_axis_;
  bool pairs_by_name_ = false;
  bool are_masks_ = false;
  std::map<std::string, Counterpart> counterparts_;
};

}  // namespace

Statistics label_statistics(const LabelMaps& maps, const StatisticsOptions& options) {
  detail::check_thread_limit(options.threads);
  return Measurement(maps, options).run();
}

}  // namespace lamina
