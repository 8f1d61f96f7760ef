#include "itk.hpp"

#include "itk_compiler.hpp"
//
#include <itkNrrdImageIO.h>
#include <metaImage.h>

#include <fstream>
#include <locale>
#include <mutex>
#include <sstream>

#include "c_locale.hpp"
#include "refusal.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

// NrrdIO collects its errors in a global, and MetaIO keeps its separator in one.
std::mutex itk_mutex;

// `component(axis, row)` is one coordinate of a step, and `origin(row)` one of the first voxel's position.
template <class Component, class Origin>
void set_geometry(int dimensions, const Component& component, const Origin& origin, VolumeHeader& header) {
  const auto point = [&](const auto& coordinate) {
    return Vec3{coordinate(0), dimensions > 1 ? coordinate(1) : 0, dimensions > 2 ? coordinate(2) : 0};
  };
  for (int axis = 0; axis < dimensions; ++axis) {
    for (int row = 0; row < dimensions; ++row) {
      if ((axis < 3) != (row < 3) && component(axis, row) != 0) throw_unsupported("mixes time with the axes of space");
    }
    if (axis < 3) header.steps_mm[axis] = point([&](int row) { return component(axis, row); });
  }
  header.origin_mm = point(origin);
}

SampleType with_channels(SampleType type, std::size_t channels, bool may_be_colour) {
  if (channels == 1) return type;
  if (channels == 3 && type == SampleType::uint8 && may_be_colour) return SampleType::rgb8;
  throw_unsupported("has ", channels, " values for each voxel that are not 8-bit RGB");
}

SampleType nrrd_type(const itk::ImageIOBase& io) {
  using Type = itk::IOComponentEnum;
  switch (io.GetComponentType()) {
    case Type::UCHAR: return SampleType::uint8;
    case Type::CHAR: return SampleType::int8;
    case Type::USHORT: return SampleType::uint16;
    case Type::SHORT: return SampleType::int16;
    case Type::UINT: return SampleType::uint32;
    case Type::INT: return SampleType::int32;
    case Type::ULONG:
    case Type::ULONGLONG: return io.GetComponentSize() == 8 ? SampleType::uint64 : SampleType::uint32;
    case Type::LONG:
    case Type::LONGLONG: return io.GetComponentSize() == 8 ? SampleType::int64 : SampleType::int32;
    case Type::FLOAT: return SampleType::float32;
    case Type::DOUBLE: return SampleType::float64;
    default: throw_unsupported("has voxels that are not numbers");
  }
}

SampleType metaimage_type(MET_ValueEnumType type) {
  switch (type) {
    case MET_UCHAR: return SampleType::uint8;
    case MET_CHAR: return SampleType::int8;
    case MET_USHORT: return SampleType::uint16;
    case MET_SHORT: return SampleType::int16;
    case MET_UINT:
    case MET_ULONG: return SampleType::uint32;
    case MET_INT:
    case MET_LONG: return SampleType::int32;
    case MET_ULONG_LONG: return SampleType::uint64;
    case MET_LONG_LONG: return SampleType::int64;
    case MET_FLOAT: return SampleType::float32;
    case MET_DOUBLE: return SampleType::float64;
    default: throw_unsupported("has an ElementType that is no plain number such as MET_SHORT");
  }
}

// NrrdIO reports a line for each function on its stack, "[nrrd] function: text", and the last has the cause.
std::string cause_of(const itk::ExceptionObject& error) {
  const std::vector<std::string_view> lines = split(error.GetDescription(), "\n");
  std::string_view cause = lines.empty() ? "no cause given" : lines.back();
  const std::size_t prefix = cause.starts_with("[nrrd]") ? cause.find(": ") : cause.find("): ");
  if (prefix != std::string_view::npos) cause = trimmed(cause.substr(cause.find(' ', prefix)));
  return printable(cause);
}

template <class Action>
auto with_nrrd(const std::filesystem::path& path, const Action& action) {
  const std::lock_guard lock(itk_mutex);
  const CLocale locale;
  try {
    const itk::NrrdImageIO::Pointer io = itk::NrrdImageIO::New();
    io->SetFileName(path.string());
    io->ReadImageInformation();
    return action(*io);
  } catch (const itk::ExceptionObject& error) {
    throw FileError(text("cannot be read as NRRD: ", cause_of(error)));
  }
}

}  // namespace

VolumeHeader itk_nrrd_header(const std::filesystem::path& path) {
  return with_nrrd(path, [](const itk::ImageIOBase& io) {
    using Pixel = itk::IOPixelEnum;
    const unsigned components = io.GetNumberOfComponents();
    // ITK takes any axis that is not in space, such as a list of times, for the components of a vector.
    const bool has_list = io.GetPixelType() == Pixel::VECTOR && components > 1 && io.GetNumberOfDimensions() == 3;
    VolumeHeader header{
        .format = "NRRD",
        .type = with_channels(nrrd_type(io), has_list ? 1 : components, io.GetPixelType() == Pixel::RGB),
        .is_interleaved = has_list};
    std::vector<std::int64_t> sizes(io.GetNumberOfDimensions());
    if (sizes.empty()) throw_unsupported("has no axis in space");
    for (unsigned axis = 0; axis < sizes.size(); ++axis)
      sizes[axis] = static_cast<std::int64_t>(io.GetDimensions(axis));
    if (has_list) sizes.push_back(components);
    header.set_sizes(sizes);
    set_geometry(
        static_cast<int>(io.GetNumberOfDimensions()),
        [&](int axis, int row) { return io.GetDirection(axis)[row] * io.GetSpacing(axis); },
        [&](int row) { return io.GetOrigin(row); }, header);
    return header;
  });
}

void itk_nrrd_samples(const std::filesystem::path& path, std::span<std::byte> samples) {
  with_nrrd(path, [&](itk::ImageIOBase& io) {
    if (static_cast<std::size_t>(io.GetImageSizeInBytes()) != samples.size()) throw_changed();
    io.Read(samples.data());
  });
}

// This uses MetaIO's own class, because itk::MetaImageIO opens the file itself, in the host's locale.
VolumeHeader itk_metaimage_header(const std::string& lines) {
  const std::lock_guard lock(itk_mutex);
  const CLocale locale;
  std::stringbuf buffer(lines);
  std::ifstream stream;
  static_cast<std::istream&>(stream).rdbuf(&buffer);
  stream.imbue(std::locale::classic());
  MetaImage image;
  if (!image.ReadStream(0, &stream, false)) throw FileError("cannot be read as MetaImage");

  const int dimensions = image.NDims();
  VolumeHeader header{.format = "MetaImage",
                      .type = with_channels(metaimage_type(image.ElementType()), image.ElementNumberOfChannels(), true),
                      .rescale = {image.ElementToIntensityFunctionSlope(), image.ElementToIntensityFunctionOffset()}};
  header.set_sizes(std::vector<std::int64_t>(image.DimSize(), image.DimSize() + dimensions));
  set_geometry(
      dimensions, [&](int axis, int row) { return image.TransformMatrix(axis, row) * image.ElementSpacing(axis); },
      [&](int row) { return image.Position(row); }, header);
  return header;
}

}  // namespace lamina::detail
