#pragma once

#include <optional>
#include <string>
#include <vector>

#include "options/input_flags.hpp"
#include "options/layer_flags.hpp"
#include "options/speed_flags.hpp"

namespace lamina::cli {

struct ViewArguments {
  InputChoice input{.name = "phantom"};
  std::vector<std::string> more_inputs;
  LayerArguments layers;
  std::optional<std::string> session;
  int port = 0;
  std::string address = "127.0.0.1";
  bool no_open = false;
  SpeedArguments speed;
};

/// Serves the viewer until a signal such as Ctrl-C ends it.
void run_view(const ViewArguments& arguments);

}  // namespace lamina::cli
