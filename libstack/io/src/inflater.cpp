#include "inflater.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "refusal.hpp"

namespace lamina::detail {
namespace {

constexpr std::size_t packed_bytes = 65'536;
constexpr std::size_t most_bytes_per_call = 1U << 30U;
constexpr int detect_zlib_or_gzip = 32;
constexpr Bytef gzip_first_byte = 0x1F;

}  // namespace

Inflater::Inflater(Wrapper wrapper, Input input) : wrapper_(wrapper), input_(std::move(input)), packed_(packed_bytes) {
  const int window_bits = wrapper == Wrapper::none ? -MAX_WBITS : MAX_WBITS + detect_zlib_or_gzip;
  if (inflateInit2(&stream_, window_bits) != Z_OK) throw std::bad_alloc();
}

Inflater::~Inflater() { inflateEnd(&stream_); }

bool Inflater::has_input() {
  if (stream_.avail_in == 0) {
    stream_.avail_in = static_cast<uInt>(input_(packed_));
    stream_.next_in = reinterpret_cast<Bytef*>(packed_.data());
  }
  return stream_.avail_in > 0;
}

std::size_t Inflater::read(std::span<std::byte> buffer) {
  std::size_t filled = 0;
  while (filled < buffer.size() && !complete_) {
    has_input();
    const std::size_t wanted = std::min(buffer.size() - filled, most_bytes_per_call);
    stream_.next_out = reinterpret_cast<Bytef*>(buffer.data() + filled);
    stream_.avail_out = static_cast<uInt>(wanted);
    const int status = inflate(&stream_, Z_NO_FLUSH);
    filled += wanted - stream_.avail_out;
    if (status == Z_BUF_ERROR) break;
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status == Z_STREAM_END) {
      // Parallel compressors write a gzip file as several streams in a row.
      complete_ = wrapper_ == Wrapper::none || !has_input() || *stream_.next_in != gzip_first_byte;
      if (!complete_) inflateReset(&stream_);
    } else if (status != Z_OK) {
      throw_damaged("has damaged compressed data (", stream_.msg != nullptr ? stream_.msg : "no dictionary", ")");
    }
  }
  return filled;
}

}  // namespace lamina::detail
