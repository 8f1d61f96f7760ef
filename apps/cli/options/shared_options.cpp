#include "options/shared_options.hpp"

#include "options/parsing.hpp"
#include "program.hpp"

namespace lamina::cli {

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

void add_input(CLI::App& command, InputChoice& input, const char* name) {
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

void add_labels(const OptionGroup& group, LayerArguments& layers) {
  CLI::Option* labels = group.value("--labels", layers.labels, "INPUT",
                                    "A label map, a folder of masks or an RT structure set; may be repeated");
  group.non_negative("--labels-series", layers.labels_series, "The series of --labels")->needs(labels);
  group.value("--label-table", layers.label_table, "FILE",
              "The labels' names and colours, from 3D Slicer, ITK-SNAP, FreeSurfer or nnU-Net");
}

CLI::Option* add_reference(const OptionGroup& group, LayerArguments& layers) {
  return group.value("--reference", layers.reference, "INPUT",
                     "Labels to compare with, for Dice and surface distances; may be repeated");
}

std::array<CLI::Option*, 2> add_mesh(const OptionGroup& group, MeshArguments& mesh) {
  return {group.value("--smoothing", mesh.smoothing, "SHARE", "From 0 to 1; 0.5 if not given"),
          group.value("--decimation", mesh.decimation, "SHARE", "Remove this share of the triangles, such as 0.8")};
}

}  // namespace lamina::cli
