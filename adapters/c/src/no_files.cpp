// Stubs for the calls that need io, analysis or export, in a build with LAMINA_CORE_ONLY.
#include "boundary.hpp"

namespace {

lamina_status refuse_files() {
  return lamina::c::guarded([] {
    throw lamina::Unsupported("this Lamina reads no files, and writes none; build it without LAMINA_CORE_ONLY");
  });
}

lamina_status refuse_analysis() {
  return lamina::c::guarded([] {
    throw lamina::Unsupported("this Lamina has no analysis and no figures; build it without LAMINA_CORE_ONLY");
  });
}

}  // namespace

lamina_status lamina_catalog_open(const char*, const lamina_open_options*, lamina_catalog**) { return refuse_files(); }
lamina_status lamina_catalog_get_series_count(const lamina_catalog*, int32_t*) { return refuse_files(); }
lamina_status lamina_catalog_get_series(const lamina_catalog*, int32_t, lamina_series_info*) { return refuse_files(); }
lamina_status lamina_catalog_get_skipped(const lamina_catalog*, const char**) { return refuse_files(); }
lamina_status lamina_catalog_load(const lamina_catalog*, const lamina_load_options*, lamina_stack**, char**) {
  return refuse_files();
}
void lamina_catalog_release(lamina_catalog*) {}
lamina_status lamina_load(const char*, const lamina_load_options*, lamina_stack**, char**) { return refuse_files(); }
lamina_status lamina_save(const char*, lamina_stack* const*, int32_t, const lamina_save_options*, char**) {
  return refuse_files();
}
int lamina_serve_decoder() { return 1; }

lamina_status lamina_catalog_get_channel(const lamina_catalog*, int32_t, int32_t, lamina_channel_info*) {
  return refuse_files();
}
lamina_status lamina_catalog_get_frame(const lamina_catalog*, int32_t, int32_t, int32_t, int32_t*) {
  return refuse_files();
}
lamina_status lamina_catalog_get_level(const lamina_catalog*, int32_t, int32_t, lamina_level_info*) {
  return refuse_files();
}
lamina_status lamina_catalog_load_channels(const lamina_catalog*, const lamina_load_options*, lamina_stack**, int32_t,
                                           char**) {
  return refuse_files();
}
lamina_status lamina_convert(const lamina_catalog*, const char*, const lamina_load_options*, int32_t,
                             const lamina_save_options*, char**) {
  return refuse_files();
}
lamina_status lamina_load_labels(const char* const*, const lamina_label_options*, lamina_stack**, int32_t*, char**) {
  return refuse_files();
}
lamina_status lamina_write_picture(const char*, int32_t, int32_t, const uint8_t*, const lamina_picture_file_options*) {
  return refuse_files();
}

lamina_status lamina_catalog_read_attributes(const lamina_catalog*, int32_t, int32_t, int32_t, lamina_attributes**) {
  return refuse_files();
}
lamina_status lamina_attributes_get_count(const lamina_attributes*, int32_t*) { return refuse_files(); }
lamina_status lamina_attributes_get(const lamina_attributes*, int32_t, lamina_attribute*) { return refuse_files(); }
void lamina_attributes_release(lamina_attributes*) {}

lamina_status lamina_align(const lamina_stack*, const lamina_stack*, const lamina_align_options*, double*, char**) {
  return refuse_analysis();
}
lamina_status lamina_stack_moved(const lamina_stack*, const double*, lamina_stack**) { return refuse_analysis(); }
lamina_status lamina_curve_create(const double*, int32_t, lamina_curve**) { return refuse_analysis(); }
lamina_status lamina_curve_get_length(const lamina_curve*, double*) { return refuse_analysis(); }
lamina_status lamina_curve_get_station(const lamina_curve*, double, lamina_station*) { return refuse_analysis(); }
void lamina_curve_release(lamina_curve*) {}
lamina_status lamina_straighten(const lamina_stack*, const lamina_curve*, const lamina_straighten_options*,
                                lamina_stack**, char**) {
  return refuse_analysis();
}
lamina_status lamina_make_region(const lamina_stack*, const lamina_region_step*, int32_t, const lamina_region_options*,
                                 lamina_stack**, double*, char**) {
  return refuse_analysis();
}

lamina_status lamina_statistics_create(const lamina_stack* const*, int32_t, const lamina_statistics_options*,
                                       lamina_statistics**, char**) {
  return refuse_analysis();
}
lamina_status lamina_statistics_get_count(const lamina_statistics*, int32_t*) { return refuse_analysis(); }
lamina_status lamina_statistics_get_label(const lamina_statistics*, int32_t, lamina_label_statistics*) {
  return refuse_analysis();
}
lamina_status lamina_statistics_to_text(const lamina_statistics*, int32_t, char**) { return refuse_analysis(); }
lamina_status lamina_statistics_save(const lamina_statistics*, int32_t, const char*) { return refuse_analysis(); }
void lamina_statistics_release(lamina_statistics*) {}

lamina_status lamina_surfaces_of_labels(const lamina_stack* const*, int32_t, const lamina_surface_options*,
                                        lamina_surfaces**) {
  return refuse_analysis();
}
lamina_status lamina_surfaces_of_isovalue(const lamina_stack*, double, const lamina_surface_options*,
                                          lamina_surfaces**) {
  return refuse_analysis();
}
lamina_status lamina_surfaces_get_count(const lamina_surfaces*, int32_t*) { return refuse_analysis(); }
lamina_status lamina_surfaces_get_mesh(const lamina_surfaces*, int32_t, lamina_mesh*) { return refuse_analysis(); }
lamina_status lamina_surfaces_save(const lamina_surfaces*, const char*) { return refuse_analysis(); }
void lamina_surfaces_release(lamina_surfaces*) {}

lamina_status lamina_draw_figure(lamina_renderer*, const lamina_stack*, const lamina_scene*,
                                 const lamina_frame_options*, const lamina_figure_options*, lamina_picture**) {
  return refuse_analysis();
}
lamina_status lamina_picture_get_info(const lamina_picture*, lamina_picture_info*) { return refuse_analysis(); }
void lamina_picture_release(lamina_picture*) {}
lamina_status lamina_write_movie(lamina_renderer*, const lamina_stack* const*, int32_t, const lamina_scene*,
                                 const lamina_frame_options*, const lamina_figure_options*, const lamina_movie_options*,
                                 char**) {
  return refuse_analysis();
}
