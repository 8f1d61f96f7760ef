#pragma once

#include "lamina/stack.hpp"

namespace lamina {

/// A mask for `Layers::mask` that keeps the patient of a CT, with the lungs and each limb, and hides the table, the
/// head rest and the air. It is 1 or 0 in `uint8` voxels of about 2 mm, on slices that lie where the CT's do.
///
/// The patient is found by shape, as whatever is over 10 mm thick and mostly tissue. So a table stays visible where it
/// touches the skin, and a thick wet pad stays whole.
///
/// Safe to call from any thread; `threads` is the most to use, or 0 for `usable_cores()`. Throws `Unsupported` for
/// colour voxels, for a modality other than CT, and if the values, taken as Hounsfield units, show no patient or no
/// air.
[[nodiscard]] Stack table_mask(const Stack& ct, int threads = 0);

}  // namespace lamina
