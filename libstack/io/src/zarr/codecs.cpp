#include "zarr/codecs.hpp"

#include <blosc.h>
#include <isa-l/crc.h>
#include <libdeflate.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <memory>

#include "binary_numbers.hpp"
#include "read_errors.hpp"

namespace lamina::detail {
namespace {

// Each decoder returns how many bytes it made, or `too_long` if they do not fit.
constexpr std::size_t too_long = SIZE_MAX;

std::size_t decode_blosc(std::string_view encoded, std::span<std::byte> plain) {
  std::size_t size = 0;
  if (blosc_cbuffer_validate(encoded.data(), encoded.size(), &size) < 0) throw_damaged("is cut short, or is not blosc");
  if (size > plain.size()) return too_long;
  const int count = blosc_decompress_ctx(encoded.data(), plain.data(), plain.size(), 1);
  if (count < 0) throw_damaged("is damaged blosc data");
  return count;
}

std::size_t decode_zstd(std::string_view encoded, std::span<std::byte> plain) {
  const std::size_t count = ZSTD_decompress(plain.data(), plain.size(), encoded.data(), encoded.size());
  if (ZSTD_getErrorCode(count) == ZSTD_error_dstSize_tooSmall) return too_long;
  if (ZSTD_isError(count) != 0) throw_damaged("is damaged zstd data (", ZSTD_getErrorName(count), ")");
  return count;
}

std::size_t decode_deflate(bool is_gzip, std::string_view encoded, std::span<std::byte> plain) {
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> decompressor(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decompressor) throw std::bad_alloc();
  std::size_t count = 0;
  const libdeflate_result result = (is_gzip ? libdeflate_gzip_decompress : libdeflate_zlib_decompress)(
      decompressor.get(), encoded.data(), encoded.size(), plain.data(), plain.size(), &count);
  if (result == LIBDEFLATE_INSUFFICIENT_SPACE) return too_long;
  if (result != LIBDEFLATE_SUCCESS) throw_damaged("is damaged ", is_gzip ? "gzip" : "zlib", " data");
  return count;
}

std::string_view without_checksum(std::string_view encoded) {
  if (encoded.size() < 4) throw_damaged("ends before its checksum");
  const std::string_view body = encoded.substr(0, encoded.size() - 4);
  // ISA-L only reads the buffer.
  auto* bytes = reinterpret_cast<unsigned char*>(const_cast<char*>(body.data()));
  if (~crc32_iscsi(bytes, static_cast<int>(body.size()), ~0U) != read_uint(encoded.substr(body.size())))
    throw_damaged("has a wrong checksum");
  return body;
}

std::size_t decompress(ZarrCodec codec, std::string_view encoded, std::span<std::byte> plain) {
  if (codec == ZarrCodec::blosc) return decode_blosc(encoded, plain);
  if (codec == ZarrCodec::zstd) return decode_zstd(encoded, plain);
  return decode_deflate(codec == ZarrCodec::gzip, encoded, plain);
}

void check_chunk_size(std::size_t count, std::size_t expected) {
  if (count == too_long) throw_damaged("holds more than the ", expected, " bytes of a chunk");
  if (count != expected) throw_damaged("holds ", count, " bytes, where a chunk has ", expected);
}

}  // namespace

std::optional<ZarrCodec> zarr_codec_named(std::string_view name) {
  if (name.starts_with("numcodecs.")) name.remove_prefix(name.find('.') + 1);
  constexpr std::array<std::string_view, 5> names{"blosc", "zstd", "gzip", "zlib", "crc32c"};
  const auto* found = std::ranges::find(names, name);
  return found != names.end() ? std::optional(static_cast<ZarrCodec>(found - names.begin())) : std::nullopt;
}

void decode_chunk(std::span<const ZarrCodec> codecs, std::string_view encoded, std::span<std::byte> plain) {
  std::string between;
  for (std::size_t i = codecs.size(); i-- > 0;) {
    if (codecs[i] == ZarrCodec::crc32c) {
      encoded = without_checksum(encoded);
    } else if (i == 0) {
      return check_chunk_size(decompress(codecs[i], encoded, plain), plain.size());
    } else {
      std::string next(max_encoded_bytes(plain.size()), '\0');
      const std::size_t count = decompress(codecs[i], encoded, std::as_writable_bytes(std::span(next)));
      if (count == too_long) check_chunk_size(count, plain.size());
      next.resize(count);
      between = std::move(next);
      encoded = between;
    }
  }
  check_chunk_size(encoded.size(), plain.size());
  encoded.copy(reinterpret_cast<char*>(plain.data()), plain.size());
}

std::string encode_blosc(std::span<const std::byte> plain, std::size_t sample_bytes) {
  std::string encoded(plain.size() + BLOSC_MAX_OVERHEAD, '\0');
  const int count = blosc_compress_ctx(blosc_level, BLOSC_SHUFFLE, sample_bytes, plain.size(), plain.data(),
                                       encoded.data(), encoded.size(), "zstd", 0, 1);
  if (count <= 0) throw Unsupported("this build of blosc cannot compress with zstd");
  encoded.resize(count);
  return encoded;
}

}  // namespace lamina::detail
