#include "dicom/pixels/pixel_reader.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "dicom/codecs/rle.hpp"
#include "dicom/pixels/stored_values.hpp"
#include "input_limits.hpp"
#include "read_errors.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

using Kind = PixelLayout::Kind;

// Makes a byte of each bit from `first_bit` on.
void unpack_bits(std::span<const std::byte> stored, std::size_t first_bit, std::span<std::byte> samples) {
  std::ranges::fill(samples, std::byte{});
  // A segment marks few of a frame's pixels, so most blocks can be skipped.
  constexpr std::size_t block_bytes = 32;
  for (std::size_t at = 0; at < stored.size(); at += block_bytes) {
    if (is_all_zero(stored.subspan(at, std::min(block_bytes, stored.size() - at)))) continue;
    const std::size_t end = std::min(8 * (at + block_bytes), first_bit + samples.size());
    for (std::size_t bit = std::max(8 * at, first_bit); bit < end; ++bit)
      samples[bit - first_bit] = stored[bit / 8] >> bit % 8 & std::byte{1};
  }
}

// Reorders planar or YBR 4:2:2 pixels to interleaved samples.
void interleave(const PixelLayout& layout, std::span<const std::byte> stored, std::span<std::byte> samples) {
  const std::size_t count = layout.pixel_count();
  const std::size_t size = sample_bytes(layout.type);
  for (std::size_t i = 0; i < 3 * count; ++i) {
    const std::size_t pixel = i / 3;
    const std::size_t channel = i % 3;
    const std::size_t from = layout.kind == Kind::ybr_422 ? pixel / 2 * 4 + (channel == 0 ? pixel % 2 : channel + 1)
                                                          : channel * count + pixel;
    for (std::size_t byte = 0; byte < size; ++byte) samples[i * size + byte] = stored[from * size + byte];
  }
}

// Widens 8-bit samples to 16 bits in place. It runs backwards, as the input fills the front of the same memory.
void widen(std::span<std::byte> samples, bool is_signed) {
  for (std::size_t i = samples.size() / 2; i-- > 0;) {
    const auto wide = static_cast<std::int16_t>(is_signed ? std::to_integer<std::int8_t>(samples[i])
                                                          : std::to_integer<int>(samples[i]));
    std::memcpy(&samples[2 * i], &wide, sizeof wide);
  }
}

bool is_native_syntax(std::string_view uid) {
  return uid.empty() || uid == "1.2.840.10008.1.2" || uid == "1.2.840.10008.1.2.1" || uid == "1.2.840.10008.1.2.1.99" ||
         uid == "1.2.840.10008.1.2.2";
}

// What a stream says of its colours overrules the DICOM header, which converters often leave as it was.
bool holds_ybr(const PixelLayout& layout, StreamFormat::ColorSpace of_stream) {
  if (layout.channels != 3) return false;
  if (of_stream != StreamFormat::ColorSpace::unstated) return of_stream == StreamFormat::ColorSpace::ybr;
  return layout.kind == Kind::ybr || layout.kind == Kind::ybr_422;
}

}  // namespace

PixelReader::PixelReader(std::shared_ptr<const DicomFileLayout> file_layout, const PixelLayout& layout, int frame_count,
                         const InputFile& input)
    : file_layout_(std::move(file_layout)), layout_(layout), frame_stride_bits_(bits_in_frame()) {
  if (layout.kind == Kind::palette)
    palette_.emplace(Attributes(file_layout_->attributes, file_layout_->encoding), layout);
  if (file_layout_->pixels != DicomFileLayout::Pixels::encapsulated) {
    check_native(frame_count);
    return;
  }
  codec_ = codec_of(file_layout_->transfer_syntax);
  if (layout.low_bit != 0) throw_unsupported("has compressed pixels with unused low bits");
  if (layout.bytes() > max_packed_slice_bytes)
    throw Unsupported(text("has a compressed image past the limit of ", bytes_text(max_packed_slice_bytes)));
  find_frames(file_layout_->data(input), frame_count);
}

std::uint64_t PixelReader::bits_in_frame() const {
  if (layout_.kind == Kind::bits) return layout_.pixel_count();
  return layout_.pixel_count() * (layout_.kind == Kind::ybr_422 ? 2 : layout_.channels) * 8 *
         sample_bytes(layout_.type);
}

void PixelReader::check_native(int frame_count) {
  if (!is_native_syntax(file_layout_->transfer_syntax)) {
    throw_unsupported("has plain pixels in the transfer syntax ", quoted_text(file_layout_->transfer_syntax));
  }
  if (file_layout_->encoding.big_endian && file_layout_->in_words && sample_bytes(layout_.type) > 2) {
    // Writers disagree about which word comes first.
    throw_unsupported("packs wider pixels into big-endian 16-bit words");
  }
  if (layout_.kind == Kind::ybr_422 && layout_.size.width % 2 != 0)
    throw_damaged("has pairs of pixels in rows of an odd length");
  const std::uint64_t promised = (bits_in_frame() * frame_count + 7) / 8;
  const std::uint64_t present = file_layout_->native.size;
  // Some writers of one-bit images begin each frame on a new byte. Only the length shows that.
  const auto even = [](std::uint64_t bytes) { return bytes + bytes % 2; };
  const std::uint64_t whole_bytes = (bits_in_frame() + 7) / 8;
  for (const std::uint64_t stride : {whole_bytes, even(whole_bytes)}) {
    if (layout_.kind != Kind::bits || present <= even(promised) || even(present) != even(stride * frame_count))
      continue;
    if (present < stride * frame_count) continue;
    frame_stride_bits_ = 8 * stride;
    return;
  }
  // A whole row too many is no padding, but a header that is wrong about the size.
  if (present < promised || present > promised + layout_.bytes() / layout_.size.height) {
    throw_damaged("has ", present, " pixel bytes, but ", layout_.size.width, " x ", layout_.size.height,
                  frame_count > 1 ? text(" x ", frame_count) : "", " pixels take ", promised);
  }
}

// Offset tables are often missing or wrong, so the fragments themselves tell where frames begin.
void PixelReader::find_frames(const InputFile& data, int frame_count) {
  const std::vector<ByteRange>& items = file_layout_->items;
  const bool one_each = std::ssize(items) == frame_count + 1;
  for (std::size_t i = 1; i < items.size(); ++i) {
    if (i == 1 || one_each || (frame_count > 1 && begins_codestream(data.bytes(items[i].offset, 4))))
      first_items_.push_back(i);
  }
  if (std::ssize(first_items_) != frame_count)
    throw_damaged("has ", counted(first_items_.size(), "compressed frame"), ", but its header says ", frame_count);
  first_items_.push_back(items.size());
}

std::string PixelReader::stream_of(const InputFile& data, int frame) const {
  const std::vector<ByteRange>& items = file_layout_->items;
  std::string stream = data.bytes(items[first_items_[frame]].offset, items[first_items_[frame]].size);
  for (std::size_t i = first_items_[frame] + 1; i < first_items_[frame + 1]; ++i)
    stream += data.bytes(items[i].offset, items[i].size);
  return stream;
}

std::vector<std::string> PixelReader::check_first_frame(const InputFile& input) const {
  std::vector<std::string> warnings;
  if (codec_) {
    const StreamFormat format = check_codestream(*codec_, stream_of(file_layout_->data(input), 0), layout_);
    if (*codec_ == Codec::jpeg && holds_ybr(layout_, format.color_space) != holds_ybr(layout_, {}))
      warnings.emplace_back("the JPEG stream and the DICOM header name different colour spaces; the stream's is used");
  }
  if (file_layout_->lacks_delimiter)
    warnings.emplace_back("zeros follow the compressed pixels in place of their delimiter; they are taken to be whole");
  if (frame_stride_bits_ != bits_in_frame())
    warnings.emplace_back("the pixels are longer than one-bit frames need; each is taken to begin on a new byte");
  if (layout_.channels == 3 && layout_.bits_stored > 8)
    warnings.push_back(text("colour of ", layout_.bits_stored, " bits is reduced to 8"));
  return warnings;
}

void PixelReader::read_native(const InputFile& data, int frame, std::span<std::byte> samples) const {
  const std::uint64_t first_bit = frame_stride_bits_ * frame;
  const bool is_in_order = layout_.kind != Kind::bits && layout_.kind != Kind::ybr_422 && !layout_.planar;
  std::vector<std::byte> buffer(is_in_order ? 0 : (first_bit % 8 + bits_in_frame() + 7) / 8);
  const std::span<std::byte> stored = is_in_order ? samples : buffer;
  const std::uint64_t first = first_bit / 8;
  if (file_layout_->encoding.big_endian && file_layout_->in_words && sample_bytes(layout_.type) == 1) {
    // Each pair of bytes is swapped, also across the ends of frames.
    const std::size_t odd = first % 2;
    std::vector<std::byte> words((odd + stored.size() + 1) / 2 * 2);
    if (data.read(file_layout_->native.offset + first - odd, words) < words.size()) throw_changed();
    swap_bytes(SampleType::uint16, words);
    std::copy_n(&words[odd], stored.size(), stored.begin());
  } else if (data.read(file_layout_->native.offset + first, stored) < stored.size()) {
    throw_changed();
  }
  if (layout_.kind == Kind::bits) {
    unpack_bits(stored, first_bit % 8, samples);
  } else if (!is_in_order) {
    interleave(layout_, stored, samples);
  }
  if (file_layout_->encoding.big_endian) swap_bytes(layout_.type, samples);
}

StreamFormat PixelReader::read_compressed(const InputFile& data, int frame, std::span<std::byte> samples,
                                          Decoder& decoder) const {
  const std::string stream = stream_of(data, frame);
  if (codec_ == Codec::rle) {
    decode_rle(stream, layout_, samples);
    return {};
  }
  const StreamFormat format = check_codestream(codec_.value(), stream, layout_);
  decoder.decode(format, stream, samples.first(format.bytes()));
  if (format.bytes() < samples.size()) widen(samples, format.is_signed);
  return format;
}

StreamFormat PixelReader::read_samples(const InputFile& input, int frame, std::span<std::byte> samples,
                                       Decoder& decoder) const {
  StreamFormat format;
  if (codec_) {
    format = read_compressed(file_layout_->data(input), frame, samples, decoder);
  } else {
    read_native(file_layout_->data(input), frame, samples);
  }
  keep_stored_bits(layout_, samples);
  unify_padding(layout_, samples);
  return format;
}

int PixelReader::used_color_bits(const InputFile& input, int frame, Decoder& decoder) const {
  std::vector<std::byte> samples(layout_.bytes());
  const StreamFormat format = read_samples(input, frame, samples, decoder);
  if (format.bits == 8) return 0;
  // Chroma is centred on half of the stated range.
  return holds_ybr(layout_, format.color_space) ? layout_.bits_stored : used_bits(layout_, samples);
}

bool PixelReader::read(const InputFile& input, int frame, const std::optional<LookupTable>& table,
                       std::span<std::byte> voxels, Decoder& decoder, int color_bits) const {
  const bool is_deep_color = layout_.channels == 3 && layout_.type != SampleType::uint8;
  const bool needs_converting = layout_.type > SampleType::rgb8 || is_deep_color || palette_ || table;
  std::vector<std::byte> buffer(needs_converting ? layout_.bytes() : 0);
  const std::span<std::byte> samples = needs_converting ? buffer : voxels;
  const StreamFormat format = read_samples(input, frame, samples, decoder);

  if (table) {
    look_up(layout_, *table, file_layout_->attributes, samples, voxels);
  } else if (palette_) {
    palette_->apply(samples, voxels);
  } else if (is_deep_color) {
    PixelLayout decoded = layout_;
    if (color_bits > 0 && layout_.may_overstate_color_bits())
      decoded.bits_stored = std::min(color_bits, layout_.bits_stored);
    // A stream of 8 bits may stand in a header of 16.
    if (format.bits == 8) decoded.bits_stored = 8;
    reduce_to_8_bits(decoded, samples, voxels);
  } else if (needs_converting) {
    return convert_samples(layout_.type, samples, voxels);
  }
  if (holds_ybr(layout_, format.color_space)) ybr_to_rgb(voxels);
  return true;
}

}  // namespace lamina::detail
