#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "lamina/scene.hpp"
#include "lamina/stack.hpp"

// Checks behind the warnings that a picture is probably not what the user meant.
namespace lamina::cli {

[[nodiscard]] bool shows_only_background(std::span<const std::uint8_t> rgba, const Scene& scene);

/// The scan's bounding box for a message: "reaches from X,Y,Z to X,Y,Z mm".
[[nodiscard]] std::string bounds_text(const Placement& placement);

}  // namespace lamina::cli
