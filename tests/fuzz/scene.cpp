// The input is a scene's JSON. Its length chooses the layers that it is drawn with.
#include "fuzz.hpp"
#include "rendering.hpp"

namespace lamina::fuzz {

void scene(std::string_view input) {
  Scene read;
  if (!succeeds([&] { read = scene_from_json(input); })) return;
  exercise(read, input.size() % 2 == 0 ? Layers{} : Layers{small_labels(), small_labels(), small_scan()});
}

}  // namespace lamina::fuzz
