// Handlers for a segmentation: its list of labels, their statistics, and their surfaces.
#include <algorithm>
#include <bitset>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <map>
#include <mutex>
#include <span>
#include <type_traits>

#include "lamina/detail/label_runs.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/detail/workers.hpp"
#include "lamina/pyramid.hpp"
#include "lamina/statistics.hpp"
#include "lamina/surfaces.hpp"
#include "requests/handlers.hpp"

namespace lamina::viewer {
namespace {

constexpr std::size_t max_labels_listed = 2000;

// The labels that occur in a label map, and the signs that it is a scan instead.
struct LabelSet {
  std::bitset<max_label + 1> present;
  bool has_fractions = false;
  bool has_values_out_of_range = false;
  /// The labelled voxels that repeat their left neighbour's value, minus the labelled voxels that do not.
  std::int64_t evenness = 0;

  template <class T>
  void add(const Slice& slice, Extent extent) {
    for (int y = 0; y < extent.height; ++y) {
      for (int x = 0, end = 0; x < extent.width; x = end) {
        const auto stored_at = [row = slice.row(y)](int column) {
          T stored;
          std::memcpy(&stored, row + column * sizeof(T), sizeof(T));
          return stored;
        };
        const T stored = stored_at(x);
        for (end = x + 1; end < extent.width && stored_at(end) == stored;) ++end;
        add_run(slice.rescale.apply(stored), end - x);
      }
    }
  }

  void add_run(double value, int length) {
    has_fractions = has_fractions || value > std::floor(value);
    has_values_out_of_range = has_values_out_of_range || value < 0 || value > max_label;
    if (!(value >= 0.5 && value <= max_label)) return;
    present.set(std::lround(value));
    evenness += length - 2;
  }

  void join(const LabelSet& other) {
    present |= other.present;
    has_fractions = has_fractions || other.has_fractions;
    has_values_out_of_range = has_values_out_of_range || other.has_values_out_of_range;
    evenness += other.evenness;
  }

  // An MR has only whole, positive values too, but they are many and change from voxel to voxel.
  [[nodiscard]] bool looks_like_scan() const {
    return has_fractions || has_values_out_of_range || (present.count() > 16 && evenness < 0);
  }
};

LabelSet find_labels(const Snapshot& snapshot, int threads) {
  if (snapshot.voxel_type() == VoxelType::rgb8) throw Unsupported("a series in colour is no label map");
  LabelSet all;
  std::mutex mutex;
  detail::parallel_for(
      snapshot.extent().depth,
      [&](std::size_t z) {
        LabelSet own;
        visit_voxel_type(snapshot.voxel_type(), [&]<class T>(T /*zero*/) {
          if constexpr (std::is_arithmetic_v<T>) own.add<T>(snapshot.slices()[z], snapshot.extent());
        });
        const std::lock_guard lock(mutex);
        all.join(own);
      },
      threads);
  return all;
}

Json label_json(const LabelInfo& info) {
  const auto [r, g, b] = color_of(info);
  return {{"label", info.label}, {"name", info.name}, {"color", Color{r / 255.0, g / 255.0, b / 255.0}}};
}

// The content's labels, without its cuts.
LoadedContent load_labelled(ServerContext& context, const Request& request) {
  const detail::PaneContent content = detail::read_content(request.fields.object("content"));
  if (!content.labels) throw InvalidArgument("there are no labels; choose a label map first");
  return context.library.load_content({content.volume, content.labels, content.fused}, request);
}

Json mean_of(const LabelStatistics& label) {
  return label.values && label.values->voxels > 0 ? Json(label.values->mean) : Json();
}

// As in `lamina render --stats`, the fused volume's rows follow the scan's under the same header.
std::vector<std::byte> csv_file_of(const Statistics& scan, const Statistics& fused) {
  const std::string fused_table = to_csv(fused);
  const std::string csv = to_csv(scan) + fused_table.substr(fused_table.find('\n') + 1);
  const std::span bytes = std::as_bytes(std::span(csv));
  return {bytes.begin(), bytes.end()};
}

}  // namespace

Response list_labels(ServerContext& context, const Request& request) {
  const detail::JsonFields& fields = request.fields;
  const auto scan = fields.has("scan") ? std::optional(detail::read_choice(fields.object("scan"))) : std::nullopt;
  LabelSet all;
  std::map<int, LabelInfo> infos;
  for (const Stack& map :
       context.library.load_label_maps(detail::read_choice(fields.object("series")), scan, request).stacks) {
    const Snapshot snapshot = overview_of(map, max_overview_voxels, request.stop).snapshot();
    const LabelSet own = find_labels(snapshot, context.library.threads());
    const detail::LabelInfos known(snapshot.metadata());
    for (int label = 1; label <= max_label; ++label) {
      if (own.present[label]) infos.emplace(label, known[label]);
    }
    all.join(own);
  }
  Json labels = Json::array();
  for (const auto& [label, info] : infos) {
    if (labels.size() < max_labels_listed) labels.push_back(label_json(info));
  }
  return {{{"labels", labels},
           {"count", infos.size()},
           {"has_fractions", all.has_fractions},
           {"looks_like_scan", all.looks_like_scan()}}};
}

Response measure_labels(ServerContext& context, const Request& request) {
  const LoadedContent loaded = load_labelled(context, request);
  const LabelMaps maps = loaded.layers.label_maps();
  const auto statistics_over = [&](const std::optional<Stack>& scan) {
    return label_statistics(maps, {.scan = scan, .threads = context.library.threads(), .stop = request.stop});
  };
  const bool has_values = loaded.stack.voxel_type() != VoxelType::rgb8;
  const Statistics statistics = statistics_over(has_values ? std::optional(loaded.stack) : std::nullopt);
  const Statistics fused = loaded.layers.fused ? statistics_over(loaded.layers.fused) : Statistics{};
  if (request.fields.flag("as_csv")) return {{}, csv_file_of(statistics, fused)};

  std::vector<std::string> warnings = statistics.warnings;
  for (const std::string& warning : fused.warnings) {
    if (std::ranges::count(statistics.warnings, warning) == 0) warnings.push_back("fused volume: " + warning);
  }
  std::map<int, Json> fused_means;
  for (const LabelStatistics& label : fused.labels) fused_means[label.info.label] = mean_of(label);
  const Placement grid = maps.front().placement();
  Json labels = Json::array();
  for (const LabelStatistics& label : statistics.labels) {
    if (label.shape.voxels == 0 || labels.size() == max_labels_listed) continue;
    // Without a spacing, this point is a voxel index.
    const Vec3& inner = label.shape.inner_point_mm;
    labels.push_back({{"label", label.info.label},
                      {"volume_mm3", label.shape.volume_mm3},
                      {"mean", mean_of(label)},
                      {"fused_mean", fused_means[label.info.label]},
                      {"inner_point_mm", statistics.has_spacing ? inner : grid.to_patient(inner)}});
  }
  return {{{"labels", labels}, {"warnings", warnings}}};
}

Response export_label_surfaces(ServerContext& context, const Request& request) {
  std::vector<int> labels;
  for (const double label : request.fields.numbers("labels", max_label)) {
    if (!(label >= 1 && label <= max_label && label == std::floor(label)))
      request.fields.throw_expected("labels", detail::text("whole numbers from 1 to ", max_label));
    labels.push_back(static_cast<int>(label));
  }
  const std::vector<Mesh> meshes =
      label_surfaces(load_labelled(context, request).layers.label_maps(),
                     {.labels = labels, .threads = context.library.threads(), .stop = request.stop});
  if (meshes.empty()) throw InvalidArgument("none of the chosen labels has a voxel; choose others");
  return {{},
          context.drops.written_bytes(".stl", [&](const std::filesystem::path& path) { save_meshes(path, meshes); })};
}

}  // namespace lamina::viewer
