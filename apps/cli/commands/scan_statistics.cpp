#include "commands/scan_statistics.hpp"

#include <algorithm>
#include <set>

#include "lamina/statistics.hpp"
#include "options/parsing.hpp"
#include "terminal/messages.hpp"

namespace lamina::cli {

std::optional<std::vector<int>> visible_labels(const Labels& labels, const LabelMaps& maps) {
  if (labels.others_visible && std::ranges::all_of(labels.styles, &LabelStyle::visible)) return std::nullopt;
  std::set<int> visible;
  if (labels.others_visible) {
    for (const LabelInfo& label : labels_in(maps)) visible.insert(label.label);
  }
  for (const LabelStyle& style : labels.styles) {
    visible.erase(style.label);
    if (style.visible) visible.insert(style.label);
  }
  return std::vector(visible.begin(), visible.end());
}

std::string statistics_header() { return std::string(split(to_csv(Statistics{}), '\n').front()); }

std::vector<std::string> statistics_rows(const LoadedScan& scan, const Scene& scene, int threads) {
  const LoadedLayers& loaded = scan.loaded_layers;
  const LabelMaps maps = loaded.layers.label_maps();
  StatisticsOptions options{
      .reference = loaded.reference, .labels = visible_labels(scene.labels, maps), .threads = threads};
  std::vector<std::optional<Stack>> measured{scan.stack};
  if (scan.stack.voxel_type() == VoxelType::rgb8) measured.front().reset();
  if (loaded.layers.fused) measured.push_back(loaded.layers.fused);
  std::vector<std::string> rows;
  for (const std::optional<Stack>& stack : measured) {
    options.scan = stack;
    const Statistics statistics = label_statistics(maps, options);
    for (const std::string& warning : statistics.warnings) warn(warning);
    // No cell has a line end, and the text ends with one.
    const std::string csv = to_csv(statistics);
    const std::vector<std::string_view> lines = split(csv, '\n');
    rows.insert(rows.end(), lines.begin() + 1, lines.end() - 1);
    options.reference.clear();
  }
  return rows;
}

}  // namespace lamina::cli
