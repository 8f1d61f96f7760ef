#include "load_bench.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "itk_peer.hpp"
#include "lamina/detail/stopwatch.hpp"
#include "lamina/io.hpp"
#include "lamina/phantom.hpp"
#include "lamina/save.hpp"
#include "machine.hpp"
#include "notes.hpp"
#include "program.hpp"
#include "timing.hpp"

namespace lamina::bench {
namespace {

constexpr double mebibyte = 1 << 20;

class Scratch {
 public:
  Scratch() : path_((std::filesystem::temp_directory_path() / "lamina-bench-XXXXXX").string()) {
    if (mkdtemp(path_.data()) == nullptr)
      throw FileError(fmt::format("cannot make a folder like {}; set TMPDIR", path_));
  }
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  [[nodiscard]] std::string new_folder(const std::string& name) const {
    std::filesystem::create_directory(path_ + "/" + name);
    return path_ + "/" + name;
  }

  [[nodiscard]] std::string as_dicom(const Stack& stack, int count, const std::string& name) const {
    static_cast<void>(save(path_ + "/volume.mha", stack));
    std::string folder = new_folder(name);
    ask_itk({{"split", path_ + "/volume.mha"}, {"count", count}, {"to", folder}});
    return folder;
  }

 private:
  std::string path_;
};

// Also gives back the memory of the run before, so that this one pays for its pages as a new process would.
void reset_peak_memory() {
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << "5";
}

double peak_memory_mib() {
  std::ifstream status("/proc/self/status");
  double kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kibibytes;
  }
  return kibibytes / 1024;
}

// With each value cut to a whole number, as ITK's 16-bit image has it.
std::int64_t sum_of(const Snapshot& snapshot) {
  std::int64_t sum = 0;
  const auto [width, height, depth] = snapshot.extent();
  for (int z = 0; z < depth; ++z) {
    for (int i = 0; i < width * height; ++i)
      sum += static_cast<std::int64_t>(snapshot.value({i % width, i / width, z}));
  }
  return sum;
}

nlohmann::ordered_json measure_loading(const char* name, const std::string& folder, const LoadSettings& settings) {
  std::vector<double> own_ms;
  std::vector<double> itk_ms;
  double peak_mib = 0;
  nlohmann::ordered_json row = {{"case", name}};
  // The first round fills the system's cache, and compares the results.
  for (int round = 0; round <= settings.rounds; ++round) {
    reset_peak_memory();
    const detail::Stopwatch clock;
    const Stack stack = load(folder, {.threads = settings.threads, .decoder_command = cli::decoder_command()}).stack;
    const double ms = clock.ms();
    peak_mib = std::max(peak_mib, peak_memory_mib());
    const nlohmann::json itk = ask_itk({{"load", folder}});
    if (round > 0) {
      own_ms.push_back(ms);
      itk_ms.push_back(itk.at("ms"));
      continue;
    }
    if (sum_of(stack.snapshot()) != itk.at("sum"))
      throw Error(
          fmt::format("Lamina and ITK read other values from {}; give a series whose values fit 16 bits", folder));
    row["files"] = stack.extent().depth;
    row["voxels_mib"] = static_cast<double>(stack.extent().voxel_count() * voxel_bytes(stack.voxel_type())) / mebibyte;
    row["itk_version"] = itk.at("version");
  }
  row["peak_mib"] = peak_mib;
  row["median_ms"] = summarize(own_ms).median_ms;
  row["itk_median_ms"] = summarize(itk_ms).median_ms;
  row["ratio"] = summarize(itk_ms).median_ms / summarize(own_ms).median_ms;
  return row;
}

// ITK's series reader takes only that.
bool is_one_dicom_series(const std::string& input) {
  if (input == "phantom" || !std::filesystem::is_directory(input)) return false;
  const Catalog catalog = Catalog::open(input);
  const SeriesInfo& first = catalog.series().front();
  return catalog.series().size() == 1 && first.format == "DICOM" && first.file_count == first.extent.depth &&
         first.frames == 1 && std::filesystem::equivalent(catalog.files(0).front().parent_path(), input);
}

void print_load_table(const nlohmann::ordered_json& results) {
  fmt::print("{}\n\nFrom a folder to a volume in memory, with a warm cache, beside ITK {}\n",
             results["machine"].get<std::string>(), results["cases"][0]["itk_version"].get<std::string>());
  fmt::print("{:<12}{:>7}{:>12}{:>10}{:>11}{:>9}{:>10}\n", "case", "files", "voxels MiB", "peak MiB", "Lamina ms",
             "ITK ms", "x Lamina");
  for (const auto& row : results["cases"]) {
    const auto number = [&](const char* key) { return row[key].get<double>(); };
    fmt::print("{:<12}{:>7}{:>12.1f}{:>10.1f}{:>11.1f}{:>9.1f}{:>10.1f}\n", row["case"].get<std::string>(),
               number("files"), number("voxels_mib"), number("peak_mib"), number("median_ms"), number("itk_median_ms"),
               number("ratio"));
  }
  fmt::print("\nTen times as many files take {:.1f} times as long.\n", results["ten_times_ratio"].get<double>());
}

}  // namespace

void run_load_bench(const LoadSettings& settings) {
  const Scratch scratch;
  std::string folder = settings.folder;
  if (!is_one_dicom_series(folder)) {
    cli::note("making a folder of DICOM slices from the input");
    const Stack stack =
        folder == "phantom" ? make_phantom() : load(folder, {.decoder_command = cli::decoder_command()}).stack;
    folder = scratch.as_dicom(stack, stack.extent().depth, "input");
  }
  nlohmann::ordered_json cases = nlohmann::ordered_json::array({measure_loading("as given", folder, settings)});

  cli::note("making a JPEG 2000 copy, and series of small files");
  const std::string compressed = scratch.new_folder("compressed");
  ask_itk({{"compress", folder}, {"to", compressed}});
  cases.push_back(measure_loading("JPEG 2000", compressed, settings));
  const Stack small = Stack::allocate(VoxelType::int16, {64, 64, 2});
  cases.push_back(measure_loading("small files", scratch.as_dicom(small, settings.files, "few"), settings));
  cases.push_back(measure_loading("ten times", scratch.as_dicom(small, 10 * settings.files, "many"), settings));

  const nlohmann::ordered_json results = {
      {"format_version", 1},
      {"machine", cli::machine_summary()},
      {"rounds", settings.rounds},
      {"cases", cases},
      {"ten_times_ratio", cases[3]["median_ms"].get<double>() / cases[2]["median_ms"].get<double>()}};
  settings.json ? fmt::print("{}\n", results.dump(2)) : print_load_table(results);
}

}  // namespace lamina::bench
