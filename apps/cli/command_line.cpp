// The commands and their flags. CLI11 is slow to compile, so the commands themselves do not include it.
#include <CLI/CLI.hpp>

#include "commands.hpp"
#include "program.hpp"

namespace lamina::cli {
namespace {

const CLI::Range from_zero(0, 1'000'000);

void add_input(CLI::App& command, InputChoice& input) {
  command.add_option("INPUT", input.name, "A DICOM folder, a NIfTI, NRRD or MetaImage file, or the word phantom")
      ->required()
      ->type_name("");
  command.add_option("--series", input.series, "Which series, from 0; the largest if not given")
      ->option_text("N")
      ->check(from_zero);
  command.add_option("--frame", input.frame, "Which time frame, from 0")->option_text("N")->check(from_zero);
}

void add_scene_flags(CLI::App& command, SceneFlags& flags) {
  const auto add = [&](const char* name, std::optional<std::string>& value, const char* form, const char* help) {
    command.add_option(name, value, help)->type_name(form)->group("Picture");
  };
  add("--preset", flags.preset, "NAME", "bone, soft-tissue, vessels, lung or auto; bone for CT, else auto");
  add("--scene", flags.scene_file, "FILE", "A scene in JSON; the other flags change it");
  add("--mode", flags.mode, "MODE", "composite (the default) or mip");
  add("--view", flags.view, "SIDE", "anterior (the default), posterior, left, right, superior or inferior");
  command.add_flag("--ortho", flags.ortho, "Parallel rays instead of perspective")->group("Picture");
  add("--zoom", flags.zoom, "FACTOR", "1 fits the whole volume");
  add("--size", flags.size, "WxH", "In pixels; 1024x1024 if not given");
  add("--opacity", flags.opacity, "VALUE:ALPHA,...", "Opacity per millimetre, linear between the points");
  add("--color", flags.color, "VALUE:#RRGGBB,...", "Colour, linear between the points");
  add("--window", flags.window, "WIDTH,LEVEL", "The values that mip shows from black to white");
  command.add_flag("--no-shade", flags.no_shade, "No lighting")->group("Picture");
  add("--step", flags.step, "MM", "Between samples; half the smallest spacing if not given");
  add("--background", flags.background, "COLOR", "#RRGGBB or transparent; black if not given");
}

void add_info(CLI::App& app, InfoArguments& arguments) {
  CLI::App& command = *app.add_subcommand("info", "List the series in a scan");
  add_input(command, arguments.input);
  command.add_flag("--json", arguments.json, "Print JSON instead of a table");
  command.add_option("--at", arguments.points, "Print the value at this point, in LPS millimetres; may be repeated")
      ->type_name("X,Y,Z")
      ->allow_extra_args(false);
  command.callback([&] { run_info(arguments); });
}

void add_render(CLI::App& app, RenderArguments& arguments) {
  CLI::App& command = *app.add_subcommand("render", "Draw a scan to a PNG file");
  add_input(command, arguments.input);
  command.add_option("-o,--output", arguments.output, "The picture to write")->required()->type_name("OUT.png");
  command.add_option("--save-scene", arguments.save_scene, "Also write the scene, for --scene")->type_name("FILE");
  add_scene_flags(command, arguments.scene);
  command.add_option("--backend", arguments.backend, "auto (the default), cuda, cpu or reference")
      ->type_name("NAME")
      ->group("Speed");
  command
      .add_option("--strategy", arguments.strategy, "Of the upload: auto (the default), ring, packed, gather or batch")
      ->type_name("NAME")
      ->group("Speed");
  command.add_option("--threads", arguments.threads, "The most threads to use; all cores if not given")
      ->option_text("N")
      ->check(from_zero)
      ->group("Speed");
  command.add_flag("--timings", arguments.timings, "Print the back end, the strategy and the times")->group("Speed");
  command.callback([&] { run_render(arguments); });
}

}  // namespace
}  // namespace lamina::cli

int main(int argc, char** argv) {
  namespace cli = lamina::cli;
  cli::InfoArguments info;
  cli::RenderArguments render;
  return cli::run_program("lamina", argc, argv, [&](CLI::App& app) {
    app.description("Draws CT, MR and microscope scans, on the GPU if there is one.");
    app.footer("Try: lamina render phantom -o phantom.png");
    cli::add_info(app, info);
    cli::add_render(app, render);
    app.add_subcommand("doctor", "Check the CPU, the GPU and its driver")->callback(cli::run_doctor);
  });
}
