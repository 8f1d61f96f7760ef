#include "volumes/nrrd_segments.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "lamina/label_maps.hpp"
#include "read_errors.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

// From a layer and a value in it to the label.
using LabelByLayerValue = std::map<std::pair<int, int>, int>;

std::vector<double> custom_numbers(const TextHeader& fields, const std::string& key) {
  return parse_numbers(fields.custom_field(key).value_or(""), " \t").value_or(std::vector<double>());
}

int custom_integer(const TextHeader& fields, const std::string& key, int otherwise) {
  if (!fields.custom_field(key)) return otherwise;
  const std::vector<double> numbers = custom_numbers(fields, key);
  if (numbers.size() != 1 || numbers[0] < 0 || numbers[0] > max_label)
    throw FileError(text("has no number from 0 to ", max_label, " as its ", key));
  return static_cast<int>(numbers[0]);
}

// The runs of each label, from the layers of a file.
std::map<int, Runs> load_layer_runs(const std::function<LoadResult(const LoadOptions&, IoJob&)>& load,
                                    const LabelByLayerValue& numbering, int layers, LoadOptions options, IoJob& job) {
  std::map<int, Runs> by_label;
  LabelRuns of_layer;
  options.frame = -1;
  // Each load may read the whole file, so layers without a segment are passed over.
  for (const auto& [place, label] : numbering) {
    const auto [layer, value] = place;
    if (layer >= layers) break;
    if (std::exchange(options.frame, layer) != layer)
      of_layer = label_runs(load(options, job).stack.snapshot(), job.threads);
    by_label[label] = std::move(of_layer.by_label[value]);
  }
  return by_label;
}

// Where segments overlap, the higher label shows, with a warning.
void merge_layers(const std::map<int, Runs>& by_label, LoadResult& result) {
  const Placement placement = result.stack.placement();
  result.stack = Stack::allocate(VoxelType::uint16, placement.extent(), placement.geometry());
  Edit edit = result.stack.edit();
  bool overlaps = false;
  for (const auto& [label, runs] : by_label) {
    for (const Run& run : runs) {
      const std::size_t row = static_cast<std::size_t>(run.y) * placement.extent().width;
      for (std::uint16_t& voxel : edit.voxels<std::uint16_t>(run.z).subspan(row + run.x, run.length()))
        overlaps = std::exchange(voxel, label) != 0 || overlaps;
    }
  }
  if (overlaps) result.warnings.emplace_back(overlap_warning);
}

}  // namespace

void apply_segments(const TextHeader& fields, Series& series) {
  const int layers = series.info.frames;
  LabelByLayerValue numbering;
  std::vector<LabelInfo>& labels = series.info.labels;
  for (int i = 0; i < max_label; ++i) {
    const std::string prefix = "Segment" + std::to_string(i) + "_";
    if (!fields.custom_field(prefix + "Name") && !fields.custom_field(prefix + "ID")) break;
    // Older files give each segment a layer of its own.
    const int value = custom_integer(fields, prefix + "LabelValue", 1);
    LabelInfo& label = labels.emplace_back(
        LabelInfo{layers == 1 ? value : i + 1, printable(fields.custom_field(prefix + "Name").value_or(""))});
    numbering[{custom_integer(fields, prefix + "Layer", i), value}] = label.label;
    if (const std::vector<double> rgb = custom_numbers(fields, prefix + "Color"); rgb.size() == 3) {
      const auto level = [&](int channel) {
        return static_cast<std::uint8_t>(std::lround(255 * std::clamp(rgb[channel], 0.0, 1.0)));
      };
      label.color = {level(0), level(1), level(2)};
    }
  }
  if (labels.empty()) return;
  if (series.info.voxel_type == VoxelType::rgb8) throw_damaged("is a segmentation of colour voxels");
  series.is_secondary = true;
  series.info.frames = 1;
  series.info.channels.clear();
  if (layers > 1) series.info.voxel_type = VoxelType::uint16;
  if (layers > 1) series.load_runs = std::bind_front(load_layer_runs, series.load, numbering, layers);
  series.load = [load = std::move(series.load), load_runs = series.load_runs, labels](const LoadOptions& options,
                                                                                      IoJob& job) {
    LoadResult result = load(options, job);
    if (load_runs) merge_layers(load_runs(options, job), result);
    result.stack.edit().set_metadata({.labels = labels});
    return result;
  };
}

}  // namespace lamina::detail
