#include "commands/render_output.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lamina/bitmap.hpp"
#include "lamina/detail/ascii.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/output_file.hpp"
#include "options/parsing.hpp"
#include "program.hpp"
#include "terminal/messages.hpp"

namespace lamina::cli {
namespace {

namespace fs = std::filesystem;
using detail::text;

fs::path frame_path(const RenderArguments& arguments, int index, int count) {
  fs::path path = arguments.output.value();
  if (!arguments.is_sequence() || is_stream(path)) return path;
  const std::size_t digits = std::max<std::size_t>(4, std::to_string(count - 1).size());
  return path.replace_filename(
      fmt::format("{}-{:0{}}{}", path.stem().string(), index, digits, path.extension().string()));
}

}  // namespace

RenderOutput::Format RenderOutput::format_of(const fs::path& path) {
  const std::string extension = detail::lower_case(path.extension().native());
  if (extension == ".jpg" || extension == ".jpeg") return Format::jpeg;
  if (extension == ".tif" || extension == ".tiff") return Format::tiff;
  if (extension == ".mp4") return Format::mp4;
  if (extension == ".gif") return Format::gif;
  if (extension == ".npy") return Format::npy;
  if (extension == ".png" || is_stream(path)) return Format::png;
  throw UsageError(text("-o: pictures are written as PNG, JPEG or TIFF, values as NPY, and movies as MP4 or GIF",
                        extension.empty() ? "" : ", not " + extension,
                        "; end the name in .png, .jpg, .tif, .npy, .mp4 or .gif, or use /dev/stdout"));
}

RenderOutput::RenderOutput(const RenderArguments& arguments, std::function<void()> check_picture)
    : arguments_(arguments), check_picture_(std::move(check_picture)) {
  if (arguments.output) {
    check_writable(*arguments.output);
    format_ = format_of(*arguments.output);
    // These are known before the scan is loaded. `check_no_input_is_replaced` later checks every file that was read.
    FileSet named;
    named.add(arguments.input.name);
    for (const std::string& name : arguments.layers.input_names()) named.add(name);
    check_not_an_input("-o", *arguments.output, named);
  }
  const bool prints = arguments.timings || !arguments.picks.empty() || !arguments.explained_pixels.empty();
  for (const auto& path : {arguments.output, arguments.depth, arguments.save_scene, arguments.stats}) {
    if (prints && (path == "/dev/stdout" || path == "/dev/fd/1"))
      throw UsageError("--timings, --pick and --explain-pixel print, and would spoil a file on standard output");
  }
  if (arguments.save_scene) check_output_name("--save-scene", *arguments.save_scene, "JSON", ".json");
  if (arguments.depth) check_output_name("--depth", *arguments.depth, "a Portable Float Map", ".pfm");
  if (arguments.stats) check_output_name("--stats", *arguments.stats, "CSV", ".csv");
  check_format();
  if (arguments.quality && format_ != Format::jpeg) warn("--quality has no effect but on a .jpg file");
  if (arguments.save_scene && arguments.layers.remove_table)
    warn("a scene holds no mask, so give --remove-table again with --scene");
  if (arguments.fps && !is_video()) warn("--fps has no effect but on a .mp4 or .gif file");
  if (!is_video()) return;

  movie_options_.format = format_ == Format::gif ? MovieFormat::gif : MovieFormat::mp4;
  if (arguments.movie == "time") movie_options_.frames_per_second = default_frame_rate(Motion::time);
  try {
    if (arguments.fps) movie_options_.frames_per_second = parse_number(*arguments.fps);
    // A dry run, which checks the rate and finds a missing ffmpeg.
    const MovieWriter trial(*arguments.output, {2, 2}, movie_options_);
  } catch (const InvalidArgument& error) {
    throw UsageError(text("--fps: ", error.what()));
  }
}

void RenderOutput::check_format() const {
  if (is_video() && !arguments_.is_sequence())
    throw UsageError("-o: a movie needs --movie turntable, sweep or time, or a batch of poses");
  if (format_ != Format::npy) return;
  if (arguments_.is_figure())
    throw UsageError("-o: a contact sheet or a figure is a picture, and has no values for a .npy file");
  if (arguments_.annotations.any()) warn("annotations have no effect on a .npy file");
}

bool RenderOutput::writes_values(const RenderArguments& arguments) {
  return arguments.output && has_extension(*arguments.output, ".npy");
}

void RenderOutput::begin(Size size, bool is_transparent, int count, int volumes) {
  size_ = size;
  count_ = count;
  volumes_ = volumes;
  if (format_ == Format::npy) {
    std::vector<std::size_t> shape;
    if (arguments_.is_sequence()) shape.push_back(count);
    shape.push_back(size_.height);
    shape.push_back(size_.width);
    if (volumes > 1) shape.push_back(volumes);
    array_.emplace(arguments_.output.value(), shape);
    return;
  }
  if (is_transparent && format_ != Format::png && format_ != Format::tiff)
    warn("only PNG and TIFF keep transparency, so the background is black");
  if (is_video()) movie_.emplace(arguments_.output.value(), size_, movie_options_);
}

void RenderOutput::check_no_input_is_replaced(const RenderArguments& arguments, const FileSet& inputs, int count) {
  if (arguments.depth) check_not_an_input("--depth", *arguments.depth, inputs);
  if (arguments.save_scene) check_not_an_input("--save-scene", *arguments.save_scene, inputs);
  if (arguments.stats) check_not_an_input("--stats", *arguments.stats, inputs);
  if (!arguments.output) return;
  const Format format = format_of(*arguments.output);
  const bool is_one_file = format == Format::mp4 || format == Format::gif || format == Format::npy;
  if (is_one_file) return check_not_an_input("-o", *arguments.output, inputs);
  for (int i = 0; i < count; ++i) check_not_an_input("-o", frame_path(arguments, i, count), inputs);
}

void RenderOutput::add(std::span<const std::uint8_t> rgba) {
  if (!arguments_.output) return;
  if (check_picture_) check_picture_();
  if (movie_) {
    movie_->add(rgba);
  } else {
    write_picture(frame_path(arguments_, added_, count_), size_, rgba,
                  {arguments_.figure.dpi, arguments_.quality.value_or(90), arguments_.speed.threads});
  }
  ++added_;
}

void RenderOutput::add_values(const Frame& frame) {
  if (!array_) return;
  if (check_picture_) check_picture_();
  if (volumes_ == 1) return array_->add(frame.values());
  // Interleaved in blocks, so that a large frame is not held twice.
  constexpr std::size_t block_pixels = 1 << 16;
  const std::size_t pixels = frame.values().size();
  std::vector<float> block;
  for (std::size_t first = 0; first < pixels; first += block_pixels) {
    const std::size_t count = std::min(block_pixels, pixels - first);
    block.resize(count * volumes_);
    for (int volume = 0; volume < volumes_; ++volume) {
      const std::span<const float> values = frame.values(volume).subspan(first, count);
      for (std::size_t i = 0; i < count; ++i) block[i * volumes_ + volume] = values[i];
    }
    array_->add(block);
  }
}

void RenderOutput::add_depth(const Frame& frame) const {
  if (arguments_.depth) write_pfm(*arguments_.depth, frame.size(), frame.depth());
}

void RenderOutput::finish(const Scene& scene) {
  if (movie_) movie_->finish();
  if (array_) array_->finish();
  if (arguments_.save_scene) write_text(*arguments_.save_scene, to_json(scene));
}

}  // namespace lamina::cli
