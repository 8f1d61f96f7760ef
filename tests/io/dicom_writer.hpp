#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "lamina/extent.hpp"
#include "lamina/vec3.hpp"

namespace lamina::test {

namespace syntax {
inline constexpr const char* implicit_little = "1.2.840.10008.1.2";
inline constexpr const char* explicit_little = "1.2.840.10008.1.2.1";
inline constexpr const char* deflated = "1.2.840.10008.1.2.1.99";
inline constexpr const char* explicit_big = "1.2.840.10008.1.2.2";
inline constexpr const char* jpeg_baseline = "1.2.840.10008.1.2.4.50";
inline constexpr const char* jpeg_extended = "1.2.840.10008.1.2.4.51";
inline constexpr const char* jpeg_lossless = "1.2.840.10008.1.2.4.70";
inline constexpr const char* jpeg_ls = "1.2.840.10008.1.2.4.80";
inline constexpr const char* jpeg_2000 = "1.2.840.10008.1.2.4.90";
inline constexpr const char* htj2k = "1.2.840.10008.1.2.4.201";
inline constexpr const char* rle = "1.2.840.10008.1.2.5";
}  // namespace syntax

/// Writes DICOM byte by byte as the standard lays it out, so that a test can also write what no library would.
/// It starts as an axial CT slice of signed 16-bit pixels, 1 mm square.
class DicomWriter {
 public:
  explicit DicomWriter(Vec3 position = {}, double first_value = 0, Size size = {4, 3});

  DicomWriter& set(std::uint32_t tag, const std::string& vr, std::string value);
  /// Sets a 16-bit number, of the value representation US.
  DicomWriter& word(std::uint32_t tag, int value);
  /// A sequence of stated length. Start each item with `item()`. With no items, the file gets a sequence of undefined
  /// length with one fixed item.
  DicomWriter& items(std::uint32_t tag, std::vector<DicomWriter> items);
  [[nodiscard]] static DicomWriter item();
  DicomWriter& erase(std::uint32_t tag);

  DicomWriter& series(const std::string& uid) { return set(0x0020000E, "UI", uid); }
  DicomWriter& position(Vec3 mm);
  DicomWriter& axes(Vec3 x, Vec3 y);
  DicomWriter& bits(int allocated, int stored, int high_bit, bool is_signed);
  DicomWriter& rgb(bool planar);
  DicomWriter& pixels(std::string little_endian_bytes);

  /// The whole file. GDCM is used only to compress pixels in the JPEG family.
  [[nodiscard]] std::string bytes(const std::string& transfer_syntax = syntax::explicit_little) const;
  /// The compressed pixels of each frame.
  [[nodiscard]] std::vector<std::string> codestreams(const std::string& transfer_syntax) const;
  /// The file, with these compressed frames in place of its pixels.
  [[nodiscard]] std::string encapsulated(const std::string& transfer_syntax,
                                         const std::vector<std::string>& codestreams) const;

 private:
  struct Value {
    std::string vr;
    std::string bytes;
    std::vector<DicomWriter> items;
  };

  [[nodiscard]] std::string data_set(bool explicit_vr, bool big_endian) const;
  [[nodiscard]] std::string uncompressed(const std::string& transfer_syntax) const;

  std::map<std::uint32_t, Value> values_;
};

}  // namespace lamina::test
