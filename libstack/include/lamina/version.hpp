#pragma once

#include <string_view>

namespace lamina {

/// The library's release, as "major.minor.patch".
[[nodiscard]] std::string_view version();

}  // namespace lamina
