// The input is a 3D Slicer volume property.
#include "lamina/slicer_vp.hpp"

#include "fuzz.hpp"
#include "rendering.hpp"

namespace lamina::fuzz {

void slicer_vp(std::string_view input) {
  Scene read;
  if (succeeds([&] { read = scene_from_slicer_vp(input); })) exercise(read);
}

}  // namespace lamina::fuzz
