#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "input.hpp"
#include "lamina/detail/names.hpp"
#include "lamina/device.hpp"
#include "program.hpp"
#include "render_bench.hpp"
#include "upload_bench.hpp"

namespace lamina::bench {
namespace {

using cli::from_flag;
using Words = std::vector<std::string>;

constexpr detail::Names<VoxelType, 6> type_names{"voxel type", {"uint8", "int8", "uint16", "int16", "float32", "rgb8"}};

struct UploadArguments {
  std::string input = "phantom";
  Words sizes{"512x512"};
  std::vector<int> slices{500};
  Words types;
  Words contents{"scan"};
  Words memory{"pageable", "registered"};
  UploadSettings settings;
  bool no_peers = false;
  bool json = false;
};

struct RenderArguments {
  std::string input = "phantom";
  std::string backend = "auto";
  std::optional<std::string> size;
  RenderSettings settings;
};

template <class Parse>
auto parse_all(std::string_view flag, const Words& words, Parse parse) {
  std::vector<decltype(parse(""))> values;
  for (const std::string& word : words) values.push_back(from_flag(flag, [&] { return parse(word); }));
  return values;
}

std::vector<Workload> workloads(const UploadArguments& arguments) {
  auto types =
      parse_all("--type", arguments.types, [](std::string_view name) { return std::optional(type_names.parse(name)); });
  if (types.empty()) types.emplace_back();
  std::vector<Workload> all;
  for (const Content content : parse_all("--content", arguments.contents, parse_content)) {
    for (const std::optional<VoxelType> type : types) {
      for (const Size size : parse_all("--size", arguments.sizes, cli::parse_size)) {
        for (const int slices : arguments.slices) all.push_back({{size.width, size.height, slices}, type, content});
      }
    }
  }
  return all;
}

void run_upload(UploadArguments arguments) {
  UploadSettings& settings = arguments.settings;
  settings.memory = parse_all("--memory", arguments.memory, parse_memory_kind);
  settings.peers = !arguments.no_peers;
  const std::vector<Workload> all = workloads(arguments);
  static_cast<void>(Device::open());
  const Stack scan = cli::Input({arguments.input}).load();
  std::vector<UploadCase> cases;
  cases.reserve(all.size());
  for (const Workload& workload : all) cases.push_back(measure_upload(scan, workload, settings));
  fmt::print("{}", arguments.json ? upload_json(cases) : upload_table(cases));
}

void run_render(RenderArguments arguments) {
  arguments.settings.backend = from_flag("--backend", [&] { return parse_backend(arguments.backend); });
  if (arguments.size) arguments.settings.size = from_flag("--size", [&] { return cli::parse_size(*arguments.size); });
  run_render_bench(cli::Input({arguments.input}).load(), arguments.settings);
}

constexpr const char* input_help = "The scan that the stack is made from; the phantom if not given";

void add_upload(CLI::App& app, UploadArguments& arguments) {
  CLI::App& command = *app.add_subcommand("upload", "Time every way to send a stack to the GPU");
  const auto add_list = [&](const char* name, auto& values, const char* form, const char* help) {
    return command.add_option(name, values, help)->delimiter(',')->option_text(form);
  };
  command.add_option("--input", arguments.input, input_help)->type_name("INPUT");
  add_list("--size", arguments.sizes, "WxH,...", "Of a slice; 512x512");
  add_list("--slices", arguments.slices, "N,...", "How many; 500")->check(CLI::Range(1, 16'384));
  add_list("--type", arguments.types, "TYPE,...", "uint8, int8, uint16, int16, float32 or rgb8; the scan's");
  add_list("--content", arguments.contents, "KIND,...", "scan or noise; scan");
  add_list("--memory", arguments.memory, "KIND,...", "pageable, registered or pinned; the first two");
  add_list("--threads", arguments.settings.threads, "N,...", "The most to use; 0 for all cores")
      ->check(CLI::Range(0, 4096));
  command.add_option("--rounds", arguments.settings.rounds, "Runs of each method; what fits in three seconds")
      ->option_text("N")
      ->check(CLI::Range(1, 100'000));
  command.add_flag("--no-peers", arguments.no_peers, "Leave out the plain CUDA ways, which take most of the time");
  command.add_flag("--json", arguments.json, "Print JSON instead of a table");
  command.callback([&] { run_upload(arguments); });
}

void add_render(CLI::App& app, RenderArguments& arguments) {
  CLI::App& command = *app.add_subcommand("render", "Time the ray caster, with and without its acceleration");
  RenderSettings& settings = arguments.settings;
  command.add_option("--input", arguments.input, input_help)->type_name("INPUT");
  command.add_option("--backend", arguments.backend, "auto, cuda or cpu")->type_name("NAME");
  command.add_option("--size", arguments.size, "Of the picture; 1920x1080 on the GPU, 512x512 on the CPU")
      ->type_name("WxH");
  command.add_option("--slices", settings.slices, "How many; 500")->option_text("N")->check(CLI::Range(1, 16'384));
  command.add_option("--frames", settings.frames, "In one turn; 36 on the GPU, 6 on the CPU")
      ->option_text("N")
      ->check(CLI::Range(1, 100'000));
  command.add_option("--threads", settings.threads, "The most to use; all cores")
      ->option_text("N")
      ->check(CLI::Range(0, 4096));
  command.add_option("--pictures", settings.picture_folder, "Save each scene's picture here")->type_name("FOLDER");
  command.add_flag("--json", settings.json, "Print JSON instead of a table");
  command.callback([&] { run_render(arguments); });
}

}  // namespace
}  // namespace lamina::bench

int main(int argc, char** argv) {
  namespace bench = lamina::bench;
  bench::UploadArguments upload;
  bench::RenderArguments render;
  return lamina::cli::run_program("lamina-bench", argc, argv, [&](CLI::App& app) {
    app.description("Measures Lamina on this machine, beside the ways to do without it.");
    bench::add_upload(app, upload);
    bench::add_render(app, render);
  });
}
