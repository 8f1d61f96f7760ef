// Writes a picture as TIFF. libtiff must seek in its file, so the file is made in memory.

#include <tiffio.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <memory>
#include <new>

#include "lamina/error.hpp"
#include "lamina/output_file.hpp"
#include "pixels.hpp"

namespace lamina::detail {
namespace {

// The callbacks of TIFFClientOpen.
struct MemoryTiff {
  std::vector<std::byte> bytes;
  std::size_t offset = 0;

  static tmsize_t write(thandle_t handle, void* data, tmsize_t count) noexcept {
    auto& file = *static_cast<MemoryTiff*>(handle);
    try {
      file.bytes.resize(std::max(file.bytes.size(), file.offset + count));
    } catch (const std::bad_alloc&) {
      return -1;
    }
    std::copy_n(static_cast<const std::byte*>(data), count, file.bytes.data() + file.offset);
    file.offset += count;
    return count;
  }

  static toff_t seek(thandle_t handle, toff_t distance, int from) {
    auto& file = *static_cast<MemoryTiff*>(handle);
    return file.offset = distance + (from == SEEK_SET ? 0 : from == SEEK_CUR ? file.offset : file.bytes.size());
  }

  static toff_t size(thandle_t handle) { return static_cast<MemoryTiff*>(handle)->bytes.size(); }
  static tmsize_t read(thandle_t /*handle*/, void* /*data*/, tmsize_t /*count*/) { return 0; }
  static int close(thandle_t /*handle*/) { return 0; }
};

void describe_tiff(TIFF* tiff, Size size, int channels, const std::optional<double>& dpi) {
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, size.width);
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, size.height);
  TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, channels);
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8);
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_RGB);
  TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_LZW);
  TIFFSetField(tiff, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
  TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, 64);
  const std::uint16_t straight_alpha = EXTRASAMPLE_UNASSALPHA;
  if (channels == 4) TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &straight_alpha);
  if (!dpi) return;
  TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
  TIFFSetField(tiff, TIFFTAG_XRESOLUTION, *dpi);
  TIFFSetField(tiff, TIFFTAG_YRESOLUTION, *dpi);
}

}  // namespace

void write_tiff_file(const std::filesystem::path& path, Size size, std::span<const std::uint8_t> rgba,
                     const PictureFileOptions& options) {
  check_pixel_count(size, rgba.size(), 4);
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> quiet(TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
  if (!quiet) throw std::bad_alloc();
  // Without a handler of ours, libtiff would print.
  TIFFOpenOptionsSetErrorHandlerExtR(
      quiet.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
  MemoryTiff memory;
  const std::unique_ptr<TIFF, void (*)(TIFF*)> tiff(
      TIFFClientOpenExt("picture", "w", &memory, MemoryTiff::read, MemoryTiff::write, MemoryTiff::seek,
                        MemoryTiff::close, MemoryTiff::size, nullptr, nullptr, quiet.get()),
      TIFFClose);
  if (!tiff) throw std::bad_alloc();
  const int channels = is_opaque(rgba) ? 3 : 4;
  describe_tiff(tiff.get(), size, channels, options.dpi);

  const std::size_t width = size.width;
  std::vector<std::uint8_t> row(channels * width);
  bool is_written = true;
  for (int y = 0; y < size.height && is_written; ++y) {
    for (std::size_t x = 0; x < width; ++x) std::memcpy(&row[channels * x], &rgba[4 * (y * width + x)], channels);
    is_written = TIFFWriteScanline(tiff.get(), row.data(), y, 0) == 1;
  }
  if (!is_written || TIFFFlush(tiff.get()) != 1)
    throw FileError(path.string() + ": the picture is too large for a TIFF, or for the memory; write a PNG");
  OutputFile file(path);
  file.write(memory.bytes);
  file.commit();
}

}  // namespace lamina::detail
