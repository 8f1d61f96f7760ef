#include "cuda/device_frame.hpp"

namespace lamina::detail {

FrameMemory::Spare::~Spare() {
  if (buffer) drawn->drain();
}

std::unique_ptr<Buffer> FrameMemory::take(std::size_t bytes) {
  {
    const std::lock_guard lock(mutex_);
    for (Spare& spare : spares_) {
      if (spare.buffer && spare.buffer->bytes() == bytes) return std::move(spare.buffer);
    }
  }
  return std::make_unique<Buffer>(gpu, Memory::device, bytes);
}

void FrameMemory::give_back(std::unique_ptr<Buffer> buffer, std::shared_ptr<const Event> drawn) noexcept {
  Spare displaced;  // outlives the lock, as freeing it may wait for the GPU
  const std::lock_guard lock(mutex_);
  for (std::size_t i = 0; i < spares_.size() && spares_[next_].buffer; ++i) next_ = (next_ + 1) % spares_.size();
  Spare& place = spares_[next_];
  next_ = (next_ + 1) % spares_.size();
  displaced.buffer = std::exchange(place.buffer, std::move(buffer));
  displaced.drawn = std::exchange(place.drawn, std::move(drawn));
}

DeviceFrame::DeviceFrame(std::shared_ptr<FrameMemory> memory, Size size)
    : began(memory->gpu, Event::timed),
      prepared(memory->gpu, Event::timed),
      drawn(std::make_shared<Event>(memory->gpu, Event::timed)),
      memory_(std::move(memory)),
      buffer_(memory_->take(sizeof(std::uint32_t) * size.width * size.height)) {}

DeviceFrame::~DeviceFrame() { memory_->give_back(std::move(buffer_), drawn); }

std::span<const std::uint32_t> DeviceFrame::pixels() {
  const std::lock_guard lock(mutex_);
  if (!fetched_.empty()) return fetched_;
  wait();
  std::vector<std::uint32_t> pixels(buffer_->bytes() / sizeof(std::uint32_t));
  memory_->gpu->copy({pixels.data(), device_pixels(), buffer_->bytes()}, memory_->downloads.get());
  fetched_ = std::move(pixels);
  return fetched_;
}

FrameReport DeviceFrame::report() {
  wait();
  return {.upload = upload_report(), .prepare_ms = prepared.ms_since(began), .cast_ms = drawn->ms_since(prepared)};
}

}  // namespace lamina::detail
