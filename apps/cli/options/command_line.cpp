// Puts the programs together from their commands. CLI11 is slow to compile, so the commands themselves do not use it.
#include "options/command_line.hpp"

#include <algorithm>

#include "commands/convert.hpp"
#include "commands/doctor.hpp"
#include "commands/info.hpp"
#include "lamina/detail/text.hpp"
#include "options/analysis_commands.hpp"
#include "options/drawing_commands.hpp"
#include "options/shared_options.hpp"
#include "program.hpp"

namespace lamina::cli {
namespace {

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
  command.footer("Example: lamina info scan --at 0,0,-120");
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
  command.footer("Example: lamina convert scan scan.nii.gz --resample 1");
  command.callback([&] { run_convert(arguments); });
}

[[noreturn]] void refuse_extra_arguments(const std::string& command, const std::vector<std::string>& extras) {
  const auto flag = std::ranges::find_if(extras, [](const std::string& word) { return word.starts_with("--"); });
  if (flag != extras.end()) throw UsageError(detail::text(command, " has no flag ", flag->substr(0, flag->find('='))));
  std::string advice;
  if (command == "batch") {
    advice = "; for many paths, write {case} in place of * and put the path in quotes";
  } else if (command != "doctor" && !extras.front().starts_with('-')) {
    advice = "; an input or a flag takes one path, so give the folder of many files";
    if (command == "render" && extras.size() == 1)
      advice += ". An output goes after -o, and a second scan after --fuse";
  }
  throw UsageError(detail::text(detail::quoted_text(extras.front()),
                                extras.size() == 1 ? " was" : detail::text(" and ", extras.size() - 1, " more were"),
                                " not expected", advice));
}

// CLI11 would list every extra argument, which after a shell's * can be thousands, and would name no remedy.
void explain_extra_arguments(CLI::App& app) {
  for (CLI::App* command : app.get_subcommands({})) command->allow_extras();
  // This runs before the command's own callback.
  app.parse_complete_callback([&app] {
    for (const CLI::App* command : app.get_subcommands()) {
      std::vector<std::string> extras = command->remaining();
      std::erase(extras, "--");
      if (!extras.empty()) refuse_extra_arguments(command->get_name(), extras);
    }
  });
}

}  // namespace

int run_lamina(int argc, char** argv) {
  // `lamina help COMMAND` stands for `lamina COMMAND --help`.
  std::vector<char*> words(argv, argv + argc);
  std::string help_flag = "--help";
  if (argc > 1 && std::string_view(argv[1]) == "help") {
    words.erase(words.begin() + 1);
    words.push_back(help_flag.data());
  }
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
  return run_program("lamina", argc, words.data(), [&](CLI::App& app) {
    app.description("Draws CT, MR and microscope scans, on the GPU if there is one.");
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
    // Set last, as a command inherits the footer that the program has when the command is added.
    app.footer("Try: lamina view, or lamina render phantom -o phantom.png");
    explain_extra_arguments(app);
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
    explain_extra_arguments(app);
  });
}

}  // namespace lamina::cli
