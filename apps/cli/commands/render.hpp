#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lamina/annotations.hpp"
#include "lamina/team.hpp"
#include "options/figure_flags.hpp"
#include "options/input_flags.hpp"
#include "options/layer_flags.hpp"
#include "options/scene_flags.hpp"
#include "options/speed_flags.hpp"
#include "options/xray_flags.hpp"

namespace lamina::cli {

struct RenderArguments {
  InputChoice input;
  SceneFlags scene;
  std::optional<std::string> pane;
  LayerArguments layers;
  XrayArguments xray;
  Annotations annotations;
  bool no_scale_bar = false;
  FigureArguments figure;

  std::optional<std::string> output;
  std::optional<int> quality;
  std::optional<std::string> depth;
  std::optional<std::string> save_scene;
  std::optional<std::string> stats;
  std::optional<std::string> movie;
  std::optional<int> frames;
  std::optional<std::string> fps;
  std::vector<std::string> picks;
  std::vector<std::string> explained_pixels;

  SpeedArguments speed;
  bool timings = false;

  /// Whether the output is a movie, numbered pictures or an array with a leading axis.
  [[nodiscard]] bool is_sequence() const { return movie || xray.is_batch(); }

  [[nodiscard]] bool is_figure() const { return figure.is_figure(annotations); }

  [[nodiscard]] std::vector<std::string> scene_files() const {
    std::vector<std::string> files;
    for (const char* flag : {"--scene", "--vp"}) {
      if (scene.contains(flag)) files.push_back(scene.at(flag).front());
    }
    if (xray.poses_file) files.push_back(*xray.poses_file);
    if (layers.label_table) files.push_back(*layers.label_table);
    return files;
  }
};

/// `team` is the MPI ranks, or null for a single process.
void run_render(const RenderArguments& arguments, const std::shared_ptr<Team>& team);

}  // namespace lamina::cli
