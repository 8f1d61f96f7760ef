#include "cpu/packet_caster.hpp"

#include <algorithm>
#include <array>
#include <climits>

#include "ray/pixel.hpp"

namespace lamina::detail {
namespace {

constexpr int tile_pixels = PacketCaster::tile_side * PacketCaster::tile_side;
static_assert(tile_pixels <= most_packet_rays);

// Along a Z curve, on which any vector's worth of pixels lie close together and so read the same voxels.
constexpr int column_of(int place) { return (place & 1) | (place >> 1 & 2) | (place >> 2 & 4) | (place >> 3 & 8); }
constexpr int row_of(int place) { return column_of(place >> 1); }

bool suits_packets(const ray::Cast& cast) {
  const ray::Volume& volume = cast.volumes[ray::main_role];
  const ray::VolumeLayout& layout = volume.layout;
  // The kernels read voxels two by two, and count them in floats.
  return (cast.method == ray::Method::composite || cast.method == ray::Method::maximum) && cast.is_plain() &&
         volume.is_there() && layout.uniform && std::isnan(layout.left_out) && layout.size.x > 1 && layout.size.y > 1 &&
         std::max({layout.size.x, layout.size.y, layout.size.z}) < 1 << 22;
}

bool is_bare_plane(const ray::Cast& cast) {
  return cast.lens.slab.low == 0 && cast.lens.slab.high > 0 && cast.supersampling == 1 && cast.cuts.count == 0 &&
         cast.far_mm == nullptr;
}

}  // namespace

std::optional<PacketCaster> PacketCaster::for_frame(const ray::Cast& cast, const Snapshot& snapshot) {
  const PacketKernel kernel = best_packet_kernel();
  if (kernel == nullptr || !suits_packets(cast)) return std::nullopt;
  // One 32-bit offset must find a voxel in any slice.
  const std::ptrdiff_t stride = snapshot.slices().front().row_stride_bytes;
  if (std::abs(stride) > INT_MAX / (snapshot.extent().height + 1)) return std::nullopt;
  PacketVoxels voxels{snapshot.voxel_type(), static_cast<int>(stride)};
  for (const Slice& slice : snapshot.slices()) {
    if (slice.row_stride_bytes != stride) return std::nullopt;
    voxels.slices.push_back(slice.row(0));
  }
  voxels.slices.push_back(voxels.slices.back());
  return PacketCaster(cast, kernel, std::move(voxels));
}

template <class Take>
void PacketCaster::shoot_cell(const Rect& tile, int cell, const ray::Part* part, const Take& take) const {
  const ray::Cast& cast = *cast_;
  const int side = cast.supersampling;
  std::array<ray::Ray, tile_pixels> rays;
  std::array<ray::Shot, tile_pixels> shots;
  std::array<int, tile_pixels> owners{};
  std::size_t count = 0;
  for (int place = 0; place < tile_pixels; ++place) {
    const int x = column_of(place);
    const int y = row_of(place);
    if (x >= tile.width || y >= tile.height) continue;
    rays[count] =
        ray::ray_through(cast, (tile.x + x) * side + cell % side, (cast.top + tile.y + y) * side + cell / side);
    if (part != nullptr) rays[count] = part->of(rays[count]);
    if (rays[count].hits()) owners[count++] = y * tile_side + x;
  }
  kernel_(cast, voxels_, {rays.data(), count}, shots.data());
  for (std::size_t i = 0; i < count; ++i) take(owners[i], rays[i], shots[i]);
}

void PacketCaster::pass_tile(const Rect& tile, const ray::Pass& pass) const {
  const int cells = cast_->supersampling * cast_->supersampling;
  for (int cell = 0; cell < cells; ++cell) {
    shoot_cell(tile, cell, &pass.part, [&](int pixel, const ray::Ray& ray, const ray::Shot& shot) {
      const std::size_t index =
          static_cast<std::size_t>(tile.y + pixel / tile_side) * cast_->width + tile.x + pixel % tile_side;
      pass.partials[index * cells + cell] = ray::material_partial(ray, shot, 0);
    });
  }
}

void PacketCaster::cast_tile(const Rect& tile, const ray::Output& output) const {
  const ray::Cast& cast = *cast_;
  if (is_bare_plane(cast) && output.depths_mm == nullptr) return plane_kernel_(cast, voxels_, tile, output.pixels);
  const int side = cast.supersampling;
  std::array<ray::Shot, tile_pixels> sums;  // with times from the eye
  for (int cell = 0; cell < side * side; ++cell) {
    shoot_cell(tile, cell, nullptr, [&](int pixel, const ray::Ray& ray, const ray::Shot& shot) {
      sums[pixel] = {sums[pixel].color + shot.color, ray::lesser(sums[pixel].time, shot.time - ray.eye)};
    });
  }

  const float share = 1 / static_cast<float>(side * side);
  for (int y = 0; y < tile.height; ++y) {
    for (int x = 0; x < tile.width; ++x) {
      const auto& [sum, nearest] = sums[y * tile_side + x];
      const std::size_t index = static_cast<std::size_t>(tile.y + y) * cast.width + tile.x + x;
      const ray::Rgba mean{sum.r * share, sum.g * share, sum.b * share, sum.a * share};
      output.pixels[index] = ray::pack_pixel(ray::over(mean, cast.background));
      if (output.depths_mm != nullptr) output.depths_mm[index] = nearest * cast.step_mm;
    }
  }
}

}  // namespace lamina::detail
