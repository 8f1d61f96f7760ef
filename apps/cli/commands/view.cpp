// `lamina view`: serves the viewer, opens it in a browser, and waits for a signal to shut down.
#include "commands/view.hpp"

#include <fmt/format.h>
#include <semaphore.h>

#include <csignal>
#include <system_error>
#include <thread>

#include "lamina/detail/child_process.hpp"
#include "lamina/detail/voxel_hashes.hpp"
#include "lamina/load_labels.hpp"
#include "lamina/viewer.hpp"
#include "options/layers.hpp"
#include "options/session_inputs.hpp"
#include "program.hpp"
#include "terminal/messages.hpp"

namespace lamina::cli {
namespace {

sem_t shutdown_requested;

// A clean shutdown deletes the files that were dropped on the page. A second signal ends the program at once.
void catch_shutdown_signals() {
  sem_init(&shutdown_requested, 0, 0);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    // Under nohup, SIGHUP must stay ignored.
    if (signal == SIGHUP && action.sa_handler == SIG_IGN) continue;
    action.sa_handler = [](int /*signal*/) { sem_post(&shutdown_requested); };
    action.sa_flags = SA_RESETHAND;
    sigaction(signal, &action, nullptr);
  }
}

// Without a display, xdg-open would start a text browser on this terminal.
bool open_browser(const std::string& url) {
  const auto is_set = [](const char* name) { return std::getenv(name) != nullptr && *std::getenv(name) != '\0'; };
  if (!is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY") && !is_set("BROWSER")) return false;
  try {
    std::thread(detail::reap_process, detail::start_process({"xdg-open", url})).detach();
    return true;
  } catch (const std::system_error&) {
    return false;
  }
}

// Takes "http://HOST:PORT/...", with an IPv4 host.
std::string port_of(const std::string& url) {
  const std::size_t first = url.find(':', url.find("//")) + 1;
  return url.substr(first, url.find('/', first) - first);
}

std::string heading_of(const InputChoice& choice) {
  // A URL may hold a password.
  if (choice.is_url()) return choice.is_store_url() ? "OME-Zarr" : "DICOMweb";
  const std::filesystem::path path = std::filesystem::absolute(choice.name).lexically_normal();
  return (path.has_filename() ? path : path.parent_path()).filename();
}

ViewerInput for_viewer(const Input& input, ViewerInput::Role role) {
  const InputChoice& choice = input.choice();
  const std::optional<Vec3> spacing_mm = choice.open_options().spacing_mm;
  if (!input.catalog()) {
    return {.name = phantom_description,
            .data = input.load(),
            .role = role,
            .given_spacing_mm = spacing_mm,
            .contents_hash = ""};
  }
  return {heading_of(choice), *input.catalog(), role, input.series_index(), input.frame(), choice.suv, {}, spacing_mm};
}

ViewerInput further_input(const InputChoice& choice, int threads) {
  if (!choice.is_url() && is_structure_set(choice.name)) return {heading_of(choice), StructureSets{choice.name}};
  return for_viewer(Input(choice, threads), ViewerInput::Role::volume);
}

// The viewer lists one file's series itself. All other labels are found and loaded here, as one segmentation.
ViewerInput labels_for_viewer(const LayerArguments& layers, const Input& scan, int threads) {
  const std::vector<InputChoice> choices = layers.labels_choices(scan.choice());
  if (choices.size() == 1 && !layers.label_table && !is_structure_set(choices.front().name)) {
    const Input input = with_scan_spacing(scan, with_label_series(Input(choices.front(), threads)), threads);
    const bool may_hold_segmentation =
        is_dicom_scan(input.info()) && input.series().size() + input.skipped().size() > 1;
    if (layers.labels_series || !input.catalog() || (!is_mask_folder(*input.catalog()) && !may_hold_segmentation))
      return for_viewer(input, ViewerInput::Role::labels);
  }
  LabelInputs inputs(layers.label_table, threads);
  for (const InputChoice& choice : choices) inputs.add(choice, &scan);
  const LabelMaps maps = inputs.load(&scan, scan.load());
  return {.name = joined_labels_name,
          .data = maps.front(),
          .role = ViewerInput::Role::labels,
          .more_labels = {maps.begin() + 1, maps.end()},
          .contents_hash = detail::voxel_hash(maps)};
}

}  // namespace

void run_view(const ViewArguments& arguments) {
  using Role = ViewerInput::Role;
  ViewerOptions options;
  options.port = arguments.port;
  options.address = arguments.address;
  options.renderer = arguments.speed.renderer_options();
  options.map_large_files = true;
  options.decoder_command = decoder_command();
  if (arguments.session) options.session = read_text(*arguments.session);
  if (arguments.session && options.session.empty()) throw FileError(*arguments.session + " is empty");
  const int threads = arguments.speed.threads;
  if (arguments.input.level || arguments.input.box)
    throw UsageError("--level and --box: the viewer chooses those by what is in view");
  const std::optional<detail::SavedPane> saved = detail::read_session(options.session);
  const Input scan(with_session_spacing(arguments.input, saved ? &*saved : nullptr), threads);
  std::vector inputs{for_viewer(scan, Role::volume)};
  for (const std::string& name : arguments.more_inputs) inputs.push_back(further_input({name}, threads));
  if (!arguments.layers.labels.empty()) inputs.push_back(labels_for_viewer(arguments.layers, scan, threads));
  if (const std::optional<InputChoice> fused = arguments.layers.fuse_choice(arguments.input))
    inputs.push_back(
        for_viewer(with_scan_spacing(scan, with_fused_series(scan, Input(*fused, threads)), threads), Role::fused));

  const Viewer viewer(inputs, options);
  catch_shutdown_signals();
  fmt::print("{}\n", viewer.url());
  std::fflush(stdout);
  const bool opened = !arguments.no_open && open_browser(viewer.url());
  note(opened ? "the viewer opens in your browser; Ctrl-C ends it"
              : "open that address in a browser; Ctrl-C ends the viewer");
  if (!opened && std::getenv("SSH_CONNECTION") != nullptr && arguments.address == ViewArguments().address)
    note(fmt::format(
        "if the browser is on another machine, first run this there: ssh -N -L {0}:127.0.0.1:{0} THIS-SERVER",
        port_of(viewer.url())));
  if (options.renderer.backend == Backend::automatic)
    note(fmt::format("back end {}", to_string(Renderer(options.renderer).backend())));
  while (sem_wait(&shutdown_requested) != 0) {
  }
}

}  // namespace lamina::cli
