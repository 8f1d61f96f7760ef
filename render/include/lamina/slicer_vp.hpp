#pragma once

#include <string_view>

#include "lamina/scene.hpp"

namespace lamina {

/// `base` with the transfer function, gradient opacity and lighting from the text of a 3D Slicer volume property (.vp)
/// file. Opacities and gradients are taken to be for each millimetre. The file's choice of interpolation is not used.
///
/// Throws `InvalidArgument`, naming the line, and `Unsupported` past a limit or for Slicer's JSON form.
[[nodiscard]] Scene scene_from_slicer_vp(std::string_view vp, const Scene& base = {});

}  // namespace lamina
