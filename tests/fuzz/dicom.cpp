// Each part is a DICOM file. They are walked, grouped into series and loaded.
#include <gdcmJPEG2000Codec.h>
#include <gdcmJPEGCodec.h>
#include <gdcmJPEGLSCodec.h>
#include <gdcmRLECodec.h>

#include "dicom/framing.hpp"
#include "fuzz.hpp"
#include "loading.hpp"

namespace lamina::fuzz {
namespace {

bool decode_as_gray(const gdcm::ImageCodec& codec, gdcm::DataElement& decoded) {
  const std::string samples(
      std::size_t{codec.GetDimensions()[0]} * codec.GetDimensions()[1] * codec.GetPixelFormat().GetPixelSize(), '\x80');
  decoded.SetByteValue(samples.data(), static_cast<std::uint32_t>(samples.size()));
  return true;
}

}  // namespace

void dicom(std::string_view input) {
  std::vector<std::string_view> files = parts_of(input);
  std::erase_if(files, [](std::string_view file) { return !detail::is_dicom(file); });
  load_from_memory(files);
}

}  // namespace lamina::fuzz

// These stand in for the decoders in GDCM's shared library, which abort on damaged streams. The lamina program runs the
// real ones in helper processes, and damage.py tests that.
bool gdcm::JPEGCodec::Decode(const DataElement& /*is*/, DataElement& os) {
  return lamina::fuzz::decode_as_gray(*this, os);
}
bool gdcm::JPEGLSCodec::Decode(const DataElement& /*is*/, DataElement& os) {
  return lamina::fuzz::decode_as_gray(*this, os);
}
bool gdcm::JPEG2000Codec::Decode(const DataElement& /*is*/, DataElement& os) {
  return lamina::fuzz::decode_as_gray(*this, os);
}
bool gdcm::RLECodec::Decode(const DataElement& /*is*/, DataElement& os) {
  return lamina::fuzz::decode_as_gray(*this, os);
}
