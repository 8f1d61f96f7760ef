#include <utility>

#include "borrowed_slices.hpp"
#include "lamina/alignment.hpp"
#include "lamina/detail/derived_geometry.hpp"
#include "lamina/scene.hpp"

namespace lamina {

Stack moved(const Stack& stack, const RigidTransform& transform) {
  validate(Scene{.transform = transform});
  if (stack.pyramid()) throw Unsupported("a pyramid cannot be moved; resample it first, or give its scene a transform");
  const Snapshot source = stack.snapshot();
  Metadata metadata = source.metadata();
  metadata.frame_of_reference.clear();
  return detail::borrow_slices_of(source, detail::moved_by(source.placement().geometry(), transform),
                                  std::move(metadata));
}

}  // namespace lamina
