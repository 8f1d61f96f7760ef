#include "pictures/tiff_handle.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

#include "input_limits.hpp"
#include "refusal.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

SampleType grey_type(int bits, int format) {
  using enum SampleType;
  const bool is_signed = format == SAMPLEFORMAT_INT;
  if (format == SAMPLEFORMAT_IEEEFP && (bits == 32 || bits == 64)) return bits == 32 ? float32 : float64;
  switch (is_signed || format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID ? bits : 0) {
    case 8: return is_signed ? int8 : uint8;
    case 16: return is_signed ? int16 : uint16;
    case 32: return is_signed ? int32 : uint32;
    case 64: return is_signed ? int64 : uint64;
    default: throw_unsupported("has ", bits, "-bit samples of the TIFF format ", format);
  }
}

}  // namespace

TiffHandle::TiffHandle(const InputFile& file) : file_(file) {
  const auto read_bytes = [](thandle_t handle, void* bytes, tmsize_t count) {
    auto& self = *static_cast<TiffHandle*>(handle);
    std::size_t filled = 0;
    const bool failed =
        !failure_of([&] {
           filled = self.file_.read(self.offset_, {static_cast<std::byte*>(bytes), static_cast<std::size_t>(count)});
         }).empty();
    self.offset_ += filled;
    return failed ? -1 : static_cast<tmsize_t>(filled);
  };
  const auto seek = [](thandle_t handle, toff_t offset, int whence) -> toff_t {
    auto& self = *static_cast<TiffHandle*>(handle);
    return self.offset_ = offset + (whence == SEEK_CUR ? self.offset_ : whence == SEEK_END ? self.file_.size() : 0);
  };
  const auto keep_cause = [](TIFF*, void* handle, const char*, const char* format, va_list arguments) {
    std::array<char, 200> cause{};
    std::vsnprintf(cause.data(), cause.size(), format, arguments);
    static_cast<TiffHandle*>(handle)->cause_ = cause.data();
    return 1;
  };
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                 TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), max_packed_slice_bytes);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_cause, this);
  TIFFOpenOptionsSetWarningHandlerExtR(
      options.get(), [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
  // "m" is for no mapping, and "c" leaves large strips whole.
  tiff_ = TIFFClientOpenExt(
      "", "rmc", this, read_bytes, [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; }, seek,
      [](thandle_t) { return 0; },
      [](thandle_t handle) -> toff_t { return static_cast<TiffHandle*>(handle)->file_.size(); }, nullptr, nullptr,
      options.get());
  if (tiff_ == nullptr) fail();
  is_imagej_ = description().starts_with("ImageJ=");
}

TiffHandle::~TiffHandle() { TIFFClose(tiff_); }

void TiffHandle::fail() const {
  const std::string_view cause =
      std::string_view(cause_).substr(std::min(cause_.size(), cause_.find_first_not_of(": ")));
  throw_damaged("is a damaged TIFF image (", printable(cause), ")");
}

void TiffHandle::go_to(std::uint64_t page) {
  if (page != this->page() && TIFFSetSubDirectory(tiff_, page) == 0) fail();
}

bool TiffHandle::next_page() {
  if (is_last_page()) return false;
  if (TIFFReadDirectory(tiff_) == 0) fail();
  return true;
}

bool TiffHandle::has_grey_palette() const {
  std::array<const std::uint16_t*, 3> map{};
  if (TIFFGetField(tiff_, TIFFTAG_COLORMAP, map.data(), &map[1], &map[2]) == 0) return false;
  const std::size_t count = std::size_t{1} << std::min<int>(16, field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1));
  return std::equal(map[0], map[0] + count, map[1]) && std::equal(map[0], map[0] + count, map[2]);
}

// The samples are the voxels. All other kinds go through libtiff's conversion to 8-bit colour.
bool TiffHandle::is_direct() const {
  const int bits = field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1);
  const int channels = field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1);
  const int photometric = field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  if (channels == 3)
    return photometric == PHOTOMETRIC_RGB && bits == 8 &&
           field<std::uint16_t>(TIFFTAG_PLANARCONFIG, 1) == PLANARCONFIG_CONTIG;
  // ImageJ's palette only tints the values.
  return channels == 1 && bits >= 8 &&
         (photometric <= PHOTOMETRIC_MINISBLACK || (photometric == PHOTOMETRIC_PALETTE && is_imagej_));
}

PictureShape TiffHandle::shape() const {
  const auto side = [&](std::uint32_t tag) {
    return static_cast<int>(std::min<std::uint32_t>(field<std::uint32_t>(tag), INT32_MAX));
  };
  PictureShape shape{.size = {side(TIFFTAG_IMAGEWIDTH), side(TIFFTAG_IMAGELENGTH)}, .type = SampleType::rgb8};
  const int bits = field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE, 1);
  const int channels = field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1);
  const int photometric = field<std::uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  const int format = field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
  const int compression = field<std::uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE);
  if (TIFFIsCODECConfigured(compression) == 0) throw_unsupported("has the TIFF compression ", compression);
  if (field<std::uint32_t>(TIFFTAG_IMAGEDEPTH, 1) > 1) throw_unsupported("has TIFF pages that are volumes");
  if (is_direct()) {
    if (channels == 1) shape.type = grey_type(bits, format);
    shape.inverted = photometric == PHOTOMETRIC_MINISWHITE;
  } else {
    std::array<char, 1024> cause{};
    const bool is_grey = photometric <= PHOTOMETRIC_MINISBLACK;
    if (TIFFRGBAImageOK(tiff_, cause.data()) == 0 || format == SAMPLEFORMAT_IEEEFP ||
        (is_grey && (channels > 2 || bits > 8))) {
      throw_unsupported("has ", counted(channels, "channel"), " of ", bits, " bits in each TIFF page");
    }
    if (is_grey || has_grey_palette()) shape.type = SampleType::uint8;
    if (bits > 8) shape.warning = deep_color_warning;
  }
  if (field<std::uint16_t>(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT) != ORIENTATION_TOPLEFT)
    shape.warning = "the file asks for its rows to be turned or flipped; they are kept as stored";
  shape.check_size(file_.size(), compression == COMPRESSION_NONE ? 24 : 1e9);
  return shape;
}

std::uint64_t TiffHandle::plain_offset(const PictureShape& shape) const {
  if (!is_direct() || TIFFIsTiled(tiff_) != 0 ||
      field<std::uint16_t>(TIFFTAG_COMPRESSION, COMPRESSION_NONE) != COMPRESSION_NONE ||
      field<std::uint16_t>(TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) != FILLORDER_MSB2LSB)
    return 0;
  const std::uint64_t strip_bytes = shape.row_bytes() * field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP);
  const std::uint64_t first = TIFFGetStrileOffset(tiff_, 0);
  for (std::uint32_t strip = 1; strip < TIFFNumberOfStrips(tiff_); ++strip) {
    if (TIFFGetStrileOffset(tiff_, strip) != first + strip * strip_bytes) return 0;
  }
  return first;
}

void TiffHandle::check_extent() const {
  const std::uint32_t count = TIFFIsTiled(tiff_) != 0 ? TIFFNumberOfTiles(tiff_) : TIFFNumberOfStrips(tiff_);
  for (std::uint32_t piece = 0; piece < count; ++piece) {
    const std::uint64_t offset = TIFFGetStrileOffset(tiff_, piece);
    if (offset > file_.size() || TIFFGetStrileByteCount(tiff_, piece) > file_.size() - offset)
      throw_damaged("ends after ", file_.size(), " bytes, inside its pixels");
  }
}

void TiffHandle::read(const PictureShape& shape, std::span<std::byte> samples) {
  is_direct() ? read_direct(shape, samples) : read_converted(shape, samples);
}

void TiffHandle::read_direct(const PictureShape& shape, std::span<std::byte> samples) {
  if (TIFFIsTiled(tiff_) == 0) {
    for (std::uint32_t strip = 0; !samples.empty(); ++strip) {
      const tmsize_t count = TIFFReadEncodedStrip(tiff_, strip, samples.data(), std::ssize(samples));
      if (count <= 0) fail();
      samples = samples.subspan(count);
    }
    return;
  }
  const std::size_t pixel = sample_bytes(shape.type);
  const std::size_t across = field<std::uint32_t>(TIFFTAG_TILEWIDTH);
  const std::size_t down = field<std::uint32_t>(TIFFTAG_TILELENGTH);
  if (across == 0 || down == 0 || across > max_packed_slice_bytes / pixel / down)
    throw_damaged("has tiles of ", across, " x ", down, " pixels");
  std::vector<std::byte> tile(across * down * pixel);
  const auto width = static_cast<std::size_t>(shape.size.width);
  const auto height = static_cast<std::size_t>(shape.size.height);
  for (std::size_t top = 0; top < height; top += down) {
    for (std::size_t left = 0; left < width; left += across) {
      if (TIFFReadEncodedTile(tiff_, TIFFComputeTile(tiff_, left, top, 0, 0), tile.data(), std::ssize(tile)) !=
          std::ssize(tile))
        fail();
      for (std::size_t y = top; y < std::min(height, top + down); ++y) {
        std::copy_n(&tile[(y - top) * across * pixel], std::min(across, width - left) * pixel,
                    &samples[(y * width + left) * pixel]);
      }
    }
  }
}

void TiffHandle::read_converted(const PictureShape& shape, std::span<std::byte> samples) {
  const std::size_t channels = sample_bytes(shape.type);
  std::vector<std::uint32_t> colors(samples.size() / channels);
  const int as_stored = field<std::uint16_t>(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
  if (TIFFReadRGBAImageOriented(tiff_, shape.size.width, shape.size.height, colors.data(), as_stored, 1) == 0) fail();
  for (std::size_t i = 0; i < samples.size(); ++i)
    samples[i] = static_cast<std::byte>(colors[i / channels] >> 8 * (i % channels));
}

}  // namespace lamina::detail
