#include "labels/labels_bench.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "lamina/detail/stopwatch.hpp"
#include "lamina/detail/workers.hpp"
#include "lamina/resample.hpp"
#include "lamina/save.hpp"
#include "lamina/statistics.hpp"
#include "lamina/surfaces.hpp"
#include "load/load_files.hpp"
#include "machine.hpp"
#include "peers/itk_peer.hpp"
#include "peers/peer_process.hpp"
#include "timing.hpp"

namespace lamina::bench {
namespace {

// Cuts a block with wavy faces, which is a third of the scan, into so many labels along each axis.
Stack wavy_labels(const Stack& scan, Extent counts) {
  const Extent extent = scan.extent();
  Stack labels = Stack::allocate(VoxelType::uint8, extent, scan.placement().geometry());
  Edit edit = labels.edit();
  const auto cell = [](double place, double share, int count) {
    const double index = std::floor(((place - 0.5) / share + 0.5) * count);
    return index >= 0 && index < count ? static_cast<int>(index) : -1;
  };
  std::vector<std::span<std::byte>> slices(extent.depth);
  for (int z = 0; z < extent.depth; ++z) slices[z] = edit.bytes(z);
  detail::parallel_for(slices.size(), [&](std::size_t z) {
    const std::span<std::byte> slice = slices[z];
    for (std::size_t at = 0; at < slice.size(); ++at) {
      const auto [y, x] = std::div(static_cast<int>(at), extent.width);
      const Vec3 p{(x + 0.5) / extent.width, (y + 0.5) / extent.height, (z + 0.5) / extent.depth};
      const int i = cell(p.x + 0.03 * std::sin(19 * p.y + 11 * p.z), 0.7, counts.width);
      const int j = cell(p.y + 0.03 * std::sin(17 * p.z + 13 * p.x), 0.55, counts.height);
      const int k = cell(p.z + 0.03 * std::sin(23 * p.x + 7 * p.y), 0.88, counts.depth);
      if (std::min({i, j, k}) >= 0) slice[at] = static_cast<std::byte>(1 + i + counts.width * (j + counts.height * k));
    }
  });
  return labels;
}

void check_statistics_against_itk(const Statistics& own, const nlohmann::json& itk) {
  for (const LabelStatistics& row : own.labels) {
    const ValueStatistics values = row.values.value_or(ValueStatistics{});
    const auto count = static_cast<double>(values.voxels);
    // ITK divides by one less than the count.
    const double sigma = values.deviation * std::sqrt(count / std::max(1.0, count - 1));
    const std::vector<double> expected = itk.at("labels").at(std::to_string(row.info.label));
    for (std::size_t i = 0; const double number : {count, values.mean, sigma, values.min, values.max}) {
      if (!(std::abs(number - expected.at(i++)) <= 1e-6 * (1 + std::abs(number))))
        throw Error(fmt::format("Lamina and ITK differ on label {}; please report this", row.info.label));
    }
  }
}

std::size_t triangle_count(const std::vector<Mesh>& meshes) {
  std::size_t count = 0;
  for (const Mesh& mesh : meshes) count += mesh.triangles.size();
  return count;
}

void print_labels_table(const nlohmann::ordered_json& results) {
  const auto number = [&](const char* key) { return results.at(key).get<double>(); };
  fmt::print("{}\n\n", results["machine"].get<std::string>());
  fmt::print("statistics of 100 labels   {:8.1f} ms; ITK {:.1f} ms, which is {:.1f} times as long\n",
             number("statistics_ms"), number("itk_ms"), number("itk_ms") / number("statistics_ms"));
  fmt::print("files to sheet and table   {:8.1f} ms\n", number("sheet_ms"));
  fmt::print("surfaces of 10 labels      {:8.1f} ms for {} triangles\n", number("ten_surfaces_ms"),
             number("ten_triangles"));
  fmt::print("surfaces of 100 labels     {:8.1f} ms for {} triangles, which is {:.2f} times as long\n",
             number("surfaces_ms"), number("triangles"), number("surfaces_ms") / number("ten_surfaces_ms"));
}

}  // namespace

void run_labels_bench(const Stack& scan, const LabelsSettings& settings) {
  if (scan.voxel_type() == VoxelType::rgb8) throw Unsupported("the scan is in colour; give one of numbers");
  // ITK gets the same voxels: evenly spaced, and in 16 bits.
  const Stack source = resample(scan, {.voxel_type = VoxelType::int16}).stack;
  const Stack hundred = wavy_labels(source, {5, 4, 5});
  const Stack ten = wavy_labels(source, {2, 1, 5});
  const TempFolder scratch;
  for (const std::string ending : {".mha", ".nii.gz"}) {
    static_cast<void>(save(scratch / ("scan" + ending), source));
    static_cast<void>(save(scratch / ("labels" + ending), hundred));
  }

  nlohmann::ordered_json results = {{"format_version", 1}, {"machine", cli::machine_summary()}};
  std::map<std::string, std::vector<double>> times_ms;
  const auto timed = [&](const char* key, const auto& work) {
    const detail::Stopwatch clock;
    auto result = work();
    times_ms[key].push_back(clock.ms());
    return result;
  };
  for (int round = 0; round < settings.rounds; ++round) {
    const Statistics own = timed("statistics_ms", [&] { return label_statistics({hundred}, {.scan = source}); });
    const nlohmann::json itk = ask_itk(
        {{"measure", scratch / "scan.mha"}, {"labels", scratch / "labels.mha"}, {"threads", detail::thread_count(0)}});
    times_ms["itk_ms"].push_back(itk.at("ms"));
    results["itk_version"] = itk.at("version");
    check_statistics_against_itk(own, itk);

    const PeerReply sheet = timed("sheet_ms", [&] {
      MemoryFile no_input;
      return run_peer("lamina", no_input,
                      {"render", scratch / "scan.nii.gz", "--labels", scratch / "labels.nii.gz", "--contact-sheet",
                       "--backend", "cpu", "--stats", scratch / "table.csv", "-o", scratch / "sheet.png"});
    });
    if (!sheet.problem.empty()) throw Error(sheet.problem);
    results["ten_triangles"] = triangle_count(timed("ten_surfaces_ms", [&] { return label_surfaces({ten}); }));
    results["triangles"] = triangle_count(timed("surfaces_ms", [&] { return label_surfaces({hundred}); }));
  }
  for (const auto& [key, times] : times_ms) results[key] = summarize(times).median_ms;
  settings.json ? fmt::print("{}\n", results.dump(2)) : print_labels_table(results);
}

}  // namespace lamina::bench
