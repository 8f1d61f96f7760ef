// The C API for figures, picture files and movies.

#include "lamina/figure.hpp"

#include "arguments.hpp"
#include "lamina/detail/ascii.hpp"
#include "stop.hpp"

struct lamina_picture {  // NOLINT(readability-identifier-naming)
  lamina::Drawing drawing;
  std::string warnings = lamina::c::join_lines(drawing.report.warnings);
};

namespace lamina::c {
namespace {

std::optional<double> unless_zero(double number) { return number != 0 ? std::optional(number) : std::nullopt; }

Figure figure_of(const lamina_figure_options* options, const Scene& scene) {
  const lamina_figure_options given = read_struct(options);
  const Annotations annotations{given.scale_bar != 0, given.color_bar != 0, given.orientation != 0,
                                given.caption != nullptr ? given.caption : ""};
  Figure figure{.annotations = annotations};
  for (const std::string& words : strings_of(given.panels)) figure.panels.push_back(parse_panel(words));
  if (given.columns != 0) figure.columns = given.columns;
  if (given.has_size != 0) figure.size = scene.size;
  if (given.contact_sheet != 0) figure = contact_sheet_figure(scene, annotations);
  figure.dpi = unless_zero(given.dpi);
  figure.split_channels = given.split_channels != 0;
  figure.legend = given.no_legend == 0;
  return figure;
}

}  // namespace
}  // namespace lamina::c

lamina_status lamina_draw_figure(lamina_renderer* renderer, const lamina_stack* stack, const lamina_scene* scene,
                                 const lamina_frame_options* layers, const lamina_figure_options* options,
                                 lamina_picture** picture) {
  return c::create(picture, [&] {
    const lamina_frame_options given = c::read_struct(layers);
    const c::StopScope stop(given.stop);
    const lamina::Layers own = c::layers_of(given);
    const lamina::Figure figure = c::figure_of(options, LAMINA_REQUIRED(scene)->scene);
    const lamina::FigureRenderer drawing(LAMINA_REQUIRED(renderer)->renderer, figure, LAMINA_REQUIRED(stack)->stack,
                                         scene->scene, own);
    return drawing.draw(stack->stack, own, {}, stop.token);
  });
}

lamina_status lamina_picture_get_info(const lamina_picture* picture, lamina_picture_info* info) {
  return c::guarded([&] {
    const lamina::Bitmap& own = LAMINA_REQUIRED(picture)->drawing.picture;
    c::write_struct(info, {.width = own.size.width,
                           .height = own.size.height,
                           .pixels = own.rgba.data(),
                           .warnings = picture->warnings.c_str()});
  });
}

void lamina_picture_release(lamina_picture* picture) { delete picture; }

lamina_status lamina_write_picture(const char* path, int32_t width, int32_t height, const uint8_t* pixels,
                                   const lamina_picture_file_options* options) {
  return c::guarded([&] {
    const lamina_picture_file_options given = c::read_struct(options);
    const std::string extension =
        lamina::detail::lower_case(std::filesystem::path(LAMINA_REQUIRED(path)).extension().native());
    if (std::ranges::count(std::array{".png", ".jpg", ".jpeg", ".tif", ".tiff"}, extension) == 0)
      throw lamina::InvalidArgument("a picture is written as PNG, JPEG or TIFF; end the name in .png, .jpg or .tif");
    const std::size_t bytes = std::size_t{4} * std::max(0, width) * std::max(0, height);
    lamina::PictureFileOptions own{c::unless_zero(given.dpi)};
    if (given.quality != 0) own.quality = given.quality;
    lamina::write_picture(path, {width, height}, {LAMINA_REQUIRED(pixels), bytes}, own);
  });
}

lamina_status lamina_write_movie(lamina_renderer* renderer, const lamina_stack* const* stacks, int32_t stack_count,
                                 const lamina_scene* scene, const lamina_frame_options* layers,
                                 const lamina_figure_options* figure, const lamina_movie_options* options,
                                 char** warnings) {
  return c::guarded([&] {
    const lamina_movie_options given = c::read_struct(options);
    const lamina_frame_options given_layers = c::read_struct(layers);
    const c::StopScope stop(given_layers.stop);
    lamina::FigureMovie movie{given.motion != nullptr ? lamina::parse_motion(given.motion) : lamina::Motion::turntable};
    if (given.frames != 0) movie.frames = given.frames;
    movie.file.frames_per_second = c::unless_zero(given.frames_per_second).value_or(default_frame_rate(movie.motion));
    if (given.channels != 0) movie.channels = given.channels;
    movie.file.stop = stop.token;
    const lamina::Scene& own = LAMINA_REQUIRED(scene)->scene;
    const std::vector<std::string> found = lamina::write_movie(
        c::required(given.path, "path"), LAMINA_REQUIRED(renderer)->renderer, c::figure_of(figure, own),
        c::stacks_of(stacks, "stacks", stack_count, "stack_count", INT32_MAX), own, c::layers_of(given_layers), movie);
    c::set_warnings(warnings, found);
  });
}
