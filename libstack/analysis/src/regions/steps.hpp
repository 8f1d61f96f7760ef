// The steps that draw a region.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "lamina/region.hpp"

namespace lamina::detail {

/// A byte for each voxel of a box, addressed by the indices of the whole scan. It does not own the bytes.
struct BoxBytes {
  Box box;
  std::uint8_t* bytes = nullptr;

  [[nodiscard]] int end_x() const { return box.first.x + box.extent.width; }
  [[nodiscard]] int end_y() const { return box.first.y + box.extent.height; }
  [[nodiscard]] int end_z() const { return box.first.z + box.extent.depth; }
  [[nodiscard]] bool contains(Index voxel) const {
    return voxel.x >= box.first.x && voxel.x < end_x() && voxel.y >= box.first.y && voxel.y < end_y() &&
           voxel.z >= box.first.z && voxel.z < end_z();
  }
  [[nodiscard]] std::ptrdiff_t offset_of(Index voxel) const {
    const std::ptrdiff_t row = std::ptrdiff_t{voxel.z - box.first.z} * box.extent.height + (voxel.y - box.first.y);
    return row * box.extent.width + (voxel.x - box.first.x);
  }
  [[nodiscard]] std::uint8_t* at(Index voxel) const { return bytes + offset_of(voxel); }
};

struct GrowthReport {
  std::optional<double> threshold;
  std::vector<std::string> warnings;
};

/// Sets the growth's voxels to 1. `region` must hold the box around the sphere. Throws `Cancelled`.
[[nodiscard]] GrowthReport grow(const Snapshot& scan, const Growth& growth, const BoxBytes& region,
                                const std::stop_token& stop);

/// Holds every voxel that the stroke may touch.
[[nodiscard]] Box box_of_stroke(const Placement& grid, const Stroke& stroke);
/// Sets the stroke's voxels to 1 or 0, where `region` holds them. Throws `Cancelled`.
void paint(const Placement& grid, const Stroke& stroke, const BoxBytes& region, const std::stop_token& stop);

}  // namespace lamina::detail
