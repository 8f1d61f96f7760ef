#include "cuda/device_frame.hpp"

namespace lamina::detail {

DeviceFrame::DeviceFrame(std::shared_ptr<const WorkQueue> queue, Size size, Contents contents)
    : began(queue->gpu, Event::timed),
      prepared(queue->gpu, Event::timed),
      drawn(std::make_shared<Event>(queue->gpu, Event::timed)),
      queue_(std::move(queue)),
      count_(static_cast<std::size_t>(size.width) * size.height),
      value_planes_(contents.value_planes),
      path_bytes_(contents.paths ? count_ * ray::PathPlanes::bytes_per_pixel(contents.guides) : 0),
      buffer_(*queue_, path_bytes_ + count_ * (sizeof(std::uint32_t) +
                                               sizeof(float) * ((contents.depths ? 1 : 0) + value_planes_))) {
  // The paths come first, as they need the widest alignment.
  if (contents.paths) path_planes = ray::PathPlanes::in(buffer_.data(), count_, contents.guides);
  auto* pixels = reinterpret_cast<std::uint32_t*>(buffer_.data() + path_bytes_);
  auto* floats = reinterpret_cast<float*>(pixels + count_);
  output_ = {pixels, contents.depths ? floats + count_ * value_planes_ : nullptr, value_planes_ > 0 ? floats : nullptr};
  buffer_.set_busy_until(drawn);
}

template <class T>
std::span<const T> DeviceFrame::fetch(const T* from, int planes, std::vector<T>& fetched) {
  if (queue_->gpu->is_inherited()) queue_->gpu->check_usable();
  const std::lock_guard lock(mutex_);
  if (!fetched.empty() || from == nullptr) return fetched;
  wait();
  std::vector<T> items(count_ * planes);
  queue_->gpu->copy({items.data(), from, items.size() * sizeof(T)}, queue_->downloads.get());
  // The vector may lie in pages that the caller has registered, and then the copy does not wait.
  queue_->downloads.drain();
  return fetched = std::move(items);
}

std::span<const std::uint32_t> DeviceFrame::pixels() { return fetch(output_.pixels, 1, pixels_); }

std::span<const float> DeviceFrame::depths() { return fetch(output_.depths_mm, 1, depths_); }

std::span<const float> DeviceFrame::values() { return fetch(output_.values, value_planes_, values_); }

FrameReport DeviceFrame::report() {
  wait();
  FrameReport report = uploads();
  report.prepare_ms = prepared.ms_since(began);
  report.cast_ms = drawn->ms_since(prepared);
  return report;
}

}  // namespace lamina::detail
