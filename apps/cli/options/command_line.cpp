// The commands and their flags. CLI11 is slow to compile, so the commands themselves do not include it.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>

#include "commands/commands.hpp"
#include "commands/straightened_picture.hpp"
#include "options/command_line.hpp"
#include "options/parsing.hpp"
#include "program.hpp"

namespace lamina::cli {
namespace {

CLI::Option* add_scene_flag(CLI::App& command, SceneFlags& given, const SceneFlag& flag) {
  const auto keep = [&given, &flag](const CLI::results_t& values) {
    given[flag.name] = values;
    return true;
  };
  const std::string name(flag.name);
  const std::string help(flag.help);
  CLI::Option* option = flag.form.empty() ? command.add_flag_callback(
                                                name, [keep] { keep({""}); }, help)
                                          : command.add_option(name, keep, help)->type_name(std::string(flag.form));
  return flag.repeats ? option->take_all() : option;
}

void add_scene_flags(CLI::App& command, SceneFlags& given) {
  for (const SceneFlagGroup& group : scene_flag_groups()) {
    for (const SceneFlag& flag : group.flags) add_scene_flag(command, given, flag)->group(std::string(group.title));
  }
}

// Adds options under one heading of the help.
struct OptionGroup {
  CLI::App& command;
  const char* title;

  template <class Value>
  CLI::Option* value(const char* name, Value& value, const char* form, const char* help) const {
    return command.add_option(name, value, help)->option_text(form)->allow_extra_args(false)->group(title);
  }
  template <class Value>
  CLI::Option* non_negative(const char* name, Value& number, const char* help) const {
    return value(name, number, "N", help)->check(CLI::Range(0, 1'000'000));
  }

  CLI::Option* flag(const char* name, bool& value, const char* help) const {
    return command.add_flag(name, value, help)->option_text(" ")->group(title);
  }
};

void add_input(CLI::App& command, InputChoice& input, const char* name = "INPUT") {
  command
      .add_option(name, input.name, "A folder, a file, a zip archive, a DICOMweb or OME-Zarr URL, or the word phantom")
      ->required()
      ->type_name("");
  const OptionGroup group{command, "Input"};
  group.non_negative("--series", input.series, "Which series, from 0; the largest if not given");
  group.non_negative("--frame", input.frame, "Which frame, from 0; frames count channels and time points");
  group.non_negative("--time", input.time, "Which time point, from 0, with all its channels")->excludes("--frame");
  group.non_negative("--level", input.level, "Load this level of a pyramid; 0 is the finest");
  group.value("--box", input.box, "X,Y,Z,WxHxD", "Load only these voxels of the level");
  const auto set_cache = [](const std::string& size) {
    shared_chunk_cache() = ChunkCache(from_flag("--cache", [&] { return parse_bytes(size); }));
  };
  command.add_option_function<std::string>("--cache", set_cache, "The memory for a pyramid's chunks; 1G if not given")
      ->option_text("SIZE")
      ->group(group.title);
  group.value("--spacing", input.spacing, "X,Y,Z[um]", "The voxel size, in mm or um, instead of the file's");
  CLI::Option* size = group.value("--raw-size", input.raw_size, "WxHxD", "Read INPUT as bare voxels");
  group.value("--raw-type", input.raw_type, "TYPE", "Such as uint8, int16, float32 or uint16be (big-endian)")
      ->needs(size);
  size->needs("--raw-type");
  group.value("--raw-offset", input.raw_offset, "BYTES", "The bytes to skip before the raw voxels")
      ->check(CLI::NonNegativeNumber)
      ->needs(size);
  group.flag("--suv", input.suv, "Convert PET to body-weight SUV");
  group.value("--timeout", input.timeout_s, "SECONDS", "How long to wait for a silent server; 30 if not given")
      ->check(CLI::Range(1, 86'400));
}

void add_threads(CLI::App& command, int& threads) {
  OptionGroup{command, "Speed"}.non_negative("--threads", threads, "The most threads to use; all cores if not given");
}

void add_cutting(CLI::App& command, LayerArguments& layers) {
  const OptionGroup cutting{command, "Cutting"};
  CLI::Option* mask = cutting.value("--mask", layers.mask, "INPUT", "Hide the scan where this volume is 0");
  cutting.flag("--remove-table", layers.remove_table, "Hide the table of a CT")->excludes(mask);
}

void add_labels(const OptionGroup& group, LayerArguments& layers) {
  CLI::Option* labels = group.value("--labels", layers.labels, "INPUT",
                                    "A label map, a folder of masks or an RT structure set; may be repeated");
  group.non_negative("--labels-series", layers.labels_series, "The series of --labels")->needs(labels);
  group.value("--label-table", layers.label_table, "FILE", "The labels' names and colours, from 3D Slicer or ITK-SNAP");
}

CLI::Option* add_reference(const OptionGroup& group, LayerArguments& layers) {
  return group.value("--reference", layers.reference, "INPUT",
                     "Labels to compare with, for Dice and surface distances; may be repeated");
}

// The viewer shows a fused scan in SUV whenever it can, and so needs no flag for that.
void add_overlays(CLI::App& command, LayerArguments& layers, bool with_suv_flag) {
  const OptionGroup overlays{command, "Overlays"};
  add_labels(overlays, layers);
  command.get_option("--label-table")->needs("--labels");
  CLI::Option* fuse = overlays.value("--fuse", layers.fuse, "INPUT", "A second scan to draw in colour, such as PET");
  overlays.non_negative("--fuse-series", layers.fuse_series, "The series of --fuse")->needs(fuse);
  if (with_suv_flag) overlays.flag("--fuse-suv", layers.fuse_suv, "Show --fuse in body-weight SUV")->needs(fuse);
}

void add_volumes(CLI::App& command, VolumeArguments& arguments) {
  const OptionGroup group{command, "Channels and volumes"};
  const auto keep_channels = [&arguments](const CLI::results_t& values) {
    for (const std::string& value : values)
      arguments.channels.push_back(from_flag("--channel", [&] { return ChannelArgument::parse(value); }));
    return true;
  };
  CLI::Option* channel =
      command.add_option("--channel", keep_channels, "Draw only this channel, in this look; may be repeated")
          ->option_text(channel_flag_form)
          ->take_all()
          ->group(group.title);
  group.value("--channel-opacity", arguments.channel_opacity, "ALPHA",
              "In 3D, a channel's opacity at MAX; 0.05 if not given");
  group
      .value("--channel-count", arguments.channel_count, "N",
             "For --movie time, the channels of a file that does not say how many it has")
      ->check(CLI::Range(1, 1'000'000))
      ->needs(channel);
  // Their order matters, so `volumes_in_order` reads them after the parse.
  const auto add_ordered = [&](std::string_view name, std::string_view form, std::string_view help) {
    const auto accept = [](const CLI::results_t& /*values*/) { return true; };
    command.add_option(std::string(name), accept, std::string(help))
        ->option_text(std::string(form))
        ->take_all()
        ->group(group.title);
  };
  add_ordered("--volume", "INPUT", "Another scan to draw, on its own grid; may be repeated");
  for (const VolumeFlag& flag : volume_flags()) add_ordered(flag.name, flag.form, flag.help);
}

// Gives each of `volume_flags` to the --volume before it.
std::vector<VolumeArgument> volumes_in_order(const CLI::App& command) {
  std::vector<VolumeArgument> volumes;
  std::map<const CLI::Option*, std::size_t> taken;
  for (const CLI::Option* option : command.parse_order()) {
    const std::string name = option->get_name();
    if (!name.starts_with("--volume")) continue;
    const std::string& value = option->results().at(taken[option]++);
    const auto flag = std::ranges::find(volume_flags(), std::string_view(name), &VolumeFlag::name);
    if (name == "--volume") {
      volumes.push_back({value, {}});
    } else if (volumes.empty()) {
      throw UsageError(name + " must follow the --volume that it is for");
    } else if (!volumes.back().flags.emplace(flag->name, value).second) {
      throw UsageError(name + " is given twice for one --volume");
    }
  }
  return volumes;
}

void add_xray(CLI::App& command, XrayArguments& arguments) {
  const OptionGroup group{command, "X-ray"};
  CLI::Option* c_arm = group.value("--c-arm", arguments.c_arm_angles, "PRIMARY,SECONDARY",
                                   "A radiograph at these LAO and cranial degrees about --target; may be repeated");
  group.value("--source-to-isocenter", arguments.source_to_isocenter, "MM", "Of the C-arm; 750 if not given")
      ->needs(c_arm);
  group.value("--source-to-detector", arguments.source_to_detector, "MM", "Of the C-arm; 1200 if not given")
      ->needs(c_arm);
  group.value("--detector-pixel", arguments.detector_pixel, "MM", "A pixel's side on the detector; 0.5 if not given")
      ->needs(c_arm);
  group.value("--poses", arguments.poses_file, "FILE", "A radiograph for each source and detector in this JSON list")
      ->excludes(c_arm);
}

void add_annotations(CLI::App& command, Annotations& annotations, bool& no_scale_bar) {
  const OptionGroup group{command, "Annotations"};
  group.flag("--scale-bar", annotations.scale_bar, "Draw a scale bar");
  group.flag("--no-scale-bar", no_scale_bar, "Leave out the one that a microscope's image opens with")
      ->excludes("--scale-bar");
  group.flag("--color-bar", annotations.color_bar, "Draw a bar of the colours and their values");
  group.flag("--orientation", annotations.orientation, "Mark the patient's sides: L, R, A, P, S and I");
  const auto all = [&] { annotations.scale_bar = annotations.color_bar = annotations.orientation = true; };
  command.add_flag_callback("--annotate", all, "Draw all three of the above")->group(group.title);
  group.value("--caption", annotations.caption, "TEXT", "Write a line of text at the top left");
}

void add_figure(CLI::App& command, FigureArguments& figure) {
  const OptionGroup group{command, "Figure"};
  group
      .value("--panels", figure.panels, "PANEL,...",
             "axial, coronal, sagittal (or xy, xz, yz), mip, 3d or view, each as KIND[:scan|fused|both][@MM][=TITLE]")
      ->excludes("--contact-sheet");
  group.flag("--split-channels", figure.splits_channels, "Draw each channel by itself, and then all merged")
      ->excludes("--contact-sheet");
  group.value("--columns", figure.columns, "N", "The panels in a row")
      ->check(CLI::Range(1, static_cast<int>(max_panels)));
  group.value("--dpi", figure.dpi, "N", "The resolution that the file states; a figure's text is then 8 points high")
      ->check(CLI::Range(static_cast<int>(min_dpi), static_cast<int>(max_dpi)));
  command
      .add_flag_callback(
          "--legend", [&] { figure.legend = true; },
          "List the labels and channels below the picture, as sheets and panels do")
      ->group(group.title);
  command
      .add_flag_callback(
          "--no-legend", [&] { figure.legend = false; }, "Leave that list out")
      ->excludes("--legend")
      ->group(group.title);
}

void add_output_options(CLI::App& command, RenderArguments& arguments) {
  const OptionGroup group{command, "Output"};
  group.value("--quality", arguments.quality, "N", "JPEG quality, from 1 to 100; 90 if not given")
      ->check(CLI::Range(1, 100));
  group.flag("--contact-sheet", arguments.figure.contact_sheet, "Draw three slices and the 3D view in one picture");
  CLI::Option* movie = group.value("--movie", arguments.movie, "KIND",
                                   "turntable, sweep or time; a .png or .jpg name gives numbered pictures");
  group.value("--movie-frames", arguments.frames, "N", "Frame count; by default 100, or one a voxel for a sweep")
      ->check(CLI::Range(1, 100'000))
      ->needs(movie);
  group.value("--fps", arguments.fps, "N", "Frames a second; 25 if not given, and 10 for time");
}

void add_extra_outputs(CLI::App& command, RenderArguments& arguments) {
  const OptionGroup group{command, "Output"};
  group.value("--save-scene", arguments.save_scene, "FILE", "Also write the scene, for --scene");
  group.value("--stats", arguments.stats, "FILE", "Also write the labels' statistics, as .csv")->needs("--labels");
  add_reference(group, arguments.layers)->needs("--stats");
  for (CLI::Option* single_picture_option :
       {group.value("--depth", arguments.depth, "FILE", "Also write each pixel's depth in millimetres, as .pfm"),
        group.value("--pick", arguments.picks, "X,Y", "Print the position and value under a pixel; may be repeated"),
        group.value("--explain-pixel", arguments.explained_pixels, "X,Y",
                    "Print the samples on a pixel's ray, and why it looks as it does")}) {
    single_picture_option->excludes("--contact-sheet")->excludes("--movie");
  }
}

void add_info(CLI::App& app, InfoArguments& arguments) {
  CLI::App& command = *app.add_subcommand("info", "List the series in a scan");
  add_input(command, arguments.input);
  command.add_flag("--json", arguments.json, "Print JSON instead of a table");
  command.add_option("--at", arguments.points, "Print the value at this point, in LPS millimetres; may be repeated")
      ->type_name("X,Y,Z")
      ->allow_extra_args(false);
  command.add_option("--attributes", arguments.attributes, "List the DICOM attributes of this slice; 0 if not given")
      ->option_text("[SLICE]")
      ->expected(0, 1)
      ->default_str("0")
      ->check(CLI::Range(0, 1'000'000));
  command.callback([&] { run_info(arguments); });
}

void add_resampling(CLI::App& command, ResampleArguments& arguments) {
  const OptionGroup group{command, "Resampling"};
  CLI::Option* spacing = group.value("--resample", arguments.spacing, "MM|X,Y,Z", "The new voxel size, in mm or um");
  CLI::Option* size =
      group.value("--size", arguments.size, "WxHxD", "The new number of voxels; with --resample, crops or pads");
  CLI::Option* orientation = group.value("--orientation", arguments.orientation, "LETTERS",
                                         "Where the columns, rows and slices lead, such as RAS or LPS");
  CLI::Option* like =
      group.value("--like", arguments.like, "INPUT", "Take this scan's grid")->excludes(spacing, size, orientation);
  group.non_negative("--like-series", arguments.like_series, "The series of --like")->needs(like);
  group.value("--interpolation", arguments.interpolation, "NAME",
              "nearest, linear, cubic or labels; linear if not given, but labels for a known label map");
  group.flag("--smooth", arguments.smooth, "Blur before shrinking, to prevent aliasing");
  group.value("--outside", arguments.outside, "VALUE", "The value outside the scan, or nan; its least if not given");
  group.value("--type", arguments.type, "TYPE", "Round the new values to uint8, int8, uint16, int16 or float32");
}

void add_convert(CLI::App& app, ConvertArguments& arguments) {
  CLI::App& command = *app.add_subcommand(
      "convert",
      "Write a scan in another format or on another grid; all its frames, unless --frame or --time picks some");
  add_input(command, arguments.input);
  command.add_option("OUT", arguments.output, "A .nii, .nii.gz, .nrrd, .mha, .tif or .npy file, or a .ome.zarr folder")
      ->required()
      ->type_name("");
  OptionGroup{command, "Output"}.value("--zarr-version", arguments.zarr_version, "0.4|0.5",
                                       "The version of OME-Zarr; 0.5 if not given");
  add_resampling(command, arguments.resample);
  add_threads(command, arguments.threads);
  command.callback([&] { run_convert(arguments); });
}

void add_labelled_scan(CLI::App& command, LabelledScanArguments& arguments) {
  add_input(command, arguments.input);
  command.get_option("INPUT")->description("A scan, or without --labels the labels themselves");
  const OptionGroup labels{command, "Labels"};
  add_labels(labels, arguments.layers);
  labels.value("--label", arguments.selectors, "N|NAME",
               "Only these: numbers, ranges such as 3-7, or names such as rib*");
  add_threads(command, arguments.threads);
}

void add_stats(CLI::App& app, StatsArguments& arguments) {
  CLI::App& command =
      *app.add_subcommand("stats", "Measure each label: its volume, its values, and how it agrees with another");
  add_labelled_scan(command, arguments.source);
  add_reference({command, "Labels"}, arguments.source.layers);
  const OptionGroup output{command, "Output"};
  output.value("-o,--output", arguments.output, "OUT", "A .csv or .json file, instead of the table");
  output.flag("--json", arguments.json, "Print JSON instead of the table");
  output.flag("--peak", arguments.peak, "Find the greatest mean within 1 ml, as for a DICOM PET")->needs("--labels");
  output.value("--dvh", arguments.dvh, "FILE", "Take INPUT as a dose, and write dose-volume histograms as .csv")
      ->needs("--labels");
  command.callback([&] { run_stats(arguments); });
}

std::array<CLI::Option*, 2> add_mesh(const OptionGroup& group, MeshArguments& mesh) {
  return {group.value("--smoothing", mesh.smoothing, "SHARE",
                      "From 0 to 1; 0.5 for labels and 0.25 for an isovalue if not given"),
          group.value("--decimate", mesh.decimation, "SHARE", "Remove this share of the triangles, such as 0.8")};
}

void add_surface(CLI::App& app, SurfaceArguments& arguments) {
  CLI::App& command = *app.add_subcommand("surface", "Write closed meshes of labels, or of an isovalue");
  add_labelled_scan(command, arguments.source);
  const OptionGroup group{command, "Surfaces"};
  group
      .value("-o,--output", arguments.output, "OUT",
             "A .stl, .ply or .glb file; with {name} or {label}, one for each label")
      ->required();
  group.value("--isovalue", arguments.isovalue, "VALUE", "The surface of all of INPUT that is at or above this")
      ->excludes("--labels", "--label", "--label-table");
  add_mesh(group, arguments.mesh);
  command.callback([&] { run_surface(arguments); });
}

void add_align(CLI::App& app, AlignArguments& arguments) {
  CLI::App& command = *app.add_subcommand("align", "Find the rotation and shift that lay one scan over another");
  add_input(command, arguments.fixed, "FIXED");
  command.get_option("FIXED")->description("The scan that stays in place; the flags under Input are for it");
  command.add_option("MOVING", arguments.moving, "The scan to lay over it")->required()->type_name("");
  const OptionGroup moving{command, "Moving scan"};
  moving.non_negative("--moving-series", arguments.moving_series, "The series of MOVING");
  moving.flag("--moving-suv", arguments.moving_suv, "Convert MOVING to body-weight SUV");
  const OptionGroup output{command, "Output"};
  output.value("-o,--output", arguments.output, "OUT", "Save MOVING in its new place, in a format of lamina convert");
  output.flag("--json", arguments.json, "Print JSON instead of text");
  add_threads(command, arguments.threads);
  arguments.fixed.as_needed = true;
  command.callback([&] { run_align(arguments); });
}

void add_straighten(CLI::App& app, StraightenArguments& arguments) {
  CLI::App& command = *app.add_subcommand("straighten", "Straighten a scan along a curve, and measure its length");
  add_input(command, arguments.input);
  const OptionGroup curve{command, "Curve"};
  curve
      .value("--points", arguments.points, "FILE|X,Y,Z...",
             "Points in LPS millimetres, or a CSV or .mrk.json file of them")
      ->allow_extra_args()
      ->required();
  curve.flag("--ras", arguments.ras, "The points are in RAS, as 3D Slicer and NIfTI show them");
  curve.value("--width", arguments.width, "MM", "The side of each cross-section; 80 if not given");
  curve.value("--angle", arguments.angle, "DEGREES", "Turn the view about the curve");
  curve.value("--resample", arguments.spacing, "MM", "The new voxel size; the scan's least if not given");
  curve.flag("--nearest", arguments.nearest, "Take the nearest voxel, as for a mask, instead of interpolating");
  const OptionGroup output{command, "Output"};
  output.value("-o,--output", arguments.output, "OUT", "A .png, .jpg or .tif picture, or a volume such as .nii.gz")
      ->required();
  output.flag("--json", arguments.json, "Print the length as JSON");
  const OptionGroup picture{command, "Picture"};
  picture.value("--sections", arguments.sections, "N", "Add a row of this many cross-sections")
      ->check(CLI::Range(0, max_cross_sections));
  constexpr std::array<std::string_view, 5> names{"--window", "--range", "--color-map", "--slab", "--slab-mode"};
  for (const SceneFlagGroup& group : scene_flag_groups()) {
    for (const SceneFlag& flag : group.flags) {
      if (std::ranges::count(names, flag.name) > 0)
        add_scene_flag(command, arguments.scene, flag)->group(picture.title);
    }
  }
  add_threads(command, arguments.threads);
  arguments.input.as_needed = true;
  command.callback([&] { run_straighten(arguments); });
}

void add_grow(CLI::App& app, GrowArguments& arguments) {
  CLI::App& command = *app.add_subcommand("grow", "Grow a region from a point, measure it, and save it as a mask");
  add_input(command, arguments.input);
  const OptionGroup region{command, "Region"};
  region.value("--seed", arguments.seed, "X,Y,Z", "Where it begins, in LPS millimetres")->required();
  region.flag("--ras", arguments.ras, "The seed is in RAS, as 3D Slicer and NIfTI show it");
  region.value("--above", arguments.above, "VALUE", "Take the values from this up");
  region.value("--range", arguments.range, "MIN,MAX", "Take the values from MIN to MAX")->excludes("--above");
  region
      .value("--share", arguments.share, "SHARE",
             "Take the values from this share of the lesion's maximum, such as 0.4")
      ->excludes("--above", "--range");
  region.value("--radius", arguments.radius, "MM", "Stay this near to the seed; 30 if not given");
  const OptionGroup output{command, "Output"};
  output.value("-o,--output", arguments.output, "OUT",
               "Save the mask on the scan's grid, such as .nii.gz or .seg.nrrd");
  output.flag("--json", arguments.json, "Print JSON instead of the table");
  add_threads(command, arguments.threads);
  command.callback([&] { run_grow(arguments); });
}

void add_speed(CLI::App& command, SpeedArguments& arguments) {
  const OptionGroup speed{command, "Speed"};
  speed.value("--backend", arguments.backend, "NAME", "auto (the default), cuda, cpu or reference");
  speed.value("--strategy", arguments.strategy, "NAME",
              "Upload strategy: auto (the default), ring, packed, gather or batch");
  speed.value("--gpu-memory", arguments.gpu_memory, "SIZE",
              "GPU memory limit, such as 256M or 6G; a larger scan is drawn in slabs");
  add_threads(command, arguments.threads);
}

void add_appearance_options(CLI::App& command, RenderArguments& arguments) {
  add_figure(command, arguments.figure);
  add_annotations(command, arguments.annotations, arguments.no_scale_bar);
  add_scene_flags(command, arguments.scene);
  OptionGroup{command, scene_flag_groups().front().title.data()}
      .value("--pane", arguments.pane, "NAME", "The session's pane to draw: axial, coronal, sagittal or 3d")
      ->needs("--scene");
  add_cutting(command, arguments.layers);
  add_overlays(command, arguments.layers, true);
  add_volumes(command, arguments.layers.volumes);
  add_xray(command, arguments.xray);
  add_speed(command, arguments.speed);
}

void add_render(CLI::App& app, RenderArguments& arguments, const std::shared_ptr<Team>& team) {
  CLI::App& command = *app.add_subcommand("render", "Draw a scan to a picture or a movie");
  add_input(command, arguments.input);
  OptionGroup{command, "Output"}.value("-o,--output", arguments.output, "OUT",
                                       "A .png, .jpg or .tif picture, a .mp4 or .gif movie, or a .npy of values");
  add_output_options(command, arguments);
  add_appearance_options(command, arguments);
  add_extra_outputs(command, arguments);
  OptionGroup{command, "Speed"}.flag("--timings", arguments.timings, "Print the back end, the strategy and the times");
  command.callback([&] {
    arguments.layers.volumes.volumes = volumes_in_order(command);
    arguments.input.as_needed = !team && arguments.speed.reads_pageable_memory();
    run_render(arguments, team);
  });
}

void add_batch(CLI::App& app, BatchArguments& arguments, const std::shared_ptr<Team>& team) {
  CLI::App& command =
      *app.add_subcommand("batch", "Draw every series of a cohort, with a gallery and a CSV of results");
  add_input(command, arguments.each.input);
  command.get_option("INPUT")->description(
      "A folder of studies, a .txt file that names one on each line, or a path with {case}");
  command.get_option("--series")->description("Only this series of each study, from 0; 0 is the largest");
  const OptionGroup output{command, "Output"};
  output.value("-o,--output", arguments.each.output, "FOLDER", "A rerun skips its finished studies")->required();
  output.value("--format", arguments.format, "NAME", "png (the default) or jpg; for a movie, mp4 or gif");
  add_output_options(command, arguments.each);
  add_appearance_options(command, arguments.each);
  add_reference({command, "Overlays"}, arguments.each.layers)->needs("--labels");
  CLI::Option* surfaces =
      output.value("--surfaces", arguments.surfaces, "FORMAT", "Also write the labels' meshes: stl, ply or glb")
          ->check(CLI::IsMember({"stl", "ply", "glb"}))
          ->needs("--labels");
  for (CLI::Option* option : add_mesh(output, arguments.mesh)) option->needs(surfaces);
  command.footer(
      "In the path of an overlay, {case} stands for each study's name. With --labels, statistics.csv has their "
      "numbers.");
  OptionGroup{command, "Speed"}.flag("--timings", arguments.each.timings, "Print each picture's times");
  command.callback([&] {
    for (const CLI::Option* option : command.get_options()) {
      if (option->get_positional() || option->get_group() == "Speed" || option->check_name("-o")) continue;
      for (const std::string& value : option->results()) arguments.settings += option->get_name() + " " + value + "\n";
    }
    arguments.each.layers.volumes.volumes = volumes_in_order(command);
    // The values above do not say which volume has which flags.
    for (const VolumeArgument& volume : arguments.each.layers.volumes.volumes) {
      for (const auto& flag : volume.flags) arguments.settings.append(flag.first).append(" ");
      arguments.settings += "\n";
    }
    arguments.each.input.as_needed = arguments.each.speed.reads_pageable_memory();
    run_batch(arguments, team);
  });
}

void add_view(CLI::App& app, ViewArguments& arguments) {
  CLI::App& command = *app.add_subcommand("view", "Open a scan in the viewer, which runs in a web browser");
  add_input(command, arguments.input);
  command.get_option("INPUT")->required(false);
  command.add_option("MORE", arguments.more_inputs, "Further scans for the list of series")->type_name("");
  add_overlays(command, arguments.layers, false);
  const OptionGroup viewer{command, "Viewer"};
  viewer.value("--session", arguments.session, "FILE", "Begin with a saved session");
  viewer.value("--port", arguments.port, "N", "Any free port if not given")->check(CLI::Range(0, 65'535));
  viewer.value("--address", arguments.address, "IP", "Listen on this instead of 127.0.0.1; nothing is encrypted");
  viewer.flag("--no-open", arguments.no_open, "Only print the address, and start no browser");
  add_speed(command, arguments.speed);
  command.callback([&] { run_view(arguments); });
}

}  // namespace

RendererOptions SpeedArguments::renderer_options() const {
  RendererOptions options;
  options.backend = from_flag("--backend", [&] { return parse_backend(backend); });
  options.strategy = from_flag("--strategy", [&] { return parse_strategy(strategy); });
  options.threads = threads;
  if (gpu_memory) options.gpu_memory_bytes = from_flag("--gpu-memory", [&] { return parse_bytes(*gpu_memory); });
  return options;
}

int run_lamina(int argc, char** argv) {
  InfoArguments info;
  RenderArguments render;
  BatchArguments batch;
  ConvertArguments convert;
  StatsArguments stats;
  SurfaceArguments surface;
  AlignArguments align;
  StraightenArguments straighten;
  GrowArguments grow;
  ViewArguments view;
  const std::shared_ptr<Team> no_team;
  return run_program("lamina", argc, argv, [&](CLI::App& app) {
    app.description("Draws CT, MR and microscope scans, on the GPU if there is one.");
    app.footer("Try: lamina view, or lamina render phantom -o phantom.png");
    add_info(app, info);
    add_render(app, render, no_team);
    add_view(app, view);
    add_batch(app, batch, no_team);
    add_stats(app, stats);
    add_surface(app, surface);
    add_align(app, align);
    add_straighten(app, straighten);
    add_grow(app, grow);
    add_convert(app, convert);
    app.add_subcommand("doctor", "Check the CPU, the GPU and its driver")->callback(run_doctor);
  });
}

int run_lamina_team(int argc, char** argv, const std::shared_ptr<Team>& team, int local_rank) {
  RenderArguments render;
  BatchArguments batch;
  render.speed.local_rank = batch.each.speed.local_rank = local_rank;
  return run_program("lamina-mpi", argc, argv, [&](CLI::App& app) {
    app.description("Draws one large scan, or a cohort, with the processes that mpirun starts.");
    add_render(app, render, team);
    add_batch(app, batch, team);
  });
}

}  // namespace lamina::cli
