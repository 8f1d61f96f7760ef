#pragma once

#include <memory>
#include <optional>
#include <string>

#include "commands/render.hpp"
#include "options/mesh_flags.hpp"

namespace lamina::cli {

struct BatchArguments {
  /// The flags for every study. Here `input` is the cohort, and `output` the gallery folder.
  RenderArguments each;
  std::optional<std::string> format;
  /// The format of the labels' surfaces.
  std::optional<std::string> surfaces;
  MeshArguments mesh;
  /// The flags that affect the pictures, as text. They are part of each study's fingerprint.
  std::string settings;
};

/// `team` is the MPI ranks, or null for a single process.
void run_batch(const BatchArguments& arguments, const std::shared_ptr<Team>& team);

}  // namespace lamina::cli
