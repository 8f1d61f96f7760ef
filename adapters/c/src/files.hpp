#pragma once

#include "boundary.hpp"
#include "lamina/io.hpp"
#include "lamina/save.hpp"

struct lamina_catalog {  // NOLINT(readability-identifier-naming)
  explicit lamina_catalog(const lamina::Catalog& opened);

  lamina::Catalog catalog;
  std::string skipped;
  std::vector<std::string> warnings;
};

namespace lamina::c {

/// Both leave the stop token to the caller.
[[nodiscard]] LoadOptions load_options_of(const lamina_load_options& given);
[[nodiscard]] SaveOptions save_options_of(const lamina_save_options& given);

}  // namespace lamina::c
