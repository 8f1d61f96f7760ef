#pragma once

#include "lamina/stack.hpp"

namespace lamina {

/// Makes a synthetic CT of a chest with contrast agent, for trying Lamina without a scan. It is a drawing, not a
/// patient: good for pictures and tests, not for learning anatomy.
///
/// The stack owns its axial slices, one allocation each, about 70 MiB in all, of `int16` Hounsfield units on a 1 mm
/// grid. Every call gives the same voxels, in a new stack. Uses the worker pool, and is safe to call from any thread.
/// Throws only `std::bad_alloc`.
[[nodiscard]] Stack make_phantom();

}  // namespace lamina
