// An ordinary VTK program, in which one line is Lamina's.
#include <vtkCamera.h>
#include <vtkImageData.h>
#include <vtkPiecewiseFunction.h>
#include <vtkRenderWindow.h>
#include <vtkRenderer.h>
#include <vtkUnsignedCharArray.h>
#include <vtkVolume.h>
#include <vtkVolumeProperty.h>

#include <algorithm>
#include <cstdio>
#include <lamina/vtk_mapper.hpp>

int main() {
  vtkNew<vtkImageData> image;
  image->SetDimensions(32, 32, 8);
  image->AllocateScalars(VTK_SHORT, 1);
  std::fill_n(static_cast<short*>(image->GetScalarPointer()), image->GetNumberOfPoints(), 100);

  vtkNew<lamina::VtkVolumeMapper> mapper;  // was vtkGPUVolumeRayCastMapper
  mapper->SetInputData(image);

  vtkNew<vtkPiecewiseFunction> opacity;
  vtkNew<vtkPiecewiseFunction> grey;
  opacity->AddPoint(0, 0.1);
  grey->AddPoint(0, 1);
  vtkNew<vtkVolume> volume;
  volume->SetMapper(mapper);
  volume->GetProperty()->SetScalarOpacity(opacity);
  volume->GetProperty()->SetColor(grey);

  vtkNew<vtkRenderer> renderer;
  renderer->AddVolume(volume);
  vtkNew<vtkRenderWindow> window;
  window->AddRenderer(renderer);
  window->SetSize(101, 101);
  window->Render();

  vtkNew<vtkUnsignedCharArray> middle;
  window->GetPixelData(50, 50, 50, 50, /*front=*/1, middle);
  std::printf("8 mm of white mist: grey %d\n", middle->GetValue(0));
}
