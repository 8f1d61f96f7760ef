// A plug-in that uses only the C API, and leaves its objects to be released when it is unloaded.
#include <optional>

#include "c/owned.hpp"

extern "C" lamina_status lamina_test_open_double(int32_t is_hollow, lamina_device** device);

namespace {

struct Resident {
  lamina::test::Cube cube;
  lamina::test::CStack stack;
  lamina::test::CScene scene;
  lamina::test::CRenderer renderer;
};

std::optional<Resident> resident;

}  // namespace

// Both functions return the bytes that were sent, or -1.

extern "C" int64_t lamina_test_upload(int32_t on_real_gpu) {
  Resident& own = resident.emplace();
  lamina::test::CDevice device;
  if ((on_real_gpu != 0 ? lamina_device_open(-1, &device) : lamina_test_open_double(0, &device)) != LAMINA_OK)
    return -1;
  const lamina_renderer_options options{
      .struct_size = sizeof options, .backend = LAMINA_BACKEND_CUDA, .device = device};
  uint64_t sent = 0;
  const bool worked = lamina_renderer_create(&options, &own.renderer) == LAMINA_OK &&
                      own.cube.borrow(&own.stack) == LAMINA_OK &&
                      lamina_scene_from_json(nullptr, own.cube.scene, &own.scene) == LAMINA_OK &&
                      lamina_renderer_upload(own.renderer, own.stack, &sent) == LAMINA_OK;
  return worked ? static_cast<int64_t>(sent) : -1;
}

extern "C" int64_t lamina_test_render() {
  lamina::test::CFrame frame;
  lamina::test::CRenderer on_cpu;
  lamina::test::CFrame from_cpu;
  lamina::test::CScene larger;
  lamina_frame_info info{sizeof info};
  const lamina_renderer_options cpu{sizeof cpu, LAMINA_BACKEND_CPU};
  // The picture on the CPU starts the plug-in's threads, which must end when the plug-in is unloaded.
  const bool worked =
      lamina_render(resident->renderer, resident->stack, resident->scene, nullptr, &frame) == LAMINA_OK &&
      lamina_frame_get_info(frame, &info) == LAMINA_OK && lamina::test::alpha_of(frame) == lamina::test::Cube::alpha &&
      lamina_renderer_create(&cpu, &on_cpu) == LAMINA_OK &&
      lamina_scene_from_json(resident->scene, R"({"size": [32, 32]})", &larger) == LAMINA_OK &&
      lamina_render(on_cpu, resident->stack, larger, nullptr, &from_cpu) == LAMINA_OK;
  return worked ? static_cast<int64_t>(info.bytes_in) : -1;
}
