#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "lamina/device.hpp"
#include "lamina/element.hpp"
#include "lamina/extent.hpp"

namespace lamina {
namespace detail {
class BufferMemory;
}

/// Where the voxels of a `DeviceBuffer` lie. Voxel (x, y, z) is at the buffer's `data()` plus x, y and z strides.
///
/// A stride of 0 means no padding, so the default is a contiguous [z][y][x] array. Strides may be negative and in any
/// order, but must be multiples of the element's size and must not let two voxels overlap.
struct BufferLayout {
  ElementType type = ElementType::float32;
  Extent extent;
  /// 1, or 3 for colour. A voxel's channels lie side by side.
  int channels = 1;
  std::ptrdiff_t row_stride_bytes = 0;
  std::ptrdiff_t slice_stride_bytes = 0;
  /// Voxels that do not lie side by side are read and written more slowly.
  std::ptrdiff_t column_stride_bytes = 0;

  [[nodiscard]] constexpr std::ptrdiff_t voxel_bytes() const { return std::ptrdiff_t{channels} * element_bytes(type); }
  bool operator==(const BufferLayout&) const = default;
};

/// What an upload to a `DeviceBuffer` does to each number. The GPU applies the steps in this order, in float32, so the
/// bus carries only the stored voxels. The result is then rounded to the nearest number of the buffer's type. An
/// integer type saturates, and stores NaN as 0.
struct Conversion {
  struct Clamp {
    float low = 0;
    float high = 0;

    bool operator==(const Clamp&) const = default;
  };

  /// Applies each slice's `Rescale`. Colour voxels have none.
  bool rescaled = false;
  /// Leaves NaN as it is.
  std::optional<Clamp> clamp;
  /// Normalises a value to (value - mean) / deviation.
  float mean = 0;
  float deviation = 1;

  bool operator==(const Conversion&) const = default;
};

/// A 3D array in linear GPU memory, such as a PyTorch tensor or the input of your own kernel.
///
/// A shared handle; safe to use from any thread. The memory remembers which version of which stack was uploaded to it,
/// so that the next upload sends only what has changed. Call `mark_overwritten` after you write to it yourself.
class DeviceBuffer {
 public:
  /// Takes memory from the device's `MemoryPool`. It is not zeroed. GPU work that the memory's previous holder queued
  /// may still be using it. Uploads wait for that work; call `enqueue_wait` before your own kernels. Throws
  /// `InvalidArgument` for a wrong layout, and `OutOfDeviceMemory` or another `DeviceError`.
  [[nodiscard]] static DeviceBuffer allocate(const Device& device, const BufferLayout& layout);

  /// Uses the caller's memory, where `data` is voxel (0, 0, 0). The last handle, view, ticket or stack to end waits for
  /// Lamina's work on the memory, and then releases `owner`, on any thread. Without an owner, keep the memory alive
  /// until then. Throws `InvalidArgument` for a wrong layout, or if the voxels are not in this GPU's memory.
  [[nodiscard]] static DeviceBuffer borrow(const Device& device, void* data, const BufferLayout& layout,
                                           std::shared_ptr<void> owner = nullptr);

  // With no move operations, a handle is never empty.
  DeviceBuffer(const DeviceBuffer&) = default;
  DeviceBuffer& operator=(const DeviceBuffer&) = default;
  ~DeviceBuffer() = default;

  [[nodiscard]] const Device& device() const;
  /// The address of voxel (0, 0, 0) on the GPU.
  [[nodiscard]] void* data() const { return data_; }
  /// With all strides filled in.
  [[nodiscard]] const BufferLayout& layout() const { return layout_; }

  /// Some of the slices, such as one item of a batch, in the same memory. Throws `InvalidArgument` if they do not
  /// exist.
  [[nodiscard]] DeviceBuffer slices(int first_z, int count) const;
  /// Another layout of the same memory. Throws `InvalidArgument` if it is wrong or reaches outside that memory.
  [[nodiscard]] DeviceBuffer view(void* data, const BufferLayout& layout) const;

  /// Makes the next upload to this memory send its whole stack.
  void mark_overwritten() const;

  /// Makes work that is queued on `stream` after this call wait for all uploads to this memory so far. Blocks as
  /// `Ticket::enqueue_wait` does. Only its ticket tells whether an upload failed.
  void enqueue_wait(CudaStream stream) const;
  /// Returns once all uploads to this memory so far have ended.
  void wait() const;

 private:
  friend class detail::BufferMemory;
  DeviceBuffer(std::shared_ptr<detail::BufferMemory> memory, void* data, const BufferLayout& layout)
      : memory_(std::move(memory)), data_(data), layout_(layout) {}

  std::shared_ptr<detail::BufferMemory> memory_;
  void* data_;
  BufferLayout layout_;
};

}  // namespace lamina
