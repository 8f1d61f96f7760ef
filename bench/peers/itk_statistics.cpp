#include "itk_compiler.hpp"
//
#include <itkImageFileReader.h>
#include <itkLabelStatisticsImageFilter.h>
#include <itkMetaImageIO.h>

#include "itk_statistics.hpp"
#include "lamina/detail/stopwatch.hpp"

namespace lamina::bench {
namespace {

template <class Pixel>
auto read_metaimage(const std::string& path) {
  const auto reader = itk::ImageFileReader<itk::Image<Pixel, 3>>::New();
  reader->SetImageIO(itk::MetaImageIO::New());
  reader->SetFileName(path);
  reader->Update();
  return typename itk::Image<Pixel, 3>::Pointer(reader->GetOutput());
}

}  // namespace

nlohmann::json time_itk_statistics(const nlohmann::json& job) {
  itk::MultiThreaderBase::SetGlobalDefaultNumberOfThreads(job.at("threads"));
  const auto scan = read_metaimage<short>(job.at("measure"));
  const auto labels = read_metaimage<short>(job.at("labels"));
  const auto run = [&] {
    auto filter = itk::LabelStatisticsImageFilter<itk::Image<short, 3>, itk::Image<short, 3>>::New();
    filter->SetInput(scan);
    filter->SetLabelInput(labels);
    filter->Update();
    return filter;
  };
  run();
  const detail::Stopwatch clock;
  const auto filter = run();
  nlohmann::json answer = {{"ms", clock.ms()}, {"version", ITK_VERSION_STRING}};
  for (const short label : filter->GetValidLabelValues()) {
    answer["labels"][std::to_string(label)] = {filter->GetCount(label), filter->GetMean(label), filter->GetSigma(label),
                                               filter->GetMinimum(label), filter->GetMaximum(label)};
  }
  return answer;
}

}  // namespace lamina::bench
