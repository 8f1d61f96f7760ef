// Handlers that open things: the page's initial state, the list of inputs, dropped files and transfer-function files.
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

}  // namespace

Response initial_state(ServerContext& context, const Request& /*request*/) {
  Json presets = Json::array();
  for (const std::string_view name : preset_names()) {
    presets.push_back(
        {{"name", name}, {"modality", preset_modality(name)}, {"scene", resolved_transfer_function(preset(name))}});
  }
  const Json studio = Json::parse(to_json(Scene{.lights = studio_lights()}))["lights"];
  return {{{"version", version()}, {"start", context.start}, {"presets", presets}, {"studio_lights", studio}}};
}

Response list_inputs(ServerContext& context, const Request& request) {
  return {context.library.wait_for_inputs(request.fields.integer("known", 0, 1'000'000), request.stop)};
}

Response open_drop(ServerContext& context, const Request& request) {
  const std::string& name = request.fields.string("name");
  const std::filesystem::path folder = context.drops.seal(request.fields.string("drop"));
  try {
    const Catalog catalog = Catalog::open(
        folder,
        {.threads = context.library.threads(), .confined = true, .stop = request.stop, .progress = request.progress()});
    return {context.library.add({name, catalog}, folder)};
  } catch (const Error& error) {
    std::error_code ignored;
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
  // The file name cannot tell 3D Slicer's JSON from a scene, as both may end in plain .json.
  const bool is_from_slicer =
      request.fields.flag("is_vp") || content.find(R"("volumeProperties")") != std::string::npos;
  const Scene scene = is_from_slicer ? scene_from_slicer_vp(content) : scene_from_json(content);
  if (scene.transfer_function.opacity.empty()) throw InvalidArgument("the file has no transfer_function.opacity");
  return {resolved_transfer_function(scene)};
}

}  // namespace lamina::viewer
