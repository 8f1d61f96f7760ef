#include "writing/gzip_writer.hpp"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <memory>
#include <stdexcept>

#include "binary_numbers.hpp"

namespace lamina::detail {
namespace {

struct DeflateWorkspace {
  isal_zstream stream;
  std::array<std::uint8_t, ISAL_DEF_LVL2_DEFAULT> tables;
};

// ISA-L counts bytes in 32 bits.
constexpr std::size_t max_deflated_per_call = 64U << 20U;

}  // namespace

DeflatedPiece::DeflatedPiece(std::span<const std::byte> plain)
    : plain_bytes(plain.size()),
      crc(crc32_gzip_refl(0, reinterpret_cast<const unsigned char*>(plain.data()), plain.size())) {
  const auto workspace = std::make_unique<DeflateWorkspace>();
  isal_zstream& stream = workspace->stream;
  while (!plain.empty()) {
    const std::size_t count = std::min(plain.size(), max_deflated_per_call);
    const std::size_t start = packed.size();
    // Bytes that do not shrink are stored, with five more for each 64 KiB.
    packed.resize(start + count + count / 1000 + 1024);
    isal_deflate_stateless_init(&stream);
    // On CT, level 3 takes nearly twice as long and saves less than 1%.
    stream.level = 2;
    stream.level_buf = workspace->tables.data();
    stream.level_buf_size = static_cast<std::uint32_t>(workspace->tables.size());
    stream.flush = FULL_FLUSH;
    stream.next_in = reinterpret_cast<std::uint8_t*>(const_cast<std::byte*>(plain.data()));
    stream.avail_in = static_cast<std::uint32_t>(count);
    stream.next_out = reinterpret_cast<std::uint8_t*>(&packed[start]);
    stream.avail_out = static_cast<std::uint32_t>(packed.size() - start);
    if (isal_deflate_stateless(&stream) != COMP_OK) throw std::logic_error("ISA-L could not deflate the voxels");
    packed.resize(packed.size() - stream.avail_out);
    plain = plain.subspan(count);
  }
}

GzipWriter::GzipWriter(OutputFile& file) : file_(file) {
  // RFC 1952's header for deflate, with no name, no time and no system.
  static constexpr std::array<std::uint8_t, 10> header{0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 0xFF};
  file_.write(std::as_bytes(std::span(header)));
}

void GzipWriter::write(const DeflatedPiece& piece) {
  file_.write(piece.packed);
  crc_ = static_cast<std::uint32_t>(crc32_combine(crc_, piece.crc, static_cast<z_off_t>(piece.plain_bytes)));
  plain_bytes_ += piece.plain_bytes;
}

void GzipWriter::finish() {
  // The two bytes 3 and 0 are an empty block that is marked as the last.
  const std::string trailer = little_endian(3, 2) + little_endian(crc_, 4) + little_endian(plain_bytes_, 4);
  file_.write(std::as_bytes(std::span(trailer)));
}

}  // namespace lamina::detail
