#include "options/drawing_commands.hpp"

#include <algorithm>
#include <map>

#include "options/shared_options.hpp"

namespace lamina::cli {
namespace {

void add_scene_flags(CLI::App& command, SceneFlags& given) {
  for (const SceneFlagGroup& group : scene_flag_groups()) {
    for (const SceneFlag& flag : group.flags) add_scene_flag(command, given, flag)->group(std::string(group.title));
  }
}

void add_cutting(CLI::App& command, LayerArguments& layers) {
  const OptionGroup cutting{command, "Cutting"};
  CLI::Option* mask = cutting.value("--mask", layers.mask, "INPUT", "Hide the scan where this volume is 0");
  cutting.flag("--remove-table", layers.remove_table, "Hide the table of a CT")->excludes(mask);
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
  group.flag("--split-channels", figure.split_channels, "Draw each channel by itself, and then all merged")
      ->excludes("--contact-sheet");
  group.value("--columns", figure.columns, "N", "The panels in a row")
      ->check(CLI::Range(1, static_cast<int>(max_panels)));
  group.value("--dpi", figure.dpi, "N", "The resolution that the file states; a figure's text is then 8 points high")
      ->check(CLI::Range(static_cast<int>(min_dpi), static_cast<int>(max_dpi)));
  command
      .add_flag_callback(
          "--legend", [&] { figure.legend = true; },
          "List the labels and channels below the picture, as sheets and panels do")
      ->option_text(" ")
      ->group(group.title);
  command
      .add_flag_callback(
          "--no-legend", [&] { figure.legend = false; }, "Leave that list out")
      ->option_text(" ")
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

}  // namespace

void add_render(CLI::App& app, RenderArguments& arguments, const std::shared_ptr<Team>& team) {
  CLI::App& command = *app.add_subcommand("render", "Draw a scan to a picture or a movie");
  add_input(command, arguments.input);
  OptionGroup{command, "Output"}.value("-o,--output", arguments.output, "OUT",
                                       "A .png, .jpg or .tif picture, a .mp4 or .gif movie, or a .npy of values");
  add_output_options(command, arguments);
  add_appearance_options(command, arguments);
  add_extra_outputs(command, arguments);
  OptionGroup{command, "Speed"}.flag("--timings", arguments.timings, "Print the back end, the strategy and the times");
  command.footer("Example: lamina render ct --fuse pet --fuse-suv --panels axial,coronal,mip --annotate -o figure.png");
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
      "numbers.\nExample: lamina batch 'cases/{case}/ct.nii.gz' --labels 'cases/{case}/seg' --contact-sheet -o "
      "checked");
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
  // An empty group hides a flag from the help. `run_view` says why it refuses these two.
  for (const char* flag : {"--level", "--box"}) command.get_option(flag)->group("");
  command.add_option("MORE", arguments.more_inputs, "Further scans for the list of series")->type_name("");
  add_overlays(command, arguments.layers, false);
  const OptionGroup viewer{command, "Viewer"};
  viewer.value("--session", arguments.session, "FILE", "Begin with a saved session");
  viewer.value("--port", arguments.port, "N", "Any free port if not given")->check(CLI::Range(0, 65'535));
  viewer.value("--address", arguments.address, "IP", "Listen on this instead of 127.0.0.1; nothing is encrypted");
  viewer.flag("--no-open", arguments.no_open, "Only print the address, and start no browser");
  add_speed(command, arguments.speed);
  command.footer("Example: lamina view ct --fuse pet --labels contours.dcm");
  command.callback([&] { run_view(arguments); });
}

}  // namespace lamina::cli
