#include "cuda/device_scene.hpp"

#include <algorithm>
#include <cmath>

#include "cuda/kernel_choice.hpp"

namespace lamina::detail {
namespace {

// The texture unit has weights of 8 bits, and interpolates to 16 bits: whole numbers for 16-bit voxels, which would
// show as steps in a mask of zeros and ones. It serves alone where that cannot move the picture by a 64th of its range.
void allow_for_texture_unit(const CastPlan& plan, const VolumePlan& volume, ray::Field& field) {
  const VoxelType type = field.voxels.type;
  const SliceTables& tables = *volume.image.tables;
  if (field.sampling == ray::Sampling::remapped && !tables.has_similar_rescales)
    field.sampling = ray::Sampling::two_slices;
  const float error = tables.largest_slope * (type == VoxelType::float32 ? 0
                                              : type == VoxelType::uint8 ? 1.0F / 257
                                                                         : 1);
  const bool error_shows =
      volume.steepest_ramp < 64 * error || (volume.needs_fractions && tables.largest_slope < 64 * error);
  // It reads -128 as -127. A plane has few samples, and they are often on the centres of voxels.
  if (type == VoxelType::int8 || plan.cast.is_plane || (error_shows && volume.volume.transfer.count == 0)) {
    field.sampling = ray::Sampling::exact;
  } else if ((error_shows || volume.volume.has_caps) && field.sampling != ray::Sampling::exact) {
    // The weights' error grows with the contrast, of which the first visible value gives an idea.
    const float first_visible = volume.volume.transfer.visible.low;
    field.fetch_error = std::max(error, std::isfinite(first_visible) ? std::abs(first_visible) / 16 : 0);
  }
}

template <class Kernel, class Picture>
void launch_on_pixels(const WorkQueue& queue, const Kernel& kernel, const Picture& picture) {
  launch(*queue.gpu, kernel, divide_up<unsigned>(picture.width, Kernel::side),
         divide_up<unsigned>(picture.height, Kernel::side), queue.stream.get());
}

// False if there is no such kernel.
template <template <Generality> class Kernel, Generality... Kinds>
bool launch_for(Generality kind, const WorkQueue& queue, const PixelKernel& arguments) {
  return ((kind == Kinds && (launch_on_pixels(queue, Kernel<Kinds>{arguments}, arguments.cast), true)) || ...);
}

}  // namespace

void DeviceField::bind(const FieldPlan& plan, const VolumeTexture& texture, SliceRange held, ray::Field& field) {
  field.layout.slices = slices.assign(plan.tables->slices);
  // No budget of memory counts the table, so a stack that is not much larger does without it.
  const bool is_small = 64 * plan.tables->z_table.size() * sizeof(float) <=
                        static_cast<std::size_t>(plan.input->snapshot.extent().voxel_count());
  field.layout.z_table = is_small ? z_table.assign(plan.tables->z_table) : nullptr;
  field.voxels = {texture.voxel_type,
                  static_cast<float>(held.first),
                  static_cast<float>(held.end() - 1),
                  texture.linear,
                  texture.nearest,
                  texture.linear_scale};
}

void DeviceScene::begin(const CastPlan& plan, const ray::Output& output) {
  arguments_ = {{}, plan.cast, output};
  arguments_.cast.far_mm = far_depths_.assign(plan.far_depths_mm);
  arguments_.cast.view_sources = view_sources_.assign(plan.view_sources);
  volumes_ = copy_volumes(plan);
  for (std::size_t i = 0; i < volumes_.size(); ++i) {
    VolumeTables& tables = i < tables_.size() ? tables_[i] : tables_.emplace_back(queue_);
    const VolumePlan& source = plan.volumes[i];
    ray::Volume& volume = volumes_[i];
    volume.transfer.segments = tables.segments.assign(source.transfer.segments);
    volume.gradient_opacity.segments = tables.gradient_segments.assign(source.gradient_opacity.segments);
    volume.labels.styles = tables.label_styles.assign(source.label_styles);
    volume.visible = tables.visible.assign(source.visible);
    if (source.image.has_voxels()) allow_for_texture_unit(plan, source, volume.field);
  }
}

void DeviceScene::illuminate(ray::Illumination light, const std::uint32_t* cells,
                             std::span<const std::uint32_t> host_cells) {
  light.cells = host_cells.empty() ? cells : slab_light_.assign(host_cells);
  arguments_.cast.illumination = illumination_.assign({&light, 1});
}

void DeviceScene::publish(const CastPlan& plan, DeviceOccupancy* occupancy, SliceRange held) {
  ray::Cast& cast = arguments_.cast;
  if (occupancy != nullptr) {
    cast.map.set_grid(make_cell_grid(cast, plan.volumes.front().volume.field.layout, smallest_brick_side, held));
    match_bricks_to_cells(volumes_, cast.map.grid);
  }
  cast.main = volumes_.front();
  std::copy_n(volumes_.begin() + 1, std::min<std::size_t>(volumes_.size(), ray::max_inline_volumes) - 1,
              cast.first_others);
  cast.others = others_.assign(std::span(volumes_).subspan(1));
  if (occupancy != nullptr) occupancy->update(plan.occupancy_key(cast.map.grid), cast);
}

void DeviceScene::launch_rays(const ray::Cast& cast, const ray::Output& output, const ray::SlabPass& pass) const {
  using enum Generality;
  PixelKernel arguments{{}, cast, output, pass};
  const Generality kind = choose_kernel(cast, volumes_, pass.partials != nullptr);
  if (cast.method == ray::Method::projection) {
    launch_for<ProjectionKernel, plain, common, one_volume, layers, maxima, any>(kind, *queue_, arguments);
  } else if (cast.illumination == nullptr) {
    if (pass.partials == nullptr && output.pixels != nullptr) {
      arguments.cast.redraws_marked_pixels =
          launch_for<CompositeKernel, plain, common, one_volume>(choose_first_kernel(cast), *queue_, arguments);
    }
    launch_for<CompositeKernel, plain, common, one_volume, layers, any>(kind, *queue_, arguments);
  } else if (!launch_for<LampKernel, plain, common, layers>(kind, *queue_, arguments)) {
    launch_for<CompositeKernel, any>(any, *queue_, arguments);
  }
}

void DeviceScene::launch_paths(const ray::PathBatch& batch) const {
  using enum Generality;
  switch (choose_kernel(cast(), volumes_, false)) {
    case plain: return launch_on_pixels(*queue_, PathKernel<plain>{{}, cast(), batch}, cast());
    case common: return launch_on_pixels(*queue_, PathKernel<common>{{}, cast(), batch}, cast());
    case layers: return launch_on_pixels(*queue_, PathKernel<layers>{{}, cast(), batch}, cast());
    default: return launch_on_pixels(*queue_, PathKernel<any>{{}, cast(), batch}, cast());
  }
}

void DeviceScene::launch_image_pass(const ray::PathImagePass& pass) const {
  launch_on_pixels(*queue_, PathImageKernel{{}, pass}, pass);
}

}  // namespace lamina::detail
