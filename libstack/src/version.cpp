#include "lamina/version.hpp"

namespace lamina {

std::string_view version() { return LAMINA_VERSION; }

}  // namespace lamina
