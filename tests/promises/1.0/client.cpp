// A program written against release 1.0. Its argument is steps.nrrd, whose slice z lies at 8 z mm and holds 100 z.
#include <cmath>
#include <iostream>
#include <lamina/annotations.hpp>
#include <lamina/io.hpp>
#include <lamina/lamina.hpp>
#include <lamina/png.hpp>
#include <lamina/save.hpp>
#include <lamina/viewer.hpp>

namespace {

void require(bool holds, const char* promise) {
  if (!holds) throw std::runtime_error(promise);
}

void draw_own_slices() {
  std::vector<std::vector<std::int16_t>> voxels(4, std::vector<std::int16_t>(64, 0));
  const std::vector pointers{voxels[0].data(), voxels[1].data(), voxels[2].data()};
  lamina::Stack stack = lamina::Stack::borrow(pointers, {8, 8}, {.spacing_mm = {1, 1, 2}},
                                              {.slope = 1, .intercept = -50}, {.modality = "CT", .unit = "HU"});
  lamina::Scene scene = lamina::preset("bone");
  scene.size = {5, 5};
  scene.background.reset();
  scene.transfer_function.opacity = {{0, 0}, {0, 0.1}};
  scene.camera.projection = lamina::Projection::orthographic;
  scene.camera.look_from(lamina::View::superior);
  require(lamina::scene_from_json(lamina::to_json(scene)) == scene, "a scene comes back from its JSON");

  const lamina::Renderer renderer({.backend = lamina::Backend::automatic, .threads = 1});
  const auto alpha = [&] { return renderer.render(stack, scene).pixels()[4 * 12 + 3]; };
  require(alpha() == 0, "air is clear");
  for (std::vector<std::int16_t>& slice : voxels) slice.assign(64, 100);
  stack.mark_changed(0, 3);
  stack.edit().append({.data = voxels[3].data(), .rescale = {1, -50}});
  require(std::abs(alpha() - 255 * (1 - std::pow(0.9, 8))) < 1, "8 mm stop 1 - 0.9^8 of the light");

  const lamina::Frame frame = renderer.render(stack, scene, {.layers = {.mask = stack}, .depth = true});
  require(std::isfinite(frame.depth()[12]) && frame.report().warnings.empty(), "a frame has its depth and report");
  require(lamina::pick(stack, lamina::resolved(scene, stack), 2, 2).value().value == 50, "a pick gives the value");
  lamina::Bitmap picture{frame.size(), {frame.pixels().begin(), frame.pixels().end()}};
  lamina::annotate(picture, {.scale_bar = true}, stack, scene);
  lamina::write_png("frame.png", frame);
  lamina::write_jpeg("frame.jpg", picture.size, picture.rgba);
  require(lamina::load("frame.png").stack.extent() == lamina::Extent{5, 5, 1}, "a picture is written");
  require(lamina::Viewer(stack).url().starts_with("http://127.0.0.1:"), "the viewer is on loopback");

  if (lamina::survey_gpus().devices.empty()) return;
  const lamina::Device device = lamina::Device::open();
  lamina::DeviceVolume volume({.capacity = 8, .double_buffered = true});
  const lamina::Ticket ticket = lamina::Uploader(device, {.strategy = lamina::Strategy::packed}).upload(stack, volume);
  ticket.wait_source_free();
  require(ticket.report().bytes_in == 512 && ticket.texture().extent == stack.extent(), "a stack is uploaded");
  require(lamina::MemoryPool(device).statistics().device.live_bytes >= volume.device_bytes(), "the pool counts it");
}

void read_and_write(const char* path) {
  const lamina::Catalog catalog = lamina::Catalog::open(path, {.confined = true});
  require(catalog.series()[0].spacing_mm == lamina::Vec3{16, 16, 8} && catalog.skipped().empty(), "a scan is listed");
  require(lamina::save("copy.nii.gz", catalog.load({.series = 0, .frame = 0}).stack).empty(), "it is saved whole");
  const auto [stack, warnings] = lamina::load("copy.nii.gz");
  require(stack.snapshot().value(stack.placement().voxel_at({0, 0, 16}).value()) == 200, "it keeps values and places");
  try {
    static_cast<void>(lamina::load("nothing"));
    require(false, "a missing file is an error");
  } catch (const lamina::FileError&) {
    require(lamina::version().starts_with("1."), "the major version is 1");
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    require(argc == 2, "one argument");
    draw_own_slices();
    read_and_write(argv[1]);
    std::cout << "kept\n";
  } catch (const std::exception& error) {
    std::cout << "broken: " << error.what() << "\n";
  }
}
