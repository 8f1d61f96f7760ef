/* A program written against release 1.0. Its argument is steps.nrrd, whose slice z lies at 8 z mm and holds 100 z. */
#include <lamina.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require(int holds, int line) {
  if (holds) return;
  printf("broken at line %d: %s\n", line, lamina_last_error());
  exit(1);
}

#define REQUIRE(condition) require(condition, __LINE__)
#define CALL(call) REQUIRE((call) == LAMINA_OK)

/* One channel of a picture of one pixel, seen from above. */
static int draw(const lamina_stack* stack, const char* json, const float* far_depth_mm, int channel) {
  lamina_scene* scenes[4] = {NULL};
  CALL(lamina_scene_for_stack(stack, &scenes[0]));
  CALL(lamina_scene_from_json(scenes[0], json, &scenes[1]));
  CALL(lamina_scene_look_from(scenes[1], "superior", &scenes[2]));
  const lamina_frame_options options = {.struct_size = sizeof options, .depth = 1, .far_depth_mm = far_depth_mm};
  CALL(lamina_scene_resolve(scenes[2], stack, &options, &scenes[3]));
  lamina_renderer* renderer = NULL;
  CALL(lamina_renderer_create(NULL, &renderer));
  lamina_frame* frame = NULL;
  CALL(lamina_render(renderer, stack, scenes[3], &options, &frame));
  lamina_frame_info info = {.struct_size = sizeof info};
  CALL(lamina_frame_get_info(frame, &info));
  REQUIRE(info.width == 1 && info.height == 1);
  const void* pixels = NULL;
  CALL(lamina_frame_get_host_plane(frame, LAMINA_PLANE_PIXELS, &pixels));
  const int value = ((const uint8_t*)pixels)[channel];
  lamina_frame_release(frame);
  lamina_renderer_release(renderer);
  for (int i = 0; i < 4; ++i) lamina_scene_release(scenes[i]);
  return value;
}

static void draw_own_slices(void) {
  static const char* const fog =
      "{\"size\": [1, 1], \"background\": \"transparent\", \"transfer_function\": {\"opacity\": [[50, 0], [50, 0.5]]},"
      " \"camera\": {\"projection\": \"orthographic\", \"distance_mm\": 100}}";
  uint8_t voxels[4] = {0};
  const lamina_slice slice = {.struct_size = sizeof slice, .data = voxels};
  const lamina_stack_info info = {sizeof info, LAMINA_UINT8, 2, 2, 1, "MR", NULL};
  lamina_stack* stack = NULL;
  CALL(lamina_stack_borrow(&info, &slice, NULL, &stack));
  REQUIRE(draw(stack, fog, NULL, 3) == 0);

  memset(voxels, 100, sizeof voxels);
  CALL(lamina_stack_mark_changed(stack, 0, 1));
  lamina_edit* edit = NULL;
  CALL(lamina_stack_edit(stack, &edit));
  CALL(lamina_edit_append(edit, &slice, NULL));
  const lamina_geometry geometry = {.struct_size = sizeof geometry, .spacing_mm = {1, 1, 2}};
  CALL(lamina_edit_set_geometry(edit, &geometry));
  lamina_edit_release(edit);
  /* Each millimetre lets half the light through. There are four, and two before the middle. */
  REQUIRE(abs(draw(stack, fog, NULL, 3) - 255 * 15 / 16) <= 1);
  const float middle_mm = 100;
  REQUIRE(abs(draw(stack, fog, &middle_mm, 3) - 255 * 3 / 4) <= 1);
  lamina_stack_release(stack);
}

static void draw_file(const char* path) {
  lamina_catalog* catalog = NULL;
  CALL(lamina_catalog_open(path, NULL, &catalog));
  int32_t count = 0;
  CALL(lamina_catalog_get_series_count(catalog, &count));
  lamina_series_info series = {.struct_size = sizeof series};
  CALL(lamina_catalog_get_series(catalog, 0, &series));
  REQUIRE(count == 1 && series.depth == 4 && series.spacing_mm[2] == 8 && strcmp(series.format, "NRRD") == 0);
  lamina_catalog_release(catalog);

  lamina_stack* stack = NULL;
  REQUIRE(lamina_load("nothing", NULL, &stack, NULL) == LAMINA_FILE_ERROR);
  CALL(lamina_load(path, NULL, &stack, NULL));
  const char* const mip = "{\"size\": [1, 1], \"mode\": \"mip\", \"window\": {\"width\": 1020, \"level\": 510}}";
  REQUIRE(draw(stack, mip, NULL, 0) == 300 / 4);
  lamina_stack_release(stack);
}

int main(int argc, char** argv) {
  REQUIRE(argc == 2 && strncmp(lamina_version(), "1.", 2) == 0);
  draw_own_slices();
  draw_file(argv[1]);
  puts("kept");
  return 0;
}
