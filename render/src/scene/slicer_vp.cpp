// A .vp file has nine lines: six with one number each, then three functions, each a count and that many numbers.
#include "lamina/slicer_vp.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "lamina/detail/ascii.hpp"
#include "lamina/detail/text.hpp"
#include "scene/slicer_vp_json.hpp"

namespace lamina {
namespace {

using detail::text;

constexpr std::string_view spaces = " \t";
constexpr std::array<std::string_view, 9> inputs{"interpolation",  "shading",          "diffuse",
                                                 "ambient",        "specular",         "specular power",
                                                 "scalar opacity", "gradient opacity", "colour"};

struct Line {
  int number = 0;
  std::string_view subject;
  std::vector<double> values;

  [[noreturn]] void refuse(const std::string& cause) const {
    throw InvalidArgument(text("line ", number, " (", subject, ") ", cause));
  }

  void read(std::string_view words) {
    for (std::size_t at = 0; (at = words.find_first_not_of(spaces, at)) != std::string_view::npos;) {
      const std::string_view word = words.substr(at, words.find_first_of(spaces, at) - at);
      double value = 0;
      const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
      if (error != std::errc() || end != word.data() + word.size() || !(std::abs(value) <= 1e30)) {
        refuse(text("has ", detail::quoted_text(word), " where a number such as -0.5 belongs"));
      }
      values.push_back(value);
      at += word.size();
    }
  }

  [[nodiscard]] double within(double value, double high) const {
    if (value < 0 || value > high) refuse(text("has ", value, " where 0 to ", high, " belongs"));
    return value;
  }

  [[nodiscard]] double single(double high) const {
    if (values.size() != 1) refuse(text("has ", values.size(), " numbers; it must have one"));
    return within(values[0], high);
  }

  // Where each point starts in `values`, in ascending order of its first number, as VTK sorts them.
  [[nodiscard]] std::vector<std::size_t> points(std::size_t width) const {
    const std::size_t count = values.size() - 1;
    if (values[0] != static_cast<double>(count)) refuse(text("announces ", values[0], " numbers, but has ", count));
    if (count % width != 0) refuse(text("has ", count, " numbers; each point takes ", width));
    if (count / width > max_transfer_points) {
      throw Unsupported(text("line ", number, " has ", count / width, " points; the limit is ", max_transfer_points));
    }
    std::vector<std::size_t> starts;
    for (std::size_t i = 1; i < values.size(); i += width) {
      const auto before = [&](std::size_t a, std::size_t b) { return values[a] < values[b]; };
      starts.insert(std::upper_bound(starts.begin(), starts.end(), i, before), i);
    }
    return starts;
  }

  [[nodiscard]] std::vector<OpacityPoint> opacities() const {
    std::vector<OpacityPoint> result;
    for (const std::size_t i : points(2)) result.push_back({values[i], within(values[i + 1], 1)});
    return result;
  }

  [[nodiscard]] std::vector<ColorPoint> colors() const {
    std::vector<ColorPoint> result;
    for (const std::size_t i : points(4)) {
      result.push_back({values[i], {within(values[i + 1], 1), within(values[i + 2], 1), within(values[i + 3], 1)}});
    }
    return result;
  }
};

std::vector<Line> read_lines(std::string_view rest) {
  std::vector<Line> lines;
  for (int number = 1; !rest.empty(); ++number) {
    std::string_view words = rest.substr(0, rest.find_first_of("\r\n"));
    rest.remove_prefix(words.size());
    rest.remove_prefix(rest.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest.size(), 1));
    // The example in Slicer's manual explains each line after an arrow, and Slicer reads it as it stands.
    words = words.substr(0, words.find("=>"));
    if (words.find_first_not_of(spaces) == std::string_view::npos) continue;
    if (lines.size() == inputs.size()) throw InvalidArgument(text("line ", number, " is past the 9 of a .vp file"));
    lines.push_back({number, inputs[lines.size()], {}});
    lines.back().read(words);
  }
  if (lines.size() < inputs.size()) {
    throw InvalidArgument(text("a .vp file has 9 lines, and this has ", lines.size(), "; save it again from Slicer"));
  }
  return lines;
}

void read_vp_text(std::string_view vp, Scene& scene) {
  const std::vector<Line> lines = read_lines(vp);
  static_cast<void>(lines[0].single(2));
  scene.lighting = {.enabled = lines[1].single(1) != 0,
                    .ambient = lines[3].single(10),
                    .diffuse = lines[2].single(10),
                    .specular = lines[4].single(10),
                    .specular_power = std::max(1.0, lines[5].single(1000))};
  TransferFunction& function = scene.transfer_function;
  function = {.opacity = lines[6].opacities(), .color = lines[8].colors(), .gradient_opacity = lines[7].opacities()};
  if (function.opacity.empty()) lines[6].refuse("has no points");
}

}  // namespace

Scene scene_from_slicer_vp(std::string_view vp, const Scene& base) {
  if (vp.size() > max_scene_bytes) throw Unsupported(text("it is over ", detail::bytes_text(max_scene_bytes)));
  vp = detail::without_byte_order_mark(vp);
  if (vp.find('\0') != std::string_view::npos) throw InvalidArgument("it is not plain text; save it as UTF-8");
  const std::size_t first = vp.find_first_not_of(" \t\r\n");
  const std::size_t brace = vp.find('{');
  // Only JSON may begin with a comment.
  const bool is_json = brace != std::string_view::npos && (first == brace || vp[first] == '/');
  Scene scene = base;
  (is_json ? detail::read_slicer_vp_json : read_vp_text)(vp, scene);
  TransferFunction& function = scene.transfer_function;
  // Slicer writes a constant 1 for none, which would cost a gradient at every sample.
  const auto is_one = [](const OpacityPoint& point) { return point.opacity == 1; };
  if (std::all_of(function.gradient_opacity.begin(), function.gradient_opacity.end(), is_one)) {
    function.gradient_opacity.clear();
  }
  return scene;
}

}  // namespace lamina
