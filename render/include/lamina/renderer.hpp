#pragma once

#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>

#include "lamina/frame.hpp"
#include "lamina/scene.hpp"
#include "lamina/stack.hpp"
#include "lamina/team.hpp"
#include "lamina/uploader.hpp"

namespace lamina {

struct RendererOptions {
  Backend backend = Backend::automatic;
  /// Unset, the first usable GPU.
  std::optional<Device> device;
  /// How stacks go to the GPU.
  Strategy strategy = Strategy::automatic;
  /// The most host threads to use; 0 for `usable_cores()`.
  int threads = 0;
  /// Empty-space skipping, which changes the picture only by rounding. Turn it off to measure what it gains. It also
  /// samples the faint glow of a coarse fusion or channel less often, which can move a pixel by a few levels.
  bool skip_empty_space = true;
  /// If set, becomes the budget of the device's `MemoryPool`.
  std::optional<std::size_t> gpu_memory_bytes;
  /// If set, `render` is collective: each member passes the same scene and layers. A member's stack needs real voxels
  /// only in `slices_to_hold`. Only rank 0's frame has the picture. Not for `cinematic` or shadows.
  std::shared_ptr<Team> team;
};

inline constexpr std::size_t max_poses = 65'536;

/// The options of one call of `Renderer::render`.
struct FrameOptions {
  Layers layers;
  /// Whether the frame has `depth()`. Every step is then shaded by itself, which is slower.
  bool depth = false;
  /// A request makes `render` throw `Cancelled` soon. With a token, `render` waits for all but the last of a GPU's
  /// passes.
  std::stop_token stop;
  /// For `cinematic`: an earlier frame of this renderer. If it shows the same stacks and scene with fewer samples, only
  /// the missing ones are traced, and the picture is the same; otherwise it is ignored.
  std::optional<Frame> refine;
  /// If not empty, the depth at which each pixel's ray ends, measured as `Frame::depth` is. Pass the depth of your own
  /// opaque geometry, and lay the transparent picture over it. Read only during the call. Not for `cinematic`.
  std::span<const float> far_depth_mm;
  /// Allows a lower level of detail, for a camera that moves. A stack that is larger than the GPU's memory is then
  /// drawn from a reduced copy that stays on the GPU. If the voxels within the crop box fit, they are drawn in full
  /// instead. The mode `slice` never uses the reduced copy, and `cinematic` uses it even without this option. A pyramid
  /// is drawn at a level that is in its cache, or else at its coarsest.
  bool may_reduce = false;
  /// Whether the frame has `values()`. Only for the modes that `uses_window` names.
  bool values = false;
  /// For `xray`: draws one radiograph for each pose, in one call. The frame holds them one below the other, so it is as
  /// many times as high as the scene's size. Read only during the call. At most `max_poses`.
  std::span<const XrayPose> poses;
  /// A pyramid is drawn no finer than this. Lower it from frame to frame to sharpen a picture in steps.
  int finest_level = 0;
  /// For `cinematic` with its denoiser, while the camera moves: this renderer's last frame. Its light is used again, so
  /// fewer samples are enough. It is ignored if anything but the camera, the size or the samples has changed, or if
  /// `refine` applies. A frame that has used it cannot be refined.
  std::optional<Frame> previous;
};

/// Draws stacks. For each stack it keeps the voxels on the GPU and a map of empty space, brings both up to date with
/// what was marked as changed, and drops them when the stack ends or the GPU's memory is needed. A stack
/// that is larger than the GPU's memory or its budget passes through it slab by slab, for the same picture.
///
/// A shared handle; safe to use from any thread. In a forked child it starts afresh, and so without the parent's GPU.
class Renderer {
 public:
  /// Opens the GPU if the options ask for one. That takes about half a second, so make the renderer while files load.
  /// Throws `InvalidArgument` for bad options, and for `Backend::cuda` a `DeviceError` that says what is missing.
  explicit Renderer(const RendererOptions& options = {});

  // With no move operations, a handle is never empty.
  Renderer(const Renderer&) = default;
  Renderer& operator=(const Renderer&) = default;
  ~Renderer() = default;

  /// The back end that the renderer tries first, and why. Never `automatic`.
  [[nodiscard]] Backend backend() const;
  [[nodiscard]] const std::string& reason() const;
  /// The GPU that draws. Unset unless the back end is `cuda`.
  [[nodiscard]] std::optional<Device> device() const;

  /// `RendererOptions::team`.
  [[nodiscard]] const std::shared_ptr<Team>& team() const;

  /// Draws one version of the stack. It reads the slices only during the call; a GPU may go on drawing after it.
  ///
  /// Of a pyramid it reads only the chunks in view, at the level that the pixels can show, and may throw as
  /// `Pyramid::read` does. `Scene::step_mm` is for level 0, and grows with a coarser level's voxels.
  ///
  /// Throws as `validate` does, and `Unsupported` for a layer of colour voxels or a step that gives over
  /// `max_ray_samples`. `Backend::cuda` also throws what `Uploader::upload` throws; `automatic` falls back to the CPU
  /// instead, and says so in the report.
  [[nodiscard]] Frame render(const Stack& stack, const Scene& scene, const FrameOptions& options = {}) const;

  /// Brings the stack up to date on the GPU ahead of a frame, and waits for that. Unset if this renderer would draw it
  /// on the CPU. Throws for `Backend::cuda` what `Uploader::upload` throws.
  std::optional<UploadReport> upload(const Stack& stack) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace lamina
