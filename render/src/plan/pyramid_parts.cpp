#include "plan/pyramid_parts.hpp"

#include <algorithm>
#include <cmath>

#include "lamina/detail/derived_geometry.hpp"
#include "lamina/pyramid.hpp"
#include "plan/view_region.hpp"
#include "plan/volume_plan.hpp"
#include "scene/camera_axes.hpp"

namespace lamina::detail {
namespace {

// A level is sharp enough while its voxels are at most this many pixels wide.
constexpr double widest_voxel_pixels = 1.2;
// Shading reads this many voxels beyond a sample. Only the filter of labels reads further, within a slice.
constexpr double shading_margin = 4;
// Except for slices, a box grows to multiples of this, so that a small move of the camera needs no new part.
constexpr int box_alignment = 32;
// A slice may always take this much, so that a small cache does not blur it.
constexpr double least_slice_bytes = 48 << 20;

// Chooses the level and the box of one pyramid.
class PartChooser {
 public:
  PartChooser(const Pyramid& pyramid, const Scene& scene, const InputStack& input,
              const std::optional<RigidTransform>& transform, bool is_label_map, double max_voxels)
      : pyramid_(pyramid),
        levels_(pyramid.levels()),
        transform_(transform),
        region_(std::make_shared<const ViewRegion>(scene, input.placement())),
        forward_(axes_of(scene.camera).forward),
        is_shaded_(!uses_window(scene.mode)),
        is_label_map_(is_label_map),
        has_depth_(scene.mode != Mode::slice),
        max_voxels_(max_voxels) {}

  [[nodiscard]] PyramidPart choose(const PartOptions& options, LevelReport& report) const {
    const int coarsest = static_cast<int>(levels_.size()) - 1;
    int level = 0;
    while (level < coarsest && is_sharp(level + 1)) ++level;
    report = {.level_count = coarsest + 1, .sharp_level = level};
    while (level < coarsest && !fits(part_at(level))) ++level;
    report.best_level = level;

    PyramidPart part =
        options.may_reduce ? cached_part_near(level) : part_at(std::clamp(options.finest_level, level, coarsest));
    while (!fits(part)) thin_out(part);
    report.level = part.level;
    report.stride = std::max({part.stride.x, part.stride.y, part.stride.z});
    return part;
  }

 private:
  // Along the line of sight, a pixel cannot tell voxels apart.
  [[nodiscard]] bool is_sharp(int level) const {
    const Geometry own = geometry_of(level);
    const Vec3 finest = levels_.front().geometry.spacing_mm;
    const auto suffices = [&](const Vec3& axis, double mm, double finest_mm) {
      return mm <= 1.01 * finest_mm ||
             mm * length(cross(normalized(axis), forward_)) <= widest_voxel_pixels * region_->pixel_mm();
    };
    return suffices(own.x_axis, own.spacing_mm.x, finest.x) && suffices(own.y_axis, own.spacing_mm.y, finest.y) &&
           suffices(own.z_axis.value_or(cross(own.x_axis, own.y_axis)), own.spacing_mm.z, finest.z);
  }

  [[nodiscard]] Geometry geometry_of(int level) const { return moved_by(levels_[level].geometry, transform_); }

  [[nodiscard]] Vec3 margin_in(const Placement& level) const {
    if (!is_shaded_) return {};
    if (!is_label_map_) return {shading_margin, shading_margin, shading_margin};
    const Vec3 reach = label_filter_reach(level);
    return {reach.x, reach.y, shading_margin};
  }

  [[nodiscard]] PyramidPart part_at(int level) const {
    const auto placement = std::make_shared<const Placement>(geometry_of(level), levels_[level].extent);
    const Vec3 margin = margin_in(*placement);
    const std::optional<Box> seen = region_->box_in(*placement, margin);
    if (!seen) return {level, {{}, {1, 1, 1}}, {1, 1, 1}, [](const Box& /*chunk*/) { return false; }};
    PyramidPart part{level, has_depth_ ? aligned(*seen, levels_[level]) : *seen};
    if (!fits(part)) return part;

    PyramidPart sparse = part;
    sparse.is_needed = [placement, region = region_, margin](const Box& chunk) {
      return region->may_touch(*placement, chunk, margin);
    };
    double needed_voxels = 0;
    for (const Box& chunk : chunk_boxes(levels_[level], sparse)) needed_voxels += voxels_of(chunk.extent);
    // Only a complete box is cached for later frames, so a few needless chunks are worth reading.
    return needed_voxels < 0.75 * voxels_of(part.box.extent) ? sparse : part;
  }

  // Grows the box, but not into further chunks.
  [[nodiscard]] static Box aligned(Box box, const Level& level) {
    const auto grow = [](int& first, int& count, int chunk, int size) {
      const int last = first + count - 1;
      const auto end_of = [&](int side) { return std::int64_t{last} - last % side + side; };
      first -= std::min(first % box_alignment, first % chunk);
      count = static_cast<int>(std::min<std::int64_t>({end_of(box_alignment), end_of(chunk), size})) - first;
    };
    grow(box.first.x, box.extent.width, level.chunk.width, level.extent.width);
    grow(box.first.y, box.extent.height, level.chunk.height, level.extent.height);
    grow(box.first.z, box.extent.depth, level.chunk.depth, level.extent.depth);
    return box;
  }

  // A double, as a level may have more voxels than an integer can count.
  [[nodiscard]] static double voxels_of(Extent extent) { return 1.0 * extent.width * extent.height * extent.depth; }

  [[nodiscard]] bool fits(const PyramidPart& part) const {
    const Extent extent = level_of_part(levels_[part.level], part).extent;
    return std::max(extent.width, extent.height) <= max_slice_side && voxels_of(extent) <= max_voxels_;
  }

  // Doubles the stride along the axis that has the finest spacing.
  void thin_out(PyramidPart& part) const {
    const Level taken = level_of_part(levels_[part.level], part);
    const auto step = [](int count, double mm) { return count > 1 ? mm : INFINITY; };
    const double x = step(taken.extent.width, taken.geometry.spacing_mm.x);
    const double y = step(taken.extent.height, taken.geometry.spacing_mm.y);
    const double z = step(taken.extent.depth, taken.geometry.spacing_mm.z);
    (z <= std::min(x, y) ? part.stride.z : y <= x ? part.stride.y : part.stride.x) *= 2;
  }

  // The cached part that is nearest to a level, or else the coarsest, which is the quickest to read.
  [[nodiscard]] PyramidPart cached_part_near(int level) const {
    const int coarsest = static_cast<int>(levels_.size()) - 1;
    std::vector<int> candidates{level, level - 1, level - 2};
    for (int coarser = level + 1; coarser < coarsest; ++coarser) candidates.push_back(coarser);
    for (const int candidate : candidates) {
      if (candidate < 0) continue;
      if (PyramidPart part = part_at(candidate); fits(part) && pyramid_.is_cached(part)) return part;
    }
    return part_at(coarsest);
  }

  const Pyramid& pyramid_;
  std::span<const Level> levels_;
  std::optional<RigidTransform> transform_;
  std::shared_ptr<const ViewRegion> region_;
  Vec3 forward_;
  bool is_shaded_;
  bool is_label_map_;
  bool has_depth_;
  double max_voxels_;
};

// A part may be shared and must not be edited. So other metadata needs a second stack of the same slices.
Stack with_metadata(const Stack& part, const Metadata& metadata, StackCache<EditedPart>* cache) {
  const Snapshot own = part.snapshot();
  if (own.metadata() == metadata) return part;
  const std::shared_ptr<EditedPart> edited = cache != nullptr ? cache->of(part) : std::make_shared<EditedPart>();
  const std::lock_guard lock(edited->mutex);
  if (!edited->stack || edited->stack->metadata() != metadata) {
    edited->stack = Stack::borrow({own.slices().begin(), own.slices().end()}, own.voxel_type(),
                                  {own.extent().width, own.extent().height}, own.placement().geometry(), metadata);
  }
  return edited->stack.value();
}

// The pyramids share a budget in voxels, so that channels are drawn at one level. The cache must hold the parts
// of one 3D view and three slices at once, as the viewer shows them.
double voxel_budget(const Scene& scene, const std::vector<std::shared_ptr<const Pyramid>>& pyramids) {
  double bytes = INFINITY;
  double bytes_per_voxel = 0;
  for (const auto& pyramid : pyramids) {
    bytes = std::min(bytes, static_cast<double>(pyramid->cache_bytes()));
    bytes_per_voxel += static_cast<double>(voxel_bytes(pyramid->voxel_type()));
  }
  return std::max(1.0,
                  (scene.mode == Mode::slice ? std::max(least_slice_bytes, bytes / 6) : bytes / 2) / bytes_per_voxel);
}

}  // namespace

std::optional<LevelReport> read_pyramid_parts(Scene& scene, InputVolumes& inputs, const PartOptions& options) {
  std::vector<std::shared_ptr<const Pyramid>> pyramids;
  std::vector<std::pair<InputStack*, const InputVolume*>> places;
  for (InputVolume& volume : inputs) {
    for (InputStack* input : {&volume.image, volume.mask ? &*volume.mask : nullptr}) {
      if (input == nullptr || !input->stack.pyramid()) continue;
      pyramids.push_back(input->stack.pyramid());
      places.emplace_back(input, &volume);
    }
  }
  if (pyramids.empty()) return std::nullopt;

  scene.camera = fitted_camera(scene, inputs);
  const double finest_mm = finest_spacing_mm(inputs.front().image.placement());
  const double max_voxels = voxel_budget(scene, pyramids);
  std::optional<LevelReport> coarsest;
  for (std::size_t i = 0; i < pyramids.size(); ++i) {
    const auto [input, volume] = places[i];
    const std::optional<RigidTransform> transform = transform_of(scene, volume->role, volume->index);
    const VolumeStyle style = style_of(scene, *volume);
    const PartChooser chooser(*pyramids[i], scene, *input, transform, style.labels.has_value(), max_voxels);
    LevelReport report;
    PyramidPart part = chooser.choose(options, report);
    if (!style.visible) {
      part.is_needed = [](const Box& /*chunk*/) { return false; };
    } else if (!coarsest || report.level - report.best_level > coarsest->level - coarsest->best_level) {
      coarsest = report;
    }
    const Stack stack = with_metadata(pyramids[i]->read(part, options.threads, options.stop),
                                      input->snapshot.metadata(), options.edited_parts);
    const double whole_mm = input->diagonal_mm;
    *input = placed(stack, stack.snapshot(), transform);
    input->diagonal_mm = whole_mm;
  }
  if (scene.step_mm) *scene.step_mm *= finest_spacing_mm(inputs.front().image.placement()) / finest_mm;
  return coarsest;
}

}  // namespace lamina::detail
