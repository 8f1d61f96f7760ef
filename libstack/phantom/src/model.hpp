#pragma once

#include <string>
#include <vector>

#include "capsule.hpp"
#include "lamina/extent.hpp"

namespace lamina::phantom {

/// A plain union of capsules, so that a tube does not bulge where they meet.
using Shape = std::vector<Capsule>;

/// The tissue found from a depth below a part's surface on, until the next layer.
struct Layer {
  float depth_mm = 0;
  float hu = 0;
};

/// An organ or a set of bones: a smooth union of shapes.
struct Part {
  std::string name;
  std::vector<Layer> layers;
  /// Shapes that come nearer to each other than about this are joined by a fillet. Above 0.
  float blend_mm = 1;
  std::vector<Shape> shapes;
};

/// Cubic voxels on axial slices.
struct Grid {
  Extent extent;
  Vec3 origin_mm;
  double spacing_mm = 1;
};

struct Model {
  Grid grid;
  /// The width over which one tissue fades into the next, as a scanner blurs it.
  float edge_mm = 0;
  /// The noise's standard deviation.
  float noise_hu = 0;
  /// Later parts cover earlier ones.
  std::vector<Part> parts;
};

}  // namespace lamina::phantom
