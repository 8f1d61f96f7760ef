/* Calls every function of release 1.0's own lamina_bridge.h, with a guard page after each struct. Its argument is the
 * lamina program. */
#include <lamina_bridge.h>
#include <stdio.h>

#include "../guard_page.h"

static void require(int holds, int line) {
  if (holds) return;
  printf("broken at line %d: %s\n", line, lamina_bridge_last_error());
  exit(1);
}

#define REQUIRE(condition) require(condition, __LINE__)
#define CALL(call) REQUIRE((call) == LAMINA_BRIDGE_OK)

int main(int argc, char** argv) {
  REQUIRE(argc == 2);
  lamina_bridge* bridge = lamina_bridge_create(GUARDED(lamina_bridge_options, .program = argv[1], .backend = "cpu"));
  REQUIRE(bridge != NULL);
  uint8_t voxels[2][4] = {{50, 50, 50, 50}, {0}};
  const lamina_bridge_slice slices[2] = {{voxels[0], 0, 2, 0}, {voxels[1], 0, 2, 0}};
  CALL(lamina_bridge_set_stack(
      bridge, GUARDED(lamina_bridge_stack, .voxel_type = "uint8", .width = 2, .height = 2, .depth = 2,
                      .slices = guarded_copy(slices, sizeof slices), .spacing_mm = {1, 1, 2}, .modality = "MR")));
  lamina_bridge_report* report = GUARDED_EMPTY(lamina_bridge_report);
  CALL(lamina_bridge_upload(bridge, report));
  REQUIRE(report->slices_sent == 2 && !report->is_on_gpu && report->helper_process_id > 0);

  memset(voxels[1], 50, sizeof voxels[1]);
  CALL(lamina_bridge_mark_changed(bridge, 1, 1));
  REQUIRE(lamina_bridge_mark_changed(bridge, 2, 1) == LAMINA_BRIDGE_REFUSED);
  uint8_t* rgba = guarded_copy((uint8_t[4]){0}, 4);
  CALL(lamina_bridge_render(bridge,
                            "{\"background\": \"transparent\", \"camera\": {\"direction\": [0, 0, -1]},"
                            " \"transfer_function\": {\"opacity\": [[75, 0], [75, 0.5]]}}",
                            1, 1, rgba, report));
  /* The values are 2 x 50, and each of 4 mm lets half the light through. */
  REQUIRE(report->slices_sent == 1 && abs(rgba[3] - 255 * 15 / 16) <= 1);
  lamina_bridge_release(bridge);
  puts("kept");
  return 0;
}
