#include "lamina/surfaces.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "lamina/detail/cancellation.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/detail/workers.hpp"
#include "lamina/snapshots.hpp"
#include "row_values.hpp"
#include "surfaces/filters.hpp"
#include "surfaces/mesh_geometry.hpp"
#include "surfaces/padded_box.hpp"

namespace lamina {
namespace {

using detail::PaddedBox;
using detail::Run;
using detail::Runs;
using detail::text;

void check_not_stopped(const SurfaceOptions& options) { detail::check_not_stopped(options.stop); }

// Takes a mesh from the box's voxels to its final form. If `wanted_mm3` is unset, it keeps its own volume.
void finish_mesh(Mesh& mesh, const PaddedBox& box, const Placement& placement, std::optional<double> wanted_mm3,
                 const SurfaceOptions& options) {
  box.to_patient(mesh);
  detail::face_outwards(mesh);
  check_not_stopped(options);
  if (options.decimation > 0) {
    wanted_mm3 = wanted_mm3.value_or(volume_mm3(mesh));
    detail::decimate(mesh, options.decimation);
  }
  const auto [x_mm, y_mm, z_mm] = placement.spacing_mm();
  if (wanted_mm3) detail::restore_volume(mesh, *wanted_mm3, std::cbrt(x_mm * y_mm * z_mm));
}

Mesh label_surface(const Runs& runs, const Placement& placement, const SurfaceOptions& options) {
  check_not_stopped(options);
  const PaddedBox box(runs, placement);
  std::vector<std::uint8_t> is_inside(box.extent().voxel_count());
  double voxels_mm3 = 0;
  for (const Run& run : runs) {
    std::fill_n(&is_inside[box.offset_of(run)], run.length(), 2);
    voxels_mm3 += run.length() * detail::voxel_volume_mm3(placement, run.z);
  }
  const double smoothing = options.smoothing.value_or(0.5);
  Mesh mesh = detail::contour(is_inside, box.extent(), 1, smoothing);
  finish_mesh(mesh, box, placement, smoothing > 0 ? std::optional(voxels_mm3) : std::nullopt, options);
  return mesh;
}

// From the first to the last voxel of each row that reaches the value.
Runs rows_reaching(const Snapshot& scan, double value, const SurfaceOptions& options) {
  const auto [width, height, depth] = scan.extent();
  Runs runs;
  std::vector<double> row(width);
  const auto reaches = [&](double one) { return one >= value; };
  for (int z = 0; z < depth; ++z) {
    check_not_stopped(options);
    for (int y = 0; y < height; ++y) {
      detail::read_row(scan.slice(z), scan.voxel_type(), y, 0, std::span(row));
      const auto first = static_cast<int>(std::ranges::find_if(row, reaches) - row.begin());
      if (first < width)
        runs.push_back({z, y, first, static_cast<int>(row.rend() - std::find_if(row.rbegin(), row.rend(), reaches))});
    }
  }
  return runs;
}

// How far each voxel of the box is above the value. Past the stack's faces it mirrors the voxel within, below the
// value, which puts the surface on those faces.
std::vector<float> excess_in(const PaddedBox& box, const Snapshot& scan, double value, int threads) {
  const Extent own = box.extent();
  const Extent whole = scan.extent();
  const std::span<const Slice> slices = scan.slices();
  std::vector<float> field(own.voxel_count());
  const auto fill_plane = [&](std::size_t index) {
    const PaddedBox::Plane& plane = box.planes()[index];
    std::vector<double> row(whole.width);
    float* next = &field[index * own.width * own.height];
    for (const int y : box.rows()) {
      detail::read_row(slices[plane.slice], scan.voxel_type(), std::clamp(y, 0, whole.height - 1), 0, std::span(row));
      for (const int x : box.columns()) {
        const double excess = row[std::clamp(x, 0, whole.width - 1)] - value;
        const bool is_inside =
            excess >= 0 && plane.is_in_stack && y >= 0 && y < whole.height && x >= 0 && x < whole.width;
        // A voxel exactly at the value would put several points in one place.
        const double least = 1e-4 * std::abs(value) + 1e-30;
        const double size =
            std::isfinite(excess) ? std::clamp(std::abs(excess), least, std::max(least, 1e30)) : std::abs(value) + 1;
        *next++ = static_cast<float>(is_inside ? size : -size);
      }
    }
  };
  detail::parallel_for(box.planes().size(), fill_plane, threads);
  return field;
}

}  // namespace

void check_surface_options(const SurfaceOptions& options) {
  if (const double smoothing = options.smoothing.value_or(0); !(smoothing >= 0 && smoothing <= 1))
    throw InvalidArgument(text("the smoothing is ", smoothing, "; it must be from 0 to 1"));
  if (!(options.decimation >= 0 && options.decimation <= 0.99))
    throw InvalidArgument(text("the decimation is ", options.decimation, "; it must be from 0 to 0.99"));
  if (options.threads < 0)
    throw InvalidArgument(text("threads is ", options.threads, "; give a count, or 0 for all usable cores"));
}

std::vector<Mesh> label_surfaces(const LabelMaps& maps, const SurfaceOptions& options) {
  check_surface_options(options);
  detail::check_has_filters();
  struct Job {
    LabelInfo info;
    Runs runs;
    const Placement* placement;
  };
  const std::vector<Snapshot> snapshots = snapshots_of(maps);
  std::set<int> chosen;
  if (options.labels) chosen.insert(options.labels->begin(), options.labels->end());
  std::vector<Job> jobs;
  for (const Snapshot& map : snapshots) {
    const detail::LabelInfos infos(map.metadata());
    for (auto& [label, runs] : detail::label_runs(map, options.threads, options.stop).by_label) {
      if (!options.labels || chosen.contains(label)) jobs.push_back({infos[label], std::move(runs), &map.placement()});
    }
  }
  // The largest go first, so that no thread is left alone with one at the end.
  std::ranges::stable_sort(jobs, std::greater(), [](const Job& job) { return job.runs.size(); });
  std::vector<Mesh> meshes(jobs.size());
  const auto make = [&](std::size_t i) {
    meshes[i] = label_surface(jobs[i].runs, *jobs[i].placement, options);
    meshes[i].info = jobs[i].info;
  };
  detail::parallel_for(jobs.size(), make, options.threads);
  std::ranges::stable_sort(meshes, {}, [](const Mesh& mesh) { return mesh.info.label; });
  return meshes;
}

Mesh isosurface(const Stack& stack, double value, const SurfaceOptions& options) {
  check_surface_options(options);
  detail::check_has_filters();
  if (!(std::abs(value) <= 1e30)) throw InvalidArgument(text("the isovalue is ", value, "; it must be within ±1e30"));
  const Snapshot scan = stack.snapshot();
  if (scan.voxel_type() == VoxelType::rgb8) throw Unsupported("the scan is in colour; give one of numbers");
  const Runs runs = rows_reaching(scan, value, options);
  if (runs.empty()) throw InvalidArgument(text("no voxel reaches the isovalue ", value, "; give a lower one"));

  const PaddedBox box(runs, scan.placement());
  std::vector<float> field = excess_in(box, scan, value, options.threads);
  Mesh mesh = detail::contour(field, box.extent(), 0, options.smoothing.value_or(0.25));
  field = std::vector<float>();
  finish_mesh(mesh, box, scan.placement(), std::nullopt, options);
  constexpr Rgb8 ivory{237, 222, 194};
  mesh.info = {0, "isosurface", ivory};
  return mesh;
}

}  // namespace lamina
