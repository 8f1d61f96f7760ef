// Follows one pixel's rays on the host, with the reference's maths.
#include "lamina/pick.hpp"

#include <algorithm>
#include <cmath>

#include "cpu/host_volumes.hpp"
#include "lamina/detail/text.hpp"
#include "plan/pyramid_parts.hpp"
#include "ray/pixel.hpp"
#include "scene/resolve.hpp"

namespace lamina {
namespace {

using detail::HostReader;

Scene resolve_on_parts(Scene scene, detail::InputVolumes& inputs) {
  if (scene.mode == Mode::cinematic) scene.mode = Mode::composite;
  detail::read_pyramid_parts(scene, inputs);
  return detail::resolve(scene, inputs);
}

// One pixel of a scene, with no acceleration. A picture cannot tell values outside its window apart, but a number can.
class PixelProbe {
 public:
  PixelProbe(const Stack& stack, const Scene& scene, int x, int y, const Layers& layers)
      : inputs_(detail::take_snapshots(stack, layers, scene)),
        plan(detail::make_cast_plan(resolve_on_parts(scene, inputs_), inputs_,
                                    {.is_reference = true, .values = uses_window(scene.mode)})),
        bound_(plan),
        cast(bound_.cast) {
    if (x < 0 || x >= scene.size.width || y < 0 || y >= scene.size.height) {
      throw InvalidArgument(detail::text("a picture of ", scene.size.width, " x ", scene.size.height, " has no pixel ",
                                         x, ", ", y, "; they count from 0, 0 at the top left"));
    }
    for (int i = 0; i < scene.supersampling * scene.supersampling; ++i)
      rays.push_back(ray::ray_through_pixel(cast, cast.source, static_cast<float>(x), static_cast<float>(y), i));
  }

  [[nodiscard]] Vec3 position_mm(ray::Float3 point) const {
    return plan.main().placement().to_patient({point.x, point.y, point.z});
  }

  // A volume's value or label at a point of the main grid.
  [[nodiscard]] double value(int index, ray::Float3 point) const {
    const ray::Volume& volume = cast.volume(index);
    const ray::Field& field = volume.field;
    if (!field.has_voxels()) return NAN;
    const ray::Float3 own = ray::on_grid_of(field, point);
    const bool is_inside = (!volume.needs_clipping || is_within(own, field.layout.low, field.layout.high)) &&
                           ray::contains<HostReader>(field.layout, own);
    if (!is_inside) return NAN;
    return volume.appearance == ray::Appearance::labels ? ray::label_at<HostReader>(field, own, true)
                                                        : ray::value_at<HostReader>(field, own, true);
  }

  // Where a ray shows something, and each volume's value for it.
  [[nodiscard]] std::pair<float, std::vector<double>> follow(const ray::Ray& ray) const {
    std::vector<double> values(cast.volume_count);
    if (cast.method != ray::Method::projection) {
      const float t = ray::composite_color<HostReader>(cast, ray, {}, 0).t;
      for (int i = 0; i < cast.volume_count && std::isfinite(t); ++i) values[i] = value(i, ray.at(t));
      return {t, values};
    }
    const auto partial_of = [&](int i) {
      const ray::Partial partial =
          ray::finish_projection<HostReader>(cast, cast.volume(i), ray, ray::project_ray<HostReader>(cast, i, ray));
      values[i] = cast.volume(i).field.has_voxels() ? ray::value_of(cast, cast.volume(i), partial) : NAN;
      return partial;
    };
    const auto keep_main = [&](const ray::Volume& volume, float number) {
      if (&volume == &cast.main) values[0] = number;
    };
    const float t = ray::display_projection<HostReader>(cast, ray, partial_of, keep_main).t;
    return {t, values};
  }

 private:
  detail::InputVolumes inputs_;

 public:
  const detail::CastPlan plan;

 private:
  detail::HostVolumes bound_;

 public:
  const ray::Cast& cast;
  std::vector<ray::PrimaryRay> rays;
};

// Composites a ray, and notes each sample's share in the step that it lies in.
struct StepRecorder : ray::Compositor {
  std::vector<RaySample>& steps;
  double first_step;

  void add(const ray::Sample& sample) {
    const double weight = static_cast<double>(transmittance) * sample.color.a;
    Compositor::add(sample);
    if (weight <= 0) return;
    RaySample& step = steps[std::clamp<std::ptrdiff_t>(std::floor(sample.t) - first_step, 0, std::ssize(steps) - 1)];
    step.weight += weight;
    const auto blended = [&](double old, float premultiplied) {
      return std::lerp(old, premultiplied / sample.color.a, weight / step.weight);
    };
    step.color = {blended(step.color.r, sample.color.r), blended(step.color.g, sample.color.g),
                  blended(step.color.b, sample.color.b)};
  }
};

}  // namespace

std::optional<Pick> pick(const Stack& stack, const Scene& scene, int x, int y, const Layers& layers) {
  const PixelProbe probe(stack, scene, x, y, layers);
  float nearest = ray::infinity;
  std::optional<Pick> found;
  for (const auto& [ray, eye_t] : probe.rays) {
    const auto [t, values] = probe.follow(ray);
    if (!(t - eye_t < nearest)) continue;
    nearest = t - eye_t;
    found = {probe.position_mm(ray.at(t)), values[0], 0, std::nullopt, std::vector<double>(layers.volumes.size(), NAN)};
    for (std::size_t i = 1; i < values.size(); ++i) {
      const detail::InputVolume& input = *probe.plan.volumes[i].input;
      if (input.role == detail::Role::listed) found->volume_values[input.index] = values[i];
      if (input.role == detail::Role::labels && values[i] > 0) found->label = static_cast<int>(values[i]);
      if (input.role == detail::Role::fused && !std::isnan(values[i])) found->fused_value = values[i];
    }
  }
  return found;
}

std::vector<RaySample> explain_pixel(const Stack& stack, const Scene& scene, int x, int y, const Layers& layers) {
  const PixelProbe probe(stack, scene, x, y, layers);
  const ray::Cast& cast = probe.cast;
  const auto& [ray, eye_t] = probe.rays[(scene.supersampling + 1) * (scene.supersampling / 2)];
  if (!ray.hits() || !cast.main.field.has_voxels()) return {};
  std::vector<RaySample> samples;
  for (int k = static_cast<int>(std::floor(ray.first)); static_cast<float>(k) < ray.last; ++k) {
    const float t = ray.middle_of(static_cast<float>(k));
    samples.push_back({(t - eye_t) * cast.step_mm, probe.position_mm(ray.at(t)), probe.value(0, ray.at(t)),
                       ray::is_hidden<HostReader>(cast.main, ray.at(t), true)});
  }
  if (cast.method == ray::Method::projection) return samples;
  StepRecorder recorder{ray::make_compositor(cast.min_transmittance), samples, std::floor(ray.first)};
  ray::composite_ray<HostReader>(cast, ray, recorder, 1, false);
  return samples;
}

}  // namespace lamina
