#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace lamina {

/// How a voxel is stored, in the host's byte order.
enum class VoxelType : std::uint8_t { uint8, int8, uint16, int16, float32, rgb8 };

/// One `VoxelType::rgb8` voxel: three bytes with no padding.
struct Rgb8 {
  std::uint8_t r = 0;
  std::uint8_t g = 0;
  std::uint8_t b = 0;

  bool operator==(const Rgb8&) const = default;
};

/// The enumerator's name, such as "int16".
[[nodiscard]] std::string_view to_string(VoxelType type);

/// Calls `visitor` with a zero voxel of the C++ type that `type` stands for, and returns its result.
template <class Visitor>
constexpr decltype(auto) visit_voxel_type(VoxelType type, Visitor&& visitor) {
  switch (type) {
    case VoxelType::uint8: return visitor(std::uint8_t{});
    case VoxelType::int8: return visitor(std::int8_t{});
    case VoxelType::uint16: return visitor(std::uint16_t{});
    case VoxelType::int16: return visitor(std::int16_t{});
    case VoxelType::float32: return visitor(float{});
    case VoxelType::rgb8: break;
  }
  return visitor(Rgb8{});
}

/// The `VoxelType` of a C++ type. Does not compile for a type that is no voxel.
template <class T>
constexpr VoxelType voxel_type_of() {
  using Voxel = std::remove_cv_t<T>;
  if constexpr (std::is_same_v<Voxel, std::uint8_t>) {
    return VoxelType::uint8;
  } else if constexpr (std::is_same_v<Voxel, std::int8_t>) {
    return VoxelType::int8;
  } else if constexpr (std::is_same_v<Voxel, std::uint16_t>) {
    return VoxelType::uint16;
  } else if constexpr (std::is_same_v<Voxel, std::int16_t>) {
    return VoxelType::int16;
  } else if constexpr (std::is_same_v<Voxel, float>) {
    return VoxelType::float32;
  } else {
    static_assert(std::is_same_v<Voxel, Rgb8>, "a voxel is an 8- or 16-bit integer, a float or an Rgb8");
    return VoxelType::rgb8;
  }
}

/// The bytes that one voxel takes in a slice.
constexpr std::size_t voxel_bytes(VoxelType type) {
  return visit_voxel_type(type, [](auto voxel) { return sizeof voxel; });
}

/// Turns a stored number into a value in the stack's unit. Colour voxels ignore it.
struct Rescale {
  double slope = 1;  ///< Finite; may be negative or zero.
  double intercept = 0;

  [[nodiscard]] constexpr double apply(double stored) const { return stored * slope + intercept; }
  bool operator==(const Rescale&) const = default;
};

}  // namespace lamina
