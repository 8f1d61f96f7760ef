// Grows a region from a seed: the search for a lesion's maximum, and a scanline flood fill.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <queue>
#include <span>
#include <utility>
#include <vector>

#include "grid_boxes.hpp"
#include "lamina/detail/cancellation.hpp"
#include "lamina/detail/text.hpp"
#include "regions/row_spans.hpp"
#include "regions/steps.hpp"
#include "row_values.hpp"

namespace lamina::detail {
namespace {

constexpr double largest_value = std::numeric_limits<double>::max();
constexpr std::array<Index, 6> face_steps{{{-1, 0, 0}, {1, 0, 0}, {0, -1, 0}, {0, 1, 0}, {0, 0, -1}, {0, 0, 1}}};

// The voxels in and just around a growth's sphere.
class Sphere {
 public:
  Sphere(const Snapshot& scan, const Growth& growth)
      : grid_(scan.placement()),
        type_(scan.voxel_type()),
        padding_(scan.metadata().padding_value.value_or(NAN)),
        layout_{
            widened_box(box_around(grid_, std::array{growth.seed_mm}, growth.radius_mm), {1, 1, 1}, grid_.extent())} {
    for (int z = box().first.z; z < layout_.end_z(); ++z) {
      slices_.push_back(&scan.slice(z));
      const Vec3 origin = slice_origin_mm(grid_, z) - growth.seed_mm;
      for (int y = box().first.y; y < layout_.end_y(); ++y) {
        const RowSpan span = span_in_ball(origin + row_step_mm(grid_) * y, column_step_mm(grid_), growth.radius_mm);
        columns_.push_back(span.columns(box().first.x, layout_.end_x()));
      }
    }
  }

  [[nodiscard]] const Box& box() const { return layout_.box; }
  /// The first and the end of a row's columns that are in the sphere.
  [[nodiscard]] std::pair<int, int> columns(int y, int z) const {
    return columns_[std::size_t{1} * (z - box().first.z) * box().extent.height + (y - box().first.y)];
  }
  /// For a voxel of the box.
  [[nodiscard]] bool holds(Index voxel) const {
    const auto [first, end] = columns(voxel.y, voxel.z);
    return voxel.x >= first && voxel.x < end;
  }

  /// The rescaled values of a row from `first` on, with NaN for padding.
  void read(Index first, std::span<double> values) const {
    const Slice& slice = *slices_[first.z - box().first.z];
    read_row(slice, type_, first.y, first.x, values);
    if (!std::isnan(padding_)) std::ranges::replace(values, slice.rescale.apply(padding_), double{NAN});
  }
  [[nodiscard]] double value(Index voxel) const {
    double one = 0;
    read(voxel, {&one, 1});
    return one;
  }

  /// The step in indices that makes `step` in space from slice `z`, as slices may be shifted. None across a gap.
  [[nodiscard]] std::optional<Index> step_from(int z, Index step) const {
    if (step.z == 0) return step;
    const int next = z + step.z;
    if (next < box().first.z || next >= layout_.end_z() || grid_.slice(std::min(z, next)).gap_after)
      return std::nullopt;
    const Vec3 shift = grid_.slice(z).origin - grid_.slice(next).origin;
    if (std::max(std::abs(shift.x), std::abs(shift.y)) > max_slice_side) return std::nullopt;
    return Index{step.x + static_cast<int>(std::lround(shift.x)), step.y + static_cast<int>(std::lround(shift.y)),
                 step.z};
  }
  /// None outside the box.
  [[nodiscard]] std::optional<Index> neighbour(Index voxel, Index step) const {
    const std::optional<Index> own = step_from(voxel.z, step);
    if (!own) return std::nullopt;
    const Index next{voxel.x + own->x, voxel.y + own->y, voxel.z + own->z};
    return layout_.contains(next) ? std::optional(next) : std::nullopt;
  }

 private:
  const Placement& grid_;
  VoxelType type_;
  double padding_;
  BoxBytes layout_;
  std::vector<const Slice*> slices_;
  std::vector<std::pair<int, int>> columns_;
};

struct HotSpot {
  double value = 0;
  Index voxel;

  bool operator<(const HotSpot& other) const { return value < other.value; }
};

// The hottest of a voxel and its 26 neighbours that is not above `high`.
HotSpot hottest_around(const Sphere& sphere, const HotSpot& centre, double high, bool only_in_sphere) {
  HotSpot hottest = centre;
  for (int i = 0; i < 27; ++i) {
    const std::optional<Index> voxel = sphere.neighbour(centre.voxel, {i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1});
    if (!voxel || (only_in_sphere && !sphere.holds(*voxel))) continue;
    const double value = sphere.value(*voxel);
    if (value > hottest.value && value <= high) hottest = {value, *voxel};
  }
  return hottest;
}

HotSpot climb(const Sphere& sphere, HotSpot spot, double high) {
  for (;;) {
    const HotSpot next = hottest_around(sphere, spot, high, true);
    if (next.voxel == spot.voxel) return spot;
    spot = next;
  }
}

// A priority flood from `start`, hottest voxel first. `level` is the lowest value on the best path to the voxel at
// hand, so that voxel's own growth would hold `start` exactly if `level` reaches its share.
HotSpot lesion_maximum(const Sphere& sphere, const HotSpot& start, double share, double high,
                       const std::stop_token& stop) {
  std::vector<std::uint8_t> bytes(sphere.box().extent.voxel_count());
  const BoxBytes seen{sphere.box(), bytes.data()};
  std::priority_queue<HotSpot> front;
  front.push(start);
  *seen.at(start.voxel) = 1;
  HotSpot maximum = start;
  double level = start.value;
  while (!front.empty() && std::min(level, front.top().value) >= share * maximum.value) {
    check_not_stopped(stop);
    const HotSpot spot = front.top();
    front.pop();
    level = std::min(level, spot.value);
    if (spot.value > maximum.value && level >= share * spot.value &&
        hottest_around(sphere, spot, high, false).voxel == spot.voxel)
      maximum = spot;
    for (const Index step : face_steps) {
      const std::optional<Index> voxel = sphere.neighbour(spot.voxel, step);
      if (!voxel || std::exchange(*seen.at(*voxel), 1) != 0 || !sphere.holds(*voxel)) continue;
      const double value = sphere.value(*voxel);
      if (value >= share * maximum.value && value <= high) front.push({value, *voxel});
    }
  }
  return maximum;
}

class FloodFill {
 public:
  FloodFill(const Sphere& sphere, double low, double high, const std::stop_token& stop)
      : sphere_(sphere), stop_(stop), bytes_(sphere.box().extent.voxel_count()), states_{sphere.box(), bytes_.data()} {
    const Box& box = sphere.box();
    std::vector<double> values(box.extent.width);
    for (int z = box.first.z; z < states_.end_z(); ++z) {
      check_not_stopped(stop);
      for (int y = box.first.y; y < states_.end_y(); ++y) {
        const auto [first, end] = sphere.columns(y, z);
        sphere.read({box.first.x, y, z}, values);
        std::ranges::transform(values, states_.at({box.first.x, y, z}), [=](double value) {
          return (value >= low ? beyond : closed) & (value <= high ? beyond : closed);
        });
        std::uint8_t* inside = states_.at({first, y, z});
        std::transform(inside, inside + (end - first), inside, [](std::uint8_t state) { return state & open; });
      }
    }
  }

  /// Calls `take(first, count)` for each run of voxels that joins `seed`.
  template <class Take>
  void run(Index seed, const Take& take) {
    for (seeds_ = {seed}; !seeds_.empty();) {
      check_not_stopped(stop_);
      Index first = seeds_.back();
      seeds_.pop_back();
      if (*states_.at(first) != open) continue;
      while (first.x > states_.box.first.x && states_.at(first)[-1] == open) --first.x;
      std::uint8_t* row = states_.at(first);
      const auto is_open = [](std::uint8_t state) { return state == open; };
      const int count = static_cast<int>(std::find_if_not(row, row + (states_.end_x() - first.x), is_open) - row);
      std::fill_n(row, count, closed);
      take(first, count);
      look_at({first.x - 1, first.y, first.z}, 1);
      look_at({first.x + count, first.y, first.z}, 1);
      for (const Index face : std::span(face_steps).subspan(2)) {
        if (const std::optional<Index> step = sphere_.step_from(first.z, face))
          look_at({first.x + step->x, first.y + step->y, first.z + step->z}, count);
      }
    }
  }

  /// Whether a voxel just outside the sphere would have joined.
  [[nodiscard]] bool is_cut_short() const { return is_cut_short_; }

 private:
  // A voxel in the range is `open` within the sphere, and `beyond` outside it.
  static constexpr std::uint8_t closed = 0;
  static constexpr std::uint8_t open = 1;
  static constexpr std::uint8_t beyond = 3;

  // Queues each open run among `count` voxels of a row.
  void look_at(Index first, int count) {
    const int end = std::min(first.x + count, states_.end_x());
    first.x = std::max(first.x, states_.box.first.x);
    if (!states_.contains(first)) return;
    const std::uint8_t* row = states_.at(first);
    std::uint8_t before = closed;
    for (int i = 0; i < end - first.x; ++i) {
      if (row[i] == before) continue;
      before = row[i];
      if (before == open) seeds_.push_back({first.x + i, first.y, first.z});
      if (before == beyond) is_cut_short_ = true;
    }
  }

  const Sphere& sphere_;
  const std::stop_token& stop_;
  std::vector<std::uint8_t> bytes_;
  BoxBytes states_;
  std::vector<Index> seeds_;
  bool is_cut_short_ = false;
};

}  // namespace

GrowthReport grow(const Snapshot& scan, const Growth& growth, const BoxBytes& region, const std::stop_token& stop) {
  const std::optional<double>& share = growth.share_of_maximum;
  GrowthReport report{.threshold = share ? std::nullopt : growth.low};
  const auto nothing_because = [&](const std::string& cause) {
    report.warnings.push_back("nothing grew, as " + cause);
    return report;
  };
  const std::optional<Index> seed = scan.placement().voxel_at(growth.seed_mm);
  if (!seed) return nothing_because("the seed lies outside the scan");
  const Sphere sphere(scan, growth);
  if (!sphere.holds(*seed)) return nothing_because("the sphere is smaller than a voxel; use a larger radius");
  HotSpot start{sphere.value(*seed), *seed};
  if (!std::isfinite(start.value)) return nothing_because("the scan has no value at the seed");
  const double high = std::min(growth.high.value_or(largest_value), largest_value);
  if (start.value > high) return nothing_because(text("the seed's value of ", start.value, " is above ", high));
  if (share) {
    start = climb(sphere, start, high);
    if (start.value <= 0)
      return nothing_because(text("the maximum at the seed is ", start.value, ", and a share needs one above 0"));
    start = lesion_maximum(sphere, start, *share, high, stop);
    report.threshold = *share * start.value;
  }
  const double low = std::max(report.threshold.value_or(-largest_value), -largest_value);
  if (start.value < low) return nothing_because(text("the seed's value of ", start.value, " is below ", low));

  FloodFill fill(sphere, low, high, stop);
  double hottest = start.value;
  std::vector<double> row(sphere.box().extent.width);
  fill.run(start.voxel, [&](Index first, int count) {
    std::fill_n(region.at(first), count, std::uint8_t{1});
    if (!share) return;
    const std::span<double> values = std::span(row).first(count);
    sphere.read(first, values);
    hottest = std::max(hottest, std::ranges::max(values));
  });
  if (fill.is_cut_short() && (report.threshold || growth.high))
    report.warnings.emplace_back("the sphere cut the growth short; use a larger radius or a stricter threshold");
  if (hottest > start.value) {
    report.warnings.push_back(text("the growth reached values up to ", hottest, ", above the lesion's maximum of ",
                                   start.value, "; erase that part, or start from it if it belongs"));
  }
  return report;
}

}  // namespace lamina::detail
