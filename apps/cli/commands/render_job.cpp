#include "commands/render_job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "commands/picture_renderer.hpp"
#include "commands/sanity_checks.hpp"
#include "lamina/motion.hpp"
#include "lamina/pinned.hpp"
#include "lamina/presets.hpp"
#include "lamina/scene_bounds.hpp"
#include "options/session_inputs.hpp"
#include "program.hpp"
#include "terminal/messages.hpp"
#include "terminal/progress_bar.hpp"

namespace lamina::cli {
namespace {

std::optional<Motion> movie_kind_of(const RenderArguments& arguments) {
  if (!arguments.movie) return std::nullopt;
  const Motion kind = from_flag("--movie", [&] { return parse_motion(*arguments.movie); });
  if (kind == Motion::time && arguments.frames)
    throw UsageError("--movie-frames: a time movie has the frames of its scan");
  return kind;
}

// The frame that each picture of a time movie starts at.
std::vector<int> frames_in_time(const LoadedScan& scan) {
  const SeriesInfo& info = scan.input.info();
  const std::optional<int> stated_count = scan.volumes.channel_count;
  std::vector<int> frames;
  if (!info.channels.empty() && !stated_count && (info.times() > 1 || !scan.frame_offsets.empty())) {
    for (int time = 0; time < info.times(); ++time)
      frames.push_back(info.frame_of(time, info.channel_of(scan.input.frame())));
    return frames;
  }
  const int count = scan.frame_offsets.empty() ? 1 : stated_count.value_or(std::ranges::max(scan.frame_offsets) + 1);
  if (info.frames % count != 0) {
    throw InvalidArgument(
        fmt::format("--movie time: the {} frames of {} are no whole number of time points with {} "
                    "channels; --channel-count gives the scan's number of channels",
                    info.frames, scan.input.choice().display_name(), count));
  }
  if (!stated_count && !scan.frame_offsets.empty())
    note(fmt::format("took {} frames for each time point; --channel-count gives the scan's number of channels", count));
  for (int frame = 0; frame < info.frames; frame += count) frames.push_back(frame);
  return frames;
}

// Channels are counted from the input's frame. In a series that knows of no channels, any frames may serve as such.
std::vector<int> frame_offsets_of(const std::vector<ChannelArgument>& channels, const Input& input) {
  const SeriesInfo& info = input.info();
  std::vector<int> offsets;
  for (const ChannelArgument& channel : channels) {
    const int number = channel.number.value();
    if (!info.channels.empty() && info.channel_of(input.frame()) + number >= info.channel_count()) {
      throw InvalidArgument(fmt::format("--channel {}: there is no channel {}; the series has {}, counted from 0",
                                        number, info.channel_of(input.frame()) + number, info.channel_count()));
    }
    offsets.push_back(info.counts_times_first ? number * info.times() : number);
    if (input.frame() + offsets.back() < info.frames) continue;
    throw InvalidArgument(fmt::format("--channel {}: there is no frame {}; the series has {}, counted from 0", number,
                                      input.frame() + number, info.frames));
  }
  return offsets;
}

// A frame of many poses is held whole, so a long batch is drawn in several calls.
std::size_t poses_per_call(Size size) {
  constexpr std::size_t max_pixels = 1 << 24;
  return std::clamp<std::size_t>(max_pixels / size.width / size.height, 1, max_poses);
}

// `gather` and `batch` read host memory in place, so the loaded slices, which are pageable, must be pinned.
std::vector<Registration> register_slices(const Renderer& renderer, Strategy strategy, const Stack& stack,
                                          const Layers& layers) {
  std::vector<Registration> kept;
  if (renderer.backend() != Backend::cuda || (strategy != Strategy::gather && strategy != Strategy::batch)) return kept;
  std::vector<std::optional<Stack>> stacks{stack, layers.mask, layers.labels, layers.fused};
  stacks.insert(stacks.end(), layers.more_labels.begin(), layers.more_labels.end());
  for (const VolumeLayer& volume : layers.volumes) stacks.insert(stacks.end(), {volume.stack, volume.mask});
  // The channels of a scan share its mask.
  std::set<StackId> seen;
  for (const std::optional<Stack>& each : stacks) {
    if (each && seen.insert(each->id()).second) kept.emplace_back(renderer.device().value(), *each);
  }
  return kept;
}

}  // namespace

std::string RenderSummary::backend_text() const {
  return fmt::format("back end {} ({})", to_string(report.backend), report.reason);
}

RenderJob::RenderJob(const RenderArguments& arguments, std::shared_ptr<Team> team)
    : arguments_(arguments),
      movie_kind_(movie_kind_of(arguments)),
      options_(arguments.speed.renderer_options()),
      poses_(arguments.xray),
      builder_(arguments.scene,
               {.sweep = movie_kind_ == Motion::sweep,
                .contact_sheet = arguments.figure.contact_sheet,
                .panels = arguments.figure.parsed_panels(),
                .dpi = arguments.figure.dpi,
                .labels = !arguments.layers.labels.empty(),
                .fused = arguments.layers.fuse.has_value(),
                .c_arm = !arguments.xray.c_arm_angles.empty(),
                .poses = arguments.xray.poses_file.has_value(),
                .volumes = arguments.layers.volumes},
               arguments.pane),
      input_choice_(with_session_spacing(arguments.input, builder_.session())) {
  refuse_conflicts();
  arguments.layers.check_label_table();
  if (const detail::SavedPane* pane = builder_.session(); pane != nullptr && pane->has_isolines)
    warn("the session's isodose lines are not drawn; save a figure in the viewer to have them");
  options_.team = std::move(team);
  if (!options_.team) return;
  const detail::PaneContent* saved = session_content();
  if (arguments.layers.remove_table || (saved != nullptr && saved->remove_table) || !arguments.picks.empty() ||
      !arguments.explained_pixels.empty())
    throw UsageError(
        "removing the table, --pick and --explain-pixel need the whole scan in one process; use lamina render");
  if (saved != nullptr && (saved->volume.curve || saved->region || saved->region_cut))
    throw UsageError("a session's curve or region needs the whole scan in one process; use lamina render");
  if (arguments.stats) throw UsageError("--stats needs the whole scan in one process; use lamina stats");
  if (builder_.mode() == Mode::cinematic)
    throw UsageError("cinematic cannot be split among processes; use lamina render");
}

void RenderJob::refuse_conflicts() const {
  const std::optional<int> channel_count = arguments_.layers.volumes.channel_count;
  for (const ChannelArgument& channel : arguments_.layers.volumes.channels) {
    if (!channel_count || channel.number.value_or(0) < *channel_count) continue;
    throw UsageError(fmt::format("--channel: there is no channel {}; --channel-count gives {}, counted from 0",
                                 channel.number.value_or(0), *channel_count));
  }
  if (arguments_.figure.columns && arguments_.figure.panels.empty() && !arguments_.figure.split_channels)
    throw UsageError("--columns requires --panels or --split-channels");
  for (const VolumeArgument& volume : arguments_.layers.volumes.volumes)
    static_cast<void>(volume.choice(arguments_.input));
  if (arguments_.is_figure() && (arguments_.depth || !arguments_.picks.empty() || !arguments_.explained_pixels.empty()))
    throw UsageError(
        "--depth, --pick and --explain-pixel need a plain picture, and not a figure with panels or margins");
  if (arguments_.fps && !arguments_.is_sequence()) throw UsageError("--fps requires --movie, or a batch of poses");
  if (movie_kind_ == Motion::turntable && builder_.has_xray_pose())
    throw UsageError("--movie turntable turns the camera, which an X-ray pose replaces; repeat --c-arm instead");
  if (arguments_.xray.is_batch() && (movie_kind_ || arguments_.is_figure() || arguments_.depth ||
                                     !arguments_.picks.empty() || !arguments_.explained_pixels.empty())) {
    throw UsageError(
        "--movie, --contact-sheet, --panels, --depth, --pick and --explain-pixel take one --c-arm, and no batch of "
        "poses");
  }
}

void RenderJob::check_output_mode() const {
  if (!RenderOutput::writes_values(arguments_) || uses_window(builder_.mode())) return;
  throw UsageError(
      fmt::format("-o: a .npy file holds the values of --mode slice, mip, minip, mean or xray; {} has none",
                  to_string(builder_.mode())));
}

std::future<Renderer> RenderJob::open_renderer() const {
  // Fail before a long load if there is no GPU. That check needs no CUDA context.
  if (options_.backend == Backend::cuda && survey_gpus().devices.empty()) static_cast<void>(Device::open());
  return std::async(std::launch::async, [options = options_, local_rank = arguments_.speed.local_rank]() mutable {
    const bool wants_gpu = options.backend == Backend::automatic || options.backend == Backend::cuda;
    if (const auto devices = wants_gpu && local_rank > 0 ? survey_gpus().devices : std::vector<DeviceInfo>();
        !devices.empty())
      options.device = Device::open(devices[local_rank % devices.size()].index);
    return Renderer(options);
  });
}

VolumeArguments RenderJob::with_channels_of(const Input& input, VolumeArguments volumes) const {
  const SeriesInfo& info = input.info();
  const int first = info.channel_of(input.frame());
  for (ChannelArgument& channel : volumes.channels) {
    if (!channel.number)
      channel.number = naming_flag("--channel", [&] { return channel_named(info, channel.name); }) - first;
    if (channel.number < 0)
      throw UsageError("--channel: channels are counted from --frame; choose the time with --time");
  }
  if (!volumes.channels.empty() || info.channels.empty()) return volumes;
  if (!builder_.allows_channels()) {
    if (info.channel_count() > 1 && !input.choice().frame && session_content() == nullptr)
      note(fmt::format("this look takes the first of {} channels; --frame picks another", info.channel_count()));
    return volumes;
  }
  if (const detail::PaneContent* saved = session_content()) {
    volumes.channels.push_back({0});
    for (const int frame : saved->more_channels) volumes.channels.push_back({info.channel_of(frame) - first});
    return volumes;
  }
  if (const std::vector<int> saved = builder_.saved_channels(); !saved.empty() && !input.choice().frame) {
    for (const int number : saved) volumes.channels.push_back({number - first});
    return volumes;
  }
  // A .npy file is rows by columns, and with one time point a time movie steps through the frames.
  if (input.choice().frame || (movie_kind_ == Motion::time && info.times() == 1)) return volumes;
  if (RenderOutput::writes_values(arguments_)) {
    if (info.channel_count() > 1)
      note(fmt::format("wrote the first of {} channels; --channel picks others", info.channel_count()));
    return volumes;
  }
  const int count = std::min<int>(info.channel_count(), 1 + max_volumes - volumes.count());
  if (count < info.channel_count())
    warn(fmt::format("only the first {} of {} channels show; --channel picks others", count, info.channel_count()));
  for (int number = 0; number < count; ++number) volumes.channels.push_back({number});
  return volumes;
}

Stack RenderJob::load_main(const Input& input, std::span<const int> frame_offsets) const {
  const int frame = input.frame() + (frame_offsets.empty() ? 0 : frame_offsets.front());
  if (!options_.team) return input.load(frame);
  return input.load(
      frame, [&](const Placement& placement) { return slices_to_hold(*options_.team, placement, builder_.step_mm()); });
}

LoadedScan RenderJob::load(const Input& input, const LayerArguments& layers, bool checks_session) const {
  if (input.choice().suv && layers.fuse && input.info().modality != "PT")
    throw InvalidArgument("--suv converts INPUT, which is not PET; for the fused scan, use --fuse-suv");
  VolumeArguments volumes = with_channels_of(input, layers.volumes);
  std::vector<int> frame_offsets = frame_offsets_of(volumes.channels, input);
  const Stack stack = load_main(input, frame_offsets);
  input.print_warnings();
  if (const detail::SavedPane* saved = builder_.session()) {
    const bool is_whole_frame = !options_.team && (frame_offsets.empty() || frame_offsets.front() == 0);
    if (checks_session) warn_of_other_scan(*saved, input, is_whole_frame ? std::optional(stack) : std::nullopt);
    volumes = with_session_volumes(volumes, saved->content, input);
  }
  LoadedLayers loaded = load_layers(layers, session_content(), checks_session, input, stack, options_.threads);
  load_volumes(loaded, volumes, frame_offsets, builder_.with(volumes).volume_styles(), input, options_.threads);
  rename_channels(volumes.channels, stack, loaded.layers);
  const Stack arranged = loaded.arrange(input, stack, options_.threads);
  return {input, arranged, std::move(loaded), std::move(volumes), std::move(frame_offsets)};
}

std::vector<Camera> RenderJob::cameras_of(const LoadedScan& scan, const Scene& scene, const Placement& bounds,
                                          std::size_t times) const {
  if (!movie_kind_) return {scene.camera};
  if (movie_kind_ == Motion::sweep) return sweep(scene, bounds, arguments_.frames);
  if (movie_kind_ == Motion::turntable)
    return turntable(scene, bounds, builder_.turntable_axis(scan.stack),
                     arguments_.frames.value_or(default_turntable_frames));
  if (times == 1) {
    throw InvalidArgument(fmt::format("--movie time: {} has only one time frame", scan.input.choice().display_name()));
  }
  return std::vector<Camera>(times, fitted(scene.camera, bounds, scene.size));
}

RenderPlan RenderJob::plan(const LoadedScan& scan) const {
  const auto resolve = [&](const Scene& scene, const Layers& layers) {
    return options_.team ? resolved(scene, scan.stack, layers, *options_.team) : resolved(scene, scan.stack, layers);
  };
  const SceneBuilder builder = builder_.with(scan.volumes);
  const LoadedLayers& loaded = scan.loaded_layers;
  Scene scene = loaded.cuts.applied_to(builder.scene_for(scan.stack, loaded.layers), loaded.layers);
  const Layers drawn = scan.drawn_layers();
  Annotations annotations = arguments_.annotations;
  if (scan.stack.metadata().is_microscopy() && scene.channel && session_content() == nullptr &&
      !RenderOutput::writes_values(arguments_))
    annotations.scale_bar = true;
  if (arguments_.no_scale_bar) annotations.scale_bar = false;
  const std::vector<int> frames = movie_kind_ == Motion::time ? frames_in_time(scan) : std::vector<int>();
  const std::vector<Camera> cameras =
      cameras_of(scan, scene, enclosing_placement(scan.stack, scene, drawn), frames.size());
  // The isocentre ignores the transforms, so that a volume that is moved also moves in the radiograph.
  std::vector<XrayPose> poses =
      poses_.about(fitted(scene.camera, scan.stack.placement(), scene.size).target_mm.value());
  if (!poses.empty()) scene.xray_pose = poses.front();
  if (!arguments_.xray.is_batch()) poses.clear();
  Scene open_scene = scene;
  // A pyramid's windows are chosen from what is in view, and a sweep's first slice may be empty.
  const Camera& typical =
      movie_kind_ == Motion::sweep && scan.stack.pyramid() ? cameras[cameras.size() / 2] : cameras.front();
  if (movie_kind_) open_scene.camera = typical;
  // Resolving a scene reads the voxels. For a single plain picture, that is left to the renderer.
  if (arguments_.is_sequence() || options_.team || arguments_.save_scene || !arguments_.picks.empty() ||
      !arguments_.explained_pixels.empty()) {
    scene.camera = typical;
    if (arguments_.figure.contact_sheet && !uses_window(scene.mode) && !scene.channel)
      scene.window =
          resolve({.mode = Mode::slice, .transfer_function = scene.transfer_function, .window = scene.window}, {})
              .window;
    scene = resolve(scene, drawn);
  }
  return {scene, cameras, poses, open_scene, annotations, frames};
}

RenderSummary RenderJob::render(const LoadedScan& scan, const RenderPlan& planned, const Renderer& renderer,
                                RenderOutput& output) const {
  const auto& [input, stack, loaded_layers, volumes, frame_offsets] = scan;
  const auto& [scene, cameras, poses, open_scene, annotations, frames] = planned;
  // A figure smooths the labels of its own panels, and a pick must read the labels that the picture shows.
  const bool keeps_voxels = arguments_.is_figure() || !arguments_.picks.empty() || !arguments_.explained_pixels.empty();
  const auto for_drawing = [&](detail::PaneLayers pane) {
    pane.layers =
        pane.cuts.applied_to(keeps_voxels ? pane.layers : with_smooth_labels(scan.stack, planned.scene, pane.layers));
    return pane;
  };
  const detail::PaneLayers first = for_drawing({stack, loaded_layers.layers, loaded_layers.cuts});
  const std::vector<Registration> registrations = register_slices(renderer, options_.strategy, stack, first.layers);

  std::optional<FigureRenderer> figure;
  if (arguments_.is_figure()) {
    const bool has_size = arguments_.scene.contains("--size");
    figure.emplace(renderer, arguments_.figure.figure(open_scene, has_size, annotations), stack, open_scene,
                   first.layers);
  }
  const Size size = figure ? figure->size() : scene.size;
  PictureRenderer pictures(arguments_, annotations, renderer, figure, output);
  const int count = planned.picture_count();
  output.begin(size, !scene.background, count, 1 + static_cast<int>(loaded_layers.layers.volumes.size()));
  ProgressBar progress;
  const int per_call = poses.empty() ? 1 : static_cast<int>(poses_per_call(scene.size));
  for (int i = 0; i < count; i += per_call) {
    progress.show(i, count, "frames drawn");
    const int frame = frames.empty() ? input.frame() : frames[i];
    const bool is_other_frame = frame != input.frame();
    const Input at_frame = input.at_frame(frame);
    const auto [shown, layers, cuts] =
        is_other_frame
            ? for_drawing(loaded_layers.at_frame(at_frame, load_main(at_frame, frame_offsets), options_.threads))
            : first;
    if (is_other_frame) rename_channels(volumes.channels, shown, layers);
    const auto frame_registrations =
        is_other_frame ? register_slices(renderer, options_.strategy, shown, layers) : std::vector<Registration>();
    Scene frame_scene = scene;
    std::span<const XrayPose> frame_poses;
    if (poses.empty()) {
      frame_scene.camera = cameras[i];
    } else {
      frame_poses = std::span(poses).subspan(i, std::min(per_call, count - i));
    }
    for (const std::string& warning : pictures.render(shown, layers, frame_scene, frame_poses)) {
      progress.clear();
      warn(warning);
    }
  }
  output.finish(scene);
  progress.clear();
  const Placement bounds = enclosing_placement(stack, scene, loaded_layers.layers);
  const std::optional<Vec3>& target = open_scene.camera.target_mm;
  if ((arguments_.figure.contact_sheet || !arguments_.figure.panels.empty()) && target && !bounds.voxel_at(*target)) {
    warn("the slices meet outside the scan, which " + bounds_text(bounds));
  }
  if (pictures.is_blank()) {
    warn(fmt::format("the picture shows only its background; --explain-pixel {},{} says why. The scan {}",
                     scene.size.width / 2, scene.size.height / 2, bounds_text(bounds)));
  }
  return {pictures.report(), pictures.write_ms(), size};
}

}  // namespace lamina::cli
