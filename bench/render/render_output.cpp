#include "render/render_output.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

namespace lamina::bench {
namespace {

using Json = nlohmann::ordered_json;

double number(const Json& row, const char* key) { return row.at(key); }
std::string words(const Json& row, const char* key) { return row.at(key); }

void print_scenes(const Json& scenes) {
  fmt::print("{:<7}{:>9}{:>9}{:>13}{:>15}{:>18}{:>17}\n", "scene", "median", "p95", "no skipping", "an edit adds",
             "after new voxels", "dB to reference");
  for (const Json& row : scenes) {
    fmt::print("{:<7}{:>9.2f}{:>9.2f}{:>13.2f}{:>15.2f}{:>18.2f}{:>17.1f}\n", words(row, "scene"),
               number(row, "median_ms"), number(row, "p95_ms"), number(row, "no_skipping_ms"),
               number(row, "edit_extra_ms"), number(row, "after_new_voxels_ms"), number(row, "psnr_db"));
  }
}

void print_cases(const Json& cases) {
  fmt::print("\n{:<18}{:>9}{:>9}{:>17}{:>8}{:>9}\n", "case", "median", "p95", "dB to reference", "lit", "ratio");
  for (const Json& row : cases) {
    fmt::print("{:<18}{:>9.2f}{:>9.2f}{:>17.1f}{:>7.0f}%", words(row, "case"), number(row, "median_ms"),
               number(row, "p95_ms"), number(row, "psnr_db"), 100 * number(row, "lit_share"));
    if (row.contains("ratio")) fmt::print("{:>9.2f} x {}", number(row, "ratio"), words(row, "baseline"));
    if (row.contains("per_second")) {
      fmt::print("{:>9.0f} a second, in batches of {}, with {} samples a ray", number(row, "per_second"),
                 row["poses"].get<int>(), row["samples_per_ray"].get<int>());
    }
    fmt::print("\n");
  }
}

void print_peers(const Json& peers) {
  std::set<std::string> notes;
  bool has_heading = false;
  for (const Json& row : peers) {
    notes.insert(fmt::format("{}: {}", words(row, "peer"), words(row, row.contains("problem") ? "problem" : "note")));
    if (row.contains("problem")) continue;
    if (!std::exchange(has_heading, true)) {
      fmt::print("\n{:<7}{:<9}{:>9}{:>11}{:>18}{:>11}{:>14}\n", "scene", "peer", "median", "x Lamina",
                 "after new voxels", "x Lamina", "dB to Lamina");
    }
    fmt::print("{:<7}{:<9}{:>9.1f}{:>11.1f}{:>18.1f}{:>11.1f}{:>14.1f}\n", words(row, "scene"), words(row, "peer"),
               number(row, "median_ms"), number(row, "ratio"), number(row, "after_new_voxels_ms"),
               number(row, "after_new_voxels_ratio"), number(row, "psnr_db"));
  }
  for (const std::string& note : notes) fmt::print("\n{}\n", note);
}

void print_cinematic(const std::string& name, const Json& still) {
  fmt::print("\n{}, against {} samples of another seed\n", name, still["converged_samples"].get<int>());
  for (const auto& [title, row] : {std::pair("a still", &still),
                                   {"without the denoiser", &still["unfiltered"]},
                                   {"each frame of an orbit", &still["orbit"]}}) {
    fmt::print("  {:<24}{:9.1f} ms for {:3} samples, at {:.1f} dB\n", title, number(*row, "median_ms"),
               (*row)["samples"].get<int>(), number(*row, "psnr_db"));
  }
}

}  // namespace

void print_render_tables(const Json& results) {
  const Json& picture = results["picture"];
  const Json& size = results["size"];
  fmt::print("{}\n\n{} back end{}, {} x {} pixels, {} x {} x {} voxels, {} frames; milliseconds a frame\n",
             words(results, "machine"), words(results, "backend"),
             results["avx2"] == true ? " (CPU limited to AVX2)" : "", picture[0].get<int>(), picture[1].get<int>(),
             size[0].get<int>(), size[1].get<int>(), size[2].get<int>(), results["frames"].get<int>());
  if (!results["scenes"].empty()) print_scenes(results["scenes"]);
  for (const auto& item : results.items()) {
    if (item.key().starts_with("cinematic")) print_cinematic(item.key(), item.value());
  }
  if (!results["cases"].empty()) print_cases(results["cases"]);
  print_peers(results["peers"]);
}

}  // namespace lamina::bench
