// Samples a stack on a curve's cross-sections. Each is an oblique resampling of one slice, by the loops of `resample`.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "coordinates.hpp"
#include "curves/uneven_slices.hpp"
#include "grid_boxes.hpp"
#include "lamina/cores.hpp"
#include "lamina/curve.hpp"
#include "lamina/detail/cancellation.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/detail/workers.hpp"
#include "lamina/pyramid.hpp"
#include "memory/huge_pages.hpp"
#include "resample/host_loops.hpp"

namespace lamina {
namespace {

namespace resampling = detail::resampling;

constexpr double most_default_voxels = 1 << 25;
constexpr double most_default_side = 4096;

// The result's grid, and where its slices lie in the patient.
struct CrossSections {
  // The voxels on each side of the middle one.
  int half_side = 0;
  double spacing_mm = 1;
  double step_mm = 1;
  std::vector<Curve::Station> stations;

  [[nodiscard]] int side() const { return 2 * half_side + 1; }
  [[nodiscard]] Extent extent() const { return {side(), side(), static_cast<int>(stations.size())}; }
  [[nodiscard]] double reach_mm() const { return half_side * spacing_mm; }
  [[nodiscard]] Geometry geometry() const {
    return {.spacing_mm = {spacing_mm, spacing_mm, step_mm},
            .origin_mm = {-reach_mm(), -reach_mm(), 0},
            .z_axis = Vec3{0, 0, -1}};
  }
};

void check_straighten_options(const StraightenOptions& options) {
  detail::check_length_mm(options.width_mm, "the width of the cross-sections");
  if (options.spacing_mm) detail::check_length_mm(*options.spacing_mm, "the spacing");
  if (!std::isfinite(options.angle_deg))
    throw InvalidArgument(detail::text("the angle is ", options.angle_deg, " degrees; it must be finite"));
  if (options.threads < 0)
    throw InvalidArgument(detail::text("threads is ", options.threads, "; give a count, or 0 for all usable cores"));
}

double least_of(const Vec3& v) { return std::min({v.x, v.y, v.z}); }

CrossSections cross_sections(const Placement& source, const Curve& curve, const StraightenOptions& options) {
  const double width = options.width_mm;
  const double span = curve.length_mm();
  const double spacing = options.spacing_mm.value_or(
      std::max({least_of(source.spacing_mm()), std::cbrt(width * width * span / most_default_voxels),
                width / most_default_side, span / most_default_side / 16}));
  const double half_side = std::round(width / spacing / 2);
  const double side = 2 * half_side + 1;
  const double steps = std::max(1.0, std::round(span / spacing));
  const double limit =
      std::min<double>(max_straightened_voxels, static_cast<double>(usable_memory_bytes()) / 2 / sizeof(float));
  if (side * side * (steps + 1) > limit || steps >= max_slice_count) {
    throw Unsupported(detail::text("the straightened stack would have ", side, " x ", side, " x ", steps + 1,
                                   " voxels, past the limit of ", static_cast<std::int64_t>(limit), " voxels or ",
                                   max_slice_count, " slices; use a larger spacing or a smaller width"));
  }
  CrossSections sections{.half_side = static_cast<int>(half_side), .spacing_mm = spacing, .step_mm = span / steps};
  for (int z = 0; z <= static_cast<int>(steps); ++z)
    sections.stations.push_back(curve.at(span * (z / steps)).turned(options.angle_deg));
  return sections;
}

Stack part_around(const Pyramid& pyramid, const CrossSections& sections, const StraightenOptions& options) {
  const std::span<const Level> levels = pyramid.levels();
  // A level serves if no axis is coarser than both the result and the finest level.
  const auto is_fine_enough = [&](const Vec3& spacing) {
    const Vec3 finest = levels.front().geometry.spacing_mm;
    const auto fits = [&](double own, double least) { return own <= 1.001 * std::max(least, sections.spacing_mm); };
    return fits(spacing.x, finest.x) && fits(spacing.y, finest.y) && fits(spacing.z, finest.z);
  };
  int level = 0;
  while (level + 1 < std::ssize(levels) && is_fine_enough(levels[level + 1].geometry.spacing_mm)) ++level;
  std::vector<Vec3> corners_mm;
  for (const Curve::Station& station : sections.stations) {
    for (const Vec3& diagonal : {station.right + station.down, station.right - station.down}) {
      corners_mm.push_back(station.point_mm + diagonal * sections.reach_mm());
      corners_mm.push_back(station.point_mm - diagonal * sections.reach_mm());
    }
  }
  const Placement grid(levels[level].geometry, levels[level].extent);
  // Interpolation reads one voxel further. A curve that misses the pyramid gets any one voxel, which it misses too.
  const Box box = detail::widened_box(detail::box_around(grid, corners_mm, 0), {1, 1, 1}, grid.extent());
  return pyramid.read({level, box.extent.depth > 0 ? box : Box{{}, {1, 1, 1}}}, options.threads, options.stop);
}

// A plan for resampling one slice, which is moved from one cross-section to the next. For one thread.
class CrossSectionPlan {
 public:
  CrossSectionPlan(const Snapshot& source, const CrossSections& sections, const resampling::ValuePlan& values)
      : grid_(source.placement()),
        sections_(sections),
        plan_(source, source.slices(), Placement({}, {sections.side(), sections.side(), 1}), values, false) {}

  const resampling::Plan& moved_to(int z) {
    const Curve::Station& station = sections_.stations[z];
    plan_.column_step = grid_.to_grid_direction(station.right * sections_.spacing_mm);
    plan_.row_step = grid_.to_grid_direction(station.down * sections_.spacing_mm);
    plan_.slice_origins.front() =
        grid_.to_grid(station.point_mm - (station.right + station.down) * sections_.reach_mm());
    return plan_;
  }

  [[nodiscard]] bool may_leave_source() {
    for (int z = 0; z < sections_.extent().depth; ++z) {
      if (moved_to(z).may_leave_source()) return true;
    }
    return false;
  }

 private:
  const Placement& grid_;
  const CrossSections& sections_;
  resampling::Plan plan_;
};

// Chooses the stored number for outside the source, and marks it as padding in `values`.
float choose_outside(const Snapshot& source, const CrossSections& sections, const ResampleOptions& options,
                     resampling::ValuePlan& values) {
  if (values.outside_value) return static_cast<float>(values.stored(*values.outside_value));
  std::optional<double>& padding = values.metadata.padding_value;
  if (padding) return static_cast<float>(*padding);
  // Finding the least value reads the whole source.
  if (!CrossSectionPlan(source, sections, values).may_leave_source()) return 0;
  const double least = resampling::least_value(source, options);
  if (values.interpolation == Interpolation::nearest) {
    const auto stored = static_cast<float>(values.keeps_stored ? std::round(values.stored(least)) : least);
    if (least < 0) padding = stored;
    return stored;
  }
  // Below the least value, so that statistics keep the voxels that truly have it, such as a PET's zeros.
  const auto below = static_cast<float>(
      std::max<double>(least - std::max(1e-6 * std::abs(least), 1e-30), std::numeric_limits<float>::lowest()));
  padding = below;
  return below;
}

void sample_cross_section(const resampling::Plan& plan, float outside, std::byte* voxels, const std::stop_token& stop) {
  detail::check_not_stopped(stop);
  if (resampling::suits_uneven_loop(plan)) {
    resampling::sample_uneven_slice(plan, outside, reinterpret_cast<float*>(voxels));
  } else {
    static_cast<void>(resampling::run_on_host(plan, outside, voxels, 1, stop));
  }
}

Stack sample_cross_sections(const Snapshot& source, const CrossSections& sections, const StraightenOptions& options) {
  const bool is_nearest = options.nearest.value_or(!source.metadata().labels.empty());
  const ResampleOptions resampling_options{.interpolation = is_nearest ? Interpolation::nearest : Interpolation::linear,
                                           .threads = options.threads,
                                           .stop = options.stop};
  resampling::ValuePlan values = resampling::plan_values(source, resampling_options);
  const float outside = choose_outside(source, sections, resampling_options, values);
  values.metadata.has_orientation = false;
  values.metadata.frame_of_reference.clear();

  const Extent extent = sections.extent();
  Stack result = Stack::allocate(values.type, extent, sections.geometry(), values.metadata, {.contiguous = true});
  Edit edit = result.edit();
  edit.set_rescale(values.rescale);
  const std::span<std::byte> first_slice = edit.bytes(0);
  detail::ask_for_huge_pages(first_slice.data(), first_slice.size() * extent.depth);
  // Neighbouring cross-sections read nearly the same voxels, so a thread takes several in a row.
  constexpr int batch = 16;
  std::atomic<int> next = 0;
  detail::run_on_workers(detail::thread_count(options.threads), [&](int /*worker*/) {
    CrossSectionPlan plan(source, sections, values);
    for (int first = next.fetch_add(batch); first < extent.depth; first = next.fetch_add(batch)) {
      for (int z = first; z < std::min(first + batch, extent.depth); ++z) {
        std::byte* voxels = first_slice.data() + z * first_slice.size();
        sample_cross_section(plan.moved_to(z), outside, voxels, options.stop);
      }
    }
  });
  return result;
}

}  // namespace

Stack straighten(const Stack& stack, const Curve& curve, const StraightenOptions& options) {
  check_straighten_options(options);
  detail::check_not_stopped(options.stop);
  const Snapshot source = stack.snapshot();
  if (source.extent().depth == 0) throw InvalidArgument("the stack has no slices to straighten");
  const CrossSections sections = cross_sections(source.placement(), curve, options);
  if (source.pyramid() == nullptr) return sample_cross_sections(source, sections, options);

  // The part may be shared, so it cannot be given the stack's metadata by an edit.
  const Snapshot part = part_around(*source.pyramid(), sections, options).snapshot();
  const Stack described =
      Stack::borrow({part.slices().begin(), part.slices().end()}, part.voxel_type(),
                    {part.extent().width, part.extent().height}, part.placement().geometry(), source.metadata());
  return sample_cross_sections(described.snapshot(), sections, options);
}

}  // namespace lamina
