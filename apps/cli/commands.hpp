#pragma once

#include <optional>
#include <string>
#include <vector>

#include "input.hpp"
#include "scene_flags.hpp"

// Each command prints its results, and throws `UsageError` or `Error` if it fails.
namespace lamina::cli {

struct InfoArguments {
  InputChoice input;
  bool json = false;
  std::vector<std::string> points;
};

struct RenderArguments {
  InputChoice input;
  std::string output;
  SceneFlags scene;
  std::optional<std::string> save_scene;
  std::string backend = "auto";
  std::string strategy = "auto";
  int threads = 0;
  bool timings = false;
};

void run_info(const InfoArguments& arguments);
void run_render(const RenderArguments& arguments);
void run_doctor();

}  // namespace lamina::cli
