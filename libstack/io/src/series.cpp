#include "series.hpp"

#include <algorithm>
#include <cmath>

#include "lamina/error.hpp"
#include "parts.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

// Smaller deviations come from a file's rounded numbers.
constexpr double min_tilt_deg = 0.1;
constexpr double min_uneven_ratio = 1.02;
constexpr double min_rescaling = 1e-3;
// One missing slice doubles a step.
constexpr double missing_slice_ratio = 1.75;

double rounded(double number) { return std::round(number * 1000) / 1000; }

std::vector<double> steps_mm(const Geometry& geometry) {
  const Vec3 normal = normalized(cross(geometry.x_axis, geometry.y_axis));
  const std::vector<Vec3>& positions = geometry.slice_positions_mm;
  std::vector<double> steps;
  for (std::size_t z = 1; z < positions.size(); ++z) {
    steps.push_back(std::abs(dot(positions[z] - positions[z - 1], normal)));
  }
  return steps;
}

std::vector<std::string> spacing_warnings(const Placement& placement) {
  const std::vector<double> steps = steps_mm(placement.geometry());
  std::vector<std::size_t> gaps;
  std::vector<double> others;
  for (std::size_t z = 0; z < steps.size(); ++z) {
    const double beside = std::max(z > 0 ? steps[z - 1] : 0, z + 1 < steps.size() ? steps[z + 1] : 0);
    if (steps[z] > missing_slice_ratio * beside) {
      gaps.push_back(z);
    } else {
      others.push_back(steps[z]);
    }
  }

  std::vector<std::string> warnings;
  if (!gaps.empty()) {
    const std::size_t widest =
        *std::max_element(gaps.begin(), gaps.end(), [&](std::size_t a, std::size_t b) { return steps[a] < steps[b]; });
    warnings.push_back(text("slices seem to be missing: ", counted(gaps.size(), "gap"),
                            gaps.size() > 1 ? ", the widest" : "", " of ", rounded(steps[widest]), " mm after slice ",
                            widest, ", where ", rounded(placement.spacing_mm().z), " mm is usual"));
  }
  const auto [least, most] = std::minmax_element(others.begin(), others.end());
  if (!others.empty() && *most > min_uneven_ratio * *least) {
    warnings.push_back(text("slices are unevenly spaced, from ", rounded(*least), " to ", rounded(*most),
                            " mm apart; each is drawn in its true place"));
  }
  if (warnings.empty()) warnings.emplace_back("slices lie off a regular grid; each is drawn in its true place");
  return warnings;
}

// Only the distances that the file states count: replacing a default changes no anatomy.
void warn_of_rescaling(SeriesInfo& info, const Vec3& given_mm) {
  const auto warns = [&](const char* warning) { return std::ranges::count(info.warnings, warning) > 0; };
  if (warns(no_spacing_warning)) return;
  const bool states_z = info.extent.depth > 1 && !warns(no_slice_distance_warning);
  const auto differs = [](double own, double given) { return std::abs(given / own - 1) > min_rescaling; };
  const auto [x, y, z] = info.spacing_mm;
  if (!differs(x, given_mm.x) && !differs(y, given_mm.y) && !(states_z && differs(z, given_mm.z))) return;
  const bool may_mean_micrometres = x < 0.01 && given_mm.x > 50 * x;
  info.warnings.push_back(
      text("the given spacing replaces the file's own of ", x, " x ", y, states_z ? text(" x ", z) : "",
           may_mean_micrometres ? " mm; the given spacing is in millimetres too, not in micrometres"
                                : " mm, so the anatomy is rescaled, not resampled; only resampling (lamina convert "
                                  "--resample) changes the voxel size and keeps the anatomy"));
}

}  // namespace

Placement checked_placement(const Geometry& geometry, Extent extent, std::string_view subject) {
  try {
    return {geometry, extent};
  } catch (const InvalidArgument& error) {
    // The advice after the semicolon is for a programmer.
    throw FileError(text(subject, " an impossible geometry: ", split(error.what(), ";").front()));
  }
}

std::vector<std::string> placement_warnings(const Placement& placement) {
  std::vector<std::string> warnings;
  if (!placement.is_regular()) warnings = spacing_warnings(placement);
  if (placement.tilt_deg() >= min_tilt_deg) {
    warnings.push_back(text("slices are tilted by ", std::round(placement.tilt_deg() * 10) / 10,
                            " degrees, as by a gantry; each is drawn in its true place"));
  }
  return warnings;
}

void drop_failed_slices(LoadResult& result, const std::vector<std::filesystem::path>& files,
                        const std::vector<std::string>& failures) {
  std::vector<int> kept;
  for (int z = 0; z < std::ssize(failures); ++z) {
    if (failures[z].empty()) {
      kept.push_back(z);
    } else if (std::string warning = path_message(files[z], failures[z]);
               result.warnings.empty() || result.warnings.back() != warning) {
      result.warnings.push_back(std::move(warning));
    }
  }
  if (kept.empty()) throw FileError(failures.front());
  if (kept.size() == failures.size()) return;

  const Snapshot all = result.stack.snapshot();
  Geometry geometry = all.placement().geometry();
  geometry.slice_positions_mm.clear();
  for (const int z : kept) geometry.slice_positions_mm.push_back(all.placement().voxel_center_mm({0, 0, z}));
  Stack stack =
      Stack::allocate(all.voxel_type(), {all.extent().width, all.extent().height, static_cast<int>(kept.size())},
                      geometry, all.metadata());
  Edit edit = stack.edit();
  for (int z = 0; z < std::ssize(kept); ++z) {
    const Slice& slice = all.slices()[kept[z]];
    std::copy_n(slice.row(0), edit.bytes(z).size(), edit.bytes(z).data());
    edit.set_rescale(z, slice.rescale);
  }
  result.stack = stack;
}

void override_spacing(Series& series, const Vec3& spacing_mm) {
  warn_of_rescaling(series.info, spacing_mm);
  std::erase_if(series.info.warnings, [](const std::string& warning) {
    return warning == no_spacing_warning || warning == no_slice_distance_warning || warning == no_thickness_warning;
  });
  const double stretch = spacing_mm.z / series.info.spacing_mm.z;
  series.info.spacing_mm = spacing_mm;
  if (!series.info.levels.empty()) {
    series.info.levels = with_spacing(series.info.levels, spacing_mm);
    series.load = [load = std::move(series.load), spacing_mm](const LoadOptions& options, IoJob& job) {
      job.spacing_mm = spacing_mm;
      return load(options, job);
    };
    return;
  }
  const auto respaced = [spacing_mm, stretch](const Placement& placement) {
    Geometry geometry = placement.geometry();
    geometry.spacing_mm = spacing_mm;
    for (Vec3& position : geometry.slice_positions_mm)
      position = geometry.origin_mm + (position - geometry.origin_mm) * stretch;
    return geometry;
  };
  series.load = [load = std::move(series.load), respaced](const LoadOptions& options, IoJob& job) {
    if (options.slices)
      job.choose_slices = [&](const Placement& own) { return options.slices({respaced(own), own.extent()}); };
    LoadResult result = load(options, job);
    const Geometry geometry = respaced(result.stack.placement());
    result.stack.edit().set_geometry(geometry);
    return result;
  };
}

}  // namespace lamina::detail
