#pragma once

#include <string_view>
#include <vector>

#include "lamina/io.hpp"

namespace lamina::fuzz {

/// Loads the first and last frame of each small series, and checks them against what the catalog listed.
void load_all(const Catalog& catalog);
/// Opens and loads files that are in memory, as downloaded files are.
void load_from_memory(const std::vector<std::string_view>& files);

}  // namespace lamina::fuzz
