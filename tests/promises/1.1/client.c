/* Calls every function that is new in release 1.1, with a guard page after each struct. README.md has its inputs.
 *
 * Usage: client steps.nrrd [fake-gpu]. The second argument takes the GPU from the tests' library, which must be
 * preloaded.
 */
#include <dlfcn.h>
#include <lamina.h>
#include <math.h>
#include <stdio.h>

#include "../guard_page.h"

static void require(int holds, int line) {
  if (holds) return;
  printf("broken at line %d: %s\n", line, lamina_last_error());
  exit(1);
}

#define REQUIRE(condition) require(condition, __LINE__)
#define CALL(call) REQUIRE((call) == LAMINA_OK)
#define CONST_STACKS(stacks) ((const lamina_stack* const*)(stacks))

static lamina_renderer* renderer;

static int is_near(double value, double expected) { return fabs(value - expected) < 0.01; }

/* Releases `base`. */
static lamina_scene* changed(lamina_scene* base, const char* json) {
  lamina_scene* scene = NULL;
  CALL(lamina_scene_from_json(base, json, &scene));
  lamina_scene_release(base);
  return scene;
}

/* One pixel of the axial slice at a height, through a window from 0 to 1020. */
static lamina_scene* axial_scene(const lamina_stack* stack, double z_mm) {
  lamina_scene* scenes[3] = {NULL};
  CALL(lamina_scene_opening(stack, &scenes[0]));
  CALL(lamina_scene_look_at_plane(scenes[0], "axial", NULL, &scenes[1]));
  CALL(lamina_scene_move_to(scenes[1], stack, z_mm, &scenes[2]));
  for (int i = 0; i < 2; ++i) lamina_scene_release(scenes[i]);
  return changed(scenes[2], "{\"size\": [1, 1], \"window\": {\"min\": 0, \"max\": 1020}}");
}

/* Releases `scene`. */
static lamina_frame* draw(const lamina_stack* stack, lamina_scene* scene, const lamina_frame_options* options) {
  lamina_frame* frame = NULL;
  CALL(lamina_render(renderer, stack, scene, options, &frame));
  lamina_scene_release(scene);
  return frame;
}

static const void* plane_of(const lamina_frame* frame, int32_t plane) {
  const void* data = NULL;
  CALL(lamina_frame_get_host_plane(frame, plane, &data));
  return data;
}

/* The value in the middle of the stack's axial slice. Releases `stack`. */
static double take_value_at(lamina_stack* stack, double z_mm) {
  lamina_frame* frame = draw(stack, axial_scene(stack, z_mm), GUARDED(lamina_frame_options, .values = 1));
  const float value = *(const float*)plane_of(frame, LAMINA_PLANE_VALUES);
  lamina_frame_release(frame);
  lamina_stack_release(stack);
  return value;
}

static void read_snapshot(const lamina_stack* scan) {
  lamina_snapshot* snapshot = NULL;
  CALL(lamina_stack_snapshot(scan, &snapshot));
  lamina_stack_info* info = GUARDED_EMPTY(lamina_stack_info);
  CALL(lamina_snapshot_get_info(snapshot, info));
  lamina_geometry* geometry = GUARDED_EMPTY(lamina_geometry);
  CALL(lamina_snapshot_get_geometry(snapshot, geometry));
  lamina_slice* slice = GUARDED_EMPTY(lamina_slice);
  CALL(lamina_snapshot_get_slice(snapshot, 7, slice, NULL));
  REQUIRE(info->depth == 8 && geometry->spacing_mm[0] == 5 && *(const int16_t*)slice->data == 700);
  lamina_snapshot_release(snapshot);
}

static void draw_volumes(const lamina_stack* scan) {
  lamina_scene* axial = axial_scene(scan, 0);
  lamina_scene* scene = NULL;
  CALL(lamina_scene_look_at_slice(axial, scan, 3, &scene));
  lamina_scene_release(axial);
  scene = changed(scene, "{\"volumes\": [{\"transform\": {\"translation_mm\": [0, 0, 3]}}]}");
  lamina_frame* frame = draw(scan, scene,
                             GUARDED(lamina_frame_options, .volumes = GUARDED(lamina_volume_layer, .stack = scan),
                                     .volume_count = 1, .values = 1));
  REQUIRE(is_near(*(const float*)plane_of(frame, LAMINA_PLANE_VALUES), 50 * 6));
  const char* warnings = NULL;
  CALL(lamina_frame_get_warnings(frame, &warnings));
  REQUIRE(*warnings == 0);
  struct DLManagedTensor* tensor = NULL;
  CALL(lamina_frame_copy_to_dlpack(frame, LAMINA_PLANE_VALUES + 1, 1, &tensor));
  /* A tensor begins with the address of its data. */
  REQUIRE(is_near(**(const float**)tensor, 50 * (6 - 3)));
  lamina_dlpack_release(tensor);
  lamina_frame_release(frame);
}

static void draw_radiographs(const lamina_stack* scan) {
  double poses_mm[2][LAMINA_POSE_DOUBLES];
  CALL(lamina_c_arm_get_pose(GUARDED(lamina_c_arm, .isocenter_mm = {7.5, 7.5, 7}), poses_mm[0]));
  CALL(lamina_c_arm_get_pose(GUARDED(lamina_c_arm, .isocenter_mm = {7.5, 7.5, 10}, .primary_angle_deg = 90),
                             poses_mm[1]));
  lamina_frame* frame = draw(scan, changed(NULL, "{\"mode\": \"xray\", \"size\": [1, 1]}"),
                             GUARDED(lamina_frame_options, .values = 1, .poses_mm = poses_mm[0], .pose_count = 2));
  lamina_frame_info* info = GUARDED_EMPTY(lamina_frame_info);
  CALL(lamina_frame_get_info(frame, info));
  const float* water_mm = plane_of(frame, LAMINA_PLANE_VALUES);
  /* 20 mm of 350 HU, and of 500 HU. */
  REQUIRE(info->pose_count == 2 && info->height == 2 && is_near(water_mm[0], 20 * 1.35) &&
          is_near(water_mm[1], 20 * 1.5));
  lamina_frame_release(frame);
}

static void draw_channels(const char* path) {
  lamina_stack* channels[2] = {NULL};
  for (int i = 0; i < 2; ++i) {
    CALL(lamina_load(path, GUARDED_EMPTY(lamina_load_options), &channels[i], NULL));
    const lamina_channel_info* info = GUARDED(lamina_channel_info, .name = i == 0 ? "actin" : "DAPI", .index = i,
                                              .color = lamina_default_channel_color(i, 2), .high = 1020 / (i + 1.0));
    CALL(lamina_stack_set_channel(channels[i], info));
  }
  CALL(lamina_save("two.ome.zarr", channels, 2, GUARDED(lamina_save_options, .zarr_version = "0.4"), NULL));
  CALL(lamina_stack_mark_spacing_unknown(channels[0]));
  for (int i = 0; i < 2; ++i) lamina_stack_release(channels[i]);

  lamina_catalog* catalog = NULL;
  CALL(lamina_catalog_open("two.ome.zarr", GUARDED(lamina_open_options, .cache_bytes = 1 << 24), &catalog));
  lamina_series_info* series = GUARDED_EMPTY(lamina_series_info);
  CALL(lamina_catalog_get_series(catalog, 0, series));
  lamina_channel_info* channel = GUARDED_EMPTY(lamina_channel_info);
  CALL(lamina_catalog_get_channel(catalog, 0, 1, channel));
  lamina_level_info* level = GUARDED_EMPTY(lamina_level_info);
  CALL(lamina_catalog_get_level(catalog, 0, 0, level));
  REQUIRE(series->channel_count == 2 && series->times == 1 && series->level_count >= 1);
  REQUIRE(strcmp(channel->name, "DAPI") == 0 && channel->high == 510 && level->size[2] == 8 &&
          level->spacing_mm[2] == 2);
  CALL(lamina_catalog_load_channels(catalog, GUARDED(lamina_load_options, .as_needed = 1), channels, 2, NULL));
  lamina_frame* frame = draw(
      channels[0], axial_scene(channels[0], 6),
      GUARDED(lamina_frame_options, .volumes = GUARDED(lamina_volume_layer, .stack = channels[1]), .volume_count = 1));
  /* 300 is 75 of 255 in the magenta channel's range, and 150 in the green one's. */
  const uint8_t* rgb = plane_of(frame, LAMINA_PLANE_PIXELS);
  REQUIRE(abs(rgb[0] - 75) <= 1 && abs(rgb[1] - 150) <= 1 && abs(rgb[2] - 75) <= 1);
  lamina_frame_release(frame);
  for (int i = 0; i < 2; ++i) lamina_stack_release(channels[i]);

  lamina_load_options* box = GUARDED(lamina_load_options, .box_first = {0, 0, 4}, .box_count = {4, 4, 2});
  CALL(lamina_catalog_get_frame(catalog, 0, 0, 1, &box->frame));
  CALL(lamina_convert(catalog, "box.nrrd", box, LAMINA_CONVERT_ONE_FRAME, GUARDED_EMPTY(lamina_save_options), NULL));
  lamina_catalog_release(catalog);
  CALL(lamina_load("box.nrrd", NULL, &channels[0], NULL));
  REQUIRE(is_near(take_value_at(channels[0], 9), 50 * 9));
}

static void measure(const lamina_stack* scan, const lamina_stack* map) {
  lamina_statistics* statistics = NULL;
  CALL(lamina_statistics_create(
      &map, 1, GUARDED(lamina_statistics_options, .scan = scan, .reference = &map, .reference_count = 1), &statistics,
      NULL));
  int32_t count = 0;
  CALL(lamina_statistics_get_count(statistics, &count));
  lamina_label_statistics* row = GUARDED_EMPTY(lamina_label_statistics);
  CALL(lamina_statistics_get_label(statistics, 0, row));
  REQUIRE(count == 1 && row->label == 3 && row->voxels == 16 && is_near(row->volume_ml, 0.8) &&
          is_near(row->centroid_mm[2], 7));
  REQUIRE(is_near(row->mean, 350) && is_near(row->deviation * row->deviation, 12500) && row->min == 200 &&
          row->max == 500);
  REQUIRE(row->dice == 1 && is_near(row->reference_volume_ml, 0.8) && row->hausdorff_mm == 0);
  char* text = NULL;
  CALL(lamina_statistics_to_text(statistics, LAMINA_TABLE_CSV, &text));
  REQUIRE(strstr(text, "3,\"block\",16,0.8,350,") != NULL);
  lamina_text_release(text);
  CALL(lamina_statistics_save(statistics, LAMINA_TABLE_JSON, "block.json"));
  REQUIRE(access("block.json", R_OK) == 0);
  lamina_statistics_release(statistics);
}

static void make_surfaces(const lamina_stack* scan, const lamina_stack* map) {
  lamina_surfaces* surfaces = NULL;
  CALL(lamina_surfaces_of_labels(&map, 1, GUARDED(lamina_surface_options, .has_smoothing = 1, .smoothing = 0.2),
                                 &surfaces));
  int32_t count = 0;
  CALL(lamina_surfaces_get_count(surfaces, &count));
  lamina_mesh* mesh = GUARDED_EMPTY(lamina_mesh);
  CALL(lamina_surfaces_get_mesh(surfaces, 0, mesh));
  /* A closed surface with no hole has two more points than half its triangles. */
  REQUIRE(count == 1 && mesh->color == 0xFF0000 && is_near(mesh->volume_ml, 0.8) &&
          mesh->point_count == mesh->triangle_count / 2 + 2);
  CALL(lamina_surfaces_save(surfaces, "{name}.stl"));
  REQUIRE(access("block.stl", R_OK) == 0);
  lamina_surfaces_release(surfaces);

  CALL(lamina_surfaces_of_isovalue(scan, 350, GUARDED(lamina_surface_options, .has_smoothing = 1), &surfaces));
  CALL(lamina_surfaces_get_mesh(surfaces, 0, mesh));
  double lowest_mm = INFINITY;
  for (uint64_t i = 0; i < mesh->point_count; ++i) lowest_mm = fmin(lowest_mm, mesh->points_mm[3 * i + 2]);
  REQUIRE(is_near(lowest_mm, 350 / 50.0));
  lamina_surfaces_release(surfaces);
}

static void draw_figures(const lamina_stack* scan, const lamina_stack* map) {
  lamina_scene* scene = changed(axial_scene(scan, 6), "{\"size\": [201, 201], \"labels\": {\"opacity\": 0.2}}");
  const lamina_figure_options* figure =
      GUARDED(lamina_figure_options, .panels = (const char*[]){"axial@6=", NULL}, .has_size = 1, .no_legend = 1);
  lamina_picture* picture = NULL;
  CALL(lamina_draw_figure(renderer, scan, scene, GUARDED(lamina_frame_options, .labels = map), figure, &picture));
  lamina_picture_info* info = GUARDED_EMPTY(lamina_picture_info);
  CALL(lamina_picture_get_info(picture, info));
  /* A fifth of the label's red lies over the grey of 300, which is 75. */
  const uint8_t* middle = info->pixels + 4 * (100 * 201 + 100);
  REQUIRE(info->width == 201 && info->height == 201 && abs(middle[0] - (60 + 51)) <= 1 && abs(middle[1] - 60) <= 1);
  CALL(lamina_write_picture("figure.tif", 201, 201, info->pixels, GUARDED(lamina_picture_file_options, .dpi = 300)));
  lamina_picture_release(picture);
  CALL(lamina_write_movie(renderer, &scan, 1, scene, NULL, NULL,
                          GUARDED(lamina_movie_options, .path = "sweep.mp4", .motion = "sweep", .frames = 2), NULL));
  REQUIRE(access("figure.tif", R_OK) == 0 && access("sweep.mp4", R_OK) == 0);
  lamina_scene_release(scene);
}

static void use_labels(const lamina_stack* scan) {
  lamina_stack* maps[LAMINA_MAX_LABEL_MAPS];
  int32_t count = 0;
  CALL(lamina_load_labels((const char*[]){"block.seg.nrrd", NULL}, GUARDED(lamina_label_options, .scan = scan), maps,
                          &count, NULL));
  REQUIRE(count == 1);
  CALL(lamina_stack_describe_label(maps[0], 3, NULL, "#FF0000"));
  static int32_t labels[LAMINA_MAX_LABEL];
  CALL(lamina_choose_labels(CONST_STACKS(maps), 1, (const char*[]){"bl*", NULL}, labels, &count, NULL));
  REQUIRE(count == 1 && labels[0] == 3);
  measure(scan, maps[0]);
  make_surfaces(scan, maps[0]);
  draw_figures(scan, maps[0]);
  lamina_viewer* viewer = NULL;
  CALL(lamina_viewer_create(
      scan, GUARDED(lamina_viewer_options, .labels = maps[0], .more_labels = (const lamina_stack*[]){maps[0], NULL}),
      &viewer));
  lamina_viewer_release(viewer);
  lamina_stack_release(maps[0]);
}

static void resample_and_straighten(const lamina_stack* scan) {
  lamina_stack* result = NULL;
  CALL(lamina_resample(
      scan, GUARDED(lamina_resample_options, .size = {2, 2, 4}, .interpolation = LAMINA_INTERPOLATION_LINEAR), &result,
      NULL));
  REQUIRE(is_near(take_value_at(result, 5), 50 * 5));

  lamina_curve* curve = NULL;
  CALL(lamina_curve_create((double[]){3, 7, 2, 9, 7, 10}, 2, &curve));
  double length_mm = 0;
  CALL(lamina_curve_get_length(curve, &length_mm));
  lamina_station* station = GUARDED_EMPTY(lamina_station);
  CALL(lamina_curve_get_station(curve, 5, station));
  REQUIRE(is_near(length_mm, 10) && is_near(station->point_mm[0], 6) && is_near(station->tangent[2], 0.8));
  CALL(lamina_straighten(scan, curve, GUARDED(lamina_straighten_options, .width_mm = 4, .spacing_mm = 1), &result,
                         NULL));
  lamina_curve_release(curve);
  /* 5 mm along the curve, z is 6. */
  REQUIRE(is_near(take_value_at(result, -5), 50 * 6));
}

static void grow_region(const lamina_stack* scan) {
  const double seed_mm[3] = {5, 5, 12};
  const lamina_region_step steps[2] = {{.struct_size = sizeof steps[0],
                                        .points_mm = seed_mm,
                                        .point_count = 1,
                                        .radius_mm = 100,
                                        .share_of_maximum = 0.5},
                                       {.struct_size = sizeof steps[0],
                                        .points_mm = seed_mm,
                                        .point_count = 1,
                                        .action = LAMINA_REGION_ERASE,
                                        .radius_mm = 1}};
  lamina_stack* region = NULL;
  double threshold = 0;
  CALL(lamina_make_region(scan, guarded_copy(steps, sizeof steps), 2, GUARDED(lamina_region_options, .cropped = 1),
                          &region, &threshold, NULL));
  lamina_statistics* statistics = NULL;
  CALL(lamina_statistics_create(CONST_STACKS(&region), 1, NULL, &statistics, NULL));
  lamina_label_statistics* row = GUARDED_EMPTY(lamina_label_statistics);
  CALL(lamina_statistics_get_label(statistics, 0, row));
  /* The four slices above half of 700, less the erased voxel. */
  REQUIRE(threshold == 350 && row->voxels == 4 * 16 - 1);
  lamina_statistics_release(statistics);
  lamina_stack_release(region);
}

/* A CT of 16 x 16 x 16 voxels of 2 mm: two smooth lumps in air. */
static lamina_stack* make_lumps(void) {
  static float voxels[16][16][16];
  lamina_slice slices[16];
  for (int z = 0; z < 16; ++z) {
    for (int y = 0; y < 16; ++y) {
      for (int x = 0; x < 16; ++x) {
        voxels[z][y][x] = -1000 + 8000 * exp(-pow(x - 6, 2) / 9 - pow(y - 8, 2) / 20 - pow(z - 7, 2) / 5) +
                          4800 * exp(-(pow(x - 11, 2) + pow(y - 5, 2) + pow(z - 10, 2)) / 4);
      }
    }
    slices[z] = (lamina_slice){.struct_size = sizeof slices[z], .data = voxels[z]};
  }
  lamina_stack* stack = NULL;
  CALL(lamina_stack_borrow(GUARDED(lamina_stack_info, LAMINA_FLOAT32, 16, 16, 16, "CT", "HU"), slices,
                           GUARDED(lamina_geometry, .spacing_mm = {2, 2, 2}), &stack));
  return stack;
}

static void align_and_mask(void) {
  lamina_stack* fixed = make_lumps();
  lamina_stack* moving = NULL;
  CALL(lamina_stack_moved(fixed, (double[]){1, 0, 0, 3, 0, 1, 0, -2, 0, 0, 1, 1}, &moving));
  const double start[LAMINA_TRANSFORM_DOUBLES] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0};
  double found[LAMINA_TRANSFORM_DOUBLES];
  CALL(lamina_align(fixed, moving, GUARDED(lamina_align_options, .start = start), found, NULL));
  /* The moved middle goes back to (15, 15, 15). */
  for (const double* row = found; row < found + LAMINA_TRANSFORM_DOUBLES; row += 4)
    REQUIRE(fabs(row[0] * 18 + row[1] * 13 + row[2] * 16 + row[3] - 15) < 0.5);
  lamina_stack_release(moving);

  /* The middle of the slice at 14 mm is in the large lump. */
  lamina_stack* mask = NULL;
  CALL(lamina_table_mask(fixed, 1, &mask));
  REQUIRE(take_value_at(mask, 14) > 0);
  lamina_stack_release(fixed);
}

static void read_attributes(void) {
  lamina_catalog* catalog = NULL;
  CALL(lamina_catalog_open("slice.dcm", NULL, &catalog));
  lamina_attributes* attributes = NULL;
  CALL(lamina_catalog_read_attributes(catalog, 0, 0, 0, &attributes));
  int32_t count = 0;
  CALL(lamina_attributes_get_count(attributes, &count));
  lamina_attribute* one = GUARDED_EMPTY(lamina_attribute);
  for (int32_t i = 0; i < count && one->tag != 0x00080060; ++i) CALL(lamina_attributes_get(attributes, i, one));
  REQUIRE(strcmp(one->name, "Modality") == 0 && strcmp(one->vr, "CS") == 0 && strcmp(one->value, "CT") == 0);
  lamina_attributes_release(attributes);
  lamina_catalog_release(catalog);
}

/* `buffer` has the scan's values, clamped to 600, less 100, and divided by 50. */
static void read_buffer(lamina_device* device, const lamina_buffer* buffer) {
  /* cudaStreamLegacy */
  struct CUstream_st* const stream = (struct CUstream_st*)1;
  CALL(lamina_buffer_enqueue_wait(buffer, stream));
  lamina_buffer_info* info = GUARDED_EMPTY(lamina_buffer_info);
  CALL(lamina_buffer_get_info(buffer, info));
  struct DLManagedTensor* tensor = NULL;
  CALL(lamina_buffer_to_dlpack(buffer, 0, NULL, NULL, &tensor));
  REQUIRE(*(void**)tensor == info->data && info->slice_stride_bytes == 16 * sizeof(float));
  lamina_dlpack_release(tensor);

  lamina_buffer* handles[3] = {NULL};
  CALL(lamina_buffer_borrow(device, info, NULL, NULL, &handles[0]));
  lamina_stack* stack = NULL;
  CALL(lamina_stack_borrow_buffer(
      handles[0], GUARDED(lamina_device_stack_options, .stream = stream, .slope = 50, .intercept = 100), NULL, &stack));
  CALL(lamina_stack_set_stream(stack, NULL));
  CALL(lamina_stack_get_buffer(stack, &handles[1]));
  REQUIRE(is_near(take_value_at(stack, 3), 300));

  info->width = info->height = 1;
  CALL(lamina_buffer_view(handles[1], info, &handles[2]));
  lamina_downloader* downloader = NULL;
  CALL(lamina_downloader_create(device, GUARDED(lamina_download_options, .strategy = LAMINA_STRATEGY_RING),
                                &downloader));
  float column[8];
  lamina_download_report* report = GUARDED_EMPTY(lamina_download_report);
  CALL(lamina_download(
      downloader,
      GUARDED(lamina_download_request, .buffer = handles[2], .count = 8, .out = column, .out_bytes = sizeof column),
      report));
  REQUIRE(report->bytes_out == sizeof column && is_near(column[0], -2) && is_near(column[7], 10));
  lamina_downloader_release(downloader);
  for (int i = 0; i < 3; ++i) lamina_buffer_release(handles[i]);
}

static void fill_buffer(const lamina_stack* scan, lamina_device* device) {
  lamina_buffer* buffer = NULL;
  CALL(lamina_buffer_allocate(
      device, GUARDED(lamina_buffer_info, .element_type = LAMINA_ELEMENT_FLOAT32, .width = 4, .height = 4, .depth = 8),
      &buffer));
  CALL(lamina_buffer_mark_overwritten(buffer));
  lamina_uploader* uploader = NULL;
  CALL(lamina_uploader_create(device, NULL, &uploader));
  const lamina_conversion* conversion =
      GUARDED(lamina_conversion, .rescaled = 1, .has_clamp = 1, .high = 600, .mean = 100, .deviation = 50);
  CALL(lamina_upload_to_buffer(uploader, &scan, 1, buffer, conversion, NULL, NULL));
  CALL(lamina_buffer_wait(buffer));
  CALL(lamina_device_wait(device));
  read_buffer(device, buffer);
  lamina_uploader_release(uploader);
  lamina_buffer_release(buffer);
}

/* NULL if there is no GPU. */
static lamina_device* open_device(int is_fake) {
  lamina_device* device = NULL;
  if (is_fake) {
    lamina_status (*open_fake)(int32_t, lamina_device**) = NULL;
    *(void**)&open_fake = dlsym(dlopen(NULL, RTLD_NOW), "lamina_test_open_double");
    REQUIRE(open_fake != NULL && open_fake(0, &device) == LAMINA_OK);
  } else {
    const lamina_status status = lamina_device_open(-1, &device);
    REQUIRE(status == LAMINA_OK || status == LAMINA_DEVICE_UNAVAILABLE);
  }
  return device;
}

int main(int argc, char** argv) {
  REQUIRE(argc >= 2);
  CALL(lamina_renderer_create(NULL, &renderer));
  lamina_stack* scan = NULL;
  CALL(lamina_load(argv[1], NULL, &scan, NULL));
  read_snapshot(scan);
  draw_volumes(scan);
  draw_radiographs(scan);
  draw_channels(argv[1]);
  use_labels(scan);
  resample_and_straighten(scan);
  grow_region(scan);
  align_and_mask();
  read_attributes();
  lamina_device* device = open_device(argc == 3);
  if (device != NULL) fill_buffer(scan, device);
  lamina_device_release(device);
  lamina_stack_release(scan);
  lamina_renderer_release(renderer);
  puts("kept");
  return 0;
}
