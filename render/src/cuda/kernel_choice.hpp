#pragma once

#include <span>

#include "ray/cast.hpp"

namespace lamina::detail {

/// The kernel with the least code that can draw a cast, whose volumes are `volumes`.
[[nodiscard]] ray::Generality choose_kernel(const ray::Cast& cast, std::span<const ray::Volume> volumes,
                                            bool has_partials);

/// The kernel for one volume that can draw the pixels of a composite in which no layer shows; `any` if there is none.
/// See `Cast::redraws_marked_pixels`.
[[nodiscard]] ray::Generality choose_first_kernel(const ray::Cast& cast);

}  // namespace lamina::detail
