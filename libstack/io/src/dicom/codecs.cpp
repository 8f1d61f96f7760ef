#include "dicom/codecs.hpp"

#include <gdcmJPEG2000Codec.h>
#include <gdcmJPEGCodec.h>
#include <gdcmJPEGLSCodec.h>
#include <gdcmRLECodec.h>
#include <gdcmSequenceOfFragments.h>
#include <gdcmTrace.h>
#include <gdcmTransferSyntax.h>

#include <array>
#include <cstring>
#include <mutex>
#include <string>

#include "dicom/codestream.hpp"
#include "refusal.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

gdcm::TransferSyntax syntax_of(const DicomFraming& framing) {
  return gdcm::TransferSyntax::GetTSType(framing.transfer_syntax.c_str());
}

Codec codec_of(const DicomFraming& framing) {
  const gdcm::TransferSyntax syntax = syntax_of(framing);
  if (gdcm::JPEGCodec().CanDecode(syntax)) return Codec::jpeg;
  if (gdcm::JPEGLSCodec().CanDecode(syntax)) return Codec::jpeg_ls;
  if (gdcm::JPEG2000Codec().CanDecode(syntax)) return Codec::jpeg_2000;
  if (gdcm::RLECodec().CanDecode(syntax)) return Codec::rle;
  throw_unsupported("is compressed with the transfer syntax ", excerpt(framing.transfer_syntax));
}

std::string joined_fragments(const DicomFraming& framing) {
  std::string stream;
  for (const std::string_view fragment : framing.fragments) stream += fragment;
  return stream;
}

gdcm::DataElement pixel_element(const std::string& stream) {
  gdcm::Fragment fragment;
  fragment.SetByteValue(stream.data(), static_cast<std::uint32_t>(stream.size()));
  const gdcm::SmartPointer<gdcm::SequenceOfFragments> fragments = new gdcm::SequenceOfFragments;
  fragments->AddFragment(fragment);
  gdcm::DataElement element(gdcm::Tag(0x7FE0, 0x0010));
  element.SetValue(*fragments);
  element.SetVLToUndefined();
  return element;
}

// The pixel format comes last, because setting it hands the rest on to the JPEG codec's inner decoder.
void configure(gdcm::ImageCodec& codec, const PixelLayout& layout) {
  const bool colour = layout.type == SampleType::rgb8;
  const auto bits = static_cast<unsigned short>(colour ? 8 : 8 * sample_bytes(layout.type));
  const std::array<unsigned, 3> dimensions{static_cast<unsigned>(layout.size.width),
                                           static_cast<unsigned>(layout.size.height), 1};
  codec.SetNumberOfDimensions(2);
  codec.SetDimensions(dimensions.data());
  codec.SetPlanarConfiguration(0);
  codec.SetPhotometricInterpretation(colour ? gdcm::PhotometricInterpretation::RGB
                                            : gdcm::PhotometricInterpretation::MONOCHROME2);
  // All bits are asked for, since the caller masks them and extends the sign.
  codec.SetPixelFormat(gdcm::PixelFormat(colour ? 3 : 1, bits, bits, bits - 1));
}

// Left to itself, GDCM first tries the decoder for the allocated bits, which prints a complaint about 12-bit streams.
class JpegCodec : public gdcm::JPEGCodec {
 public:
  using gdcm::JPEGCodec::SetBitSample;
};

bool run_codec(const DicomFraming& framing, const PixelLayout& layout, gdcm::DataElement& decoded) {
  const Codec codec = codec_of(framing);
  const std::string stream = joined_fragments(framing);
  const gdcm::DataElement element = pixel_element(stream);
  if (codec == Codec::jpeg) {
    JpegCodec decoder;
    configure(decoder, layout);
    decoder.SetBitSample(check_codestream(codec, stream, layout));
    return decoder.Decode(element, decoded);
  }
  if (codec == Codec::rle) {
    gdcm::RLECodec decoder;
    configure(decoder, layout);
    decoder.SetBufferLength(layout.bytes());
    return decoder.Decode(element, decoded);
  }
  const auto run = [&](gdcm::ImageCodec&& decoder) {
    configure(decoder, layout);
    return decoder.Decode(element, decoded);
  };
  return codec == Codec::jpeg_ls ? run(gdcm::JPEGLSCodec()) : run(gdcm::JPEG2000Codec());
}

bool decode(const DicomFraming& framing, const PixelLayout& layout, std::span<std::byte> samples) {
  gdcm::DataElement decoded;
  if (!run_codec(framing, layout, decoded)) return false;
  const gdcm::ByteValue* bytes = decoded.GetByteValue();
  // GDCM pads a value to an even length.
  if (bytes == nullptr || bytes->GetLength() < samples.size() || bytes->GetLength() > samples.size() + 1) return false;
  std::memcpy(samples.data(), bytes->GetPointer(), samples.size());
  return true;
}

}  // namespace

void silence_gdcm() {
  static std::once_flag once;
  std::call_once(once, [] {
    gdcm::Trace::WarningOff();
    gdcm::Trace::ErrorOff();
  });
}

void check_compressed(const DicomFraming& framing, const PixelLayout& layout) {
  const Codec codec = codec_of(framing);
  if (layout.low_bit != 0) throw_unsupported("has compressed pixels with unused low bits");
  check_codestream(codec, joined_fragments(framing), layout);
}

void decompress(const DicomFraming& framing, const PixelLayout& layout, std::span<std::byte> samples) {
  bool decoded = false;
  try {
    decoded = decode(framing, layout, samples);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (...) {  // GDCM throws several unrelated types, and plain strings.
    decoded = false;
  }
  if (!decoded) throw_damaged("has compressed pixels that cannot be decoded");
}

}  // namespace lamina::detail
