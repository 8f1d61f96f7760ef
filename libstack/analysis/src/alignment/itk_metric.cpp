// The only file that includes ITK's registration framework, which takes long to compile.

#include <itkMattesMutualInformationImageToImageMetricv4.h>
#include <itkVersorRigid3DTransform.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <mutex>

#include "alignment/metric.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/error.hpp"

namespace lamina::detail::alignment {
namespace {

using ItkImage = itk::Image<float, 3>;
using ItkPoint = ItkImage::PointType;
using DefaultTraits = itk::DefaultImageToImageMetricTraitsv4<ItkImage, ItkImage, ItkImage>;

// NOLINTBEGIN(readability-identifier-naming, *-virtual-class-destructor): ITK calls these by its own names.

// Gradients come from central differences. This takes the place of the Gaussian filters, which would only be compiled.
struct NoGradientFilter : DefaultTraits::FixedImageGradientFilterType {
  using Pointer = itk::SmartPointer<NoGradientFilter>;
  itkFactorylessNewMacro(NoGradientFilter) void SetSigma(double /*sigma*/) {}
  void SetNormalizeAcrossScale(bool /*on*/) {}
  void SetUseImageDirection(bool /*on*/) {}
};

struct MetricTraits : DefaultTraits {
  using DefaultFixedImageGradientFilter = NoGradientFilter;
  using DefaultMovingImageGradientFilter = NoGradientFilter;
};

// Does the work of a mask, which would need ITK's spatial objects.
struct UsableInterpolator : itk::LinearInterpolateImageFunction<ItkImage> {
  using Pointer = itk::SmartPointer<UsableInterpolator>;
  itkFactorylessNewMacro(UsableInterpolator) using LinearInterpolateImageFunction::IsInsideBuffer;
  bool IsInsideBuffer(const ItkPoint& point) const override {
    ItkImage::IndexType voxel;
    return m_Image->TransformPhysicalPointToIndex(point, voxel) && is_usable[m_Image->ComputeOffset(voxel)] != 0;
  }
  std::span<const std::uint8_t> is_usable;
};

// With one work unit ITK works on the calling thread, and adds in one order. Its global settings stay as they are.
struct SerialMattes
    : itk::MattesMutualInformationImageToImageMetricv4<ItkImage, ItkImage, ItkImage, double, MetricTraits> {
  using Pointer = itk::SmartPointer<SerialMattes>;
  itkFactorylessNewMacro(SerialMattes) SerialMattes() {
    m_SparseGetValueAndDerivativeThreader->SetNumberOfWorkUnits(1);
  }
};

// NOLINTEND(readability-identifier-naming, *-virtual-class-destructor)

ItkPoint itk_point(const Vec3& point) { return ItkPoint(std::array{point.x, point.y, point.z}.data()); }

// Borrows the values.
ItkImage::Pointer itk_image(const LevelImage& level) {
  const Geometry& geometry = level.placement.geometry();
  const auto [width, height, depth] = level.placement.extent();
  const std::array counts{width, height, depth};
  const std::array axes{geometry.x_axis, geometry.y_axis, geometry.z_axis.value()};
  ItkImage::SizeType size;
  ItkImage::DirectionType direction;
  for (unsigned column = 0; column < 3; ++column) {
    size[column] = counts[column];
    for (unsigned row = 0; row < 3; ++row) direction(row, column) = itk_point(axes[column])[row];
  }
  const auto image = ItkImage::New();
  image->SetRegions(size);
  image->SetOrigin(itk_point(geometry.origin_mm));
  image->SetSpacing(itk_point(geometry.spacing_mm).GetVectorFromOrigin());
  image->SetDirection(direction);
  // NOLINTNEXTLINE(*-const-cast): the metric only reads them.
  image->GetPixelContainer()->SetImportPointer(const_cast<float*>(level.values.data()), level.values.size());
  return image;
}

using ItkTransform = itk::VersorRigid3DTransform<double>;

MetricValue evaluate(const SerialMattes& metric, ItkTransform& transform, const Pose& pose, bool with_gradient) {
  ItkTransform::ParametersType parameters(6);
  for (unsigned i = 0; i < 3; ++i) {
    parameters[i] = itk_point(pose.versor)[i];
    parameters[3 + i] = itk_point(pose.translation_mm)[i];
  }
  transform.SetCenter(itk_point(pose.pivot_mm));
  transform.SetParameters(parameters);
  MetricValue result;
  try {
    if (with_gradient) {
      SerialMattes::DerivativeType derivative;
      metric.GetDerivative(derivative);
      std::copy_n(derivative.begin(), result.gradient.size(), result.gradient.begin());
    }
    result.information = -(with_gradient ? metric.GetCurrentValue() : metric.GetValue());
  } catch (const itk::ExceptionObject& error) {
    if (metric.GetNumberOfValidPoints() == 0) return {};
    throw Error(text("ITK could not compare the stacks: ", quoted_text(error.GetDescription())));
  }
  result.samples = metric.GetNumberOfValidPoints();
  return result;
}

}  // namespace

void check_has_metric() {}

Metric mattes_metric(const LevelImage& sampled, const LevelImage& interpolated, std::span<const Vec3> samples_mm,
                     int bins) {
  // ITK makes its factories and other globals on first use, with no lock.
  static std::once_flag first_use;
  std::call_once(first_use, [] { static_cast<void>(SerialMattes::New()); });

  const auto points = SerialMattes::VirtualPointSetType::New();
  for (std::size_t i = 0; i < samples_mm.size(); ++i) points->SetPoint(i, itk_point(samples_mm[i]));
  const auto interpolator = UsableInterpolator::New();
  interpolator->is_usable = interpolated.is_usable;
  const auto transform = ItkTransform::New();

  const auto metric = SerialMattes::New();
  metric->SetFixedImage(itk_image(sampled));
  metric->SetMovingImage(itk_image(interpolated));
  metric->SetMovingInterpolator(interpolator);
  metric->SetMovingTransform(transform);
  metric->SetVirtualSampledPointSet(points);
  metric->SetUseSampledPointSet(true);
  metric->SetUseVirtualSampledPointSet(true);
  metric->SetUseFixedImageGradientFilter(false);
  metric->SetUseMovingImageGradientFilter(false);
  metric->SetNumberOfHistogramBins(bins);
  metric->Initialize();
  return [metric, transform](const Pose& pose, bool with_gradient) {
    return evaluate(*metric, *transform, pose, with_gradient);
  };
}

}  // namespace lamina::detail::alignment
