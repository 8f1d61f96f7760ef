#include <dlpack/dlpack.h>

#include <set>

#include "c/failing_new.hpp"
#include "c/owned.hpp"
#include "gpu_double/devices.hpp"
#include "handles.hpp"

namespace lamina::test {
namespace {

// A typical client's C API calls, as numbered steps. Each step can be retried after an injected fault.
struct CallSequence {
  CallSequence(const Device& target, lamina_backend backend)
      : device{target}, renderer_options{sizeof renderer_options, backend, 0, 0, &device} {}

  [[nodiscard]] lamina_status step(int number) {
    switch (number) {
      case 0: return cube.borrow(&stack);
      case 1: return lamina_scene_orbit(&fog, 10, 0, 0, &turned);
      case 2: return lamina_uploader_create(&device, nullptr, &uploader);
      case 3: return lamina_volume_create(nullptr, &volume);
      case 4: return lamina_upload(uploader, stack, volume, nullptr, nullptr);
      case 5: return lamina_pinned_register(&device, stack, &registration);
      case 6: return change();
      case 7: return upload_and_report();
      case 8: return lamina_volume_download(volume, 0, 8, downloaded.data(), Cube::bytes);
      case 9: return lamina_renderer_create(&renderer_options, &renderer);
      case 10: return render(automatic, &frame);
      case 11: return render(fog, &frame);
      case 12: return lamina_frame_get_info(frame, &info);
      case 13: return lamina_frame_to_dlpack(frame, LAMINA_PLANE_PIXELS, 1, &tensor);
      default: return lamina_memory_trim(&device, nullptr);
    }
  }
  static constexpr int steps = 15;

  lamina_status change() {
    Owned<lamina_edit, lamina_edit_release> edit;
    const lamina_status status = lamina_stack_edit(stack, &edit);
    return status != LAMINA_OK ? status : lamina_edit_replace(edit, 2, &cube.slices[3]);
  }

  lamina_status upload_and_report() {
    CTicket ticket;
    lamina_upload_report report{sizeof report};
    const lamina_status status = lamina_upload(uploader, stack, volume, nullptr, &ticket);
    return status != LAMINA_OK ? status : lamina_ticket_get_report(ticket, &report);
  }

  lamina_status render(const lamina_scene& scene, lamina_frame** result) const {
    const lamina_status status = lamina_render(renderer, stack, &scene, nullptr, result);
    return status != LAMINA_OK ? status : lamina_frame_wait(*result);
  }

  [[nodiscard]] bool is_right() const {
    const DLManagedTensor* picture = tensor;
    return std::ranges::count(downloaded, 100) == 512 &&
           static_cast<const std::uint8_t*>(picture->dl_tensor.data)[3] == Cube::alpha;
  }

  Cube cube;
  lamina_device device;
  lamina_renderer_options renderer_options;
  const lamina_scene automatic{{.size = {20, 20}}};
  const lamina_scene fog{scene_from_json(Cube::scene)};
  std::array<std::int16_t, 512> downloaded{};
  lamina_frame_info info{sizeof info};
  CStack stack;
  CScene turned;
  CUploader uploader;
  CVolume volume;
  Owned<lamina_pinned, lamina_pinned_release> registration;
  CRenderer renderer;
  CFrame frame;
  Owned<DLManagedTensor, lamina_dlpack_release> tensor;
};

class Faults : public OnTheDouble {
 protected:
  Faults() : OnTheDouble({.delay = {}}) {}

  // Runs the sequence once for each fault position. `arm(n)` returns whether the previous fault never fired.
  void expect_recovery(const std::function<bool(int)>& arm, lamina_backend backend,
                       const std::set<lamina_status>& allowed, int least_errors) {
    int errors = 0;
    for (bool is_past_the_end = false; !is_past_the_end; ++fault_index_) {
      {
        CallSequence sequence(device, backend);
        arm(fault_index_);
        for (int step = 0; step < CallSequence::steps; ++step) {
          const lamina_status status = sequence.step(step);
          if (status == LAMINA_OK) continue;
          ++errors;
          ASSERT_TRUE(allowed.contains(status))
              << lamina_last_error() << ", at " << fault_index_ << " in step " << step;
          ASSERT_EQ(sequence.step(step), LAMINA_OK)
              << lamina_last_error() << ", after " << fault_index_ << " in step " << step;
        }
        is_past_the_end = arm(-1);
        ASSERT_TRUE(sequence.is_right()) << "after " << fault_index_;
      }
      ASSERT_TRUE(eventually([&] { return objects_in_use() == 0; })) << "after " << fault_index_;
      const MemoryStatistics left = MemoryPool(device).statistics();
      ASSERT_EQ(left.device.live_bytes + left.pinned.live_bytes, 0U) << "after " << fault_index_;
    }
    EXPECT_GE(errors, least_errors);
  }

 private:
  int fault_index_ = 0;
};

TEST_F(Faults, AtEachCallToTheGpuGiveAnErrorAndTheNextCallWorks) {
  expect_recovery([&](int calls) { return gpu->fail_after(calls, Failure::ordinary); }, LAMINA_BACKEND_CUDA,
                  {LAMINA_DEVICE_ERROR}, 200);
}

TEST_F(Faults, AtEachAllocationOnTheGpuGiveAnErrorAndTheNextCallWorks) {
  expect_recovery([&](int calls) { return gpu->fail_after(calls, Failure::out_of_memory); }, LAMINA_BACKEND_CUDA,
                  {LAMINA_OUT_OF_DEVICE_MEMORY}, 200);
}

TEST_F(Faults, AtEachAllocationOnTheHostGiveAnErrorAndTheNextCallWorks) {
  expect_recovery(fail_new_after, LAMINA_BACKEND_CUDA, {LAMINA_OUT_OF_HOST_MEMORY}, 150);
}

TEST_F(Faults, AtEachAllocationOfTheCpusRendererGiveAnErrorAndTheNextCallWorks) {
  expect_recovery(fail_new_after, LAMINA_BACKEND_CPU, {LAMINA_OUT_OF_HOST_MEMORY}, 100);
}

TEST(FatalFaults, AtEachCallAreReportedByEveryLaterCallAndNothingBlocksOrLeaks) {
  for (int calls = 0;; ++calls) {
    const auto gpu = FakeGpu::make({.delay = {}});
    {
      CallSequence sequence(detail::make_device(gpu), LAMINA_BACKEND_CUDA);
      gpu->fail_after(calls, Failure::fatal);
      int step = 0;
      lamina_status status = LAMINA_OK;
      while (step < CallSequence::steps && (status = sequence.step(step)) == LAMINA_OK) ++step;
      if (gpu->stop_failing()) break;
      ASSERT_EQ(status, LAMINA_DEVICE_LOST) << "after " << calls << " calls";
      // These steps use the GPU. Those after the failed one lack their objects, except the last, which needs none.
      for (const int later : {2, 4, 5, 7, 8, 9, 11, 14}) {
        if (later > step && later != 14) continue;
        CUploader uploader;
        CRenderer renderer;
        status = later == 2   ? lamina_uploader_create(&sequence.device, nullptr, &uploader)
                 : later == 9 ? lamina_renderer_create(&sequence.renderer_options, &renderer)
                              : sequence.step(later);
        ASSERT_EQ(status, LAMINA_DEVICE_LOST) << "step " << later << " after " << calls << " calls";
      }
      ASSERT_EQ(sequence.change(), LAMINA_OK) << "the slices are free";
    }
    ASSERT_TRUE(eventually([&] { return gpu->usage().live_objects == 0; })) << "after " << calls << " calls";
  }
}

}  // namespace
}  // namespace lamina::test
