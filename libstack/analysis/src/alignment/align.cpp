#include "lamina/alignment.hpp"

namespace lamina {

Alignment align(const Stack& /*fixed*/, const Stack& /*moving*/, const AlignOptions& /*options*/) {
  throw Unsupported("this Lamina was built without ITK, which alignment needs");
}

}  // namespace lamina
