#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

// Zarr's codecs from bytes to bytes, each through its own library. Safe to call from any thread.
namespace lamina::detail {

enum class ZarrCodec : std::uint8_t { blosc, zstd, gzip, zlib, crc32c };

/// Knows the names of Zarr 2 and of Zarr 3.
[[nodiscard]] std::optional<ZarrCodec> zarr_codec_named(std::string_view name);

/// An upper bound on the size of `plain` bytes after any chain of codecs.
[[nodiscard]] constexpr std::uint64_t max_encoded_bytes(std::uint64_t plain) { return plain + plain / 4 + 4096; }

/// Undoes `codecs`, which are in the order of encoding, and fills `plain`. Throws `FileError` if the bytes are damaged
/// or give another size; the caller puts the chunk's name before the message.
void decode_chunk(std::span<const ZarrCodec> codecs, std::string_view encoded, std::span<std::byte> plain);

/// Blosc with Zstandard at `blosc_level`, after a shuffle of the samples' bytes.
[[nodiscard]] std::string encode_blosc(std::span<const std::byte> plain, std::size_t sample_bytes);
inline constexpr int blosc_level = 1;

}  // namespace lamina::detail
