#include "dicom_writer.hpp"

#include <gdcmImageChangeTransferSyntax.h>
#include <gdcmImageReader.h>
#include <gdcmSequenceOfFragments.h>
#include <gdcmTrace.h>

#include <bit>
#include <bitset>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "fixture.hpp"
#include "lamina/detail/text.hpp"

namespace lamina::test {
namespace {

constexpr std::uint32_t undefined_length = 0xFFFFFFFF;
constexpr std::uint32_t pixels_tag = 0x7FE00010;
constexpr std::uint32_t item_tag = 0xFFFEE000;
constexpr std::uint32_t item_end_tag = 0xFFFEE00D;
constexpr std::uint32_t sequence_end_tag = 0xFFFEE0DD;

std::string decimals(Vec3 v) { return detail::text(v.x, "\\", v.y, "\\", v.z); }

struct Encoder {
  bool explicit_vr = true;
  bool big_endian = false;

  [[nodiscard]] std::string word(std::size_t value) const {
    return stored_as<std::uint16_t>({static_cast<double>(value)}, big_endian);
  }

  [[nodiscard]] std::string head(std::uint32_t tag, const std::string& vr, std::size_t length) const {
    const std::string name = word(tag >> 16U) + word(tag & 0xFFFFU);
    const std::string long_length = stored_as<std::uint32_t>({static_cast<double>(length)}, big_endian);
    if (!explicit_vr || vr.empty()) return name + long_length;
    return name + vr + (vr[0] == 'O' || vr == "SQ" || vr == "UN" ? word(0) + long_length : word(length));
  }

  [[nodiscard]] std::string element(std::uint32_t tag, const std::string& vr, std::string value) const {
    if (value.size() % 2 != 0) value += vr == "UI" || vr == "OB" ? '\0' : ' ';
    if (big_endian && (vr == "US" || vr == "OW")) {
      for (std::size_t i = 0; i < value.size(); i += 2) std::swap(value[i], value[i + 1]);
    }
    return head(tag, vr, value.size()) + value;
  }

  // The item has a position of its own, which a reader must not take for the image's.
  [[nodiscard]] std::string sequence(std::uint32_t tag) const {
    return head(tag, "SQ", undefined_length) + head(item_tag, "", undefined_length) +
           element(0x00200032, "DS", "7\\7\\7") + head(item_end_tag, "", 0) + head(sequence_end_tag, "", 0);
  }
};

std::string file_meta(const std::string& storage_class, const std::string& transfer_syntax) {
  const Encoder encoder;
  const std::string meta = encoder.element(0x00020001, "OB", std::string("\0\1", 2)) +
                           encoder.element(0x00020002, "UI", storage_class) +
                           encoder.element(0x00020010, "UI", transfer_syntax);
  return std::string(128, '\0') + "DICM" +
         encoder.element(0x00020000, "UL", stored_as<std::uint32_t>({static_cast<double>(meta.size())})) + meta;
}

// One segment for each byte of a pixel, in runs of one. GDCM's encoder aborts on an odd number of pixels.
std::string run_lengths(const std::string& pixels, std::size_t pixel_count, bool colour) {
  const std::size_t segments = pixels.size() / pixel_count;
  std::vector<double> header(16);
  header[0] = static_cast<double>(segments);
  std::string runs;
  for (std::size_t segment = 0; segment < segments; ++segment) {
    header[segment + 1] = static_cast<double>(64 + runs.size());
    const std::size_t size = colour ? segments / 3 : segments;
    const std::size_t byte = segment / size * size + size - 1 - segment % size;
    for (std::size_t i = 0; i < pixel_count; ++i) runs += {'\0', pixels[i * segments + byte]};
  }
  return stored_as<std::uint32_t>(header) + runs;
}

// Lossless JPEG of 8-bit samples, which GDCM 3.2 no longer writes. Each sample is predicted by its neighbour, and each
// size of difference has a code of 4 bits (ITU-T T.81, annex H).
std::string lossless_jpeg(const std::string& pixels, int width, int height, bool planar) {
  const int samples = static_cast<int>(pixels.size()) / (width * height);
  std::vector<double> head{0xFF, 0xD8, 0xFF, 0xC4, 0, 28, 0, 0, 0, 0, 9, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0};
  const auto add = [&](std::initializer_list<int> bytes) { head.insert(head.end(), bytes.begin(), bytes.end()); };
  add({0, 1, 2, 3, 4, 5, 6, 7, 8});
  add({0xFF, 0xC3, 0, 8 + 3 * samples, 8, height >> 8, height & 255, width >> 8, width & 255, samples});
  for (int i = 1; i <= samples; ++i) add({i, 0x11, 0});
  add({0xFF, 0xDA, 0, 6 + 2 * samples, samples});
  for (int i = 1; i <= samples; ++i) add({i, 0});
  add({1, 0, 0});

  std::string bits;
  for (int i = 0; i < width * height * samples; ++i) {
    const auto sample = [&](int pixel) -> int {
      return static_cast<std::uint8_t>(
          pixels[planar ? i % samples * width * height + pixel : pixel * samples + i % samples]);
    };
    const int pixel = i / samples;
    const int difference = sample(pixel) - (pixel == 0 ? 128 : sample(pixel - (pixel % width == 0 ? width : 1)));
    const std::size_t size = std::bit_width(static_cast<unsigned>(std::abs(difference)));
    bits += std::bitset<4>(size).to_string();
    bits += std::bitset<8>(difference < 0 ? difference - 1 : difference).to_string().substr(8 - size);
  }
  bits += "1111111";
  for (std::size_t i = 0; i + 8 <= bits.size(); i += 8) {
    add({std::stoi(bits.substr(i, 8), nullptr, 2)});
    if (head.back() == 0xFF) add({0});
  }
  if (head.size() % 2 == 1) add({0xFF});
  add({0xFF, 0xD9});
  return stored_as<std::uint8_t>(head);
}

std::string codestream(const std::string& file, const std::string& transfer_syntax) {
  std::istringstream stream(file);
  gdcm::ImageReader reader;
  reader.SetStream(stream);
  if (!reader.Read()) throw std::logic_error("GDCM cannot read the test's file");
  gdcm::ImageChangeTransferSyntax change;
  change.SetTransferSyntax(gdcm::TransferSyntax::GetTSType(transfer_syntax.c_str()));
  change.SetInput(reader.GetImage());
  // The encoders warn of colour in lossless JPEG.
  gdcm::Trace::WarningOff();
  if (!change.Change()) throw std::logic_error("GDCM cannot compress the test's file");
  std::ostringstream fragments;
  change.GetOutput().GetDataElement().GetSequenceOfFragments()->WriteBuffer(fragments);
  return fragments.str();
}

}  // namespace

DicomWriter::DicomWriter(Vec3 position, double first_value, Size size) {
  static int instances = 0;
  set(0x00080016, "UI", "1.2.840.10008.5.1.4.1.1.2").set(0x00080018, "UI", "2.25." + std::to_string(++instances));
  set(0x00080060, "CS", "CT").items(0x00081140, {}).series("2.25.1000000");
  this->position(position).axes({1, 0, 0}, {0, 1, 0}).set(0x00280030, "DS", "1\\1");
  set(0x00180050, "DS", "1").word(0x00280002, 1).set(0x00280004, "CS", "MONOCHROME2");
  word(0x00280010, size.height).word(0x00280011, size.width).bits(16, 16, 15, true);
  pixels(stored_as<std::int16_t>(counting(size.width * size.height, first_value)));
}

DicomWriter& DicomWriter::set(std::uint32_t tag, const std::string& vr, std::string value) {
  values_[tag] = {vr, std::move(value)};
  return *this;
}

DicomWriter& DicomWriter::word(std::uint32_t tag, int value) {
  return set(tag, "US", Encoder{}.word(static_cast<std::uint16_t>(value)));
}

DicomWriter& DicomWriter::items(std::uint32_t tag, std::vector<DicomWriter> items) {
  values_[tag] = {"SQ", "", std::move(items)};
  return *this;
}

DicomWriter DicomWriter::item() {
  DicomWriter empty;
  empty.values_.clear();
  return empty;
}

DicomWriter& DicomWriter::position(Vec3 mm) { return set(0x00200032, "DS", decimals(mm)); }

DicomWriter& DicomWriter::erase(std::uint32_t tag) {
  values_.erase(tag);
  return *this;
}

DicomWriter& DicomWriter::axes(Vec3 x, Vec3 y) { return set(0x00200037, "DS", decimals(x) + "\\" + decimals(y)); }

DicomWriter& DicomWriter::bits(int allocated, int stored, int high_bit, bool is_signed) {
  return word(0x00280100, allocated)
      .word(0x00280101, stored)
      .word(0x00280102, high_bit)
      .word(0x00280103, is_signed ? 1 : 0);
}

DicomWriter& DicomWriter::rgb(bool planar) {
  return bits(8, 8, 7, false).word(0x00280002, 3).set(0x00280004, "CS", "RGB").word(0x00280006, planar ? 1 : 0);
}

DicomWriter& DicomWriter::pixels(std::string little_endian_bytes) {
  return set(pixels_tag, values_.at(0x00280100).bytes[0] == 8 ? "OB" : "OW", std::move(little_endian_bytes));
}

std::string DicomWriter::data_set(bool explicit_vr, bool big_endian) const {
  const Encoder encoder{explicit_vr, big_endian};
  std::string all;
  for (const auto& [tag, value] : values_) {
    std::string bytes = value.bytes;
    for (const DicomWriter& one : value.items)
      bytes += encoder.element(item_tag, "", one.data_set(explicit_vr, big_endian));
    all += value.vr == "SQ" && bytes.empty() ? encoder.sequence(tag) : encoder.element(tag, value.vr, bytes);
  }
  return all;
}

std::string DicomWriter::uncompressed(const std::string& transfer_syntax) const {
  const std::string all = data_set(transfer_syntax != syntax::implicit_little, transfer_syntax == syntax::explicit_big);
  return file_meta(values_.at(0x00080016).bytes, transfer_syntax) +
         (transfer_syntax == syntax::deflated ? packed(all, Packing::bare) : all);
}

std::string DicomWriter::bytes(const std::string& transfer_syntax) const {
  const bool is_compressed = transfer_syntax.starts_with("1.2.840.10008.1.2.4.") || transfer_syntax == syntax::rle;
  return is_compressed ? encapsulated(transfer_syntax, codestreams(transfer_syntax)) : uncompressed(transfer_syntax);
}

std::vector<std::string> DicomWriter::codestreams(const std::string& transfer_syntax) const {
  const auto number = [&](std::uint32_t tag) {
    const std::string& bytes = values_.at(tag).bytes;
    return static_cast<unsigned char>(bytes[0]) + 256U * static_cast<unsigned char>(bytes[1]);
  };
  const std::string& pixels = values_.at(pixels_tag).bytes;
  const std::size_t frames = values_.contains(0x00280008) ? std::stoi(values_.at(0x00280008).bytes) : 1;
  DicomWriter one_frame = *this;
  one_frame.erase(0x00280008).erase(0x52009230);
  std::vector<std::string> streams;
  for (std::size_t frame = 0; frame < frames; ++frame) {
    const std::string own = pixels.substr(frame * pixels.size() / frames, pixels.size() / frames);
    if (transfer_syntax == syntax::jpeg_lossless && number(0x00280100) == 8) {
      const bool planar = number(0x00280002) == 3 && number(0x00280006) == 1;
      streams.push_back(
          lossless_jpeg(own, static_cast<int>(number(0x00280011)), static_cast<int>(number(0x00280010)), planar));
      continue;
    }
    streams.push_back(transfer_syntax == syntax::rle
                          ? run_lengths(own, number(0x00280010) * number(0x00280011), number(0x00280002) == 3)
                          : codestream(one_frame.pixels(own).uncompressed(syntax::explicit_little), transfer_syntax));
  }
  return streams;
}

std::string DicomWriter::encapsulated(const std::string& transfer_syntax,
                                      const std::vector<std::string>& codestreams) const {
  const Encoder encoder;
  std::string items = encoder.head(item_tag, "", 0);
  for (std::string stream : codestreams) {
    stream.resize(stream.size() + stream.size() % 2);
    // Two fragments where the standard allows it, as scanners write them.
    const std::size_t first = transfer_syntax == syntax::rle ? stream.size() : stream.size() / 4 * 2;
    items += encoder.element(item_tag, "", stream.substr(0, first));
    if (first < stream.size()) items += encoder.element(item_tag, "", stream.substr(first));
  }
  return DicomWriter(*this).erase(pixels_tag).uncompressed(transfer_syntax) +
         encoder.head(pixels_tag, "OB", undefined_length) + items + encoder.head(sequence_end_tag, "", 0);
}

}  // namespace lamina::test
