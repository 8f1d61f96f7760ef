#pragma once

#include "lamina/lights.hpp"
#include "ray/maths.hpp"

// The light of a frame that has lamps. Directions are unit vectors along the camera's right, down and forward.
namespace lamina::ray {

inline constexpr int max_lamps = static_cast<int>(max_lights);

struct Lamp {
  Float3 direction{0, 0, -1};
  /// What a white, matt surface that faces it gives back, in linear light.
  Float3 light;
  /// The sine of its angular radius, which softens its shadows.
  float size = 0;
};

/// The cells of a light volume, on the main stack's grid. They are about as long along each axis of the patient.
struct LightGrid {
  /// The middle of the first cell.
  Float3 origin;
  Float3 cells_per_unit;
  /// At least 2 along each axis.
  Int3 count;
  /// A cell's side, in steps.
  float side_steps = 1;

  [[nodiscard]] LAMINA_HD int total() const { return count.x * count.y * count.z; }
};

struct Illumination {
  /// Unused ones give no light. The first is the key light.
  Lamp lamps[max_lamps];
  /// The columns of the matrix that takes a step on the grid to its direction.
  Float3 to_camera[3];
  /// The height and the exponent of Blinn-Phong's highlight.
  float shine = 0;
  float sharpness = 1;

  // For rays that are lit at each sample.
  float ambient = 0;
  /// Their colours stay in linear light, as the denoiser's guide needs.
  bool is_linear = false;
  LightGrid grid;
  /// The light volume, or null. A cell's word has the bytes of its own ambient light and key light, and then those of
  /// the next cell along x, which halves the loads of an interpolation.
  const std::uint32_t* cells = nullptr;

  // For paths.
  /// The light from all around runs from the floor's to the ceiling's.
  Float3 floor;
  Float3 ceiling;
  /// The number of each pixel's first path.
  std::uint32_t first_path = 0;
  int bounces = 1;
  /// Rays after the first take steps this many times as long.
  float secondary_step = 1;
  /// They start this many steps above a surface.
  float surface_offset = 1;
};

}  // namespace lamina::ray
