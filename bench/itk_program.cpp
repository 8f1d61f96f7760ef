// lamina-bench-itk: reads a job as JSON, and answers in JSON. Its one caller is itk_peer.cpp.
//
//   {"load": FOLDER}              times ITK's usual way to read a DICOM series, and sums the values
//   {"read": FILE}                gives the geometry and the bytes of a volume as ITK reads it
//   {"compress": FOLDER, "to": FOLDER}            copies DICOM files as lossless JPEG 2000
//   {"split": FILE, "count": N, "to": FOLDER}     writes a volume's slices as N DICOM files, starting over as needed
#include "itk_compiler.hpp"
//
#include <gdcmImageChangeTransferSyntax.h>
#include <gdcmImageReader.h>
#include <gdcmImageWriter.h>
#include <itkGDCMImageIO.h>
#include <itkGDCMSeriesFileNames.h>
#include <itkImageSeriesReader.h>
#include <itkMetaDataObject.h>
#include <itkMetaImageIO.h>
#include <itkNiftiImageIO.h>
#include <itkNrrdImageIO.h>
#include <itkTIFFImageIO.h>

#include <filesystem>
#include <iostream>
#include <nlohmann/json.hpp>
#include <numeric>

#include "lamina/detail/stopwatch.hpp"

namespace lamina::bench {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

Json load_series(const std::string& folder) {
  using Image = itk::Image<short, 3>;
  const detail::Stopwatch clock;
  const auto names = itk::GDCMSeriesFileNames::New();
  names->SetDirectory(folder);
  if (names->GetSeriesUIDs().size() != 1) throw std::runtime_error("the folder does not hold exactly one DICOM series");
  const auto reader = itk::ImageSeriesReader<Image>::New();
  reader->SetImageIO(itk::GDCMImageIO::New());
  reader->SetFileNames(names->GetFileNames(names->GetSeriesUIDs().front()));
  reader->Update();
  const double ms = clock.ms();
  const short* voxels = reader->GetOutput()->GetBufferPointer();
  const std::size_t count = reader->GetOutput()->GetBufferedRegion().GetNumberOfPixels();
  return {
      {"ms", ms}, {"sum", std::accumulate(voxels, voxels + count, std::int64_t{0})}, {"version", ITK_VERSION_STRING}};
}

struct Volume {
  explicit Volume(const std::string& path) {
    for (const itk::ImageIOBase::Pointer& candidate : std::vector<itk::ImageIOBase::Pointer>{
             itk::NiftiImageIO::New(), itk::NrrdImageIO::New(), itk::MetaImageIO::New(), itk::TIFFImageIO::New()}) {
      if (!io && candidate->CanReadFile(path.c_str())) io = candidate;
    }
    if (!io) throw std::runtime_error("ITK has no reader for " + path);
    io->SetFileName(path);
    io->ReadImageInformation();
    itk::ImageIORegion all(io->GetNumberOfDimensions());
    for (unsigned axis = 0; axis < io->GetNumberOfDimensions(); ++axis) all.SetSize(axis, io->GetDimensions(axis));
    io->SetIORegion(all);
    bytes.resize(io->GetImageSizeInBytes());
    io->Read(bytes.data());
  }

  itk::ImageIOBase::Pointer io;
  std::vector<std::uint8_t> bytes;
};

Json describe(const Volume& volume) {
  const itk::ImageIOBase& io = *volume.io;
  Json json = {{"type", itk::ImageIOBase::GetComponentTypeAsString(io.GetComponentType())},
               {"components", io.GetNumberOfComponents()},
               {"bytes", volume.bytes}};
  for (unsigned axis = 0; axis < io.GetNumberOfDimensions(); ++axis) {
    json["size"].push_back(io.GetDimensions(axis));
    json["spacing"].push_back(io.GetSpacing(axis));
    json["origin"].push_back(io.GetOrigin(axis));
    json["direction"].push_back(io.GetDirection(axis));
  }
  return json;
}

void compress(const fs::path& from, const fs::path& to) {
  for (const fs::directory_entry& file : fs::directory_iterator(from)) {
    gdcm::ImageReader reader;
    reader.SetFileName(file.path().c_str());
    if (!reader.Read()) continue;
    gdcm::ImageChangeTransferSyntax change;
    change.SetTransferSyntax(gdcm::TransferSyntax::JPEG2000Lossless);
    change.SetInput(reader.GetImage());
    gdcm::ImageWriter writer;
    writer.SetFileName((to / file.path().filename()).c_str());
    writer.SetFile(reader.GetFile());
    if (!change.Change()) throw std::runtime_error("GDCM cannot compress " + file.path().string());
    writer.SetImage(change.GetOutput());
    if (!writer.Write()) throw std::runtime_error("GDCM cannot write to " + to.string());
  }
}

void split(const Volume& volume, int count, const fs::path& to) {
  const itk::ImageIOBase& from = *volume.io;
  for (int z = 0; z < count; ++z) {
    const auto io = itk::GDCMImageIO::New();
    io->KeepOriginalUIDOn();
    io->SetNumberOfDimensions(3);
    io->SetComponentType(from.GetComponentType());
    for (unsigned axis = 0; axis < 3; ++axis) {
      io->SetDimensions(axis, axis < 2 ? from.GetDimensions(axis) : 1);
      io->SetSpacing(axis, from.GetSpacing(axis));
      io->SetOrigin(axis, axis < 2 ? 0 : z * from.GetSpacing(axis));
    }
    for (const auto& [tag, value] : std::map<std::string, std::string>{{"0008|0016", "1.2.840.10008.5.1.4.1.1.2"},
                                                                       {"0008|0018", "2.25.3" + std::to_string(z)},
                                                                       {"0008|0060", "CT"},
                                                                       {"0020|000d", "2.25.1"},
                                                                       {"0020|000e", "2.25.2"}}) {
      itk::EncapsulateMetaData(io->GetMetaDataDictionary(), tag, value);
    }
    io->SetFileName((to / std::to_string(z)).string());
    io->Write(&volume.bytes[z % from.GetDimensions(2) * (volume.bytes.size() / from.GetDimensions(2))]);
  }
}

Json answer(const Json& job) {
  if (job.contains("load")) return load_series(job["load"]);
  if (job.contains("read")) return describe(Volume(job["read"].get<std::string>()));
  const std::string to = job.at("to");
  job.contains("compress") ? compress(job["compress"].get<std::string>(), to)
                           : split(Volume(job.at("split").get<std::string>()), job.at("count"), to);
  return true;
}

}  // namespace
}  // namespace lamina::bench

int main() {
  try {
    std::cout << lamina::bench::answer(nlohmann::json::parse(std::cin)) << std::flush;
    return std::cout ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
