#pragma once

#include <array>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "frame_source.hpp"
#include "lamina/detail/gpu_resources.hpp"

namespace lamina::detail {

/// Keeps the GPU memory of the last few frames that ended, so that a run of frames allocates none.
class FrameMemory {
 public:
  explicit FrameMemory(std::shared_ptr<Gpu> seam) : gpu(std::move(seam)), downloads(gpu, Priority::normal) {}

  [[nodiscard]] std::unique_ptr<Buffer> take(std::size_t bytes);
  /// `drawn` is when the last kernel that writes the buffer ends. A later frame on the same stream need not wait for
  /// it.
  void give_back(std::unique_ptr<Buffer> buffer, std::shared_ptr<const Event> drawn) noexcept;

  const std::shared_ptr<Gpu> gpu;
  /// Not the renderer's stream, or fetching one frame would wait for all later ones.
  const Stream downloads;

 private:
  struct Spare {
    Spare() = default;
    Spare(Spare&&) = default;
    ~Spare();

    std::unique_ptr<Buffer> buffer;
    std::shared_ptr<const Event> drawn;
  };

  std::mutex mutex_;
  std::array<Spare, 3> spares_;
  std::size_t next_ = 0;
};

/// A frame in GPU memory, fetched when its pixels are first asked for.
class DeviceFrame final : public FrameSource {
 public:
  DeviceFrame(std::shared_ptr<FrameMemory> memory, Size size, bool with_depths, bool with_sums);
  DeviceFrame(const DeviceFrame&) = delete;
  DeviceFrame& operator=(const DeviceFrame&) = delete;
  ~DeviceFrame() override;

  void wait() override { drawn->wait(); }
  std::span<const std::uint32_t> pixels() override;
  std::span<const float> depths() override;
  FrameReport report() override;
  [[nodiscard]] ray::Output on_device() const override { return output_; }

  // The caster records these in turn.
  const Event began;
  const Event prepared;
  const std::shared_ptr<const Event> drawn;
  std::function<UploadReport()> upload_report;

 private:
  template <class T>
  std::span<const T> fetch(const T* from, std::vector<T>& fetched);

  std::shared_ptr<FrameMemory> memory_;
  std::size_t count_;
  std::unique_ptr<Buffer> buffer_;
  ray::Output output_;
  std::mutex mutex_;
  std::vector<std::uint32_t> pixels_;
  std::vector<float> depths_;
};

}  // namespace lamina::detail
