#include <dlpack/dlpack.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "c/owned.hpp"
#include "c/status_matchers.hpp"
#include "gpu_double/devices.hpp"
#include "handles.hpp"
#include "lamina/detail/gpu_resources.hpp"

namespace lamina::test {
namespace {

TEST(CApi, NamesTheArgumentThatIsWrongAndLeavesTheResultAlone) {
  Cube cube;
  lamina_stack* stack = nullptr;
  EXPECT_THAT(lamina_stack_borrow(nullptr, nullptr, nullptr, &stack),
              fails_with(LAMINA_INVALID_ARGUMENT, "info is NULL"));
  EXPECT_THAT(lamina_stack_borrow(&cube.info, nullptr, nullptr, &stack), fails_with(LAMINA_INVALID_ARGUMENT, "slices"));
  EXPECT_THAT(cube.borrow(nullptr), fails_with(LAMINA_INVALID_ARGUMENT, "result"));
  cube.info.voxel_type = 256;
  EXPECT_THAT(cube.borrow(&stack), fails_with(LAMINA_INVALID_ARGUMENT, "no voxel type 256"));
  cube.info.depth = INT32_MAX;
  EXPECT_THAT(cube.borrow(&stack), fails_with(LAMINA_UNSUPPORTED, "limit"));
  EXPECT_EQ(stack, nullptr);
  CScene scene;
  EXPECT_THAT(lamina_scene_from_json(nullptr, R"({"sise": 1})", &scene), fails_with(LAMINA_INVALID_ARGUMENT, "sise"));
  std::jthread([] { EXPECT_STREQ(lamina_last_error(), ""); }).join();
  CDevice device;
  EXPECT_EQ(lamina_device_open(999, &device), LAMINA_DEVICE_UNAVAILABLE);
}

TEST(CApi, TakesTheLargerStructsOfALaterReleaseUnlessTheirNewFieldsAreSet) {
  struct LaterSlice {
    lamina_slice known;
    std::uint64_t added;
  };
  Cube cube;
  std::array<LaterSlice, 8> slices{};
  for (int z = 0; z < 8; ++z) slices[z].known = {sizeof(LaterSlice), cube.voxels[z].data()};
  CStack stack;
  ASSERT_THAT(lamina_stack_borrow(&cube.info, &slices[0].known, nullptr, &stack), works());
  LaterSlice got{{sizeof got}, 7};
  ASSERT_THAT(lamina_stack_get_slice(stack, 5, &got.known, nullptr), works());
  EXPECT_EQ(got.known.data, cube.voxels[5].data());
  EXPECT_EQ(got.added, 0U);
  slices[7].added = 1;
  EXPECT_THAT(lamina_stack_borrow(&cube.info, &slices[0].known, nullptr, &stack),
              fails_with(LAMINA_UNSUPPORTED, "later release"));
  cube.info.struct_size = 0;
  EXPECT_THAT(cube.borrow(&stack), fails_with(LAMINA_INVALID_ARGUMENT, "a lamina_stack_info has a struct_size of 0"));
}

TEST(CApi, ReleasesEachOwnerOnceButNoneOfACallThatFailed) {
  Cube cube;
  std::array<int, 8> releases{};
  for (int z = 0; z < 8; ++z) {
    cube.slices[z].release = [](void* count) { ++*static_cast<int*>(count); };
    cube.slices[z].owner = &releases[z];
  }
  CStack stack;
  const lamina_geometry flat{.struct_size = sizeof flat, .spacing_mm = {1, 0, 1}};
  EXPECT_EQ(lamina_stack_borrow(&cube.info, cube.slices.data(), &flat, &stack), LAMINA_INVALID_ARGUMENT);
  ASSERT_THAT(cube.borrow(&stack), works());
  Owned<lamina_edit, lamina_edit_release> edit;
  ASSERT_THAT(lamina_stack_edit(stack, &edit), works());
  EXPECT_EQ(lamina_edit_replace(edit, 8, cube.slices.data()), LAMINA_INVALID_ARGUMENT);
  EXPECT_THAT(releases, testing::Each(0));
  const lamina_slice plain{sizeof plain, cube.voxels[0].data()};
  EXPECT_THAT(lamina_edit_replace(edit, 1, &plain), works());
  stack.reset();
  EXPECT_THAT(releases, testing::ElementsAre(0, 1, 0, 0, 0, 0, 0, 0));
  edit.reset();
  EXPECT_THAT(releases, testing::Each(1));
}

volatile std::sig_atomic_t interrupts = 0;

TEST(CApi, AStopOrAnInterruptEndsARenderAndTheHostsHandlerStillRuns) {
  const Cube cube;
  CStack stack;
  CScene endless;
  CRenderer renderer;
  CFrame frame;
  const lamina_renderer_options on_cpu{sizeof on_cpu, LAMINA_BACKEND_CPU};
  ASSERT_THAT(cube.borrow(&stack), works());
  ASSERT_THAT(lamina_renderer_create(&on_cpu, &renderer), works());
  ASSERT_THAT(lamina_scene_from_json(nullptr, R"({"mode": "cinematic", "cinematic": {"samples": 65536}})", &endless),
              works());
  Owned<lamina_stop, lamina_stop_release> stop;
  ASSERT_THAT(lamina_stop_create(&stop), works());
  ASSERT_THAT(lamina_stop_request(stop), works());
  lamina_frame_options options{.struct_size = sizeof options, .stop = stop};
  EXPECT_EQ(lamina_render(renderer, stack, endless, &options, &frame), LAMINA_CANCELLED);

  const auto handler = +[](int /*signal*/) { interrupts = 1; };
  std::signal(SIGINT, handler);
  options.stop = lamina_stop_on_interrupt();
  {
    const std::jthread user([&] {
      EXPECT_TRUE(eventually([&] {
        struct sigaction now {};
        return sigaction(SIGINT, nullptr, &now) == 0 && now.sa_handler != handler;
      }));
      std::raise(SIGINT);
    });
    EXPECT_EQ(lamina_render(renderer, stack, endless, &options, &frame), LAMINA_CANCELLED);
  }
  EXPECT_EQ(interrupts, 1);
  EXPECT_EQ(std::signal(SIGINT, SIG_DFL), handler);
}

using CApiOnAGpu = OnEachDevice;

TEST_P(CApiOnAGpu, UploadsOnlyWhatChangedAndSaysWhereItIs) {
  lamina_device gpu{device()};
  Cube cube;
  CStack stack;
  CUploader uploader;
  CVolume volume;
  CTicket ticket;
  const lamina_geometry geometry{.struct_size = sizeof geometry, .spacing_mm = {1, 2, 4}, .origin_mm = {0, 0, 8}};
  ASSERT_THAT(lamina_stack_borrow(&cube.info, cube.slices.data(), &geometry, &stack), works());
  ASSERT_THAT(lamina_uploader_create(&gpu, nullptr, &uploader), works());
  ASSERT_THAT(lamina_volume_create(nullptr, &volume), works());
  ASSERT_THAT(lamina_upload(uploader, stack, volume, nullptr, nullptr), works());
  cube.voxels[3][9] = -7;
  const lamina_box box{sizeof box, {1, 1, 3}, {1, 1, 1}};
  ASSERT_THAT(lamina_stack_mark_box_changed(stack, &box), works());
  ASSERT_THAT(lamina_upload(uploader, stack, volume, nullptr, &ticket), works());
  uploader.reset();
  stack.reset();

  lamina_upload_report report{sizeof report};
  ASSERT_THAT(lamina_ticket_get_report(ticket, &report), works());
  EXPECT_EQ(report.bytes_in, 2U);
  lamina_texture texture{sizeof texture};
  ASSERT_THAT(lamina_ticket_get_texture(ticket, &texture), works());
  EXPECT_THAT(texture.to_grid[2], testing::ElementsAre(0, 0, 0.25, -2));
  EXPECT_NE(texture.ready_event, nullptr);
  std::vector<std::int16_t> back(64);
  ASSERT_THAT(lamina_volume_download(volume, 3, 1, back.data(), 128), works());
  EXPECT_EQ(back, cube.voxels[3]);
}

TEST_P(CApiOnAGpu, LendsAFrameAsATensorThatOutlivesIt) {
  lamina_device gpu{device()};
  const Cube cube;
  CStack stack;
  CScene scene;
  CRenderer renderer;
  CFrame frame;
  const lamina_renderer_options options{.struct_size = sizeof options, .device = &gpu};
  ASSERT_THAT(cube.borrow(&stack), works());
  ASSERT_THAT(lamina_scene_from_json(nullptr, Cube::scene, &scene), works());
  ASSERT_THAT(lamina_renderer_create(&options, &renderer), works());
  ASSERT_THAT(lamina_render(renderer, stack, scene, nullptr, &frame), works());
  DLManagedTensor* tensor = nullptr;
  EXPECT_THAT(lamina_frame_to_dlpack(frame, LAMINA_PLANE_DEPTH, 0, &tensor),
              fails_with(LAMINA_INVALID_ARGUMENT, "depth"));
  ASSERT_THAT(lamina_frame_to_dlpack(frame, LAMINA_PLANE_PIXELS, 0, &tensor), works());
  frame.reset();
  renderer.reset();

  EXPECT_EQ(tensor->dl_tensor.device.device_type, kDLCUDA);
  std::array<std::uint8_t, 4> pixel{};
  const detail::Stream stream(detail::gpu_of(device()), detail::Priority::normal);
  detail::gpu_of(device())->copy({pixel.data(), tensor->dl_tensor.data, 4}, stream.get());
  EXPECT_EQ(pixel[3], Cube::alpha);
  const auto frame_bytes = [&] {
    lamina_memory_statistics statistics{sizeof statistics};
    EXPECT_THAT(lamina_memory_get_statistics(&gpu, LAMINA_MEMORY_FRAMES, &statistics), works());
    return statistics.live_bytes;
  };
  EXPECT_EQ(frame_bytes(), 4U);
  tensor->deleter(tensor);
  EXPECT_EQ(frame_bytes(), 0U);
}

TEST_P(CApiOnAGpu, TellsItsCallbacksOfChangesAndShortages) {
  lamina_device gpu{device()};
  std::int64_t pinned_bytes = 0;
  int shortages = 0;
  std::array<Owned<lamina_callback, lamina_callback_release>, 2> callbacks;
  const auto count = [](void* sum, int32_t purpose, int64_t live, int64_t /*cached*/) {
    if (purpose == LAMINA_MEMORY_SLICES) *static_cast<std::int64_t*>(sum) += live;
  };
  const auto note = [](void* calls, uint64_t bytes) { *static_cast<int*>(calls) += bytes == Cube::bytes ? 1 : 0; };
  ASSERT_THAT(lamina_memory_on_change(&gpu, count, &pinned_bytes, &callbacks[0]), works());
  ASSERT_THAT(lamina_memory_on_shortage(&gpu, note, &shortages, &callbacks[1]), works());
  Owned<lamina_pinned, lamina_pinned_release> pinned;
  void* data = nullptr;
  ASSERT_THAT(lamina_pinned_allocate(&gpu, 100, &data, &pinned), works());
  EXPECT_EQ(pinned_bytes, 100);

  const Cube cube;
  CStack stack;
  CUploader uploader;
  CVolume volume;
  ASSERT_THAT(cube.borrow(&stack), works());
  ASSERT_THAT(lamina_uploader_create(&gpu, nullptr, &uploader), works());
  ASSERT_THAT(lamina_volume_create(nullptr, &volume), works());
  ASSERT_THAT(lamina_memory_set_budget(&gpu, 0), works());
  EXPECT_THAT(lamina_upload(uploader, stack, volume, nullptr, nullptr),
              fails_with(LAMINA_OUT_OF_DEVICE_MEMORY, "budget"));
  EXPECT_EQ(shortages, 1);
  ASSERT_THAT(lamina_memory_set_budget(&gpu, LAMINA_NO_BUDGET), works());
  EXPECT_THAT(lamina_upload(uploader, stack, volume, nullptr, nullptr), works());
}

TEST_P(CApiOnAGpu, ACopiedTensorHasThePictureInMemoryOfItsOwn) {
  lamina_device gpu{device()};
  const lamina_renderer_options options{.struct_size = sizeof options, .backend = LAMINA_BACKEND_CUDA, .device = &gpu};
  const Cube cube;
  CRenderer renderer;
  CStack stack;
  CScene scene;
  CFrame frame;
  ASSERT_THAT(lamina_renderer_create(&options, &renderer), works());
  ASSERT_THAT(cube.borrow(&stack), works());
  ASSERT_THAT(lamina_scene_from_json(nullptr, Cube::scene, &scene), works());
  ASSERT_THAT(lamina_render(renderer, stack, scene, nullptr, &frame), works());
  const void* own = nullptr;
  ASSERT_THAT(lamina_frame_get_device_plane(frame, LAMINA_PLANE_PIXELS, &own), works());
  Owned<DLManagedTensor, lamina_dlpack_release> copy;
  ASSERT_THAT(lamina_frame_copy_to_dlpack(frame, LAMINA_PLANE_PIXELS, 0, &copy), works());
  frame.reset();
  const DLTensor& tensor = static_cast<DLManagedTensor*>(copy)->dl_tensor;
  EXPECT_EQ(tensor.device.device_type, kDLCUDA);
  EXPECT_NE(tensor.data, own);
  std::array<std::uint8_t, 4> pixel{};
  const detail::Stream stream(detail::gpu_of(device()), detail::Priority::normal);
  detail::gpu_of(device())->copy({pixel.data(), tensor.data, pixel.size()}, stream.get());
  stream.drain();
  EXPECT_NEAR(pixel[3], Cube::alpha, 1);
}

LAMINA_ON_EACH_DEVICE(CApiOnAGpu);

}  // namespace
}  // namespace lamina::test
