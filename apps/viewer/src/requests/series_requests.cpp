// Handlers that describe one series: its geometry, histogram and default windows, its attributes, and its live changes.
#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include "lamina/attributes.hpp"
#include "lamina/detail/voxel_hashes.hpp"
#include "lamina/detail/workers.hpp"
#include "lamina/presets.hpp"
#include "lamina/pyramid.hpp"
#include "requests/handlers.hpp"

namespace lamina::viewer {
namespace {

constexpr int histogram_bins = 256;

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

std::vector<int> instance_numbers_of(const SeriesEntry& entry, const detail::SeriesChoice& choice, const Stack& stack) {
  const Catalog* catalog = std::get_if<Catalog>(&entry.data);
  if (catalog == nullptr || choice.curve) return {};
  std::vector<int> numbers = dicom_numbers(*catalog, entry.series, choice.frame).instance_numbers;
  // A slice that could not be decoded is left out, and the numbers would then be those of other slices.
  if (std::ssize(numbers) != stack.extent().depth) numbers.clear();
  return numbers;
}

}  // namespace

Response describe_series(ServerContext& context, const Request& request) {
  const detail::SeriesChoice choice = detail::read_choice(request.fields.object("series"));
  const Stack whole = context.library.load(choice, request);
  // A live stack with no slices yet is described as null.
  if (whole.extent().depth == 0) return {};
  const Stack stack = overview_of(whole, detail::max_described_voxels, request.stop);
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
        const std::vector<double> values = detail::sample_values(snapshot);
        details = {{"geometry", geometry_of(whole.placement())},
                   {"histogram", histogram_of(values)},
                   {"checksum", detail::voxel_checksum(values, snapshot.placement())},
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
  details["instance_numbers"] = instance_numbers_of(context.library.list().entry_of(choice.id), choice, whole);
  return {details};
}

Response describe_channels(ServerContext& context, const Request& request) {
  Json channels = Json::array();
  for (const detail::JsonFields& fields : request.fields.objects("channels", 1 + max_volumes)) {
    const Stack whole = context.library.load(detail::read_choice(fields), request);
    const Stack stack = overview_of(whole, detail::max_described_voxels, request.stop);
    Scene scene = channel_scene(whole.metadata());
    scene.window = whole.pyramid() && whole.metadata() != stack.metadata()
                       ? whole.metadata().channel.value_or(ChannelInfo{}).window
                       : std::nullopt;
    channels.push_back({{"histogram", histogram_of(detail::sample_values(stack.snapshot()))},
                        {"window", resolved_in(Mode::mip, scene, stack)["window"]},
                        {"fitted_window", resolved_in(Mode::mip, {}, stack)["window"]}});
  }
  return {channels};
}

Response list_attributes(ServerContext& context, const Request& request) {
  const detail::SeriesChoice choice = detail::read_choice(request.fields.object("series"));
  const int slice = request.fields.integer("slice", 0, max_slice_count);
  const SeriesEntry& entry = context.library.list().entry_of(choice.id);
  Json list = Json::array();
  const Catalog* catalog = std::get_if<Catalog>(&entry.data);
  if (catalog == nullptr) return {list};
  for (const Attribute& one :
       entry.hiding_folder([&] { return read_attributes(*catalog, entry.series, choice.frame, slice); })) {
    list.push_back({{"tag", tag_text(one.tag)}, {"name", one.name}, {"value", one.value}, {"depth", one.depth}});
  }
  return {list};
}

// Polls the version: a stack sends no notifications, which keeps `mark_changed` cheap for its writer.
Response wait_for_change(ServerContext& context, const Request& request) {
  const std::string id = request.fields.object("series").string("id");
  const SeriesEntry& entry = context.library.list().entry_of(id);
  const Stack stack = context.library.load({id}, request);
  const double seen = request.fields.number("version");
  while (static_cast<double>(entry.version()) == seen) {
    if (request.stop.stop_requested()) throw Cancelled("the wait was cancelled");
    std::this_thread::sleep_for(std::chrono::milliseconds(15));
  }
  const Snapshot snapshot = stack.snapshot();
  // The other channels' versions are added to both.
  const Version others = entry.version() - stack.version();
  return {{{"version", snapshot.version() + others}, {"layout_version", snapshot.layout_version() + others}}};
}

}  // namespace lamina::viewer
