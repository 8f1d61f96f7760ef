#include "commands/explain.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lamina/annotations.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/pick.hpp"
#include "options/parsing.hpp"

namespace lamina::cli {
namespace {

using Samples = std::span<const RaySample>;

// Visible steps are merged into about this many rows, so that the table fits a screen.
constexpr std::size_t visible_rows = 30;
// Less than half a grey level.
constexpr double invisible_weight = 0.002;

enum class StepKind : std::uint8_t { hidden, transparent, visible, unreached };

// The value range, total weight and colour of consecutive samples on a ray.
struct SampleTotals {
  double low = INFINITY;
  double high = -INFINITY;
  double weight = 0;
  Color weighted;

  explicit SampleTotals(Samples samples) {
    for (const RaySample& sample : samples) {
      weight += sample.weight;
      weighted = {weighted.r + sample.weight * sample.color.r, weighted.g + sample.weight * sample.color.g,
                  weighted.b + sample.weight * sample.color.b};
      if (sample.hidden || std::isnan(sample.value)) continue;
      low = std::min(low, sample.value);
      high = std::max(high, sample.value);
    }
  }

  [[nodiscard]] bool has_values() const { return low <= high; }
  [[nodiscard]] Color color() const { return {weighted.r / weight, weighted.g / weight, weighted.b / weight}; }
};

std::string number(double value) {
  return fmt::format(fmt::runtime(std::abs(value) < 1000 ? "{:.4g}" : "{:.0f}"), value);
}

std::string range(double low, double high) {
  return number(low) == number(high) ? number(low) : number(low) + " to " + number(high);
}

std::string hex(const Color& color) {
  const auto byte = [](double channel) { return std::lround(255 * std::clamp(channel, 0.0, 1.0)); };
  return fmt::format("#{:02X}{:02X}{:02X}", byte(color.r), byte(color.g), byte(color.b));
}

std::string unit_of(const Stack& stack, Mode mode = Mode::slice) {
  const std::string unit = value_unit(stack.metadata(), mode);
  return unit.empty() ? "" : " " + unit;
}

// Such as "volume 1: 40 HU", for each of `Layers::volumes` that the pixel shows. The main stack is volume 0.
std::vector<std::string> volume_texts(const Pick& picked, const Scene& scene, const Layers& layers) {
  std::vector<std::string> texts;
  for (std::size_t i = 0; i < picked.volume_values.size(); ++i) {
    const double value = picked.volume_values[i];
    if (std::isnan(value)) continue;
    const VolumeStyle& style = scene.volumes.at(i);
    const std::string unit = unit_of(layers.volumes[i].stack, style.fusion ? Mode::slice : scene.mode);
    texts.push_back(style.labels ? detail::text("volume ", i + 1, ": label ", value)
                                 : detail::text("volume ", i + 1, ": ", value, unit));
  }
  return texts;
}

const char* value_subject(Mode mode) {
  switch (mode) {
    case Mode::mip: return "The largest value on the ray is";
    case Mode::minip: return "The least value on the ray is";
    case Mode::mean: return "The mean of the ray is";
    case Mode::xray: return "The integral along the ray is";
    default: return "The slice's value here is";
  }
}

// The colour of the main stack at a fraction of its window.
Color windowed_color(double fraction, const Stack& stack, const Scene& scene) {
  if (!scene.channel)
    return color_at(scene.color_map, scene.inverted.value_or(stack.metadata().inverted) ? 1 - fraction : fraction);
  const double light = std::clamp(fraction, 0.0, 1.0);
  const auto [r, g, b] = scene.channel->color;
  return {light * r, light * g, light * b};
}

std::vector<StepKind> classify_steps(Samples samples, Mode mode) {
  std::vector<StepKind> kinds;
  double opacity = 0;
  for (const RaySample& sample : samples) {
    if (opacity > 1 - invisible_weight) {
      kinds.push_back(StepKind::unreached);
    } else if (sample.weight == 0 && (sample.hidden || std::isnan(sample.value))) {
      kinds.push_back(StepKind::hidden);
    } else {
      kinds.push_back(sample.weight > 0 || uses_window(mode) ? StepKind::visible : StepKind::transparent);
    }
    opacity += sample.weight;
  }
  return kinds;
}

void print_table(Samples samples, const Scene& scene) {
  const auto print_row = [](const std::string& steps, const std::string& depth, const std::string& position,
                            const std::string& values, const std::string& effect) {
    std::string row = fmt::format("{:>5}  {:>8}  {:<22}  {:<16}  {}", steps, depth, position, values, effect);
    fmt::print("{}\n", row.erase(row.find_last_not_of(' ') + 1));
  };
  const int decimals = std::clamp(static_cast<int>(std::ceil(-std::log10(scene.step_mm.value()))), 1, 9);
  const auto mm = [&](double length) { return fmt::format("{:.{}f}", length, decimals); };
  const std::vector<StepKind> kinds = classify_steps(samples, scene.mode);
  const std::size_t max_steps_per_row =
      (std::count(kinds.begin(), kinds.end(), StepKind::visible) + visible_rows - 1) / visible_rows;

  print_row("steps", "depth mm", "from LPS mm", "values", uses_window(scene.mode) ? "" : " share  colour");
  for (std::size_t first = 0, end = 0; first < samples.size(); first = end) {
    const StepKind kind = kinds[first];
    while (end < samples.size() && kinds[end] == kind && (kind != StepKind::visible || end - first < max_steps_per_row))
      ++end;
    const SampleTotals sum(samples.subspan(first, end - first));
    std::string effect = kind == StepKind::hidden ? "hidden" : kind == StepKind::transparent ? " clear" : "";
    if (sum.weight > 0) effect = fmt::format("{:5.1f}%  {}", 100 * sum.weight, hex(sum.color()));
    const auto [x, y, z] = samples[first].position_mm;
    print_row(std::to_string(end - first), mm(samples[first].depth_mm), fmt::format("{},{},{}", mm(x), mm(y), mm(z)),
              sum.has_values() ? range(sum.low, sum.high) : "", kind == StepKind::unreached ? "not reached" : effect);
  }
}

std::string explain_material(Samples samples, const Scene& scene, const std::string& unit) {
  const SampleTotals sum(samples);
  if (sum.weight < invisible_weight) {
    const std::string met = fmt::format("The pixel shows the background, because its ray meets values of {}{}",
                                        range(sum.low, sum.high), unit);
    if (scene.channel) return met + ", at which the channels give no light; try a lower MIN,MAX in --channel.";
    if (scene.mode == Mode::iso) {
      return fmt::format("{}, and the surface is at {}; try a lower --isovalue.", met,
                         number(scene.isosurface.value.value()));
    }
    return fmt::format("{}, which the transfer function leaves clear{}; try another --preset or --opacity.", met,
                       scene.transfer_function.gradient_opacity.empty() ? "" : " at these gradients");
  }
  const RaySample& strongest = *std::max_element(
      samples.begin(), samples.end(), [](const RaySample& a, const RaySample& b) { return a.weight < b.weight; });
  const Color color = sum.color();
  const bool dark = std::max({color.r, color.g, color.b}) < 0.1;
  return fmt::format(
      "The pixel is {:.3g}% {}{}; the most comes from a depth of {} mm{}.{}{}", 100 * sum.weight, hex(color),
      sum.weight < 0.9995 ? ", and the rest is background" : "", number(strongest.depth_mm),
      std::isnan(strongest.value) ? "" : ", where the value is " + number(strongest.value) + unit,
      dark ? " That material is dark, or turned from the light; try --color or --no-shade." : "",
      scene.mode == Mode::cinematic || scene.shadows ? " This is as composite draws it, without shadows." : "");
}

std::string explain_window(const Pick& picked, const Stack& stack, const Scene& scene) {
  const Mode mode = scene.mode == Mode::slice && scene.slab.thickness_mm > 0 ? scene.slab.mode : scene.mode;
  const double value = picked.value;
  if (std::isnan(value)) return "The scan has no value on this pixel's ray.";
  const Window window = scene.window.value();
  const double low = window.level - window.width / 2;
  const double fraction = (value - low) / window.width;
  const std::string place = fraction < 0   ? "below"
                            : fraction > 1 ? "above"
                                           : fmt::format("{:.0f}% of the way up", 100 * fraction);
  const char* const shows = scene.channel ? ", so the first channel adds " : ", so the scan shows as ";
  const std::string color =
      stack.voxel_type() == VoxelType::rgb8 ? "" : shows + hex(windowed_color(fraction, stack, scene));
  return fmt::format("{} {}{}, which is {} the window of {}{}{}.", value_subject(mode), number(value),
                     unit_of(stack, mode), place, range(low, low + window.width), color,
                     fraction < 0 || fraction > 1 ? "; try another --window" : "");
}

std::string explain_color(Samples samples, const std::optional<Pick>& picked, const Stack& stack, const Scene& scene) {
  const SampleTotals sum(samples);
  if (samples.empty() && !picked) {
    return fmt::format("The pixel shows the background, because its ray misses {}.",
                       scene.crop || !scene.clip_planes.empty() ? "what the cuts leave of the volume" : "the volume");
  }
  if (!sum.has_values() && sum.weight < invisible_weight) {
    return picked
               ? "The scan has no value on this pixel's ray."
               : "The pixel shows the background, because all on its ray is masked, in a gap between slices, or NaN.";
  }
  if (!uses_window(scene.mode)) return explain_material(samples, scene, unit_of(stack));
  return picked ? explain_window(*picked, stack, scene)
                : "The pixel shows the background, because its ray meets only the padding outside the field of view.";
}

}  // namespace

Pixel parse_pixel(std::string_view text, Size size) {
  const std::vector<std::string_view> parts = split(text, ',');
  if (parts.size() != 2) throw InvalidArgument(fmt::format("{} is not of the form X,Y", detail::quoted_text(text)));
  const Pixel pixel{parse_integer(parts[0]), parse_integer(parts[1])};
  if (pixel.x < 0 || pixel.y < 0 || pixel.x >= size.width || pixel.y >= size.height) {
    throw InvalidArgument(fmt::format("{},{} is outside the picture, which reaches from 0,0 to {},{}", pixel.x, pixel.y,
                                      size.width - 1, size.height - 1));
  }
  return pixel;
}

void print_pick(const Stack& stack, const Scene& scene, const Layers& layers, Pixel pixel) {
  const std::optional<Pick> picked = pick(stack, scene, pixel.x, pixel.y, layers);
  std::string line = "background";
  if (picked) {
    const auto [x, y, z] = picked->position_mm;
    line = detail::text("position ", x, ",", y, ",", z, " mm");
    if (!std::isnan(picked->value)) line += detail::text(", value ", picked->value, unit_of(stack, scene.mode));
    if (picked->label != 0) line += fmt::format(", label {}", picked->label);
    if (picked->fused_value) line += detail::text(", fused ", *picked->fused_value, unit_of(layers.fused.value()));
    for (const std::string& volume : volume_texts(*picked, scene, layers)) line += ", " + volume;
  }
  fmt::print("pixel {},{}: {}\n", pixel.x, pixel.y, line);
}

void print_explanation(const Stack& stack, const Scene& scene, const Layers& layers, Pixel pixel) {
  const std::vector<RaySample> samples = explain_pixel(stack, scene, pixel.x, pixel.y, layers);
  const std::optional<Pick> picked = pick(stack, scene, pixel.x, pixel.y, layers);
  fmt::print("pixel {},{} of {}: {} {} of {} mm\n", pixel.x, pixel.y, to_string(scene.mode), samples.size(),
             samples.size() == 1 ? "step" : "steps", number(scene.step_mm.value()));
  if (!samples.empty()) print_table(samples, scene);
  std::string sentence = explain_color(samples, picked, stack, scene);
  if (picked && picked->label != 0) sentence += fmt::format(" Label {} lies there.", picked->label);
  if (picked && picked->fused_value) {
    sentence +=
        fmt::format(" The fused scan is {}{} there.", number(*picked->fused_value), unit_of(layers.fused.value()));
  }
  fmt::print("{}\n", sentence);
  if (!picked) return;
  for (const std::string& volume : volume_texts(*picked, scene, layers)) fmt::print("{}\n", volume);
}

}  // namespace lamina::cli
