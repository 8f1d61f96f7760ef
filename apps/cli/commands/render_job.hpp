#pragma once

#include <future>

#include "commands/render.hpp"
#include "commands/render_output.hpp"
#include "lamina/renderer.hpp"
#include "options/layers.hpp"
#include "options/scene_builder.hpp"

namespace lamina::cli {

/// One series in memory, with its mask and overlays.
struct LoadedScan {
  Input input;
  Stack stack;
  LoadedLayers loaded_layers;
  /// The flags' volumes and channels. Without --channel, the channels that show by default. Each channel has its
  /// number.
  VolumeArguments volumes;
  /// For each of those channels, what is added to the input's frame.
  std::vector<int> frame_offsets;

  /// The layers with the session's cuts through its overlays, as a `RenderPlan`'s scene needs them.
  [[nodiscard]] Layers drawn_layers() const { return loaded_layers.cuts.applied_to(loaded_layers.layers); }
};

/// What to render: one scene, and a camera for each picture or movie frame.
struct RenderPlan {
  Scene scene;
  std::vector<Camera> cameras;
  /// A batch of radiographs, which takes the place of `cameras`. A single pose is in the scene instead.
  std::vector<XrayPose> poses;
  /// The scene before its automatic choices. A figure makes those for each panel.
  Scene open_scene;
  Annotations annotations;
  /// For a time movie, the frame that each picture starts at.
  std::vector<int> frames;

  [[nodiscard]] int picture_count() const { return static_cast<int>(poses.empty() ? cameras.size() : poses.size()); }
};

/// How a picture or a movie was rendered: the first frame's report, with the times summed over all frames.
struct RenderSummary {
  FrameReport report;
  double write_ms = 0;
  Size size;

  /// Says which back end drew, and why.
  [[nodiscard]] std::string backend_text() const;
};

/// The load, plan and render steps that `lamina render` and `lamina batch` share, for any number of scans. Its calls
/// warn on standard error, and may be made from several threads.
class RenderJob {
 public:
  /// Throws `UsageError` for bad flags. With a team, the later calls are collective. `arguments` must outlive the job.
  explicit RenderJob(const RenderArguments& arguments, std::shared_ptr<Team> team = nullptr);

  /// Throws `UsageError` if the output is a .npy file and the mode has no values.
  void check_output_mode() const;
  /// Creates the renderer on another thread, so that the GPU starts up while files load.
  [[nodiscard]] std::future<Renderer> open_renderer() const;
  /// Null unless the scene file is a session.
  [[nodiscard]] const detail::PaneContent* session_content() const {
    return builder_.session() != nullptr ? &builder_.session()->content : nullptr;
  }
  /// The arguments' input, with the session's spacing.
  [[nodiscard]] const InputChoice& input_choice() const { return input_choice_; }
  /// `layers` are the arguments' own, or those of one case of a cohort. With `checks_session`, warns of each series
  /// that is not the one that the session was saved with.
  [[nodiscard]] LoadedScan load(const Input& input, const LayerArguments& layers, bool checks_session = true) const;
  [[nodiscard]] RenderPlan plan(const LoadedScan& scan) const;
  RenderSummary render(const LoadedScan& scan, const RenderPlan& planned, const Renderer& renderer,
                       RenderOutput& output) const;

 private:
  void refuse_conflicts() const;
  [[nodiscard]] VolumeArguments with_channels_of(const Input& input, VolumeArguments volumes) const;
  /// The main stack of the time point that starts at the input's frame.
  [[nodiscard]] Stack load_main(const Input& input, std::span<const int> frame_offsets) const;
  [[nodiscard]] std::vector<Camera> cameras_of(const LoadedScan& scan, const Scene& scene, const Placement& bounds,
                                               std::size_t times) const;

  const RenderArguments& arguments_;
  std::optional<Motion> movie_kind_;
  RendererOptions options_;
  XrayPoses poses_;
  SceneBuilder builder_;
  InputChoice input_choice_;
};

}  // namespace lamina::cli
