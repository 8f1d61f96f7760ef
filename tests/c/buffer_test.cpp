// The C API's buffers, stacks on the GPU and downloads.
#include <dlpack/dlpack.h>

#include <atomic>

#include "c/owned.hpp"
#include "c/status_matchers.hpp"
#include "gpu_double/devices.hpp"
#include "handles.hpp"

namespace lamina::test {
namespace {

using CBuffer = Owned<lamina_buffer, lamina_buffer_release>;
using CDownloader = Owned<lamina_downloader, lamina_downloader_release>;

class CBuffers : public OnEachDevice {
 protected:
  void SetUp() override {
    OnEachDevice::SetUp();
    if (IsSkipped()) return;
    // The C API cannot open the fake GPU, so this fills the handle as `lamina_device_open` would.
    *&handle = new lamina_device{device()};
    ASSERT_THAT(lamina_uploader_create(handle, nullptr, &uploader), works());
    ASSERT_THAT(lamina_downloader_create(handle, nullptr, &downloader), works());
    ASSERT_THAT(cube.borrow(&stack), works());
    ASSERT_THAT(lamina_buffer_allocate(handle, &info, &buffer), works());
    ASSERT_THAT(lamina_buffer_get_info(buffer, &info), works());
    // A batch of two cubes, whose voxels of 100 become (90 - 30) / 0.5.
    const std::array<const lamina_stack*, 2> stacks{stack, stack};
    const lamina_conversion conversion{sizeof conversion, 1, 1, 0, 90, 30, 0.5};
    ASSERT_THAT(lamina_upload_to_buffer(uploader, stacks.data(), 2, buffer, &conversion, nullptr, nullptr), works());
  }

  Cube cube;
  CDevice handle;
  CUploader uploader;
  CDownloader downloader;
  CStack stack;
  CBuffer buffer;
  lamina_buffer_info info{sizeof info, nullptr, LAMINA_ELEMENT_INT32, 0, 8, 8, 16};
};

TEST_P(CBuffers, ABatchGoesThereConvertedAndComesBackIntoPaddedSlices) {
  std::vector<std::int32_t> first(8 * 9, -1);
  std::vector<std::int32_t> second(8 * 8, -1);
  const std::array<void*, 2> slices{first.data(), second.data()};
  const std::array<std::ptrdiff_t, 2> strides{36, 0};
  lamina_download_request request{.struct_size = sizeof request,
                                  .buffer = buffer,
                                  .first_z = 7,
                                  .count = 2,
                                  .slices = slices.data(),
                                  .row_strides_bytes = strides.data()};
  lamina_download_report report{sizeof report};
  ASSERT_THAT(lamina_download(downloader, &request, &report), works());
  for (int i = 0; i < 8 * 9; ++i) ASSERT_EQ(first[i], i % 9 == 8 ? -1 : 120) << i;
  EXPECT_THAT(second, testing::Each(120));
  EXPECT_EQ(report.bytes_out, 2U * 8 * 8 * 4);
  EXPECT_THAT(report.bottleneck, testing::HasSubstr("fixed cost"));
  request.out = first.data();
  EXPECT_THAT(lamina_download(downloader, &request, nullptr),
              fails_with(LAMINA_INVALID_ARGUMENT, "either out or slices"));
  request.buffer = nullptr;
  EXPECT_THAT(lamina_download(downloader, &request, nullptr),
              fails_with(LAMINA_INVALID_ARGUMENT, "a volume or a buffer"));
}

TEST_P(CBuffers, ABorrowedBufferIsDrawnAndItsOwnerReleasedOnceButNotByACallThatFailed) {
  // One of Lamina's threads may be the last to let go of the buffer.
  std::atomic<int> releases = 0;
  const auto release = [](void* count) { ++*static_cast<std::atomic<int>*>(count); };
  CBuffer borrowed;
  info.depth = 0;
  EXPECT_THAT(lamina_buffer_borrow(handle, &info, release, &releases, &borrowed),
              fails_with(LAMINA_INVALID_ARGUMENT, "needs a voxel"));
  info.depth = 8;
  ASSERT_THAT(lamina_buffer_borrow(handle, &info, release, &releases, &borrowed), works());
  ASSERT_THAT(lamina_stack_borrow_buffer(borrowed, nullptr, nullptr, &stack), works());
  borrowed.reset();
  CScene scene;
  CRenderer renderer;
  CFrame frame;
  const lamina_renderer_options options{.struct_size = sizeof options, .device = handle};
  ASSERT_THAT(lamina_renderer_create(&options, &renderer), works());
  ASSERT_THAT(lamina_scene_from_json(nullptr, Cube::scene, &scene), works());
  ASSERT_THAT(lamina_render(renderer, stack, scene, nullptr, &frame), works());
  EXPECT_NEAR(alpha_of(frame), Cube::alpha, 1);
  EXPECT_EQ(releases.load(), 0);
  stack.reset();
  EXPECT_TRUE(eventually([&] { return releases == 1; }));
}

TEST_P(CBuffers, ATensorSharesTheMemoryAndOutlivesItsBuffer) {
  DLManagedTensor* tensor = nullptr;
  const std::array<std::int64_t, 2> shape{2, 513};
  const std::array<std::int64_t, 2> strides{512, 1};
  EXPECT_THAT(lamina_buffer_to_dlpack(buffer, 2, shape.data(), strides.data(), &tensor),
              fails_with(LAMINA_INVALID_ARGUMENT, "outside its buffer"));
  ASSERT_THAT(lamina_buffer_to_dlpack(buffer, 0, nullptr, nullptr, &tensor), works());
  buffer.reset();
  const DLTensor& own = tensor->dl_tensor;
  EXPECT_EQ(own.data, info.data);
  EXPECT_EQ(own.device.device_type, kDLCUDA);
  EXPECT_THAT(own.dtype, testing::FieldsAre(kDLInt, 32, 1));
  EXPECT_THAT(std::vector(own.shape, own.shape + own.ndim), testing::ElementsAre(16, 8, 8));
  EXPECT_THAT(std::vector(own.strides, own.strides + own.ndim), testing::ElementsAre(64, 8, 1));
  const auto live_bytes = [&] { return MemoryPool(device()).statistics().of(MemoryPurpose::volumes).live_bytes; };
  const std::size_t before = live_bytes();
  lamina_dlpack_release(tensor);
  EXPECT_EQ(before - live_bytes(), 16U * 8 * 8 * 4);
}

LAMINA_ON_EACH_DEVICE(CBuffers);

}  // namespace
}  // namespace lamina::test
