// The `main` of lamina-bench: parses the arguments of its benchmarks, and runs the chosen one.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <set>

#include "alignment/alignment_bench.hpp"
#include "labels/labels_bench.hpp"
#include "lamina/detail/names.hpp"
#include "lamina/detail/workers.hpp"
#include "lamina/device.hpp"
#include "lamina/output_file.hpp"
#include "load/load_bench.hpp"
#include "machine.hpp"
#include "options/input.hpp"
#include "options/parsing.hpp"
#include "program.hpp"
#include "render/cases.hpp"
#include "render/render_bench.hpp"
#include "resample/resample_bench.hpp"
#include "slabs/slab_bench.hpp"
#include "terminal/messages.hpp"
#include "upload/upload_output.hpp"

namespace lamina::bench {
namespace {

using cli::from_flag;
using cli::write_text;
using Strings = std::vector<std::string>;

constexpr detail::Names<VoxelType, 6> type_names{"voxel type", {"uint8", "int8", "uint16", "int16", "float32", "rgb8"}};

constexpr std::uint64_t sweep_bytes = 2ULL << 30;
constexpr std::uint64_t max_bytes = 8ULL << 30;
constexpr int max_side = 16'384;

struct UploadArguments {
  std::string input = "phantom";
  Strings sizes{"512x512"};
  std::vector<int> slices{500};
  Strings types;
  Strings contents{"scan"};
  Strings memory{"pageable", "registered"};
  UploadSettings settings;
  bool no_peers = false;
  bool sweep = false;
  bool json = false;
  std::optional<std::string> svg;
  std::optional<std::string> trace;
};

struct RenderArguments {
  std::string input = "phantom";
  std::string backend = "auto";
  std::optional<std::string> size;
  std::optional<std::string> fuse;
  Strings peers;
  bool no_peers = false;
  RenderSettings settings;
};

struct SlabArguments {
  std::string input = "phantom";
  std::string size = "1024x1024";
  std::string gpu_memory = "256M";
  SlabSettings settings;
};

struct ResampleArguments {
  std::string input = "phantom";
  ResampleSettings settings;
};

struct LabelsArguments {
  std::string input = "phantom";
  LabelsSettings settings;
};

struct AlignmentArguments {
  std::string input = "phantom";
  AlignmentSettings settings;
};

template <class Parse>
auto parse_all(std::string_view flag, const Strings& words, Parse parse) {
  std::vector<decltype(parse(""))> values;
  for (const std::string& word : words) values.push_back(from_flag(flag, [&] { return parse(word); }));
  return values;
}

Size parse_slice_size(std::string_view words) {
  const Size size = cli::parse_size(words);
  if (std::max(size.width, size.height) > max_side) {
    throw InvalidArgument(
        fmt::format("{} x {} is past a GPU's limit of {} along an axis", size.width, size.height, max_side));
  }
  return size;
}

// Thread limits above the number of cores are all equivalent.
void drop_repeats(std::vector<int>& thread_limits) {
  std::set<int> seen;
  std::erase_if(thread_limits, [&](int limit) { return !seen.insert(detail::thread_count(limit)).second; });
}

std::vector<Workload> workloads(const UploadArguments& arguments) {
  auto types =
      parse_all("--type", arguments.types, [](std::string_view name) { return std::optional(type_names.parse(name)); });
  if (types.empty()) types.emplace_back();
  std::vector<Workload> all;
  for (const Content content : parse_all("--content", arguments.contents, parse_content)) {
    for (const std::optional<VoxelType> type : types) {
      for (const Size size : parse_all("--size", arguments.sizes, parse_slice_size)) {
        for (const int slices : arguments.slices) all.push_back({{size.width, size.height, slices}, type, content});
      }
    }
  }
  return all;
}

// A sweep cuts its stacks to fit; another stack that is too large is refused.
std::vector<Workload> within_limit(const std::vector<Workload>& wanted, VoxelType scan_type, bool cut) {
  std::vector<Workload> all;
  for (Workload workload : wanted) {
    workload.type = workload.type.value_or(scan_type);
    Extent& extent = workload.extent;
    const auto most = static_cast<int>(std::min<std::uint64_t>(
        extent.depth, (cut ? sweep_bytes : max_bytes) / (voxel_bytes(*workload.type) * extent.width * extent.height)));
    if (!cut && most < extent.depth) {
      throw cli::UsageError(fmt::format("{} slices of {} x {} are past the limit of {}; ask for fewer", extent.depth,
                                        extent.width, extent.height, detail::bytes_text(max_bytes)));
    }
    extent.depth = most;
    if (all.empty() || all.back() != workload) all.push_back(workload);
  }
  return all;
}

void run_upload(UploadArguments arguments) {
  if (arguments.sweep) {
    arguments.sizes = {"64x64", "512x512", "2048x2048"};
    arguments.slices = {10, 100, 500, 5000};
  }
  const std::vector<Workload> wanted = workloads(arguments);
  UploadSettings& settings = arguments.settings;
  settings.memory = parse_all("--memory", arguments.memory, parse_memory_kind);
  drop_repeats(settings.threads);
  settings.peers = !arguments.no_peers && !arguments.sweep;
  settings.loops = wanted.size() == 1;
  settings.trace = arguments.trace.has_value();
  if (arguments.svg) check_writable(*arguments.svg);
  if (arguments.trace) check_writable(*arguments.trace);

  const GpuSurvey survey = survey_gpus();
  const bool has_gpu = !survey.devices.empty();
  if (!has_gpu && arguments.trace) throw DeviceUnavailable(fmt::format("--trace needs a GPU, and {}", survey.problem));
  const Stack scan = cli::Input({arguments.input}).load();
  const std::vector<Workload> all = within_limit(wanted, scan.voxel_type(), arguments.sweep);
  if (!has_gpu) cli::note(fmt::format("{}, so only the host's stages are measured", survey.problem));
  std::vector<UploadCase> cases;
  for (const Workload& workload : all) {
    if (all.size() > 1) cli::note(fmt::format("measuring stack {} of {}", cases.size() + 1, all.size()));
    cases.push_back((has_gpu ? measure_upload : measure_host_stages)(scan, workload, settings));
    settings.trace = false;
  }
  fmt::print("{}", arguments.json ? upload_json(cases) : upload_table(cases));
  if (arguments.svg) write_text(*arguments.svg, upload_svg(cases, cli::machine_summary()));
  if (arguments.trace) write_text(*arguments.trace, to_trace_json(cases.front().traced.value()));
}

void run_render(RenderArguments arguments) {
  arguments.settings.backend = from_flag("--backend", [&] { return parse_backend(arguments.backend); });
  if (arguments.size) arguments.settings.size = from_flag("--size", [&] { return cli::parse_size(*arguments.size); });
  if (arguments.no_peers || !arguments.peers.empty())
    arguments.settings.peers = parse_all("--peers", arguments.peers, parse_vtk_mapper);
  if (arguments.fuse) arguments.settings.fused = cli::Input({*arguments.fuse}).load();
  run_render_bench(cli::Input({arguments.input}).load(), arguments.settings);
}

void run_slabs(SlabArguments arguments) {
  SlabSettings& settings = arguments.settings;
  const Size size = from_flag("--size", [&] { return parse_slice_size(arguments.size); });
  settings.extent = {size.width, size.height, settings.extent.depth};
  settings.budget_bytes = from_flag("--gpu-memory", [&] { return cli::parse_bytes(arguments.gpu_memory); });
  const Stack scan = cli::Input({arguments.input}).load();
  settings.extent = within_limit({{settings.extent}}, scan.voxel_type(), false).front().extent;
  run_slab_bench(scan, settings);
}

constexpr const char* input_help = "The scan that the stack is made from; the phantom if not given";

template <class Number>
void add_number(CLI::App& command, const char* name, Number& value, const char* help, int min, int max) {
  command.add_option(name, value, help)->option_text("N")->check(CLI::Range(min, max));
}

void add_upload(CLI::App& app, UploadArguments& arguments) {
  CLI::App& command = *app.add_subcommand("upload", "Time every way to send a stack to the GPU");
  const auto add_list = [&](const char* name, auto& values, const char* form, const char* help) {
    return command.add_option(name, values, help)->delimiter(',')->option_text(form);
  };
  command.add_option("--input", arguments.input, input_help)->type_name("INPUT");
  add_list("--size", arguments.sizes, "WxH,...", "Slice size (default 512x512)");
  add_list("--slices", arguments.slices, "N,...", "Slices (default 500)")->check(CLI::Range(1, max_side));
  add_list("--type", arguments.types, "TYPE,...", "uint8, int8, uint16, int16, float32 or rgb8 (default: the scan's)");
  add_list("--content", arguments.contents, "KIND,...", "scan (default) or noise");
  add_list("--memory", arguments.memory, "KIND,...", "pageable, registered or pinned (default: the first two)");
  add_list("--threads", arguments.settings.threads, "N,...", "Thread limits; 0 for all cores")
      ->check(CLI::Range(0, 4096));
  add_number(command, "--rounds", arguments.settings.rounds, "Runs of each method (default: what fits in 3 s)", 1,
             100'000);
  command.add_flag("--no-peers", arguments.no_peers, "Leave out the plain CUDA ways, which take most of the time");
  command
      .add_flag("--sweep", arguments.sweep, "Sides of 64, 512 and 2048, by 10 to 5000 slices, up to 2 GiB; no peers")
      ->excludes("--size", "--slices");
  command.add_option("--svg", arguments.svg, "Also write a chart")->type_name("FILE");
  command.add_option("--trace", arguments.trace, "Also write a trace of one upload, for Perfetto")->type_name("FILE");
  command.add_flag("--json", arguments.json, "Print JSON instead of a table");
  command.callback([&] { run_upload(arguments); });
}

void add_render(CLI::App& app, RenderArguments& arguments) {
  CLI::App& command = *app.add_subcommand("render", "Time the ray caster, beside VTK's");
  RenderSettings& settings = arguments.settings;
  command.add_option("--input", arguments.input, input_help)->type_name("INPUT");
  command.add_option("--backend", arguments.backend, "auto, cuda or cpu")->type_name("NAME");
  command.add_option("--size", arguments.size, "Picture size (default 1920x1080 on the GPU, 512x512 on the CPU)")
      ->type_name("WxH");
  add_number(command, "--slices", settings.slices, "Slices (default 500)", 1, max_side);
  add_number(command, "--frames", settings.frames, "Frames in one orbit (default 36 on the GPU, 6 on the CPU)", 1,
             100'000);
  add_number(command, "--threads", settings.threads, "Thread limit (default: all cores)", 0, 4096);
  command
      .add_option(
          "--scenes", settings.scenes,
          "bone, haze, mip, cinematic, cinematic-mask or cinematic-labels (default: the first four; CPU: three)")
      ->delimiter(',')
      ->option_text("NAME,...")
      ->check(CLI::IsMember({"bone", "haze", "mip", "cinematic", "cinematic-mask", "cinematic-labels"}));
  std::string cases_help = "Time these beside their baselines, and no scene unless --scenes names it:";
  for (const std::string& name : case_names()) cases_help += " " + name;
  command.add_option("--cases", settings.cases, cases_help)
      ->delimiter(',')
      ->option_text("NAME,...")
      ->check(CLI::IsMember(case_names()));
  command
      .add_option("--fuse", arguments.fuse, "Time this volume fused over the input as it is, beside the input alone")
      ->type_name("INPUT");
  add_number(command, "--poses", settings.poses, "Radiographs in a batch (default 256 on the GPU, 4 on the CPU)", 1,
             4096);
  command.add_flag("--avx2", settings.avx2, "Limit the CPU back end to AVX2");
  command.add_option("--peers", arguments.peers, "vtk-cpu or vtk-gpu (default: as the back end)")
      ->delimiter(',')
      ->option_text("NAME,...");
  command.add_flag("--no-peers", arguments.no_peers, "Leave out VTK, which takes most of the time")
      ->excludes("--peers");
  command.add_option("--pictures", settings.picture_folder, "Save Lamina's and VTK's pictures here")
      ->option_text("FOLDER")
      ->check(CLI::ExistingDirectory);
  command.add_flag("--json", settings.json, "Print JSON instead of a table");
  command.callback([&] { run_render(arguments); });
}

void add_slabs(CLI::App& app, SlabArguments& arguments) {
  CLI::App& command = *app.add_subcommand("slabs", "Time a stack that streams through too little GPU memory");
  SlabSettings& settings = arguments.settings;
  command.add_option("--input", arguments.input, input_help)->type_name("INPUT");
  command.add_option("--size", arguments.size, "Slice size (default 1024x1024)")->type_name("WxH");
  add_number(command, "--slices", settings.extent.depth, "Slices (default 1200)", 1, max_side);
  command.add_option("--gpu-memory", arguments.gpu_memory, "GPU memory budget (default 256M)")->type_name("BYTES");
  add_number(command, "--rounds", settings.rounds, "Frames of each view (default 5)", 1, 1000);
  command.add_flag("--json", settings.json, "Print JSON instead of a table");
  command.callback([&] { run_slabs(arguments); });
}

void add_resample(CLI::App& app, ResampleArguments& arguments) {
  CLI::App& command = *app.add_subcommand("resample", "Time resampling on the CPU, beside ITK's");
  ResampleSettings& settings = arguments.settings;
  command.add_option("--input", arguments.input, "The scan; the phantom if not given")->type_name("INPUT");
  command.add_option("--spacing", settings.spacing_mm, "The new voxel size (default 1.5)")
      ->option_text("MM")
      ->check(CLI::PositiveNumber);
  add_number(command, "--rounds", settings.rounds, "Runs of each case (default 5)", 1, 1000);
  add_number(command, "--threads", settings.threads, "Thread limit for both (default: all cores)", 0, 4096);
  command.add_flag("--json", settings.json, "Print JSON instead of a table");
  command.callback([&] { run_resample_bench(cli::Input({arguments.input}).load(), arguments.settings); });
}

void add_labels(CLI::App& app, LabelsArguments& arguments) {
  CLI::App& command = *app.add_subcommand("labels", "Time statistics beside ITK's, surfaces, and a contact sheet");
  command.add_option("--input", arguments.input, "The scan; the phantom if not given")->type_name("INPUT");
  add_number(command, "--rounds", arguments.settings.rounds, "Runs of each case (default 3)", 1, 1000);
  command.add_flag("--json", arguments.settings.json, "Print JSON instead of a table");
  command.callback([&] { run_labels_bench(cli::Input({arguments.input}).load(), arguments.settings); });
}

void add_alignment(CLI::App& app, AlignmentArguments& arguments) {
  CLI::App& command = *app.add_subcommand("align", "Time the alignment of a copy that was moved and turned");
  command.add_option("--input", arguments.input, "The scan; the phantom if not given")->type_name("INPUT");
  add_number(command, "--rounds", arguments.settings.rounds, "Runs (default 3)", 1, 1000);
  add_number(command, "--threads", arguments.settings.threads, "Thread limit (default: all cores)", 0, 4096);
  command.add_flag("--json", arguments.settings.json, "Print JSON instead of text");
  command.callback([&] { run_alignment_bench(cli::Input({arguments.input}).load(), arguments.settings); });
}

void add_load(CLI::App& app, LoadSettings& settings) {
  CLI::App& command =
      *app.add_subcommand("load", "Time the reading of a scan beside ITK's, and how each reader's time grows");
  command
      .add_option(
          "--input", settings.folder,
          "A scan, which is first written as DICOM slices unless it is a folder of them; the phantom if not given")
      ->type_name("FOLDER");
  add_number(command, "--rounds", settings.rounds, "Runs of each reader (default 5)", 1, 1000);
  add_number(command, "--files", settings.files,
             "How many small slices to compare with ten times as many (default 500)", 2, 100'000);
  command.add_option("--only", settings.only, "Run only the cases with this in their name, such as ITK, growth or zip")
      ->type_name("TEXT");
  add_number(command, "--threads", settings.threads, "Lamina's thread limit (default: all cores)", 0, 4096);
  command.add_flag("--json", settings.json, "Print JSON instead of a table");
  command.callback([&] { run_load_bench(settings); });
}

}  // namespace
}  // namespace lamina::bench

int main(int argc, char** argv) {
  namespace bench = lamina::bench;
  bench::UploadArguments upload;
  bench::RenderArguments render;
  bench::SlabArguments slabs;
  bench::ResampleArguments resample;
  bench::LabelsArguments labels;
  bench::AlignmentArguments alignment;
  bench::LoadSettings load;
  return lamina::cli::run_program("lamina-bench", argc, argv, [&](CLI::App& app) {
    app.description("Measures Lamina on this machine, beside the ways to do without it.");
    bench::add_upload(app, upload);
    bench::add_render(app, render);
    bench::add_slabs(app, slabs);
    bench::add_resample(app, resample);
    bench::add_labels(app, labels);
    bench::add_alignment(app, alignment);
    bench::add_load(app, load);
  });
}
