#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lamina/annotations.hpp"
#include "lamina/movie.hpp"
#include "lamina/picture.hpp"

namespace lamina {

/// One view of a scene within a figure.
struct Panel {
  enum class Kind : std::uint8_t {
    /// The scene as it is.
    scene,
    /// Slices. They share one scale, and are not cropped or clipped. They meet at the camera's target, or else pass
    /// through the labels.
    axial,
    coronal,
    sagittal,
    /// A maximum-intensity projection with parallel rays, from the camera's direction.
    mip,
    /// The scene in 3D. A scan in its default look fades, so that its labels show.
    volume,
  };

  enum class Content : std::uint8_t {
    /// `fused` for a `mip` that has a fused stack, and else `both`.
    automatic,
    both,
    /// Without the fused stack.
    scan,
    /// The fused stack alone, dark on white.
    fused,
  };

  Kind kind = Kind::scene;
  Content content = Content::automatic;
  /// Where a slice lies: z if axial, y if coronal, x if sagittal.
  std::optional<double> position_mm;
  /// Unset, the kind's name, and with a fused stack the modalities.
  std::optional<std::string> title;
  /// If set, only this one of the channels shows. 0 is the main stack, and 1 the first of `Layers::volumes`.
  std::optional<int> channel;

  bool operator==(const Panel&) const = default;
};

/// Reads "KIND[:CONTENT][@MM][=TITLE]", as in "axial:fused@-120=PET". The kinds are view, axial, coronal, sagittal, mip
/// and 3d, with xy, xz and yz for the planes; the contents are both, scan and fused. Throws `InvalidArgument`.
[[nodiscard]] Panel parse_panel(std::string_view words);

inline constexpr std::size_t max_panels = 100;

/// Panels in rows, with one colour bar beside them and a legend of the labels below them, on the scene's background.
struct Figure {
  /// With none, the figure has the scene alone. Several get the letters a to z, and then aa, ab and so on.
  std::vector<Panel> panels;
  /// Unset, as many as suit the panels.
  std::optional<int> columns;
  /// Of the whole figure. Unset, it is as high as its panels need, and with a dpi 170 mm wide. With no panels it is the
  /// scene's size.
  std::optional<Size> size;
  /// Makes the text 8 points high on paper. Give it to `write_picture` too.
  std::optional<double> dpi;
  /// Each panel gets the scale bar and the orientation. The caption stands above all. Colour bars that need over a
  /// third of the width are left out, with a warning.
  Annotations annotations;
  /// Lists the channels that have names and the visible labels, if they have room. On a PET in SUV, each has its
  /// SUVmax.
  bool legend = true;
  /// The panels touch, and have their titles inside and no letters. Only the last has the caption.
  bool is_compact = false;
  /// Draws each panel once for each channel, and then with all of them merged.
  bool split_channels = false;
};

/// The figure of `contact_sheet`: axial and coronal slices above, a sagittal slice and the scene below.
[[nodiscard]] Figure contact_sheet_figure(const Scene& scene, const Annotations& annotations = {});

/// Draws a figure, once or for each frame of a movie. Windows, slices and the layout are chosen once, so they are
/// steady. Over a PET or a fused stack, labels in their default opacity are outlined. In 3D, labels on thick
/// slices are interpolated between them. Safe to use from any thread.
class FigureRenderer {
 public:
  /// Throws as `resolved` does, and `InvalidArgument` for a figure that is too small for its panels, a position outside
  /// the scan, or a panel of a fused stack that is not there.
  FigureRenderer(const Renderer& renderer, const Figure& figure, const Stack& stack, const Scene& scene,
                 const Layers& layers = {});

  [[nodiscard]] Size size() const;

  /// The stacks may be other time frames of those that it was made with. `camera` replaces the scene's in all panels
  /// but `axial`, `coronal` and `sagittal`. Throws as `Renderer::render` does.
  [[nodiscard]] Drawing draw(const Stack& stack, const Layers& layers = {}, const std::optional<Camera>& camera = {},
                             const std::stop_token& stop = {}) const;

 private:
  struct Plan;
  std::shared_ptr<const Plan> plan_;
};

/// What changes from one frame of a movie to the next.
enum class Motion : std::uint8_t { turntable, sweep, time };

/// Reads those three names. Throws `InvalidArgument`.
[[nodiscard]] Motion parse_motion(std::string_view name);

inline constexpr int default_turntable_frames = 100;

/// In frames a second.
[[nodiscard]] constexpr double default_frame_rate(Motion motion) { return motion == Motion::time ? 10 : 25; }

struct FigureMovie {
  Motion motion = Motion::turntable;
  /// Unset, `default_turntable_frames`, or one for each voxel of a sweep. A time movie has one for each stack.
  std::optional<int> frames;
  /// Its format is taken from the path, which must end in .mp4 or .gif.
  MovieOptions file;
  /// How many of `stacks` make one time point. Those after the first replace the first of `Layers::volumes`.
  int channels = 1;
};

/// Writes a movie of a figure. A turntable turns about the camera's up direction, and a sweep moves a slice. Both show
/// the first stack. Returns the frames' warnings. Throws as `FigureRenderer` and `MovieWriter` do.
std::vector<std::string> write_movie(const std::filesystem::path& path, const Renderer& renderer, const Figure& figure,
                                     std::span<const Stack> stacks, Scene scene, const Layers& layers,
                                     const FigureMovie& movie);

}  // namespace lamina
