#include "labels/contour_filling.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "labels/contour_grid.hpp"
#include "lamina/detail/cancellation.hpp"
#include "read_errors.hpp"

namespace lamina::detail {
namespace {

// A body's outline has about a thousand in each slice.
constexpr std::size_t max_row_crossings = 1U << 22U;

bool is_contour_less(const Contour* one, const Contour* other) {
  return std::ranges::lexicographical_compare(
      *one, *other, {}, [](const Vec3& p) { return std::tie(p.x, p.y, p.z); },
      [](const Vec3& p) { return std::tie(p.x, p.y, p.z); });
}

// Scan-converts the contours of one slice by the even-odd rule.
void fill_slice(std::vector<const Contour*> contours, const Placement& grid, int z, Runs& runs) {
  // Some writers repeat a contour, which would cancel it.
  std::ranges::sort(contours, is_contour_less);
  const auto is_same = [](const Contour* one, const Contour* other) { return *one == *other; };
  contours.erase(std::unique(contours.begin(), contours.end(), is_same), contours.end());

  const auto first_centre_from = [](double coordinate, int count) {
    return static_cast<int>(std::clamp<double>(std::ceil(coordinate), 0, count));
  };
  const auto [width, height, depth] = grid.extent();
  std::vector<std::pair<int, int>> crossings;
  for (const Contour* contour : contours) {
    Vec3 from = grid.to_grid(contour->back()) - grid.slice(z).origin;
    for (const Vec3& point : *contour) {
      const Vec3 to = grid.to_grid(point) - grid.slice(z).origin;
      // Both directions of an edge must round alike, so that the two sides of a keyhole's channel cancel.
      const auto [top, bottom] = from.y < to.y ? std::pair(from, to) : std::pair(to, from);
      for (int y = first_centre_from(top.y, height); y < first_centre_from(bottom.y, height); ++y)
        crossings.emplace_back(y,
                               first_centre_from(top.x + (bottom.x - top.x) * (y - top.y) / (bottom.y - top.y), width));
      if (crossings.size() > max_row_crossings)
        throw Unsupported(text("has contours that cross the rows of one slice over ", max_row_crossings, " times"));
      from = to;
    }
  }
  std::ranges::sort(crossings);
  for (std::size_t i = 0; i + 1 < crossings.size(); i += 2) {
    const Run run{z, crossings[i].first, crossings[i].second, crossings[i + 1].second};
    if (run.length() > 0) runs.push_back(run);
  }
}

// Whether the box around the structure lies wholly beside the scan, and whether any part of it does.
std::pair<bool, bool> lies_outside(const Structure& structure, const Placement& scan) {
  const auto [low, high] = scan.grid_bounds();
  unsigned all_sides = ~0U;
  unsigned any_side = 0;
  for (const Contour& contour : structure.contours) {
    for (const Vec3& point_mm : contour) {
      const auto [x, y, z] = scan.to_grid(point_mm);
      unsigned sides = 0;
      for (const bool is_past :
           {x < low.x - 0.5, high.x + 0.5 < x, y < low.y - 0.5, high.y + 0.5 < y, z < low.z, high.z < z})
        sides = sides << 1U | (is_past ? 1 : 0);
      all_sides &= sides;
      any_side |= sides;
    }
  }
  return {all_sides != 0, any_side != 0};
}

// Whether someone drew on every second or third slice, and did not interpolate.
bool skips_planes(const std::map<int, std::vector<const Contour*>>& by_slice) {
  const auto skips = std::ranges::count_if(by_slice, [&](const auto& entry) {
    const auto next = by_slice.upper_bound(entry.first);
    return next != by_slice.end() && next->first - entry.first > 1 && next->first - entry.first <= 5;
  });
  return skips >= 3 && 4 * skips >= std::ssize(by_slice);
}

void keep_structures_of(StructureSet& set, const SegmentGrid& scan) {
  const std::string& own = scan.metadata.frame_of_reference;
  const auto is_foreign = [&](const Structure& structure) {
    return !own.empty() && !structure.frame_of_reference.empty() && structure.frame_of_reference != own;
  };
  if (std::ranges::all_of(set.structures, is_foreign)) {
    throw InvalidArgument(text("belongs to another scan: its frame of reference is ",
                               set.structures.front().frame_of_reference, ", and this scan's is ", own,
                               "; give the scan that it was drawn on"));
  }
  if (const std::size_t count = std::erase_if(set.structures, is_foreign); count > 0)
    set.warnings.push_back(text("structures of another scan are left out: ", count));
  if (std::ranges::all_of(set.structures, [&](const auto& one) { return lies_outside(one, scan.placement).first; }))
    throw InvalidArgument(
        "belongs to another scan: all its contours lie outside this one; give the scan that it was drawn on");
}

}  // namespace

std::vector<LabelSegment> fill_contours(StructureSet& set, const SegmentGrid& scan, const std::stop_token& stop) {
  keep_structures_of(set, scan);
  const auto grid =
      std::make_shared<const SegmentGrid>(SegmentGrid{grid_for_contours(set, scan.placement), scan.metadata});
  const Placement& placement = grid->placement;
  std::vector<LabelSegment> segments;
  for (const Structure& structure : set.structures) {
    std::map<int, std::vector<const Contour*>> by_slice;
    for (const Contour& contour : structure.contours) {
      if (const auto z = placement.slice_at(placement.to_grid(contour.front()).z)) by_slice[*z].push_back(&contour);
    }
    LabelSegment& segment = segments.emplace_back(LabelSegment{structure.info, {}, grid});
    for (const auto& [z, contours] : by_slice) {
      check_not_stopped(stop);
      fill_slice(contours, placement, z, segment.runs);
    }
    const std::string name = quoted_text(name_of(structure.info));
    if (lies_outside(structure, placement).second) {
      set.warnings.push_back(text(name, " reaches past the edge of the scan, and is cut off there"));
    } else if (skips_planes(by_slice)) {
      set.warnings.push_back(text(name, " has no contours on many of its slices, so its volume is too small"));
    } else if (segment.runs.empty()) {
      set.warnings.push_back(text(name, " is so small that it holds the centre of no voxel"));
    }
  }
  return segments;
}

}  // namespace lamina::detail
