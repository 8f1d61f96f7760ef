#pragma once

#include <string_view>
#include <vector>

#include "lamina/io.hpp"

namespace lamina::fuzz {

/// Loads the first and last frame of each small series, and holds them to what the catalog said.
void load_all(const Catalog& catalog);
/// Opens files that are in memory, as a download's are, and loads them.
void load_from_memory(const std::vector<std::string_view>& files);

}  // namespace lamina::fuzz
