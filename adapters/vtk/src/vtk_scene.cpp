#include <vtkCamera.h>
#include <vtkColorTransferFunction.h>
#include <vtkMatrix4x4.h>
#include <vtkPiecewiseFunction.h>
#include <vtkVolumeProperty.h>

#include <algorithm>
#include <numbers>

#include "lamina/vtk.hpp"

namespace lamina {
namespace {

// A node is its value, its outputs, and the midpoint and sharpness of the segment after it.
template <std::size_t Numbers, class Function>
std::vector<double> values_to_sample(Function& function, bool is_linear_space) {
  const int count = function.GetSize();
  const int pieces_of_curve = std::clamp(static_cast<int>(max_transfer_points - 4) / std::max(count, 1), 1, 32);
  std::vector<double> values;
  std::array<double, Numbers> node{};
  for (int i = 0; i < count; ++i) {
    const std::array<double, Numbers> last = node;
    function.GetNodeValue(i, node.data());
    const bool is_curve = i > 0 && (!is_linear_space || last[Numbers - 2] != 0.5 || last[Numbers - 1] != 0);
    for (int piece = 1; is_curve && piece < pieces_of_curve; ++piece)
      values.push_back(std::lerp(last[0], node[0], 1.0 * piece / pieces_of_curve));
    values.push_back(node[0]);
  }
  return values;
}

std::vector<OpacityPoint> points_of(vtkPiecewiseFunction& function) {
  std::vector<OpacityPoint> points;
  int next_node = 0;
  for (const double value : values_to_sample<4>(function, true)) {
    // Two nodes at one value make a step, of which GetValue knows only one side.
    std::array<double, 4> node{};
    function.GetNodeValue(next_node, node.data());
    next_node += node[0] == value ? 1 : 0;
    points.push_back({value, std::clamp(node[0] == value ? node[1] : function.GetValue(value), 0.0, 1.0)});
  }
  if (points.empty()) return {{0, 0}};
  if (function.GetClamping() == 0) {
    points.insert(points.begin(), {points.front().value, 0});
    points.push_back({points.back().value, 0});
  }
  return points;
}

std::vector<ColorPoint> colors_of(vtkVolumeProperty& property) {
  std::vector<ColorPoint> points;
  if (property.GetColorChannels() == 1) {
    for (const auto& [value, gray] : points_of(*property.GetGrayTransferFunction()))
      points.push_back({value, {gray, gray, gray}});
    return points;
  }
  vtkColorTransferFunction& function = *property.GetRGBTransferFunction();
  const bool is_linear = function.GetColorSpace() == VTK_CTF_RGB && function.GetScale() == VTK_CTF_LINEAR;
  for (const double value : values_to_sample<6>(function, is_linear)) {
    std::array<double, 3> rgb{};
    function.GetColor(value, rgb.data());
    for (double& channel : rgb) channel = std::clamp(channel, 0.0, 1.0);
    points.push_back({value, {rgb[0], rgb[1], rgb[2]}});
  }
  return points.empty() ? std::vector<ColorPoint>{{}} : points;
}

// The projection matrix has all of VTK's ways to say this: horizontal angles, window centres and tiles.
Camera camera_of(vtkCamera& own, Size size) {
  const auto vec = [](const double* xyz) { return Vec3{xyz[0], xyz[1], xyz[2]}; };
  const vtkMatrix4x4& matrix = *own.GetProjectionTransformMatrix(1.0 * size.width / size.height, -1, 1);
  Camera camera{.direction = vec(own.GetDirectionOfProjection()),
                .up = vec(own.GetViewUp()),
                .target_mm = vec(own.GetFocalPoint()),
                .distance_mm = own.GetDistance()};
  if (own.GetParallelProjection() != 0) {
    camera.projection = Projection::orthographic;
    camera.height_mm = 2 / matrix.GetElement(1, 1);
    // Parallel rays may begin behind VTK's camera.
    *camera.distance_mm -= std::min(0.0, own.GetClippingRange()[0]);
  } else {
    camera.field_of_view_deg = std::atan(1 / matrix.GetElement(1, 1)) * 360 / std::numbers::pi;
  }
  camera.shift_right = (matrix.GetElement(0, 3) - matrix.GetElement(0, 2)) / 2;
  camera.shift_up = (matrix.GetElement(1, 3) - matrix.GetElement(1, 2)) / 2;
  return camera;
}

}  // namespace

Scene scene_from_vtk(vtkCamera* camera, vtkVolumeProperty* property, Size size) {
  if (camera == nullptr || property == nullptr) throw InvalidArgument("a scene needs a VTK camera and a property");
  validate({.size = size});
  Scene scene{.size = size,
              .camera = camera_of(*camera, size),
              .transfer_function = {points_of(*property->GetScalarOpacity()), colors_of(*property),
                                    property->GetScalarOpacityUnitDistance()},
              .lighting = {property->GetShade() != 0, property->GetAmbient(), property->GetDiffuse(),
                           property->GetSpecular(), property->GetSpecularPower()},
              .background = std::nullopt};
  if (property->HasGradientOpacity() && property->GetDisableGradientOpacity() == 0) {
    // VTK makes a function of all ones when it is first asked for one, which would only slow the picture down.
    const std::vector<OpacityPoint> points = points_of(*property->GetGradientOpacity());
    if (std::ranges::any_of(points, [](const OpacityPoint& point) { return point.opacity < 1; }))
      scene.transfer_function.gradient_opacity = points;
  }
  return scene;
}

}  // namespace lamina
