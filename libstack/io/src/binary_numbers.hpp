#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

// Reads and writes the binary numbers in files, whatever the host's byte order.
namespace lamina::detail {

/// Reads all of `bytes`, which are at most four, as an unsigned integer.
[[nodiscard]] inline std::uint32_t read_uint(std::string_view bytes, bool big_endian = false) {
  std::uint32_t value = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i)
    value = value << 8U | static_cast<unsigned char>(bytes[big_endian ? i : bytes.size() - 1 - i]);
  return value;
}

/// Reads the first eight bytes as an unsigned integer.
[[nodiscard]] inline std::uint64_t read_uint64(std::string_view bytes, bool big_endian) {
  const std::uint64_t high = read_uint(bytes.substr(big_endian ? 0 : 4, 4), big_endian);
  return high << 32U | read_uint(bytes.substr(big_endian ? 4 : 0, 4), big_endian);
}

/// Reads the first eight bytes as an IEEE 754 double.
[[nodiscard]] inline double read_double(std::string_view bytes, bool big_endian) {
  return std::bit_cast<double>(read_uint64(bytes, big_endian));
}

/// The lowest `count` bytes of a number, with the least significant first.
[[nodiscard]] inline std::string little_endian(std::uint64_t number, std::size_t count) {
  std::string bytes;
  for (std::size_t i = 0; i < count; ++i) bytes += static_cast<char>(number >> 8 * i);
  return bytes;
}

}  // namespace lamina::detail
