#pragma once

#include <optional>
#include <string>

#include "commands/labelled_scan.hpp"
#include "options/mesh_flags.hpp"

namespace lamina::cli {

struct SurfaceArguments {
  LabelledScanArguments source;
  std::optional<std::string> isovalue;
  MeshArguments mesh;
  std::string output;
};

void run_surface(const SurfaceArguments& arguments);

}  // namespace lamina::cli
