#include <vtkActor.h>
#include <vtkCallbackCommand.h>
#include <vtkCamera.h>
#include <vtkColorTransferFunction.h>
#include <vtkContourValues.h>
#include <vtkCubeSource.h>
#include <vtkGPUVolumeRayCastMapper.h>
#include <vtkImageData.h>
#include <vtkPiecewiseFunction.h>
#include <vtkPlane.h>
#include <vtkPolyDataMapper.h>
#include <vtkProperty.h>
#include <vtkRenderWindow.h>
#include <vtkRenderer.h>
#include <vtkTransform.h>
#include <vtkUnsignedCharArray.h>
#include <vtkVolume.h>
#include <vtkVolumeProperty.h>

#include <numbers>

#include "lamina/vtk.hpp"
#include "lamina/vtk_mapper.hpp"
#include "support/support.hpp"

namespace lamina::test {
namespace {

using Picture = std::vector<unsigned char>;

// Two soft balls of different sizes, off the middle, so that any mirroring shows. It is 0 at the faces, where VTK ends
// half a voxel before Lamina.
void fill_with_balls(vtkImageData& image) {
  image.SetExtent(4, 51, 0, 39, -8, 23);
  image.SetSpacing(1, 1.25, 1.5);
  image.SetOrigin(-27.5, -24, -11);
  image.AllocateScalars(VTK_SHORT, 1);
  auto* voxels = static_cast<short*>(image.GetScalarPointer());
  for (vtkIdType i = 0; i < image.GetNumberOfPoints(); ++i) {
    const double* p = image.GetPoint(i);
    const auto ball = [&](const Vec3& centre, double radius) {
      return std::max(0.0, 1 - length(Vec3{p[0], p[1], p[2]} - centre) / radius);
    };
    voxels[i] = static_cast<short>(1000 * std::max(ball({-4, -3, 0}, 18), 0.8 * ball({12, 11, 6}, 10)));
  }
}

class VtkMapper : public testing::Test {
 protected:
  static constexpr int width = 200;
  static constexpr int height = 150;

  VtkMapper() {
    fill_with_balls(*image);
    opacity->AddPoint(100, 0);
    opacity->AddPoint(700, 0.3);
    color->AddRGBPoint(100, 0.9, 0.2, 0.1);
    color->AddRGBPoint(600, 1, 1, 0.6);
    property().SetScalarOpacity(opacity);
    property().SetColor(color);
    property().SetInterpolationTypeToLinear();
    configure([&](auto& mapper) {
      mapper.SetInputData(image);
      mapper.AutoAdjustSampleDistancesOff();
      mapper.SetSampleDistance(0.25);
    });
    renderer->AddVolume(volume);
    renderer->SetBackground(0.1, 0.2, 0.3);
    window->SetSize(width, height);
    window->SetMultiSamples(0);
    window->AddRenderer(renderer);
    camera().SetPosition(30, -40, 90);
  }

  template <class Change>
  void configure(const Change& change) {
    change(*vtk_mapper);
    change(*lamina);
  }

  Picture draw(vtkVolumeMapper* mapper) {
    volume->SetMapper(mapper);
    if (fits_clipping_range) renderer->ResetCameraClippingRange();
    window->Render();
    vtkNew<vtkUnsignedCharArray> pixels;
    window->GetPixelData(0, 0, width - 1, height - 1, /*front=*/1, pixels);
    return {pixels->GetPointer(0), pixels->GetPointer(0) + 3 * width * height};
  }

  // Also checks that the likeness is not just that of two backgrounds.
  void expect_like_vtks(double least_db = 40) {
    const Picture expected = draw(vtk_mapper);
    const Picture drawn = draw(lamina);
    EXPECT_GT(psnr_db(expected, drawn), least_db);
    volume->VisibilityOff();
    EXPECT_LT(psnr_db(expected, draw(vtk_mapper)), least_db - 8);
    volume->VisibilityOn();
  }

  void add_bar(const Vec3& centre, const Vec3& size) {
    vtkNew<vtkCubeSource> cube;
    cube->SetCenter(centre.x, centre.y, centre.z);
    cube->SetXLength(size.x);
    cube->SetYLength(size.y);
    cube->SetZLength(size.z);
    vtkNew<vtkPolyDataMapper> mapper;
    mapper->SetInputConnection(cube->GetOutputPort());
    vtkNew<vtkActor> actor;
    actor->SetMapper(mapper);
    actor->GetProperty()->SetColor(0, 1, 0);
    actor->GetProperty()->LightingOff();
    renderer->AddActor(actor);
  }

  vtkCamera& camera() { return *renderer->GetActiveCamera(); }
  vtkVolumeProperty& property() { return *volume->GetProperty(); }

  bool fits_clipping_range = true;
  vtkNew<vtkImageData> image;
  vtkNew<vtkPiecewiseFunction> opacity;
  vtkNew<vtkColorTransferFunction> color;
  vtkNew<vtkGPUVolumeRayCastMapper> vtk_mapper;
  vtkNew<VtkVolumeMapper> lamina;
  vtkNew<vtkVolume> volume;
  vtkNew<vtkRenderer> renderer;
  vtkNew<vtkRenderWindow> window;
};

TEST_F(VtkMapper, DrawsWhatVtksOwnDoesThroughEveryKindOfCamera) {
  expect_like_vtks();
  camera().SetWindowCenter(0.3, -0.2);
  camera().Roll(30);
  camera().UseHorizontalViewAngleOn();
  expect_like_vtks();
  camera().ParallelProjectionOn();
  camera().SetParallelScale(30);
  expect_like_vtks();
}

TEST_F(VtkMapper, PutsOpaqueGeometryInFrontOfTheVolumeInsideItAndBehindIt) {
  add_bar({0, -8, 35}, {60, 4, 2});
  add_bar({0, -1, 3}, {60, 5, 2});
  add_bar({0, 6, -30}, {80, 14, 2});
  for (const bool is_parallel : {false, true}) {
    camera().SetParallelProjection(is_parallel ? 1 : 0);
    camera().SetParallelScale(30);
    expect_like_vtks(38);
  }
  renderer->SetViewport(0.25, 0.2, 0.9, 1);
  vtkNew<vtkRenderer> backdrop;
  window->RemoveRenderer(renderer);
  window->AddRenderer(backdrop);
  window->AddRenderer(renderer);
  expect_like_vtks(38);
}

TEST_F(VtkMapper, LetsThroughExactlyTheLightThatTheDepthOfTheGeometryLeaves) {
  opacity->RemoveAllPoints();
  opacity->AddPoint(0, 0.05);
  color->RemoveAllPoints();
  color->AddRGBPoint(0, 1, 0, 0);
  camera().SetPosition(0, 0, 100);
  // The volume's top is at 24.25, and so 10 mm above the bar's.
  add_bar({0, 0, 13.25}, {9, 9, 2});
  for (const int samples : {0, 4}) {
    window->SetMultiSamples(samples);
    const Picture picture = draw(lamina);
    const unsigned char* middle = &picture[3 * (height / 2 * width + width / 2)];
    EXPECT_NEAR(middle[1], 255 * std::pow(0.95, 10), 1.5);
    EXPECT_NEAR(middle[0], 255 * (1 - std::pow(0.95, 10)), 1.5);
  }
}

TEST_F(VtkMapper, FollowsTheVolumesTransformAndItsCuts) {
  volume->RotateWXYZ(50, 1, 2, 0);
  volume->SetPosition(3, 0, -5);
  expect_like_vtks();
  vtkNew<vtkPlane> plane;
  plane->SetNormal(1, 0, -1);
  configure([&](auto& mapper) { mapper.AddClippingPlane(plane); });
  expect_like_vtks(36);
  configure([&](auto& mapper) {
    mapper.RemoveAllClippingPlanes();
    mapper.SetCroppingRegionPlanes(-10, 50, -50, 5, -50, 4);
    mapper.CroppingOn();
  });
  expect_like_vtks(34);
  volume->SetOrientation(0, 0, 90);
  expect_like_vtks(34);
  configure([](auto& mapper) { mapper.CroppingOff(); });
  fits_clipping_range = false;
  camera().SetClippingRange(105, 300);
  expect_like_vtks(36);
}

TEST_F(VtkMapper, TakesCurvesUnitDistancesShadingAndProjections) {
  opacity->AddPoint(100, 0, 0.3, 0.5);
  color->SetColorSpaceToHSV();
  property().SetScalarOpacityUnitDistance(2);
  expect_like_vtks();
  property().ShadeOn();
  expect_like_vtks(36);
  opacity->AddPoint(700, 1);
  configure([](auto& mapper) { mapper.SetBlendModeToMaximumIntensity(); });
  expect_like_vtks(36);
  property().GetIsoSurfaceValues()->SetValue(0, 400);
  opacity->AddPoint(300, 1);
  configure([](auto& mapper) { mapper.SetBlendModeToIsoSurface(); });
  expect_like_vtks(30);
}

TEST_F(VtkMapper, ColoursAProjectionByItsExactValueHoweverWideTheTransferFunctionIs) {
  auto* voxels = static_cast<short*>(image->GetScalarPointer());
  std::fill_n(voxels, image->GetNumberOfPoints(), 501);
  std::fill_n(voxels, image->GetNumberOfPoints() / 2, 503);
  opacity->RemoveAllPoints();
  opacity->AddPoint(0, 1);
  color->RemoveAllPoints();
  color->AddRGBPoint(-30'000, 0, 0, 1);
  color->AddRGBPoint(500, 1, 0, 0);
  color->AddRGBPoint(504, 0, 1, 0);
  color->AddRGBPoint(30'000, 0, 0, 1);
  renderer->SetBackground(0, 0, 1);
  camera().SetPosition(0, 0, 200);
  const auto expect_green_share = [&](double share) {
    const Picture picture = draw(lamina);
    const unsigned char* middle = &picture[3 * (height / 2 * width + width / 2)];
    EXPECT_NEAR(middle[0], 255 * (1 - share), 2);
    EXPECT_NEAR(middle[1], 255 * share, 2);
    EXPECT_EQ(middle[2], 0);
    // The ray of a corner misses the volume.
    EXPECT_THAT(Picture(picture.begin(), picture.begin() + 3), testing::ElementsAre(0, 0, 255));
  };
  lamina->SetBlendModeToMaximumIntensity();
  expect_green_share(0.75);
  lamina->SetBlendModeToMinimumIntensity();
  expect_green_share(0.25);
}

// VTK's own mapper ignores stereo and both transforms, so the expected pictures come from equivalent plain cameras.
TEST_F(VtkMapper, FollowsStereoAndTheCamerasOwnTransforms) {
  add_bar({0, -1, 3}, {60, 5, 2});
  fits_clipping_range = false;
  camera().SetClippingRange(10, 300);
  const auto look = [&](const Vec3& eye, double window_center = 0) {
    camera().SetPosition(eye.x, eye.y, eye.z);
    camera().SetFocalPoint(eye.x, eye.y, 0);
    camera().SetWindowCenter(window_center, 0);
  };
  // The left eye stands aside by half the angle, and both eyes see the same at the focal point.
  const double aside = 100 * std::tan(5 * std::numbers::pi / 180);
  look({-aside, 0, 100}, aside / (100 * std::tan(15 * std::numbers::pi / 180) * width / height));
  const Picture from_the_left = draw(vtk_mapper);
  look({-9, 4, 100});
  const Picture moved = draw(vtk_mapper);

  look({0, 0, 100});
  camera().SetEyeAngle(10);
  window->SetStereoTypeToLeft();
  window->StereoRenderOn();
  EXPECT_GT(psnr_db(from_the_left, draw(lamina)), 36);
  window->StereoRenderOff();
  vtkNew<vtkTransform> shift;
  shift->Translate(9, -4, 0);
  camera().SetUserViewTransform(shift);
  EXPECT_GT(psnr_db(moved, draw(lamina)), 36);
  camera().SetUserViewTransform(nullptr);
  camera().SetModelTransformMatrix(shift->GetMatrix());
  EXPECT_GT(psnr_db(moved, draw(lamina)), 36);
}

TEST_F(VtkMapper, MeasuresOpacityAndGradientsInVtksLengths) {
  image->SetSpacing(3, 3, 3);
  renderer->ResetCamera();
  vtkNew<vtkPiecewiseFunction> gradient;
  gradient->AddPoint(0, 0);
  gradient->AddPoint(300, 1);
  property().SetGradientOpacity(gradient);
  expect_like_vtks(42);
  volume->SetScale(0.1);
  renderer->ResetCamera();
  expect_like_vtks(42);
}

TEST_F(VtkMapper, KeepsAStepOfColourAndBlackPastUnclampedEnds) {
  color->RemoveAllPoints();
  color->AllowDuplicateScalarsOn();
  for (const auto& [value, red] : {std::pair{200, 1}, {400, 1}, {400, 0}, {600, 0}})
    color->AddRGBPoint(value, red, 1 - red, 0);
  color->ClampingOff();
  property().SetSpecularPower(0);
  expect_like_vtks(38);
}

TEST_F(VtkMapper, ShowsAModifiedImage) {
  const Picture before = draw(lamina);
  std::fill_n(static_cast<short*>(image->GetScalarPointer()), image->GetNumberOfPoints() / 2, 0);
  image->Modified();
  EXPECT_NE(draw(lamina), before);
  expect_like_vtks();
}

TEST_F(VtkMapper, ReportsAVtkErrorForWhatItCannotDraw) {
  std::string message;
  vtkNew<vtkCallbackCommand> listener;
  listener->SetClientData(&message);
  listener->SetCallback([](vtkObject*, unsigned long, void* into, void* words) {
    *static_cast<std::string*>(into) = static_cast<const char*>(words);
  });
  lamina->AddObserver(vtkCommand::ErrorEvent, listener);
  const auto expect_error = [&](const char* words) {
    draw(lamina);
    EXPECT_THAT(message, testing::HasSubstr(words));
    EXPECT_FALSE(lamina->GetLastReport());
  };
  // The faults add up. The mapper checks for each new fault before the earlier ones.
  lamina->SetBlendModeToAverageIntensity();
  expect_error("no average");
  lamina->SetBlendModeToIsoSurface();
  property().GetIsoSurfaceValues()->SetValue(0, 400);
  expect_error("isosurface is opaque");
  camera().ParallelProjectionOn();
  camera().SetObliqueAngles(45, 70);
  expect_error("not oblique");
  image->AllocateScalars(VTK_DOUBLE, 1);
  expect_error("1 x double");
}

TEST(VtkStacks, AreTheImagesOwnArrayWhereVtkPutsItAndChangeOnlyWithIt) {
  vtkNew<vtkImageData> image;
  fill_with_balls(*image);
  image->SetDirectionMatrix(0, -1, 0, 0.6, 0, 0.8, 0.8, 0, -0.6);
  VtkStack stacks;
  const Stack stack = stacks.of(image);
  EXPECT_EQ(stack.snapshot().slices()[1].data, image->GetScalarPointer(4, 0, -7));
  const double* last = image->GetPoint(image->GetNumberOfPoints() - 1);
  EXPECT_LT(length(stack.placement().voxel_center_mm({47, 39, 31}) - Vec3{last[0], last[1], last[2]}), 1e-9);
  EXPECT_EQ(stacks.of(image).version(), 1U);
  image->Modified();
  EXPECT_EQ(stacks.of(image).id(), stack.id());
  EXPECT_EQ(stack.version(), 2U);
  image->Initialize();
  EXPECT_EQ(stack.snapshot().value({0, 0, 0}), 0);
  EXPECT_THROW(static_cast<void>(stacks.of(image)), InvalidArgument);
}

}  // namespace
}  // namespace lamina::test
