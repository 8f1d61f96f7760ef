#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lamina/annotations.hpp"
#include "lamina/renderer.hpp"
#include "lamina/surfaces.hpp"
#include "options/figure_flags.hpp"
#include "options/input.hpp"
#include "options/resample_flags.hpp"
#include "options/scene_flags.hpp"
#include "options/volume_flags.hpp"
#include "options/xray_flags.hpp"

// The parsed arguments and the entry point of each `lamina` command. A command prints its results, and throws
// `UsageError` or `Error` if it fails.
namespace lamina::cli {

struct InfoArguments {
  InputChoice input;
  bool json = false;
  std::vector<std::string> points;
  /// The slice whose DICOM attributes are listed.
  std::optional<int> attributes;
};

/// The flags that name the mask, the label map, the fused scan, and further channels and volumes.
struct LayerArguments {
  std::optional<std::string> mask;
  bool remove_table = false;
  std::vector<std::string> labels;
  std::optional<int> labels_series;
  std::optional<std::string> label_table;
  /// Reads the table, so that a mistake in it shows once, and before a long load.
  void check_label_table() const;
  std::vector<std::string> reference;
  std::optional<std::string> fuse;
  std::optional<int> fuse_series;
  bool fuse_suv = false;
  VolumeArguments volumes;

  /// Calls `visit` with each file, folder or URL of a volume that these flags name. It may change the name.
  template <class Visit>
  void for_each_name(const Visit& visit) {
    if (mask) visit(*mask);
    for (std::string& name : labels) visit(name);
    if (fuse) visit(*fuse);
    for (std::string& name : reference) visit(name);
    for (VolumeArgument& volume : volumes.volumes) {
      visit(volume.input);
      if (volume.flags.contains("--volume-mask")) visit(volume.flags.at("--volume-mask"));
    }
  }

  [[nodiscard]] std::vector<std::string> input_names() const {
    std::vector<std::string> names;
    LayerArguments(*this).for_each_name([&](const std::string& name) { names.push_back(name); });
    return names;
  }

  [[nodiscard]] std::optional<InputChoice> mask_choice(const InputChoice& scan) const {
    if (!mask) return std::nullopt;
    return scan.beside(*mask, "a path to its files");
  }
  [[nodiscard]] std::vector<InputChoice> labels_choices(const InputChoice& scan) const {
    std::vector<InputChoice> choices;
    for (const std::string& name : labels) choices.push_back(scan.beside(name, "--labels-series", labels_series));
    return choices;
  }

  [[nodiscard]] std::vector<InputChoice> reference_choices(const InputChoice& scan) const {
    std::vector<InputChoice> choices;
    for (const std::string& name : reference) choices.push_back(scan.beside(name, "a path to its files"));
    return choices;
  }

  [[nodiscard]] std::optional<InputChoice> fuse_choice(const InputChoice& scan) const {
    if (!fuse) return std::nullopt;
    InputChoice choice = scan.beside(*fuse, "--fuse-series", fuse_series);
    choice.suv = fuse_suv;
    return choice;
  }
};

/// The flags under "Speed" in the help. They choose how to render, and do not change the picture.
struct SpeedArguments {
  std::string backend = "auto";
  std::string strategy = "auto";
  std::optional<std::string> gpu_memory;
  int threads = 0;
  /// This process's rank among the MPI ranks on its machine. The ranks take the machine's GPUs round-robin.
  int local_rank = 0;

  /// Throws `UsageError`.
  [[nodiscard]] RendererOptions renderer_options() const;
  /// The other strategies need slices that were pinned beforehand, which the parts of a pyramid are not.
  [[nodiscard]] bool reads_pageable_memory() const { return strategy != "gather" && strategy != "batch"; }
};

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

/// The flags that say how surfaces are made, as typed.
struct MeshArguments {
  std::optional<std::string> smoothing;
  std::optional<std::string> decimation;

  /// Throws `UsageError`.
  [[nodiscard]] SurfaceOptions options(int threads) const;
};

/// A scan and its labels, or with no --labels only the labels.
struct LabelledScanArguments {
  InputChoice input;
  LayerArguments layers;
  /// The values of --label.
  std::vector<std::string> selectors;
  int threads = 0;
};

struct StatsArguments {
  LabelledScanArguments source;
  bool peak = false;
  bool json = false;
  std::optional<std::string> output;
  std::optional<std::string> dvh;
};

struct SurfaceArguments {
  LabelledScanArguments source;
  std::optional<std::string> isovalue;
  MeshArguments mesh;
  std::string output;
};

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

struct ConvertArguments {
  InputChoice input;
  std::string output;
  ResampleArguments resample;
  std::optional<std::string> zarr_version;
  int threads = 0;
};

struct AlignArguments {
  InputChoice fixed;
  std::string moving;
  std::optional<int> moving_series;
  bool moving_suv = false;
  bool json = false;
  std::optional<std::string> output;
  int threads = 0;
};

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

struct GrowArguments {
  InputChoice input;
  std::string seed;
  bool ras = false;
  std::optional<std::string> above;
  std::optional<std::string> range;
  std::optional<std::string> share;
  std::optional<std::string> radius;
  bool json = false;
  std::optional<std::string> output;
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
  SpeedArguments speed;
};

void run_align(const AlignArguments& arguments);
void run_convert(const ConvertArguments& arguments);
void run_grow(const GrowArguments& arguments);
void run_info(const InfoArguments& arguments);
void run_stats(const StatsArguments& arguments);
void run_straighten(const StraightenArguments& arguments);
void run_surface(const SurfaceArguments& arguments);
/// `team` is the MPI ranks, or null for a single process.
void run_render(const RenderArguments& arguments, const std::shared_ptr<Team>& team);
void run_batch(const BatchArguments& arguments, const std::shared_ptr<Team>& team);
/// Serves the viewer until a signal such as Ctrl-C ends it.
void run_view(const ViewArguments& arguments);
void run_doctor();

}  // namespace lamina::cli
