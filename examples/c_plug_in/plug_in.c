/* A plug-in that keeps its host's slices on the GPU between calls, on whichever threads those come. */
#include <lamina.h>
#include <stdio.h>
#include <stdlib.h>

static lamina_stack* stack;
static lamina_scene* scene;
static lamina_renderer* renderer;

static int failed(lamina_status status) {
  if (status != LAMINA_OK) fprintf(stderr, "%s\n", lamina_last_error());
  return status != LAMINA_OK;
}

int plug_in_start(const int16_t* const* pointers, int side, int count) {
  const lamina_stack_info info = {sizeof info, LAMINA_INT16, side, side, count, "CT", "HU"};
  const lamina_geometry geometry = {.struct_size = sizeof geometry, .spacing_mm = {0.5, 0.5, 2}};
  lamina_slice* slices = calloc(count, sizeof *slices);
  if (slices == NULL) return 1;
  for (int z = 0; z < count; ++z) slices[z] = (lamina_slice){.struct_size = sizeof *slices, .data = pointers[z]};
  const lamina_status status = lamina_stack_borrow(&info, slices, &geometry, &stack);
  free(slices);

  /* From above, with everything over 0 HU stopping 40% of the light in each millimetre. */
  const char* json =
      "{\"size\": [1, 1], \"background\": \"transparent\", \"camera\": {\"direction\": [0, 0, -1]},"
      " \"transfer_function\": {\"opacity\": [[0, 0], [0, 0.4]]}}";
  return failed(status) || failed(lamina_scene_from_json(NULL, json, &scene)) ||
         failed(lamina_renderer_create(NULL, &renderer));
}

/* Returns the picture's alpha, or -1. */
int plug_in_draw(int changed_slice) {
  lamina_frame* frame = NULL;
  const void* pixels = NULL;
  const int alpha = failed(lamina_stack_mark_changed(stack, changed_slice, 1)) ||
                            failed(lamina_render(renderer, stack, scene, NULL, &frame)) ||
                            failed(lamina_frame_get_host_plane(frame, LAMINA_PLANE_PIXELS, &pixels))
                        ? -1
                        : ((const uint8_t*)pixels)[3];
  lamina_frame_release(frame);
  return alpha;
}

void plug_in_end(void) {
  lamina_renderer_release(renderer);
  lamina_scene_release(scene);
  lamina_stack_release(stack);
}
