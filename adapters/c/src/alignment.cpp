// The C API for rigid registration.
#include "lamina/alignment.hpp"

#include <memory>

#include "handles.hpp"
#include "stop.hpp"

namespace lamina::c {
namespace {

RigidTransform transform_of(const double* rows) {
  return {{vec_of(rows), vec_of(rows + 4), vec_of(rows + 8)}, {rows[3], rows[7], rows[11]}};
}

void set_transform(double* rows, const RigidTransform& transform) {
  for (int i = 0; i < 3; ++i) set_vec(rows + 4 * i, transform.rotation[i]);
  rows[3] = transform.translation_mm.x;
  rows[7] = transform.translation_mm.y;
  rows[11] = transform.translation_mm.z;
}

}  // namespace
}  // namespace lamina::c

lamina_status lamina_align(const lamina_stack* fixed, const lamina_stack* moving, const lamina_align_options* options,
                           double transform[LAMINA_TRANSFORM_DOUBLES], char** warnings) {
  return c::guarded([&] {
    LAMINA_REQUIRED(transform);
    const lamina_align_options given = c::read_struct(options);
    const c::StopScope stop(given.stop);
    lamina::AlignOptions own{.threads = given.threads, .stop = stop.token};
    if (given.start != nullptr) own.start = c::transform_of(given.start);
    if (given.progress != nullptr) own.progress = [&](double share) { given.progress(given.context, share); };
    const lamina::Alignment found = lamina::align(LAMINA_REQUIRED(fixed)->stack, LAMINA_REQUIRED(moving)->stack, own);
    c::set_warnings(warnings, found.warnings);
    c::set_transform(transform, found.transform);
  });
}

lamina_status lamina_stack_moved(const lamina_stack* stack, const double transform[LAMINA_TRANSFORM_DOUBLES],
                                 lamina_stack** result) {
  return c::create(result, [&] {
    return lamina::moved(LAMINA_REQUIRED(stack)->stack, c::transform_of(LAMINA_REQUIRED(transform)));
  });
}
