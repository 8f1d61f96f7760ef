// Stubs for the calls that need io or analysis, in a build with LAMINA_CORE_ONLY.
#include "boundary.hpp"
#include "lamina_alignment.h"
#include "lamina_attributes.h"
#include "lamina_curve.h"
#include "lamina_region.h"

namespace {

lamina_status refuse_files() {
  return lamina::c::guarded([] {
    throw lamina::Unsupported("this Lamina reads no files, and writes none; build it without LAMINA_CORE_ONLY");
  });
}

lamina_status refuse_analysis() {
  return lamina::c::guarded([] {
    throw lamina::Unsupported("this Lamina has no alignment, curves or regions; build it without LAMINA_CORE_ONLY");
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
