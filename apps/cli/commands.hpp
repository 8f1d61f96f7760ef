#pragma once

#include <optional>
#include <string>
#include <vector>

#include "input.hpp"
#include "lamina/annotations.hpp"
#include "scene_flags.hpp"

// Each command prints its results, and throws `UsageError` or `Error` if it fails.
namespace lamina::cli {

struct InfoArguments {
  InputChoice input;
  bool json = false;
  std::vector<std::string> points;
};

/// The scans that are drawn with the main one.
struct LayerArguments {
  std::optional<std::string> mask;
  bool remove_table = false;
  std::optional<std::string> labels;
  std::optional<int> labels_series;
  std::optional<std::string> fuse;
  std::optional<int> fuse_series;
  bool fuse_suv = false;

  [[nodiscard]] std::optional<InputChoice> labels_choice() const {
    if (!labels) return std::nullopt;
    return InputChoice{.name = *labels, .series = labels_series, .series_flag = "--labels-series"};
  }
  [[nodiscard]] std::optional<InputChoice> fuse_choice() const {
    if (!fuse) return std::nullopt;
    return InputChoice{.name = *fuse, .series = fuse_series, .suv = fuse_suv, .series_flag = "--fuse-series"};
  }
};

struct RenderArguments {
  InputChoice input;
  SceneFlags scene;
  std::optional<std::string> pane;
  LayerArguments layers;
  Annotations annotations;
  bool contact_sheet = false;

  std::optional<std::string> output;
  std::optional<int> quality;
  std::optional<std::string> depth;
  std::optional<std::string> save_scene;
  std::optional<std::string> movie;
  std::optional<int> frames;
  std::optional<std::string> fps;
  std::vector<std::string> picks;
  std::vector<std::string> explained_pixels;

  std::string backend = "auto";
  std::string strategy = "auto";
  int threads = 0;
  bool timings = false;
};

struct ConvertArguments {
  InputChoice input;
  std::string output;
  int threads = 0;
};

struct ViewArguments {
  InputChoice input{.name = "phantom"};
  std::vector<std::string> more_inputs;
  LayerArguments layers;
  std::optional<std::string> session;
  int port = 0;
  std::string address = "127.0.0.1";
  bool no_open = false;
  std::string backend = "auto";
  int threads = 0;
};

void run_convert(const ConvertArguments& arguments);
void run_info(const InfoArguments& arguments);
void run_render(const RenderArguments& arguments);
/// Returns when the user ends it.
void run_view(const ViewArguments& arguments);
void run_doctor();

}  // namespace lamina::cli
