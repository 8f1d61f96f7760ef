// Handlers that describe one series: its geometry, histogram and default windows, its labels, and its live changes.
#include <algorithm>
#include <bit>
#include <bitset>
#include <cstring>
#include <random>
#include <thread>

#include "lamina/detail/checksum.hpp"
#include "lamina/detail/workers.hpp"
#include "lamina/presets.hpp"
#include "lamina/pyramid.hpp"
#include "requests/handlers.hpp"
#include "requests/voxel_values.hpp"

namespace lamina::viewer {
namespace {

constexpr int histogram_bins = 256;
constexpr std::size_t max_labels_listed = 2000;
// Of a pyramid, histograms and windows are taken from a level of this size.
constexpr std::int64_t max_described_voxels = 1 << 22;

// Stratified sampling: one random voxel from each run. Sessions store a checksum of the samples, so this must not
// change.
std::vector<double> sample_values(const Snapshot& snapshot) {
  const Extent extent = snapshot.extent();
  const std::int64_t run_length = extent.voxel_count() / 65'536 + 1;
  std::mt19937_64 random(run_length);
  std::vector<Index> voxels;
  for (std::int64_t start = 0; start + run_length <= extent.voxel_count(); start += run_length) {
    const std::int64_t i = start + static_cast<std::int64_t>(random() % run_length);
    voxels.push_back({static_cast<int>(i % extent.width), static_cast<int>(i / extent.width % extent.height),
                      static_cast<int>(i / extent.width / extent.height)});
  }
  const std::vector<float> stored = detail::stored_numbers(snapshot, voxels);
  std::vector<double> values;
  for (std::size_t i = 0; i < stored.size(); ++i) {
    if (const std::optional<double> value = measured_value(snapshot, stored[i], voxels[i].z)) values.push_back(*value);
  }
  return values;
}

std::string checksum_of(const std::vector<double>& values, const Placement& placement) {
  detail::Checksum sum;
  // Drops the low 8 bits, which another compiler may round differently.
  const auto add = [&](double number) {
    sum.add((std::bit_cast<std::uint32_t>(static_cast<float>(number)) + 128) >> 8);
  };
  for (std::size_t i = 0; i < values.size(); i += 8) add(values[i]);
  for (const Vec3& corner : placement.corners_mm()) {
    for (const double mm : {corner.x, corner.y, corner.z}) add(std::abs(mm) < 1e-6 ? 0 : mm);
  }
  return sum.hex();
}

Json histogram_of(std::vector<double> values) {
  if (values.empty()) values.push_back(0);
  // A few outliers must not squeeze all the rest into one bin.
  const std::ptrdiff_t outliers = std::ssize(values) / 10'000;
  std::nth_element(values.begin(), values.begin() + outliers, values.end());
  const double low = values[outliers];
  std::nth_element(values.begin(), values.end() - 1 - outliers, values.end());
  const double top = values[values.size() - 1 - outliers];
  const double high = top > low ? top : low + std::max(1.0, std::abs(low));
  std::vector<int> counts(histogram_bins);
  for (const double value : values) {
    if (value >= low && value <= high)
      ++counts[std::min<int>(histogram_bins - 1, (value - low) / (high - low) * histogram_bins)];
  }
  return {{"low", low}, {"high", high}, {"counts", counts}};
}

Json geometry_of(const Placement& placement) {
  const Geometry& geometry = placement.geometry();
  const Vec3 normal = normalized(cross(geometry.x_axis, geometry.y_axis));
  const Extent extent = placement.extent();
  std::vector<double> offsets_mm(extent.depth);
  for (int z = 0; z < extent.depth; ++z) offsets_mm[z] = dot(placement.voxel_center_mm({0, 0, z}), normal);
  return {{"size", {extent.width, extent.height, extent.depth}},
          {"spacing_mm", placement.spacing_mm()},
          {"corners_mm", placement.corners_mm()},
          {"x_axis", geometry.x_axis},
          {"y_axis", geometry.y_axis},
          {"normal", normal},
          {"offsets_mm", offsets_mm}};
}

Json resolved_in(Mode mode, Scene scene, const Stack& stack) {
  scene.mode = mode;
  return Json::parse(to_json(resolved(scene, stack)));
}

// The labels that occur in a label map, and whether it also has non-integer values.
struct LabelSet {
  std::bitset<max_label + 1> present;
  bool has_fractions = false;

  template <class T>
  void add(const Slice& slice, Extent extent) {
    for (int y = 0; y < extent.height; ++y) {
      T last{};
      for (int x = 0; x < extent.width; ++x) {
        T stored;
        std::memcpy(&stored, slice.row(y) + x * sizeof(T), sizeof(T));
        if (x > 0 && stored == last) continue;
        last = stored;
        const double value = slice.rescale.apply(stored);
        has_fractions = has_fractions || value > std::floor(value);
        if (value >= 0.5 && value <= max_label) present.set(std::lround(value));
      }
    }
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
        all = {all.present | own.present, all.has_fractions || own.has_fractions};
      },
      threads);
  return all;
}

}  // namespace

Response describe_series(ServerContext& context, const Request& request) {
  const Stack whole = context.load_series(request);
  // A live stack with no slices yet is described as null.
  if (whole.extent().depth == 0) return {};
  const Stack stack = overview_of(whole, max_described_voxels, request.stop);
  constexpr std::array modes{Mode::slice, Mode::mip, Mode::mean};
  std::array<Json, modes.size()> scenes;
  Json details;
  detail::parallel_for(
      modes.size() + 1,
      [&](std::size_t i) {
        if (i < modes.size()) {
          scenes[i] = resolved_in(modes[i], default_scene(stack.metadata()), stack);
          return;
        }
        const Snapshot snapshot = stack.snapshot();
        const Metadata& metadata = snapshot.metadata();
        const std::vector<double> values = sample_values(snapshot);
        details = {{"geometry", geometry_of(whole.placement())},
                   {"histogram", histogram_of(values)},
                   {"checksum", checksum_of(values, snapshot.placement())},
                   {"modality", metadata.modality},
                   {"unit", metadata.unit},
                   {"inverted", metadata.inverted},
                   {"has_spacing", metadata.has_spacing},
                   {"has_orientation", metadata.has_orientation},
                   {"is_microscopy", metadata.is_microscopy()},
                   {"is_pyramid", whole.pyramid() != nullptr},
                   {"preset", default_preset(metadata)}};
      },
      context.library.threads());
  details["automatic"] = details["preset"] == "auto" ? scenes[0] : resolved_in(Mode::slice, {}, stack);
  if (const auto [x, y, z] = whole.placement().spacing_mm(); whole.pyramid())
    details["automatic"]["step_mm"] = std::min({x, y, z}) / 2;
  details["fitted_presets"] = Json::object();
  const std::string own_modality = stack.metadata().modality;
  for (const std::string_view name : preset_names()) {
    const std::string_view modality = preset_modality(name);
    if (modality != "CT" && !modality.empty() && (own_modality == modality || own_modality.empty()))
      details["fitted_presets"][std::string(name)] = resolved_in(Mode::composite, preset(name), stack);
  }
  details["windows"] = {{"slice", scenes[0]["window"]},
                        {"mip", scenes[1]["window"]},
                        {"mean", scenes[2]["window"]},
                        {"minip", scenes[2]["window"]}};
  if (const std::optional<Window> own = stack.metadata().window)
    details["own_window"] = {{"width", own->width}, {"level", own->level}};
  return {details};
}

Response describe_channels(ServerContext& context, const Request& request) {
  Json channels = Json::array();
  for (const detail::JsonFields& fields : request.fields.objects("channels", 1 + max_volumes)) {
    const Stack whole = context.library.load(detail::read_choice(fields), request).stack;
    const Stack stack = overview_of(whole, max_described_voxels, request.stop);
    Scene scene = channel_scene(whole.metadata());
    scene.window = whole.pyramid() && whole.metadata() != stack.metadata()
                       ? whole.metadata().channel.value_or(ChannelInfo{}).window
                       : std::nullopt;
    channels.push_back({{"histogram", histogram_of(sample_values(stack.snapshot()))},
                        {"window", resolved_in(Mode::mip, scene, stack)["window"]},
                        {"fitted_window", resolved_in(Mode::mip, {}, stack)["window"]}});
  }
  return {channels};
}

Response list_labels(ServerContext& context, const Request& request) {
  const detail::SeriesChoice choice = detail::read_choice(request.fields.object("series"));
  const Snapshot snapshot =
      overview_of(context.library.load_labels(choice, request).stack, max_overview_voxels, request.stop).snapshot();
  const LabelSet label_set = find_labels(snapshot, context.library.threads());
  const std::vector<LabelInfo>& listed = snapshot.metadata().labels;
  Json labels = Json::array();
  for (int label = 1; label <= max_label && labels.size() < max_labels_listed; ++label) {
    if (!label_set.present[label]) continue;
    const auto found = std::find_if(listed.begin(), listed.end(), [&](const auto& l) { return l.label == label; });
    const LabelInfo info = found != listed.end() ? *found : LabelInfo{label};
    const Color color = info.color ? Color{info.color->r / 255.0, info.color->g / 255.0, info.color->b / 255.0}
                                   : default_label_color(label);
    labels.push_back({{"label", label}, {"name", info.name}, {"color", {color.r, color.g, color.b}}});
  }
  return {{{"labels", labels}, {"count", label_set.present.count()}, {"has_fractions", label_set.has_fractions}}};
}

// Polls the version: a stack sends no notifications, which keeps `mark_changed` cheap for its writer.
Response wait_for_change(ServerContext& context, const Request& request) {
  const Stack stack = context.load_series(request);
  const double seen = request.fields.number("version");
  const std::string id = request.fields.object("series").string("id");
  while (static_cast<double>(context.library.live_version(id)) == seen) {
    if (request.stop.stop_requested()) throw Cancelled("the wait was cancelled");
    std::this_thread::sleep_for(std::chrono::milliseconds(15));
  }
  const Snapshot snapshot = stack.snapshot();
  // The other channels' versions are added to both.
  const Version others = context.library.live_version(id) - stack.version();
  return {{{"version", snapshot.version() + others}, {"layout_version", snapshot.layout_version() + others}}};
}

}  // namespace lamina::viewer
