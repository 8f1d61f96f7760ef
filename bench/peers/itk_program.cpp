// lamina-bench-itk: reads a job as JSON, and answers in JSON. Its one caller is itk_peer.cpp.
//
//   {"load": PATH, "to": FOLDER}  times ITK's usual way to read a DICOM folder, a .nii.gz, or a .zip of DICOM files,
//                                 which it first unpacks to FOLDER; and sums the values
//   {"read": FILE}                gives the geometry and the bytes of a volume as ITK reads it
//   {"resample": FILE, ...}       times ResampleImageFilter; see itk_resample.hpp
//   {"measure": FILE, ...}        times LabelStatisticsImageFilter; see itk_statistics.hpp
//   {"transcode": FOLDER, "syntax": UID, "to": FOLDER}   copies DICOM files in another transfer syntax
//   {"encode": FILE, "syntax": UID}               gives the pixels of a DICOM file, compressed
//   {"split": FILE, "count": N, "to": FOLDER}     writes a volume's slices as N DICOM files, starting over as needed
#include "itk_compiler.hpp"
//
#include <gdcmImageChangeTransferSyntax.h>
#include <gdcmImageReader.h>
#include <gdcmImageWriter.h>
#include <gdcmSequenceOfFragments.h>
#include <itkGDCMImageIO.h>
#include <itkGDCMSeriesFileNames.h>
#include <itkImageSeriesReader.h>
#include <itkMetaDataObject.h>
#include <itkMetaImageIO.h>
#include <itkNiftiImageIO.h>
#include <itkNrrdImageIO.h>
#include <itkTIFFImageIO.h>
#include <zip.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <numeric>
#include <sstream>

#include "itk_resample.hpp"
#include "itk_statistics.hpp"
#include "lamina/detail/stopwatch.hpp"

namespace lamina::bench {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

using Image = itk::Image<short, 3>;

Image::Pointer read_series(const std::string& folder) {
  const auto names = itk::GDCMSeriesFileNames::New();
  names->SetDirectory(folder);
  if (names->GetSeriesUIDs().size() != 1) throw std::runtime_error("the folder does not hold exactly one DICOM series");
  const auto reader = itk::ImageSeriesReader<Image>::New();
  reader->SetImageIO(itk::GDCMImageIO::New());
  reader->SetFileNames(names->GetFileNames(names->GetSeriesUIDs().front()));
  reader->Update();
  return reader->GetOutput();
}

Image::Pointer read_nifti(const std::string& file) {
  const auto reader = itk::ImageFileReader<Image>::New();
  reader->SetImageIO(itk::NiftiImageIO::New());
  reader->SetFileName(file);
  reader->Update();
  return reader->GetOutput();
}

// ITK reads no archives. Returns `to`.
std::string unzip(const std::string& path, const fs::path& to) {
  const std::unique_ptr<zip_t, decltype(&zip_discard)> archive(zip_open(path.c_str(), ZIP_RDONLY, nullptr),
                                                               zip_discard);
  if (!archive) throw std::runtime_error("libzip cannot open " + path);
  std::vector<char> buffer(1U << 20U);
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive.get(), 0); ++index) {
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(zip_fopen_index(archive.get(), index, 0),
                                                                    zip_fclose);
    std::ofstream file(to / std::to_string(index), std::ios::binary);
    zip_int64_t count = -1;
    while (member && (count = zip_fread(member.get(), buffer.data(), buffer.size())) > 0)
      file.write(buffer.data(), count);
    if (count < 0 || !file.flush()) throw std::runtime_error("cannot unpack " + path);
  }
  return to;
}

Json time_loading(const std::string& path, const fs::path& scratch) {
  const detail::Stopwatch clock;
  const Image::Pointer image = fs::is_directory(path)   ? read_series(path)
                               : path.ends_with(".zip") ? read_series(unzip(path, scratch))
                                                        : read_nifti(path);
  const double ms = clock.ms();
  const short* voxels = image->GetBufferPointer();
  const std::size_t count = image->GetBufferedRegion().GetNumberOfPixels();
  return {
      {"ms", ms}, {"sum", std::accumulate(voxels, voxels + count, std::int64_t{0})}, {"version", ITK_VERSION_STRING}};
}

struct ItkVolume {
  explicit ItkVolume(const std::string& path) {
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

Json describe(const ItkVolume& volume) {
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

Json encode(const std::string& file, const std::string& syntax) {
  gdcm::ImageReader reader;
  reader.SetFileName(file.c_str());
  if (!reader.Read()) throw std::runtime_error("GDCM cannot read " + file);
  gdcm::ImageChangeTransferSyntax change;
  change.SetTransferSyntax(gdcm::TransferSyntax::GetTSType(syntax.c_str()));
  change.SetInput(reader.GetImage());
  if (!change.Change()) throw std::runtime_error("GDCM cannot write the transfer syntax " + syntax);
  std::ostringstream stream;
  change.GetOutput().GetDataElement().GetSequenceOfFragments()->WriteBuffer(stream);
  const std::string bytes = stream.str();
  return std::vector<std::uint8_t>(bytes.begin(), bytes.end());
}

void transcode(const fs::path& from, const std::string& syntax, const fs::path& to) {
  for (const fs::directory_entry& file : fs::directory_iterator(from)) {
    gdcm::ImageReader reader;
    reader.SetFileName(file.path().c_str());
    if (!reader.Read()) continue;
    gdcm::ImageChangeTransferSyntax change;
    change.SetTransferSyntax(gdcm::TransferSyntax::GetTSType(syntax.c_str()));
    change.SetInput(reader.GetImage());
    gdcm::ImageWriter writer;
    writer.SetFileName((to / file.path().filename()).c_str());
    writer.SetFile(reader.GetFile());
    if (!change.Change()) throw std::runtime_error("GDCM cannot compress " + file.path().string());
    writer.SetImage(change.GetOutput());
    if (!writer.Write()) throw std::runtime_error("GDCM cannot write to " + to.string());
  }
}

void split(const ItkVolume& volume, int count, const fs::path& to) {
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
  if (job.contains("load")) return time_loading(job["load"], job.at("to").get<std::string>());
  if (job.contains("resample")) return time_itk_resampling(job);
  if (job.contains("measure")) return time_itk_statistics(job);
  if (job.contains("encode")) return encode(job["encode"], job.at("syntax"));
  if (job.contains("read")) return describe(ItkVolume(job["read"].get<std::string>()));
  const std::string to = job.at("to");
  job.contains("transcode") ? transcode(job["transcode"].get<std::string>(), job.at("syntax"), to)
                            : split(ItkVolume(job.at("split").get<std::string>()), job.at("count"), to);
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
