#pragma once

#include "commands/render.hpp"
#include "commands/render_output.hpp"
#include "lamina/detail/stopwatch.hpp"

namespace lamina::cli {

/// Renders and annotates pictures, passes them or their values to a `RenderOutput`, and sums their times.
class PictureRenderer {
 public:
  /// `arguments` and `output` must outlive it. With a figure, it draws that from each scene's camera.
  PictureRenderer(const RenderArguments& arguments, Annotations annotations, const Renderer& renderer,
                  std::optional<FigureRenderer> figure, RenderOutput& output)
      : arguments_(arguments),
        annotations_(std::move(annotations)),
        renderer_(renderer),
        figure_(std::move(figure)),
        output_(output) {}

  /// Renders one picture, or one for each of `poses` in a single call. Returns the warnings that are new.
  std::vector<std::string> render(const Stack& stack, const Layers& layers, const Scene& scene,
                                  std::span<const XrayPose> poses = {});

  /// The first picture's report, with the times summed over all pictures.
  [[nodiscard]] const FrameReport& report() const { return report_.value(); }
  [[nodiscard]] bool is_blank() const { return is_blank_.value_or(false); }
  [[nodiscard]] double write_ms() const { return write_ms_; }

 private:
  Frame draw(const Stack& stack, const Scene& scene, FrameOptions options);
  void add_picture(std::span<const std::uint8_t> rgba, const Stack& stack, const Layers& layers, const Scene& scene,
                   FrameReport& report);
  std::vector<std::string> accumulate(FrameReport report, const detail::Stopwatch& writing);

  const RenderArguments& arguments_;
  Annotations annotations_;
  Renderer renderer_;
  std::optional<FigureRenderer> figure_;
  RenderOutput& output_;
  std::optional<FrameReport> report_;
  std::optional<bool> is_blank_;
  double write_ms_ = 0;
  /// Of a cinematic movie.
  std::optional<Frame> previous_;
  double earlier_passes_ms_ = 0;
};

}  // namespace lamina::cli
