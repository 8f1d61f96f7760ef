#pragma once

#include <deque>

#include "cuda/cast_kernels.hpp"
#include "cuda/device_bricks.hpp"
#include "lamina/volume_texture.hpp"

namespace lamina::detail {

/// What rays need of one stack beside its voxels, in GPU memory.
struct DeviceField {
  explicit DeviceField(const std::shared_ptr<const WorkQueue>& queue)
      : slices(queue), z_table(queue), bricks_(queue), wide_bricks_(queue) {}

  /// Points `field` at these tables, and at a texture that has the slices `held`.
  void bind(const FieldPlan& plan, const VolumeTexture& texture, SliceRange held, ray::Field& field);
  /// Those with the halo that `field` asks for.
  [[nodiscard]] DeviceBricks& bricks_for(const ray::Field& field) {
    return field.bricks.halo == 0 ? bricks_ : wide_bricks_;
  }

  DeviceVector<ray::SliceLayout> slices;
  DeviceVector<float> z_table;

 private:
  DeviceBricks bricks_;
  DeviceBricks wide_bricks_;
};

/// The tables of a frame's volumes in GPU memory, and the launches that draw them. It serves one frame after another,
/// and sends only the tables that differ. For one thread at a time.
class DeviceScene {
 public:
  explicit DeviceScene(const std::shared_ptr<const WorkQueue>& queue)
      : queue_(queue),
        far_depths_(queue),
        view_sources_(queue),
        others_(queue),
        illumination_(queue),
        slab_light_(queue) {}

  /// Begins a frame. Its fields have no voxels until the caller binds them.
  void begin(const CastPlan& plan, const ray::Output& output);
  /// Sends the lamps of a frame that has them. Its light volume is at `cells`, or is sent from `host_cells`.
  void illuminate(ray::Illumination light, const std::uint32_t* cells, std::span<const std::uint32_t> host_cells);
  [[nodiscard]] ray::Field& field(std::size_t volume, bool is_mask) { return field_of(volumes_[volume], is_mask); }
  /// Sends the volumes, once their fields are bound. With `occupancy`, whose bricks they must have, it also builds the
  /// map for the main stack's slices `held`.
  void publish(const CastPlan& plan, DeviceOccupancy* occupancy, SliceRange held);

  /// Queue a kernel for the rows that are drawn. `cast` is `cast()`, or a copy with other settings.
  void launch_rays(const ray::Cast& cast, const ray::Output& output, const ray::SlabPass& pass = {}) const;
  void launch_paths(const ray::PathBatch& batch) const;
  void launch_image_pass(const ray::PathImagePass& pass) const;
  [[nodiscard]] const ray::Cast& cast() const { return arguments_.cast; }
  [[nodiscard]] const ray::Output& output() const { return arguments_.output; }

 private:
  struct VolumeTables {
    explicit VolumeTables(const std::shared_ptr<const WorkQueue>& queue)
        : segments(queue), gradient_segments(queue), label_styles(queue), visible(queue) {}

    DeviceVector<ray::Segment> segments;
    DeviceVector<ray::Segment> gradient_segments;
    DeviceVector<ray::Rgba> label_styles;
    DeviceVector<ray::Range> visible;
  };

  std::shared_ptr<const WorkQueue> queue_;
  std::deque<VolumeTables> tables_;
  DeviceVector<float> far_depths_;
  DeviceVector<ray::RaySource> view_sources_;
  DeviceVector<ray::Volume> others_;
  DeviceVector<ray::Illumination> illumination_;
  DeviceVector<std::uint32_t> slab_light_;
  std::vector<ray::Volume> volumes_;
  PixelKernel arguments_;
};

}  // namespace lamina::detail
