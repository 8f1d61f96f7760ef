#include "cpu/host_volumes.hpp"

#include <algorithm>
#include <climits>

namespace lamina::detail {

void HostReader::filter_points(const ray::Field& field, const ray::Float3* points, int count, float* values) {
  visit_voxel_type(field.voxels.type, [&]<class T>(T /*zero*/) {
    const HostVoxels<T> voxels{field.voxels.slices};
    const auto blend = [](float a, float b, float share) {
      return std::is_same_v<T, float> ? ray::interpolate(a, b, share) : ray::mix(a, b, share);
    };
    for (int i = 0; i < count; ++i) {
      const ray::Neighbours x = ray::neighbours(points[i].x, field.layout.size.x);
      const ray::Neighbours y = ray::neighbours(points[i].y, field.layout.size.y);
      const ray::Neighbours z = ray::neighbours(points[i].z, field.layout.size.z);
      const auto in_row = [&](float row, float slice) {
        const auto at = [&](float column) {
          return voxels.at(static_cast<int>(column), static_cast<int>(row), static_cast<int>(slice));
        };
        return blend(at(x.first), at(x.second), x.share);
      };
      const auto in_slice = [&](float slice) {
        return blend(in_row(y.first, slice), in_row(y.second, slice), y.share);
      };
      values[i] = blend(in_slice(z.first), in_slice(z.second), z.share);
    }
  });
}

HostVolumes::HostVolumes(const CastPlan& plan)
    : volumes(copy_volumes(plan)), illumination(plan.illumination), cast(plan.cast) {
  if (illumination) cast.illumination = &*illumination;
  plan.for_each_field([&](std::size_t volume, bool is_mask, const FieldPlan& source) {
    ray::Field& field = field_of(volumes[volume], is_mask);
    const std::span<const Slice> slices = source.input->snapshot.slices();
    const ray::Int3 size = field.layout.size;
    field.voxels.slices = slices.data();
    // The vector kernels read voxels two by two, and find a voxel in any slice by one offset of 32 bits.
    const std::ptrdiff_t stride = slices.front().row_stride_bytes;
    if (size.x < 2 || size.y < 2 || std::abs(stride) > INT_MAX / (size.y + 1) ||
        std::ranges::any_of(slices, [&](const Slice& slice) { return slice.row_stride_bytes != stride; })) {
      field.sampling = ray::Sampling::exact;
      return;
    }
    std::vector<const std::byte*>& starts = slice_starts_.emplace_back();
    for (const Slice& slice : slices) starts.push_back(slice.row(0));
    starts.push_back(starts.back());
    field.voxels.row_stride_bytes = static_cast<int>(stride);
    field.voxels.slice_starts = starts.data();
  });
  publish();
}

void HostVolumes::publish() {
  cast.main = volumes.front();
  cast.others = volumes.data() + 1;
}

}  // namespace lamina::detail
