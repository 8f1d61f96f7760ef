#include <span>
#include <utility>
#include <vector>

#include "lamina/alignment.hpp"
#include "lamina/scene.hpp"
#include "plan/inputs.hpp"

namespace lamina {

Stack moved(const Stack& stack, const RigidTransform& transform) {
  validate(Scene{.transform = transform});
  if (stack.pyramid()) throw Unsupported("a pyramid cannot be moved; resample it first, or give its scene a transform");
  const Snapshot source = stack.snapshot();
  const std::span<const Slice> slices = source.slices();
  Metadata metadata = source.metadata();
  metadata.frame_of_reference.clear();
  return Stack::borrow(std::vector(slices.begin(), slices.end()), source.voxel_type(),
                       {source.extent().width, source.extent().height},
                       detail::moved_by(source.placement().geometry(), transform), std::move(metadata));
}

}  // namespace lamina
