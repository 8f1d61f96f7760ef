#include "dicom/grouping.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "refusal.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

using Slices = std::vector<DicomFile>;

// Scanners round each slice's numbers anew. This much moves the far edge of 512 pixels by a tenth of one.
constexpr double relative_tolerance = 2e-4;
constexpr double same_plane_pixels = 0.01;

bool fit_together(const DicomImage& a, const DicomImage& b) {
  const auto kind = [](const DicomImage& image) {
    return std::tie(image.layout.size, image.layout.type, image.localizer, image.metadata.inverted,
                    image.metadata.modality, image.metadata.unit, image.metadata.frame_of_reference);
  };
  return kind(a) == kind(b) && length(a.x_axis - b.x_axis) <= relative_tolerance &&
         length(a.y_axis - b.y_axis) <= relative_tolerance &&
         std::abs(a.spacing_mm.x / b.spacing_mm.x - 1) <= relative_tolerance &&
         std::abs(a.spacing_mm.y / b.spacing_mm.y - 1) <= relative_tolerance;
}

// Orders slices along their normal and sets copies aside. Returns how many others share a plane with an earlier one.
std::size_t order_slices(Slices& slices, Findings& findings) {
  const DicomImage& first = slices.front().image;
  const Vec3 normal = normalized(cross(first.x_axis, first.y_axis));
  const double tolerance_mm = same_plane_pixels * std::min(first.spacing_mm.x, first.spacing_mm.y);
  const auto height = [&](const DicomFile& slice) { return dot(slice.image.position_mm, normal); };
  std::stable_sort(slices.begin(), slices.end(), [&](const DicomFile& a, const DicomFile& b) {
    return height(a) != height(b) ? height(a) < height(b) : a.image.instance_uid < b.image.instance_uid;
  });

  Slices kept;
  std::size_t repeats = 0;
  for (DicomFile& slice : slices) {
    if (!kept.empty() && height(slice) - height(kept.back()) <= tolerance_mm) {
      if (!slice.image.instance_uid.empty() && slice.image == kept.back().image) {
        // A copy in another folder mostly has the same name, so the name alone would say nothing.
        const std::filesystem::path original = kept.back().path.lexically_relative(slice.path.parent_path());
        findings.refusals.push_back({slice.path, text("is a copy of ", original.string())});
        continue;
      }
      ++repeats;
    }
    kept.push_back(std::move(slice));
  }
  slices = std::move(kept);
  return repeats;
}

void add_volume(Slices slices, std::size_t files_in_series, Findings& findings) {
  const std::size_t others = files_in_series - slices.size();
  const std::size_t repeats = order_slices(slices, findings);
  try {
    if (repeats > 0) {
      throw_unsupported("is in a series with repeated positions (", slices.size(), " images at ",
                        counted(slices.size() - repeats, "position"), "), as of time frames or echoes");
    }
    Series series = dicom_series(slices);
    if (others > 0) {
      series.info.warnings.push_back(text("this volume leaves out ", counted(others, "image"),
                                          " of its series with another size, orientation or kind"));
    }
    findings.series.push_back(std::move(series));
  } catch (const Error& error) {
    for (const DicomFile& slice : slices) findings.refusals.push_back(Refusal::of(slice.path, error));
  }
}

}  // namespace

void group_dicom(Slices files, Findings& findings) {
  std::map<std::string, std::vector<Slices>> volumes_by_series;
  for (DicomFile& file : files) {
    // Without a UID, only a shared folder suggests that files belong together.
    const std::string& uid = file.image.series_uid;
    std::vector<Slices>& volumes = volumes_by_series[uid.empty() ? file.path.parent_path().string() : uid];
    const auto volume = std::find_if(volumes.begin(), volumes.end(), [&](const Slices& slices) {
      return fit_together(slices.front().image, file.image);
    });
    (volume == volumes.end() ? volumes.emplace_back() : *volume).push_back(std::move(file));
  }
  for (auto& [uid, volumes] : volumes_by_series) {
    std::size_t file_count = 0;
    for (const Slices& slices : volumes) file_count += slices.size();
    for (Slices& slices : volumes) add_volume(std::move(slices), file_count, findings);
  }
}

}  // namespace lamina::detail
