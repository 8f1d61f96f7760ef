// Fuzzes the readers of labels. An input that is DICOM is an RT structure set; any other is a table of names.
#include <algorithm>

#include "dicom/parsing/file_layout.hpp"
#include "fuzz.hpp"
#include "labels/contour_filling.hpp"
#include "labels/label_table.hpp"
#include "lamina/label_maps.hpp"

namespace lamina::fuzz {
namespace {

void check_label(const LabelInfo& info) {
  require(info.label >= 1 && info.label <= max_label, "a label's number is in range");
  require_one_line(info.name);
}

void fill_on_scan(detail::StructureSet set, const Vec3& spacing_mm) {
  const detail::SegmentGrid scan{Placement({.spacing_mm = spacing_mm}, {24, 24, 8})};
  for (const detail::LabelSegment& segment : fill_contours(set, scan, {})) {
    check_label(segment.info);
    const auto [width, height, depth] = segment.grid->placement.extent();
    detail::Run last{-1};
    for (const detail::Run& run : segment.runs) {
      require(std::min({run.x, run.y, run.z}) >= 0 && run.x < run.end_x && run.end_x <= width && run.y < height &&
                  run.z < depth,
              "a run lies in its grid");
      require(std::tie(last.z, last.y, last.end_x) <= std::tie(run.z, run.y, run.x), "runs ascend and do not overlap");
      last = run;
    }
  }
  for (const std::string& warning : set.warnings) require_one_line(warning);
}

}  // namespace

void labels(std::string_view input) {
  if (!detail::is_dicom(input)) {
    succeeds([&] { std::ranges::for_each(detail::parse_label_table(input), check_label); });
    return;
  }
  const detail::FileSource file{.bytes = std::make_shared<const std::string>(input)};
  detail::StructureSet set;
  if (!succeeds([&] { set = read_structure_set(file); })) return;
  // The contours take the first scan's grid, and get one of their own for the second.
  for (const Vec3 spacing_mm : {Vec3{1, 1, 2}, Vec3{5, 5, 3}}) succeeds([&] { fill_on_scan(set, spacing_mm); });
}

}  // namespace lamina::fuzz
