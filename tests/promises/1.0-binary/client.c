/* Calls every function of release 1.0 through that release's own lamina.h, with a guard page after each struct.
 *
 * Usage: client steps.nrrd [fake-gpu]. Slice z of that scan lies at 8 z mm and holds 100 z. The second argument takes
 * the GPU from the tests' library, which must be preloaded.
 */
#include <dlfcn.h>
#include <lamina.h>
#include <stdio.h>
#include <sys/socket.h>

#include "../guard_page.h"

#ifdef LAMINA_BASE_H
#error "This is a later lamina.h than that of release 1.0."
#endif

static void require(int holds, int line) {
  if (holds) return;
  printf("broken at line %d: %s\n", line, lamina_last_error());
  exit(1);
}

#define REQUIRE(condition) require(condition, __LINE__)
#define CALL(call) REQUIRE((call) == LAMINA_OK)

/* Four slices of 2 x 2 voxels. */
static int16_t voxels[4][4] = {{100, 100, 100, 100}, {100, 100, 100, 100}, {100, 100, 100, 100}, {100, 100, 100, 100}};
static int released_slices;

static void count_release(void* count) { ++*(int*)count; }

/* A stack of the four slices, 2 mm apart from z = 10 mm. */
static lamina_stack* make_stack(void) {
  lamina_slice slices[3];
  for (int z = 0; z < 3; ++z) slices[z] = (lamina_slice){sizeof slices[z], voxels[z], 0, 1, 0, NULL, NULL};
  slices[2].release = count_release;
  slices[2].owner = &released_slices;
  lamina_stack* stack = NULL;
  CALL(lamina_stack_borrow(GUARDED(lamina_stack_info, LAMINA_INT16, 2, 2, 3, "MR", "a.u."),
                           guarded_copy(slices, sizeof slices), GUARDED_EMPTY(lamina_geometry), &stack));
  lamina_edit* edit = NULL;
  CALL(lamina_stack_edit(stack, &edit));
  CALL(lamina_edit_replace(edit, 0, GUARDED(lamina_slice, .data = voxels[0])));
  CALL(lamina_edit_append(edit, GUARDED(lamina_slice, .data = voxels[3]), NULL));
  CALL(lamina_edit_set_geometry(edit, GUARDED(lamina_geometry, .spacing_mm = {1, 1, 2}, .origin_mm = {0, 0, 10})));
  lamina_edit_release(edit);
  CALL(lamina_stack_mark_changed(stack, 0, 1));
  CALL(lamina_stack_mark_box_changed(stack, GUARDED(lamina_box, .count = {1, 1, 1})));
  return stack;
}

static void describe(const lamina_stack* stack) {
  lamina_stack_info* info = GUARDED_EMPTY(lamina_stack_info);
  CALL(lamina_stack_get_info(stack, info));
  REQUIRE(info->depth == 4 && strcmp(info->unit, "a.u.") == 0);
  lamina_geometry* geometry = GUARDED_EMPTY(lamina_geometry);
  CALL(lamina_stack_get_geometry(stack, geometry));
  REQUIRE(geometry->spacing_mm[2] == 2 && geometry->z_axis[2] == 1);
  lamina_slice* slice = GUARDED_EMPTY(lamina_slice);
  double position_mm[3];
  CALL(lamina_stack_get_slice(stack, 3, slice, position_mm));
  REQUIRE(slice->data == voxels[3] && position_mm[2] == 16);

  lamina_stack* phantom = NULL;
  CALL(lamina_stack_phantom(&phantom));
  CALL(lamina_stack_get_info(phantom, info));
  REQUIRE(strcmp(info->modality, "CT") == 0);
  lamina_stack_release(phantom);
}

/* One pixel from above, in which each millimetre stops a tenth of the light. */
static lamina_scene* make_scene(const lamina_stack* stack) {
  lamina_scene* scenes[7] = {NULL};
  CALL(lamina_scene_preset("bone", &scenes[0]));
  CALL(lamina_scene_for_stack(stack, &scenes[1]));
  CALL(lamina_scene_from_json(scenes[1],
                              "{\"size\": [1, 1], \"background\": \"transparent\", \"transfer_function\": {\"opacity\":"
                              " [[50, 0], [50, 0.1]]}, \"camera\": {\"projection\": \"orthographic\"}}",
                              &scenes[2]));
  CALL(lamina_scene_look_from(scenes[2], "anterior", &scenes[3]));
  CALL(lamina_scene_orbit(scenes[3], 0, 90, 0, &scenes[4]));
  CALL(lamina_scene_resolve(scenes[4], stack, GUARDED(lamina_frame_options, .mask = stack), &scenes[5]));
  char* json = NULL;
  CALL(lamina_scene_to_json(scenes[5], &json));
  CALL(lamina_scene_from_json(scenes[0], json, &scenes[6]));
  lamina_text_release(json);
  for (int i = 0; i < 6; ++i) lamina_scene_release(scenes[i]);
  return scenes[6];
}

/* Without a device, it draws on the CPU. */
static void draw(const lamina_stack* stack, lamina_device* device) {
  const int32_t wanted = device != NULL ? LAMINA_BACKEND_CUDA : LAMINA_BACKEND_CPU;
  lamina_renderer* renderer = NULL;
  CALL(lamina_renderer_create(GUARDED(lamina_renderer_options, .backend = wanted, .device = device), &renderer));
  int32_t backend = 0;
  CALL(lamina_renderer_get_backend(renderer, &backend, NULL));
  uint64_t sent_bytes = 1;
  CALL(lamina_renderer_upload(renderer, stack, &sent_bytes));
  REQUIRE(backend == wanted && sent_bytes == (device != NULL ? sizeof voxels : 0));

  lamina_scene* scene = make_scene(stack);
  lamina_stop* stop = NULL;
  CALL(lamina_stop_create(&stop));
  const lamina_frame_options* options = GUARDED(lamina_frame_options, .mask = stack, .depth = 1, .stop = stop);
  lamina_frame* frame = NULL;
  CALL(lamina_render(renderer, stack, scene, options, &frame));
  CALL(lamina_frame_wait(frame));
  lamina_frame_info* info = GUARDED_EMPTY(lamina_frame_info);
  CALL(lamina_frame_get_info(frame, info));
  REQUIRE(info->width == 1 && info->height == 1 && info->backend == wanted && info->cast_ms >= 0);
  const void* plane = NULL;
  CALL(lamina_frame_get_host_plane(frame, LAMINA_PLANE_PIXELS, &plane));
  /* 8 mm stop 1 - 0.9^8 of the light, which is 145 of 255. */
  REQUIRE(abs(((const uint8_t*)plane)[3] - 145) <= 1);
  CALL(lamina_frame_get_device_plane(frame, LAMINA_PLANE_DEPTH, &plane));
  REQUIRE((plane != NULL) == (device != NULL));
  struct DLManagedTensor* tensor = NULL;
  CALL(lamina_frame_to_dlpack(frame, LAMINA_PLANE_PIXELS, 1, &tensor));
  lamina_frame_release(frame);
  /* A tensor begins with the address of its data. */
  REQUIRE(abs((*(const uint8_t**)tensor)[3] - 145) <= 1);
  lamina_dlpack_release(tensor);

  CALL(lamina_stop_request(stop));
  REQUIRE(lamina_render(renderer, stack, scene, options, &frame) == LAMINA_CANCELLED);
  lamina_stop_release(stop);
  lamina_scene_release(scene);
  lamina_renderer_release(renderer);
}

static void require_top_slice(lamina_stack* steps) {
  lamina_slice* slice = GUARDED_EMPTY(lamina_slice);
  double position_mm[3];
  CALL(lamina_stack_get_slice(steps, 3, slice, position_mm));
  REQUIRE(*(const int16_t*)slice->data == 300 && position_mm[2] == 24);
  lamina_stack_release(steps);
}

static void read_file(const char* path) {
  lamina_catalog* catalog = NULL;
  CALL(lamina_catalog_open(path, GUARDED(lamina_open_options, .confined = 1, .stop = lamina_stop_on_interrupt()),
                           &catalog));
  int32_t count = 0;
  CALL(lamina_catalog_get_series_count(catalog, &count));
  lamina_series_info* series = GUARDED_EMPTY(lamina_series_info);
  CALL(lamina_catalog_get_series(catalog, 0, series));
  const char* skipped = NULL;
  CALL(lamina_catalog_get_skipped(catalog, &skipped));
  REQUIRE(count == 1 && series->depth == 4 && series->spacing_mm[2] == 8 && *series->warnings == 0 && *skipped == 0);
  lamina_stack* stack = NULL;
  CALL(lamina_catalog_load(catalog, GUARDED(lamina_load_options, .threads = 1), &stack, NULL));
  lamina_catalog_release(catalog);
  require_top_slice(stack);
  CALL(lamina_load(path, GUARDED_EMPTY(lamina_load_options), &stack, NULL));
  require_top_slice(stack);
}

static void serve(const lamina_stack* stack) {
  lamina_viewer* viewer = NULL;
  CALL(lamina_viewer_create(stack, GUARDED(lamina_viewer_options, .backend = LAMINA_BACKEND_CPU, .labels = stack),
                            &viewer));
  const char* url = NULL;
  CALL(lamina_viewer_get_url(viewer, &url));
  REQUIRE(strstr(url, "http://127.0.0.1:") == url);
  lamina_viewer_release(viewer);
}

static void check_ticket(const lamina_ticket* ticket) {
  /* cudaStreamLegacy */
  struct CUstream_st* const stream = (struct CUstream_st*)1;
  CALL(lamina_ticket_wait_source_free(ticket));
  CALL(lamina_ticket_enqueue_wait(ticket, stream));
  CALL(lamina_ticket_protect_until_done(ticket, stream));
  CALL(lamina_ticket_wait(ticket));
  int32_t is_ready = 0;
  CALL(lamina_ticket_is_ready(ticket, &is_ready));
  lamina_upload_report* report = GUARDED_EMPTY(lamina_upload_report);
  CALL(lamina_ticket_get_report(ticket, report));
  REQUIRE(is_ready && report->slices == 4 && report->bytes_in == sizeof voxels && report->bottleneck != NULL);
  lamina_texture* texture = GUARDED_EMPTY(lamina_texture);
  CALL(lamina_ticket_get_texture(ticket, texture));
  /* The slice at z mm is z / 2 - 5. */
  REQUIRE(texture->is_regular && texture->to_grid[2][2] == 0.5 && texture->to_grid[2][3] == -5);
}

static void upload(const lamina_stack* stack, lamina_device* device) {
  lamina_uploader* uploader = NULL;
  CALL(lamina_uploader_create(device, GUARDED(lamina_upload_options, .strategy = LAMINA_STRATEGY_RING), &uploader));
  lamina_volume* volume = NULL;
  CALL(lamina_volume_create(GUARDED(lamina_volume_options, .capacity = 8), &volume));
  lamina_ticket* ticket = NULL;
  CALL(lamina_upload(uploader, stack, volume, NULL, &ticket));
  check_ticket(ticket);
  lamina_ticket_release(ticket);

  int32_t size[3];
  CALL(lamina_volume_get_size(volume, size));
  int16_t back[4][4];
  CALL(lamina_volume_download(volume, 0, 4, back, sizeof back));
  REQUIRE(size[2] == 4 && memcmp(back, voxels, sizeof back) == 0);
  uint64_t bytes = 0;
  CALL(lamina_volume_get_device_bytes(volume, &bytes));
  lamina_memory_statistics* statistics = GUARDED_EMPTY(lamina_memory_statistics);
  CALL(lamina_memory_get_statistics(device, LAMINA_MEMORY_ALL_DEVICE, statistics));
  REQUIRE(bytes >= sizeof voxels && statistics->live_bytes >= bytes && statistics->budget_bytes == LAMINA_NO_BUDGET);
  lamina_volume_release(volume);
  lamina_uploader_release(uploader);
}

static void count_shortage(void* count, uint64_t needed_bytes) { *(int*)count += needed_bytes > 0; }

static void add_pinned_slices(void* sum, int32_t purpose, int64_t live_bytes, int64_t cached_bytes) {
  (void)cached_bytes;
  if (purpose == LAMINA_MEMORY_SLICES) *(int64_t*)sum += live_bytes;
}

static void manage_memory(const lamina_stack* stack, lamina_device* device) {
  lamina_device_info* info = GUARDED_EMPTY(lamina_device_info);
  CALL(lamina_device_get_info(device, info));
  REQUIRE(info->memory_bytes > 0 && *info->name != 0);

  int64_t pinned_bytes = 0;
  lamina_callback* callback = NULL;
  CALL(lamina_memory_on_change(device, add_pinned_slices, &pinned_bytes, &callback));
  void* data = NULL;
  lamina_pinned* pinned = NULL;
  CALL(lamina_pinned_allocate(device, 4096, &data, &pinned));
  REQUIRE(data != NULL && pinned_bytes >= 4096);
  lamina_pinned_release(pinned);
  lamina_callback_release(callback);
  CALL(lamina_pinned_register(device, stack, &pinned));
  lamina_pinned_release(pinned);

  lamina_uploader* uploader = NULL;
  CALL(lamina_uploader_create(device, NULL, &uploader));
  lamina_volume* volume = NULL;
  CALL(lamina_volume_create(NULL, &volume));
  int shortages = 0;
  CALL(lamina_memory_on_shortage(device, count_shortage, &shortages, &callback));
  CALL(lamina_memory_trim(device, NULL));
  CALL(lamina_memory_set_budget(device, 1));
  REQUIRE(lamina_upload(uploader, stack, volume, NULL, NULL) == LAMINA_OUT_OF_DEVICE_MEMORY && shortages > 0);
  CALL(lamina_memory_set_budget(device, LAMINA_NO_BUDGET));
  lamina_callback_release(callback);
  lamina_volume_release(volume);
  lamina_uploader_release(uploader);
}

/* A decoder's standard input is a socket. With no request on it, the decoder ends at once. */
static void serve_decoder(void) {
  int ends[2];
  REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && shutdown(ends[0], SHUT_WR) == 0);
  REQUIRE(dup2(ends[1], STDIN_FILENO) == STDIN_FILENO && lamina_serve_decoder() == 0);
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
  REQUIRE(argc >= 2 && strncmp(lamina_version(), "1.", 2) == 0);
  lamina_stack* stack = make_stack();
  describe(stack);
  draw(stack, NULL);
  read_file(argv[1]);
  serve(stack);
  lamina_device* device = open_device(argc == 3);
  if (device != NULL) {
    upload(stack, device);
    draw(stack, device);
    manage_memory(stack, device);
  }
  lamina_device_release(device);
  lamina_stack_release(stack);
  REQUIRE(released_slices == 1);
  serve_decoder();
  puts("kept");
  return 0;
}
