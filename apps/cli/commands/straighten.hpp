#pragma once

#include <optional>
#include <string>
#include <vector>

#include "options/input_flags.hpp"
#include "options/scene_flags.hpp"

namespace lamina::cli {

struct StraightenArguments {
  InputChoice input;
  std::vector<std::string> points;
  bool ras = false;
  std::optional<std::string> width;
  std::optional<std::string> angle;
  std::optional<std::string> spacing;
  bool nearest = false;
  SceneFlags scene;
  std::optional<int> sections;
  bool json = false;
  std::string output;
  int threads = 0;
};

void run_straighten(const StraightenArguments& arguments);

}  // namespace lamina::cli
