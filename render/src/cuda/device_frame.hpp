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
  DeviceFrame(std::shared_ptr<FrameMemory> memory, Size size);
  DeviceFrame(const DeviceFrame&) = delete;
  DeviceFrame& operator=(const DeviceFrame&) = delete;
  ~DeviceFrame() override;

  void wait() override { drawn->wait(); }
  std::span<const std::uint32_t> pixels() override;
  FrameReport report() override;

  [[nodiscard]] std::uint32_t* device_pixels() const { return buffer_->data<std::uint32_t>(); }

  // The caster records these in turn.
  const Event began;
  const Event prepared;
  const std::shared_ptr<const Event> drawn;
  std::function<UploadReport()> upload_report;

 private:
  std::shared_ptr<FrameMemory> memory_;
  std::unique_ptr<Buffer> buffer_;
  std::mutex mutex_;
  std::vector<std::uint32_t> fetched_;
};

}  // namespace lamina::detail
