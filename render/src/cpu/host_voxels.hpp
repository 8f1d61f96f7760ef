#pragma once

#include <cstring>
#include <type_traits>

#include "lamina/slice.hpp"

namespace lamina::detail {

/// Reads the caller's slices where they are.
template <class T>
struct HostVoxels {
  const Slice* slices = nullptr;

  [[nodiscard]] float at(int x, int y, int z) const {
    T stored;
    std::memcpy(&stored, slices[z].row(y) + x * sizeof(T), sizeof(T));
    return stored;
  }
};

/// Calls `visitor` with a zero voxel of a type that is not colour, which renderers refuse before they get here.
template <class Visitor>
decltype(auto) visit_scalar_type(VoxelType type, const Visitor& visitor) {
  return visit_voxel_type(type, [&]<class T>(T /*zero*/) {
    return visitor(std::conditional_t<std::is_arithmetic_v<T>, T, std::uint8_t>{});
  });
}

/// The same for a type that is known only at run time, which keeps the rarer paths to one copy of the code.
struct AnyHostVoxels {
  const Slice* slices = nullptr;
  VoxelType type = VoxelType::uint8;

  [[nodiscard]] float at(int x, int y, int z) const {
    return visit_scalar_type(type, [&]<class T>(T /*zero*/) { return HostVoxels<T>{slices}.at(x, y, z); });
  }
};

}  // namespace lamina::detail
