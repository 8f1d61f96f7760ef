// Replaces vtk_filters.cpp in a build without VTK.

#include "surfaces/filters.hpp"

namespace lamina::detail {
namespace {

[[noreturn]] void refuse_surfaces() {
  throw Unsupported("this Lamina makes no surfaces; install VTK 9 (libvtk9-dev or vtk-base), and build it again");
}

}  // namespace

Mesh contour(std::span<std::uint8_t> /*field*/, Extent /*extent*/, double /*level*/, double /*smoothing*/) {
  refuse_surfaces();
}
Mesh contour(std::span<float> /*field*/, Extent /*extent*/, double /*level*/, double /*smoothing*/) {
  refuse_surfaces();
}
void decimate(Mesh& /*mesh*/, double /*share*/) { refuse_surfaces(); }
void check_has_filters() { refuse_surfaces(); }

}  // namespace lamina::detail
