// A program written against release 1.1. Its argument is steps.nrrd; README.md describes its inputs.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <lamina/alignment.hpp>
#include <lamina/attributes.hpp>
#include <lamina/curve.hpp>
#include <lamina/figure.hpp>
#include <lamina/io.hpp>
#include <lamina/lamina.hpp>
#include <lamina/load_labels.hpp>
#include <lamina/region.hpp>
#include <lamina/save.hpp>
#include <lamina/statistics.hpp>
#include <lamina/surfaces.hpp>

namespace {

void require(bool holds, const char* promise) {
  if (!holds) throw std::runtime_error(promise);
}

bool is_near(double value, double expected, double margin = 0.01) { return std::abs(value - expected) <= margin; }

double value_at(const lamina::Stack& stack, const lamina::Vec3& point_mm) {
  return stack.snapshot().value(stack.placement().voxel_at(point_mm).value());
}

// One pixel of the axial slice at 6 mm, through a window from 0 to 1020.
lamina::Scene slice_scene(const lamina::Stack& stack) {
  lamina::Scene scene = lamina::opening_scene(stack.metadata());
  scene.mode = lamina::Mode::slice;
  scene.size = {1, 1};
  scene.window = lamina::Window{1020, 510};
  scene.camera.look_at_plane("axial");
  scene.camera.target_mm = lamina::Vec3{7.5, 7.5, 6};
  return scene;
}

void draw_volumes(const lamina::Renderer& renderer, const lamina::Stack& scan) {
  lamina::Scene scene = slice_scene(scan);
  scene.volumes = {{.transform = lamina::RigidTransform{.translation_mm = {0, 0, 3}}}};
  scene.lights = {{.azimuth_deg = 30, .fixed_to = lamina::LightAnchor::patient}};
  require(lamina::scene_from_json(lamina::to_json(scene)) == scene, "a scene comes back from its JSON");
  const lamina::Frame frame = renderer.render(scan, scene, {.layers = {.volumes = {{.stack = scan}}}, .values = true});
  require(is_near(frame.values()[0], 50 * 6) && is_near(frame.values(1)[0], 50 * (6 - 3)), "each volume has its value");

  const std::array poses{lamina::pose_of({.isocenter_mm = {7.5, 7.5, 7}}),
                         lamina::pose_of({.isocenter_mm = {7.5, 7.5, 10}, .primary_angle_deg = 90})};
  const lamina::Frame radiographs =
      renderer.render(scan, {.mode = lamina::Mode::xray, .size = {1, 1}}, {.values = true, .poses = poses});
  require(is_near(radiographs.values()[0], 20 * 1.35) && is_near(radiographs.values()[1], 20 * 1.5),
          "a radiograph integrates 20 mm of 350 HU, and of 500 HU");
}

void draw_channels(const lamina::Renderer& renderer, const char* path) {
  std::vector<lamina::Stack> channels;
  for (int i = 0; i < 2; ++i) {
    channels.push_back(lamina::load(path).stack);
    const lamina::Window range{1020 / (i + 1.0), 510 / (i + 1.0)};
    channels.back().edit().set_metadata(
        {.channel = lamina::ChannelInfo{.index = i, .color = lamina::default_channel_color(i, 2), .window = range}});
  }
  static_cast<void>(lamina::save("two.ome.zarr", channels, {.zarr_version = lamina::ZarrVersion::v0_4}));
  const lamina::Catalog catalog = lamina::Catalog::open("two.ome.zarr", {.cache = lamina::ChunkCache(1 << 24)});
  const lamina::SeriesInfo& series = catalog.series_at(0);
  require(series.channel_count() == 2 && series.levels.at(0).extent == lamina::Extent{4, 4, 8}, "a store is listed");

  const std::vector<lamina::LoadResult> loaded = catalog.load_channels({.as_needed = true});
  const lamina::Scene scene = slice_scene(loaded[0].stack);
  const lamina::Frame frame = renderer.render(loaded[0].stack, scene, {.layers = {.volumes = {{loaded[1].stack}}}});
  require(is_near(frame.pixels()[0], 75, 1) && is_near(frame.pixels()[1], 150, 1), "magenta and green add up");
  require(frame.report().pyramid.value().level == 0, "a small pyramid is drawn at its finest level");

  static_cast<void>(lamina::convert(catalog, "box.nrrd",
                                    {.load = {.frame = series.frame_of(0, 1), .box = lamina::Box{{0, 0, 4}, {4, 4, 2}}},
                                     .frames = lamina::ConvertedFrames::one}));
  const lamina::Stack box = lamina::load("box.nrrd").stack;
  require(box.extent().depth == 2 && value_at(box, {0, 0, 10}) == 500, "a box keeps its place");
}

void use_labels(const lamina::Renderer& renderer, const lamina::Stack& scan) {
  const lamina::LabelMaps maps = lamina::load_labels("block.seg.nrrd", {.scan = scan}).maps;
  const std::vector<std::string> selectors{"bl*"};
  const std::vector<int> chosen = lamina::choose_labels(lamina::labels_in(maps), selectors).labels;
  const lamina::Statistics statistics =
      lamina::label_statistics(maps, {.scan = scan, .reference = maps, .labels = chosen, .dose = true});
  const lamina::LabelStatistics& block = statistics.labels.at(0);
  require(block.info.name == "block" && block.shape.voxels == 16 && is_near(block.shape.volume_mm3, 800),
          "a label has its size");
  require(is_near(block.values.value().mean, 350) && is_near(block.values->deviation, std::sqrt(12'500)),
          "it has its values");
  require(block.values->dose.value().volume_shares.at(std::lround(350 / statistics.dvh_step)) == 0.5,
          "half of it has 350 or more");
  require(block.agreement.value().dice == 1 && block.agreement->distances.value().hausdorff_95_mm == 0,
          "it agrees with itself");
  require(lamina::to_csv(statistics).find("3,\"block\",16,0.8,350,") != std::string::npos, "it has its row");

  const std::vector<lamina::Mesh> meshes = lamina::label_surfaces(maps, {.smoothing = 0.2, .decimation = 0});
  lamina::save_meshes("{name}.stl", meshes);
  require(is_near(lamina::volume_mm3(meshes.at(0)), 800, 10), "a mesh has its voxels' volume");
  require(std::filesystem::file_size("block.stl") == 84 + 50 * meshes[0].triangles.size(), "STL has each triangle");

  lamina::Scene scene = slice_scene(scan);
  scene.labels = {.opacity = 0.2, .styles = {{.label = 3, .color = lamina::Color{1, 0, 0}}}};
  const lamina::Figure figure{.panels = {lamina::parse_panel("axial@6=")},
                              .size = lamina::Size{201, 201},
                              .legend = false,
                              .split_channels = false};
  const lamina::Layers layers{.labels = maps[0]};
  const lamina::Bitmap picture =
      lamina::FigureRenderer(renderer, figure, scan, scene, layers).draw(scan, layers).picture;
  require(is_near(picture.rgba.at(4 * (100 * 201 + 100)), 0.8 * 75 + 0.2 * 255, 1), "a label's red lies over the grey");
}

void analyse(const lamina::Stack& scan) {
  const lamina::Stack coarse =
      lamina::resample(scan, {.extent = lamina::Extent{2, 2, 4}, .interpolation = lamina::Interpolation::linear}).stack;
  require(is_near(value_at(coarse, {3, 3, 5}), 50 * 5), "a resampled ramp is the same ramp");

  const lamina::Curve curve({{3, 7, 2}, {9, 7, 10}});
  require(is_near(curve.length_mm(), 10) && is_near(curve.at(5).point_mm.z, 6), "a line has its length");
  const lamina::Stack straight = lamina::straighten(scan, curve, {.width_mm = 4, .spacing_mm = 1});
  require(is_near(value_at(straight, {0, 0, -5}), 50 * 6), "a cross-section has its value");

  const std::vector<lamina::RegionStep> steps{
      lamina::Growth{.seed_mm = {5, 5, 12}, .radius_mm = 100, .share_of_maximum = 0.5},
      lamina::Stroke{.points_mm = {lamina::Vec3{5, 5, 12}}, .radius_mm = 1, .erases = true}};
  const lamina::RegionResult region = lamina::make_region(scan, steps);
  const lamina::Statistics measured = lamina::label_statistics({lamina::on_whole_grid(region.labels, scan)});
  require(region.threshold == 350 && measured.labels.at(0).shape.voxels == 4 * 16 - 1,
          "a region has four slices, less the erased voxel");

  const std::vector<lamina::Attribute> attributes =
      lamina::read_attributes(lamina::Catalog::open("slice.dcm"), 0, 0, 0);
  const auto modality = std::ranges::find(attributes, 0x00080060U, &lamina::Attribute::tag);
  require(modality != attributes.end() && modality->name == "Modality" && modality->value == "CT",
          "attributes are read");
}

void align_lumps() {
  lamina::Stack fixed = lamina::Stack::allocate(lamina::VoxelType::float32, {16, 16, 16}, {.spacing_mm = {2, 2, 2}});
  for (int z = 0; z < 16; ++z) {
    lamina::Edit edit = fixed.edit();
    const std::span<float> voxels = edit.voxels<float>(z);
    for (int y = 0; y < 16; ++y) {
      for (int x = 0; x < 16; ++x) {
        voxels[16 * y + x] =
            2000 * std::exp(-std::pow(x - 6, 2) / 9 - std::pow(y - 8, 2) / 20 - std::pow(z - 7, 2) / 5) +
            1200 * std::exp(-(std::pow(x - 11, 2) + std::pow(y - 5, 2) + std::pow(z - 10, 2)) / 4);
      }
    }
  }
  const lamina::Stack moving = lamina::moved(fixed, {.translation_mm = {3, -2, 1}});
  const lamina::Alignment found = lamina::align(fixed, moving, {.start = lamina::RigidTransform()});
  require(length(found.transform.apply({18, 13, 16}) - lamina::Vec3{15, 15, 15}) < 0.5, "a shift is undone");
}

void fill_buffer(const lamina::Stack& scan) {
  const lamina::BufferLayout layout{.type = lamina::ElementType::float32, .extent = scan.extent()};
  require(layout.voxel_bytes() == 4 && lamina::element_bytes(lamina::ElementType::bfloat16) == 2,
          "elements have their sizes");
  require(!lamina::device_buffer_of(scan), "a loaded scan is on the host");
  if (lamina::survey_gpus().devices.empty()) return;
  const lamina::Device device = lamina::Device::open();
  const lamina::DeviceBuffer buffer = lamina::DeviceBuffer::allocate(device, layout);
  const lamina::Conversion conversion{
      .rescaled = true, .clamp = lamina::Conversion::Clamp{0, 600}, .mean = 100, .deviation = 50};
  lamina::Uploader(device).upload(scan, buffer, conversion).wait();
  std::vector<float> back(4 * 4 * 8);
  lamina::Downloader(device).download(buffer, std::as_writable_bytes(std::span(back)));
  require(is_near(back.front(), -2) && is_near(back.back(), 10), "a buffer is filled and read");
  require(is_near(value_at(lamina::borrow_device_stack(buffer), {0, 0, 3}), 4), "a buffer is a stack");
}

}  // namespace

int main(int argc, char** argv) {
  try {
    require(argc == 2, "one argument");
    const lamina::Stack scan = lamina::load(argv[1]).stack;
    const lamina::Renderer renderer;
    draw_volumes(renderer, scan);
    draw_channels(renderer, argv[1]);
    use_labels(renderer, scan);
    analyse(scan);
    align_lumps();
    fill_buffer(scan);
    std::cout << "kept\n";
  } catch (const std::exception& error) {
    std::cout << "broken: " << error.what() << "\n";
  }
}
