#include "pictures/tiff/tiff_handle.hpp"

#include <algorithm>
#include <array>
#include <cstdio>

#include "files/inflater.hpp"
#include "input_limits.hpp"
#include "read_errors.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

SampleType grey_type(unsigned bits, int format) {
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

// The most bytes that one stored byte can stand for.
double max_tiff_ratio(int compression) {
  switch (compression) {
    case COMPRESSION_NONE: return 1;
    case COMPRESSION_PACKBITS: return 64;
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE: return max_deflate_ratio;
    case COMPRESSION_LZW: return 4096;
    case COMPRESSION_JPEG:
    case COMPRESSION_LZMA:
    case COMPRESSION_ZSTD: return 65'536;
    default: return 1e9;
  }
}

// A header that names `directory` as the first. TIFFSetSubDirectory would count all of the file's pages on each call.
std::string header_starting_at(const InputFile& file, std::uint64_t directory) {
  std::string header = file.head(8);
  if (header.size() < 8) throw_changed();
  const bool is_big_endian = header[0] == 'M';
  const bool is_big_tiff = header[is_big_endian ? 3 : 2] == '+';
  const std::size_t width = is_big_tiff ? 8 : 4;
  header.resize(width);
  for (std::size_t i = 0; i < width; ++i)
    header += static_cast<char>(directory >> 8 * (is_big_endian ? width - 1 - i : i));
  return header;
}

std::string libtiff_message(const char* format, va_list arguments) {
  std::array<char, 200> message{};
  std::vsnprintf(message.data(), message.size(), format, arguments);
  return message.data();
}

}  // namespace

TiffHandle::TiffHandle(const InputFile& file, std::uint64_t directory)
    : file_(file), header_(directory > 0 ? header_starting_at(file, directory) : "") {
  const auto read_bytes = [](thandle_t handle, void* bytes, tmsize_t count) {
    tmsize_t filled = -1;
    failure_of([&] {
      filled = static_cast<tmsize_t>(static_cast<TiffHandle*>(handle)->read_file(
          {static_cast<std::byte*>(bytes), static_cast<std::size_t>(count)}));
    });
    return filled;
  };
  const auto seek = [](thandle_t handle, toff_t offset, int whence) -> toff_t {
    auto& self = *static_cast<TiffHandle*>(handle);
    return self.offset_ = offset + (whence == SEEK_CUR ? self.offset_ : whence == SEEK_END ? self.file_.size() : 0);
  };
  const auto on_error = [](TIFF*, void* handle, const char*, const char* format, va_list arguments) {
    static_cast<TiffHandle*>(handle)->cause_ = libtiff_message(format, arguments);
    return 1;
  };
  const auto on_warning = [](TIFF*, void* handle, const char* module, const char* format, va_list arguments) {
    static_cast<TiffHandle*>(handle)->note_warning(module != nullptr ? module : "", libtiff_message(format, arguments));
    return 1;
  };
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                 TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), max_packed_slice_bytes);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);
  // "m" is for no mapping, and "c" leaves large strips whole.
  tiff_ = TIFFClientOpenExt(
      "", "rmc", this, read_bytes, [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; }, seek,
      [](thandle_t) { return 0; },
      [](thandle_t handle) -> toff_t { return static_cast<TiffHandle*>(handle)->file_.size(); }, nullptr, nullptr,
      options.get());
  if (tiff_ != nullptr && !has_lost_tag_) return;
  if (tiff_ != nullptr) TIFFClose(tiff_);
  fail();
}

TiffHandle::~TiffHandle() { TIFFClose(tiff_); }

std::size_t TiffHandle::read_file(std::span<std::byte> buffer) {
  const std::size_t filled = file_.read(offset_, buffer);
  if (offset_ < header_.size()) header_.copy(reinterpret_cast<char*>(buffer.data()), filled, offset_);
  offset_ += filled;
  return filled;
}

// libtiff only warns where these decoders make pixels up, and where a file is cut inside a tag that says what its
// pages are. OME's description is often the last thing in a file.
void TiffHandle::note_warning(std::string_view module, const std::string& warning) {
  const auto says = [&](const char* words) { return warning.find(words) != std::string::npos; };
  const bool loses_tag = says("reading of \"ImageDescription\"") || says("reading of \"ColorMap\"");
  const bool invents_pixels = module == "JPEGLib" || module.starts_with("Fax") || says("Improper JPEG strip");
  has_lost_tag_ = has_lost_tag_ || loses_tag;
  if (loses_tag) cause_ = "it ends inside its description or its palette";
  if (invents_pixels) cause_ = warning;
}

void TiffHandle::fail() const {
  const std::string_view cause =
      std::string_view(cause_).substr(std::min(cause_.size(), cause_.find_first_not_of(": ")));
  throw_damaged("is a damaged TIFF image (",
                cause.empty() ? "it is cut short, or its pages form a loop" : printable(cause), ")");
}

bool TiffHandle::next_page() {
  if (is_last_page()) return false;
  if (TIFFReadDirectory(tiff_) == 0) fail();
  return true;
}

std::uint32_t TiffHandle::block_count() const {
  return is_tiled() ? TIFFNumberOfTiles(tiff_) : TIFFNumberOfStrips(tiff_);
}

std::string_view TiffHandle::private_field(std::uint32_t tag, TIFFDataType type) const {
  // libtiff registers a tag that it does not know as one with a count of 32 bits.
  const TIFFField* known = TIFFFindField(tiff_, tag, type);
  std::uint32_t count = 0;
  const char* values = nullptr;
  if (known == nullptr || TIFFFieldReadCount(known) != TIFF_VARIABLE2 || TIFFGetField(tiff_, tag, &count, &values) == 0)
    return {};
  return {values, std::size_t{count} * TIFFDataWidth(type)};
}

std::vector<Rgb8> TiffHandle::palette() const {
  std::array<const std::uint16_t*, 3> map{};
  if (bits() > 8 || TIFFGetField(tiff_, TIFFTAG_COLORMAP, map.data(), &map[1], &map[2]) == 0) return {};
  std::vector<Rgb8> colors(std::size_t{1} << bits());
  // Some writers put 8-bit levels into the 16-bit entries.
  const bool is_deep = std::ranges::any_of(
      map, [&](const std::uint16_t* levels) { return *std::max_element(levels, levels + colors.size()) > 255; });
  for (std::size_t i = 0; i < colors.size(); ++i) {
    const auto level = [&](int primary) { return static_cast<std::uint8_t>(map[primary][i] >> (is_deep ? 8U : 0U)); };
    colors[i] = {level(0), level(1), level(2)};
  }
  return colors;
}

// Whether samples load as the numbers that are stored. Other pages become 8-bit colour or grey.
bool TiffHandle::has_raw_values() const {
  if (bits() < 8) return false;
  if (photometric() == PHOTOMETRIC_PALETTE) return samples_per_pixel() == 1 && (hints.palette_is_tint || bits() > 8);
  if (photometric() > PHOTOMETRIC_RGB) return false;
  if (bits() > 8 || hints.colors_are_planes) return true;
  if (photometric() == PHOTOMETRIC_RGB) return samples_per_pixel() > 4;
  std::uint16_t count = 0;
  const std::uint16_t* extras = nullptr;
  TIFFGetField(tiff_, TIFFTAG_EXTRASAMPLES, &count, &extras);
  const bool is_grey_with_alpha = samples_per_pixel() == 2 && count == 1 && extras[0] != EXTRASAMPLE_UNSPECIFIED;
  return !is_grey_with_alpha;
}

// The samples need no conversion by libtiff.
bool TiffHandle::is_direct(const PictureShape& shape) const {
  return shape.type != SampleType::rgb8
             ? has_raw_values()
             : photometric() == PHOTOMETRIC_RGB && bits() == 8 && samples_per_pixel() == 3 && !is_planar();
}

PictureShape TiffHandle::shape() const {
  const auto side = [&](std::uint32_t tag) {
    return static_cast<int>(std::min<std::uint32_t>(field<std::uint32_t>(tag), INT32_MAX));
  };
  PictureShape shape{.size = {side(TIFFTAG_IMAGEWIDTH), side(TIFFTAG_IMAGELENGTH)}, .type = SampleType::rgb8};
  const int format = field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
  if (TIFFIsCODECConfigured(compression()) == 0) throw_unsupported("has the TIFF compression ", compression());
  if (field<std::uint32_t>(TIFFTAG_IMAGEDEPTH, 1) > 1) throw_unsupported("has TIFF pages that are volumes");
  if (has_raw_values()) {
    shape.type = grey_type(bits(), format);
    shape.channels = samples_per_pixel();
    shape.inverted = photometric() == PHOTOMETRIC_MINISWHITE;
  } else {
    std::array<char, 1024> cause{};
    const bool is_grey = photometric() <= PHOTOMETRIC_MINISBLACK;
    if (TIFFRGBAImageOK(tiff_, cause.data()) == 0 || format == SAMPLEFORMAT_IEEEFP ||
        (is_grey && samples_per_pixel() > 2)) {
      throw_unsupported("has ", counted(samples_per_pixel(), "channel"), " of ", bits(), " bits in each TIFF page");
    }
    shape.is_indexed = photometric() == PHOTOMETRIC_PALETTE && samples_per_pixel() == 1 && !palette().empty();
    if (is_grey ||
        (shape.is_indexed && std::ranges::all_of(palette(), [](Rgb8 c) { return c.r == c.g && c.r == c.b; })))
      shape.type = SampleType::uint8;
    if (bits() > 8) shape.warnings.emplace_back(deep_color_warning);
  }
  if (field<std::uint16_t>(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT) != ORIENTATION_TOPLEFT)
    shape.warnings.emplace_back("the file asks for its rows to be turned or flipped; they are kept as stored");
  // One bit may stand for three bytes.
  shape.check_size(file_.size(), 24 * max_tiff_ratio(compression()));
  return shape;
}

std::uint64_t TiffHandle::raw_offset(const PictureShape& shape) const {
  if (!is_direct(shape) || (shape.channels > 1 && !is_planar()) || is_tiled() || compression() != COMPRESSION_NONE ||
      field<std::uint16_t>(TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) != FILLORDER_MSB2LSB)
    return 0;
  const std::uint64_t strip_bytes = shape.row_bytes() * field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP);
  const std::uint64_t first = TIFFGetStrileOffset(tiff_, 0);
  const std::uint32_t plane_strips = std::max(1U, block_count() / shape.channels);
  for (std::uint32_t strip = 1; strip < block_count(); ++strip) {
    const std::uint64_t plane = first + strip / plane_strips * shape.row_bytes() * shape.size.height;
    if (TIFFGetStrileOffset(tiff_, strip) != plane + strip % plane_strips * strip_bytes) return 0;
  }
  return first;
}

void TiffHandle::check_extent() const {
  double stored = 0;
  for (std::uint32_t block = 0; block < block_count(); ++block) {
    const std::uint64_t offset = TIFFGetStrileOffset(tiff_, block);
    const std::uint64_t count = TIFFGetStrileByteCount(tiff_, block);
    if (offset > file_.size() || count > file_.size() - offset)
      throw_damaged("ends after ", file_.size(), " bytes, inside its pixels");
    if ((offset == 0 || count == 0) && compression() != COMPRESSION_OJPEG)
      throw_damaged("has a page with a strip or tile that was never written");
    stored += static_cast<double>(count);
  }
  const auto height = field<std::uint32_t>(TIFFTAG_IMAGELENGTH);
  const double unpacked =
      is_tiled() ? static_cast<double>(TIFFTileSize64(tiff_)) * block_count()
                 : static_cast<double>(TIFFVStripSize64(tiff_, height)) * (is_planar() ? samples_per_pixel() : 1);
  if (unpacked > stored * max_tiff_ratio(compression())) {
    throw_damaged("has a page of ", static_cast<std::uint64_t>(stored), " bytes, which cannot hold ",
                  field<std::uint32_t>(TIFFTAG_IMAGEWIDTH), " x ", height, " pixels");
  }
}

}  // namespace lamina::detail
