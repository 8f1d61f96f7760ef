#include "lamina/voxel.hpp"

namespace lamina {

std::string_view to_string(VoxelType type) {
  switch (type) {
    case VoxelType::uint8: return "uint8";
    case VoxelType::int8: return "int8";
    case VoxelType::uint16: return "uint16";
    case VoxelType::int16: return "int16";
    case VoxelType::float32: return "float32";
    case VoxelType::rgb8: return "rgb8";
  }
  return "unknown";
}

}  // namespace lamina
