// Handlers that open things: the page's initial state, the list of inputs, dropped files and transfer-function files.
#include <filesystem>
#include <string>
#include <system_error>

#include "lamina/load_labels.hpp"
#include "lamina/presets.hpp"
#include "lamina/slicer_vp.hpp"
#include "lamina/version.hpp"
#include "requests/handlers.hpp"

namespace lamina::viewer {
namespace {

// The scene's transfer function and lighting, with default colours and isovalue filled in. Those depend only on the
// opacities, so a dummy stack will do.
Json resolved_transfer_function(const Scene& scene) {
  const Scene look{.transfer_function = scene.transfer_function, .lighting = scene.lighting};
  return Json::parse(to_json(resolved(look, Stack::allocate(VoxelType::uint8, {1, 1, 1}))));
}

Json color_map_tables() {
  constexpr int steps = 32;
  Json tables;
  for (int i = 0; i <= static_cast<int>(ColorMap::magenta); ++i) {
    const auto map = static_cast<ColorMap>(i);
    Json& colors = tables[std::string(to_string(map))];
    for (int step = 0; step <= steps; ++step) colors.push_back(color_at(map, 1.0 * step / steps));
  }
  return tables;
}

ViewerInput dropped_input(const std::string& name, const std::filesystem::path& folder, const OpenOptions& options) {
  try {
    return {name, Catalog::open(folder, options)};
  } catch (const FileError&) {
    if (structure_sets_at(folder).empty()) throw;
    return {name, StructureSets{folder}};
  }
}

// Whether JSON text is 3D Slicer's volume property and not a scene. Their names cannot tell, as both may end in .json.
bool is_slicer_json(const std::string& content) {
  const Json json = Json::parse(content, nullptr, false, true);
  if (json.is_discarded()) throw InvalidArgument("the file is cut short or damaged; save or copy it again");
  if (json.contains("volumeProperties")) return true;
  if (json.contains("transfer_function")) return false;
  throw InvalidArgument("the file holds no transfer function and no session; if it describes a scan, open the scan");
}

}  // namespace

Response initial_state(ServerContext& context, const Request& /*request*/) {
  Json presets = Json::array();
  for (const std::string_view name : preset_names()) {
    presets.push_back(
        {{"name", name}, {"modality", preset_modality(name)}, {"scene", resolved_transfer_function(preset(name))}});
  }
  const Json studio = Json::parse(to_json(Scene{.lights = studio_lights()}))["lights"];
  return {{{"version", version()},
           {"start", context.start},
           {"presets", presets},
           {"studio_lights", studio},
           {"color_maps", color_map_tables()}}};
}

Response list_inputs(ServerContext& context, const Request& request) {
  return {context.library.list().wait_for_inputs(request.fields.integer("known", 0, 1'000'000), request.stop)};
}

Response open_drop(ServerContext& context, const Request& request) {
  const std::string& name = request.fields.string("name");
  const std::filesystem::path folder = context.drops.seal(request.fields.string("drop"));
  std::error_code ignored;
  try {
    const ViewerInput input = dropped_input(
        name, folder,
        {.threads = context.library.threads(), .confined = true, .stop = request.stop, .progress = request.progress()});
    const SeriesList::Added added = context.library.list().add(input, folder, request.stop);
    if (!added.first_new_id) remove_all(folder, ignored);
    return {added.first_new_id.value_or(added.chosen_id)};
  } catch (const Error& error) {
    remove_all(folder, ignored);
    std::string message = without_folder(error.what(), folder);
    if (message.starts_with(folder.native())) message.replace(0, folder.native().size(), "the drop");
    throw FileError(message);
  }
}

Response abandon_drop(ServerContext& context, const Request& request) {
  context.drops.abandon(request.fields.string("drop"));
  return {};
}

Response read_transfer_function(ServerContext& /*context*/, const Request& request) {
  const std::string& content = request.fields.string("text");
  const bool is_plain_vp = request.fields.flag("is_vp") && content.find('{') == std::string::npos;
  const bool is_from_slicer = is_plain_vp || is_slicer_json(content);
  const Scene scene = is_from_slicer ? scene_from_slicer_vp(content) : scene_from_json(content);
  if (scene.transfer_function.opacity.empty()) throw InvalidArgument("the file has no transfer_function.opacity");
  return {resolved_transfer_function(scene)};
}

}  // namespace lamina::viewer
