#include <algorithm>

#include "lamina/detail/ascii.hpp"
#include "lamina/detail/names.hpp"
#include "lamina/figure.hpp"
#include "lamina/motion.hpp"
#include "lamina/scene_bounds.hpp"

namespace lamina {

Motion parse_motion(std::string_view name) {
  return detail::Names<Motion, 3>{"kind of movie", {"turntable", "sweep", "time"}}.parse(name);
}

std::vector<std::string> write_movie(const std::filesystem::path& path, const Renderer& renderer, const Figure& figure,
                                     std::span<const Stack> stacks, Scene scene, const Layers& layers,
                                     const FigureMovie& movie) {
  const std::string extension = detail::lower_case(path.extension().native());
  if (extension != ".mp4" && extension != ".gif")
    throw InvalidArgument("a movie is written as MP4 or GIF; end the name in .mp4 or .gif");
  if (stacks.empty()) throw InvalidArgument("a movie needs a stack");
  if (movie.channels < 1 || stacks.size() % movie.channels != 0 || movie.channels > 1 + std::ssize(layers.volumes))
    throw InvalidArgument("each time point of a movie needs a stack for each of its channels");
  const std::size_t times = stacks.size() / movie.channels;
  if (movie.motion == Motion::time && (movie.frames || times < 2))
    throw InvalidArgument("a time movie has a frame for each of its stacks; give two or more, and no count of frames");
  if (movie.motion == Motion::sweep && !figure.panels.empty())
    throw InvalidArgument("a sweep moves one slice, and has no panels");
  if (movie.motion == Motion::sweep) scene.mode = Mode::slice;

  const Placement bounds = enclosing_placement(stacks.front(), scene, layers);
  std::vector<Camera> cameras(times, fitted(scene.camera, bounds, scene.size));
  if (movie.motion == Motion::sweep) cameras = sweep(scene, bounds, movie.frames);
  if (movie.motion == Motion::turntable)
    cameras = turntable(scene, bounds, axes_of(scene.camera).up, movie.frames.value_or(default_turntable_frames));

  const FigureRenderer frames(renderer, figure, stacks.front(), scene, layers);
  MovieOptions options = movie.file;
  options.format = extension == ".gif" ? MovieFormat::gif : MovieFormat::mp4;
  MovieWriter writer(path, frames.size(), options);
  std::vector<std::string> warnings;
  for (std::size_t i = 0; i < cameras.size(); ++i) {
    const auto shown = stacks.subspan(movie.motion == Motion::time ? i * movie.channels : 0, movie.channels);
    Layers own = layers;
    for (std::size_t channel = 1; channel < shown.size(); ++channel) own.volumes[channel - 1].stack = shown[channel];
    const Drawing drawing = frames.draw(shown.front(), own, cameras[i], options.stop);
    writer.add(drawing.picture.rgba);
    if (i == 0) warnings = drawing.report.warnings;
  }
  writer.finish();
  return warnings;
}

}  // namespace lamina
