// Draws the output of an ITK filter in place, and again after the filter has run with another setting.
#include <itkThresholdImageFilter.h>

#include <cstdio>
#include <lamina/itk.hpp>
#include <lamina/lamina.hpp>
#include <lamina/phantom.hpp>

int main() {
  using Image = itk::Image<short, 3>;
  const auto filter = itk::ThresholdImageFilter<Image>::New();
  filter->SetInput(lamina::to_itk_image<short>(lamina::make_phantom()));
  filter->SetOutsideValue(-1000);

  // The window shows 0 to 255 HU as those greys.
  const lamina::Scene scene{.mode = lamina::Mode::mip, .size = {128, 128}, .window = lamina::Window{255, 127.5}};
  const lamina::Renderer renderer;
  lamina::ItkStack<Image> output(filter->GetOutput());
  for (const short limit : {short{3000}, short{-500}}) {
    filter->ThresholdAbove(limit);
    filter->Update();
    const lamina::Frame frame = renderer.render(output.current(), scene);  // notices that the filter has run
    std::printf("up to %d HU: grey %d\n", limit, frame.pixels()[4 * (64 * 128 + 64)]);
  }
}
