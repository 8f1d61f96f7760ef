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

DeviceFrame::DeviceFrame(std::shared_ptr<FrameMemory> memory, Size size, bool with_depths, bool with_sums)
    : began(memory->gpu, Event::timed),
      prepared(memory->gpu, Event::timed),
      drawn(std::make_shared<Event>(memory->gpu, Event::timed)),
      memory_(std::move(memory)),
      count_(static_cast<std::size_t>(size.width) * size.height) {
  // The sums come first, as they need the widest alignment.
  const std::size_t sums_bytes = with_sums ? count_ * sizeof(ray::Rgba) : 0;
  const std::size_t pixels_end = sums_bytes + count_ * sizeof(std::uint32_t);
  buffer_ = memory_->take(pixels_end + (with_depths ? count_ * sizeof(float) : 0));
  output_ = {reinterpret_cast<std::uint32_t*>(buffer_->data() + sums_bytes),
             with_depths ? reinterpret_cast<float*>(buffer_->data() + pixels_end) : nullptr,
             with_sums ? buffer_->data<ray::Rgba>() : nullptr};
}

DeviceFrame::~DeviceFrame() { memory_->give_back(std::move(buffer_), drawn); }

template <class T>
std::span<const T> DeviceFrame::fetch(const T* from, std::vector<T>& fetched) {
  const std::lock_guard lock(mutex_);
  if (!fetched.empty() || from == nullptr) return fetched;
  wait();
  std::vector<T> items(count_);
  memory_->gpu->copy({items.data(), from, count_ * sizeof(T)}, memory_->downloads.get());
  return fetched = std::move(items);
}

std::span<const std::uint32_t> DeviceFrame::pixels() { return fetch(output_.pixels, pixels_); }

std::span<const float> DeviceFrame::depths() { return fetch(output_.depths_mm, depths_); }

FrameReport DeviceFrame::report() {
  wait();
  return {.upload = upload_report(), .prepare_ms = prepared.ms_since(began), .cast_ms = drawn->ms_since(prepared)};
}

}  // namespace lamina::detail
