#include <vtkCellArray.h>
#include <vtkDecimatePro.h>
#include <vtkFloatArray.h>
#include <vtkFlyingEdges3D.h>
#include <vtkIdList.h>
#include <vtkImageData.h>
#include <vtkNew.h>
#include <vtkPointData.h>
#include <vtkPolyData.h>
#include <vtkUnsignedCharArray.h>
#include <vtkWindowedSincPolyDataFilter.h>

#include <algorithm>
#include <cmath>

#include "lamina/detail/text.hpp"
#include "surfaces/filters.hpp"

namespace lamina::detail {
namespace {

std::vector<std::array<float, 3>> points_of(vtkPolyData& data) {
  std::vector<std::array<float, 3>> points(data.GetNumberOfPoints());
  if (points.empty()) return points;
  // The filters keep the precision of their input, which is float.
  vtkFloatArray* coordinates = vtkFloatArray::SafeDownCast(data.GetPoints()->GetData());
  for (vtkIdType i = 0; i < data.GetNumberOfPoints(); ++i) coordinates->GetTypedTuple(i, points[i].data());
  return points;
}

Mesh mesh_of(vtkPolyData& data) {
  if (data.GetNumberOfPoints() > UINT32_MAX) throw Unsupported(text("a surface has over ", UINT32_MAX, " points"));
  Mesh mesh{.points_mm = points_of(data)};
  mesh.triangles.resize(data.GetNumberOfPolys());
  const vtkNew<vtkIdList> scratch;
  for (vtkIdType i = 0; auto& triangle : mesh.triangles) {
    data.GetPolys()->GetCellAtId(i++, scratch);
    std::copy_n(scratch->begin(), 3, triangle.begin());
  }
  return mesh;
}

// Each point lies on the line between a voxel inside and one outside. Keeping it between their centres stops smoothing
// from shrinking a thin vessel to nothing. Sideways, a point may move by one voxel.
void keep_between_voxels(std::array<float, 3>& point, const std::array<float, 3>& smoothed) {
  constexpr float margin = 0.1F;
  for (int axis = 0; axis < 3; ++axis) {
    const float voxel = std::floor(point[axis]);
    point[axis] = point[axis] == voxel ? std::clamp(smoothed[axis], voxel - 1, voxel + 1)
                                       : std::clamp(smoothed[axis], std::min(point[axis], voxel + margin),
                                                    std::max(point[axis], voxel + 1 - margin));
  }
}

template <class Array, class Number>
Mesh contour_as(std::span<Number> field, Extent extent, double level, double smoothing) {
  const vtkNew<Array> values;
  constexpr int caller_owns_memory = 1;
  values->SetArray(field.data(), std::ssize(field), caller_owns_memory);
  const vtkNew<vtkImageData> image;
  image->SetDimensions(extent.width, extent.height, extent.depth);
  image->GetPointData()->SetScalars(values);

  const vtkNew<vtkFlyingEdges3D> edges;
  edges->SetInputData(image);
  edges->SetValue(0, level);
  edges->ComputeNormalsOff();
  edges->ComputeScalarsOff();
  edges->Update();
  Mesh mesh = mesh_of(*edges->GetOutput());
  if (smoothing == 0 || mesh.triangles.empty()) return mesh;

  // The scale of `smoothing` is 3D Slicer's.
  const vtkNew<vtkWindowedSincPolyDataFilter> sinc;
  sinc->SetInputData(edges->GetOutput());
  sinc->SetPassBand(std::pow(10, -4 * smoothing));
  sinc->SetNumberOfIterations(20 + static_cast<int>(40 * smoothing));
  sinc->NonManifoldSmoothingOn();
  sinc->NormalizeCoordinatesOn();
  sinc->Update();
  const std::vector<std::array<float, 3>> smoothed = points_of(*sinc->GetOutput());
  for (std::size_t i = 0; i < smoothed.size(); ++i) keep_between_voxels(mesh.points_mm[i], smoothed[i]);
  return mesh;
}

}  // namespace

Mesh contour(std::span<std::uint8_t> field, Extent extent, double level, double smoothing) {
  return contour_as<vtkUnsignedCharArray>(field, extent, level, smoothing);
}

Mesh contour(std::span<float> field, Extent extent, double level, double smoothing) {
  return contour_as<vtkFloatArray>(field, extent, level, smoothing);
}

void decimate(Mesh& mesh, double share) {
  const vtkNew<vtkPoints> points;
  for (const std::array<float, 3>& point : mesh.points_mm) points->InsertNextPoint(point.data());
  const vtkNew<vtkCellArray> triangles;
  for (const auto& [a, b, c] : mesh.triangles) triangles->InsertNextCell({a, b, c});
  const vtkNew<vtkPolyData> data;
  data->SetPoints(points);
  data->SetPolys(triangles);

  // Quadric decimation gives nicer triangles, but can tear a surface or join its sheets.
  const vtkNew<vtkDecimatePro> decimation;
  decimation->SetInputData(data);
  decimation->SetTargetReduction(share);
  decimation->PreserveTopologyOn();
  decimation->SplittingOff();
  decimation->BoundaryVertexDeletionOff();
  decimation->SetFeatureAngle(60);
  decimation->Update();
  Mesh fewer = mesh_of(*decimation->GetOutput());
  mesh.points_mm = std::move(fewer.points_mm);
  mesh.triangles = std::move(fewer.triangles);
}

void check_has_filters() {}

}  // namespace lamina::detail
