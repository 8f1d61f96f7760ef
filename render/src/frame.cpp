#include "lamina/frame.hpp"

#include <bit>

#include "frame_source.hpp"

namespace lamina {

static_assert(std::endian::native == std::endian::little, "pixels are packed with red in the lowest byte");

Frame::Frame(Size size, std::shared_ptr<detail::FrameSource> source, Backend backend, std::string reason)
    : size_(size), source_(std::move(source)), backend_(backend), reason_(std::move(reason)) {}

void Frame::wait() const { source_->wait(); }

std::span<const std::uint8_t> Frame::pixels() const {
  const std::span<const std::uint32_t> packed = source_->pixels();
  return {reinterpret_cast<const std::uint8_t*>(packed.data()), packed.size_bytes()};
}

FrameReport Frame::report() const {
  FrameReport report = source_->report();
  report.backend = backend_;
  report.reason = reason_;
  return report;
}

}  // namespace lamina
