#include "options/analysis_commands.hpp"

#include <algorithm>
#include <array>

#include "commands/straightened_picture.hpp"
#include "options/shared_options.hpp"

namespace lamina::cli {
namespace {

void add_labelled_scan(CLI::App& command, LabelledScanArguments& arguments) {
  add_input(command, arguments.input);
  command.get_option("INPUT")->description("A scan, or without --labels the labels themselves");
  const OptionGroup labels{command, "Labels"};
  add_labels(labels, arguments.layers);
  labels.value("--only-labels", arguments.selectors, "LABEL,...",
               "Only these: numbers, ranges such as 3-7, or names such as rib*");
  add_threads(command, arguments.threads);
}

}  // namespace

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
  command.footer("Example: lamina stats ct.nii.gz --labels segmentations --reference truth -o stats.csv");
  command.callback([&] { run_stats(arguments); });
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
      ->excludes("--labels", "--only-labels", "--label-table");
  add_mesh(group, arguments.mesh);
  command.get_option("--smoothing")->description("From 0 to 1; 0.5 for labels and 0.25 for an isovalue if not given");
  command.footer("Example: lamina surface segmentations --decimation 0.8 -o 'meshes/{name}.stl'");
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
  command.footer("Example: lamina align ct mr -o mr-aligned.nii.gz");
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
  command.footer("Example: lamina straighten ct --points centreline.mrk.json --sections 6 -o vessel.png");
  command.callback([&] { run_straighten(arguments); });
}

void add_grow(CLI::App& app, GrowArguments& arguments) {
  CLI::App& command = *app.add_subcommand("grow", "Grow a region from a point, measure it, and save it as a mask");
  add_input(command, arguments.input);
  const OptionGroup region{command, "Region"};
  region.value("--seed", arguments.seed, "X,Y,Z", "Where it begins, in LPS millimetres")->required();
  region.flag("--ras", arguments.ras, "The seed is in RAS, as 3D Slicer and NIfTI show it");
  region.value("--low", arguments.low, "VALUE", "The least value that belongs");
  region.value("--high", arguments.high, "VALUE", "The greatest value that belongs");
  region
      .value("--share-of-maximum", arguments.share_of_maximum, "SHARE",
             "The least value, as a share of the lesion's maximum")
      ->excludes("--low");
  region.value("--radius", arguments.radius, "MM", "Stay this near to the seed; 30 if not given");
  const OptionGroup output{command, "Output"};
  output.value("-o,--output", arguments.output, "OUT",
               "Save the mask on the scan's grid, such as .nii.gz or .seg.nrrd");
  output.flag("--json", arguments.json, "Print JSON instead of the table");
  add_threads(command, arguments.threads);
  command.footer("Example: lamina grow pet --suv --seed 70,-20,110 --share-of-maximum 0.4 -o lesion.seg.nrrd");
  command.callback([&] { run_grow(arguments); });
}

}  // namespace lamina::cli
