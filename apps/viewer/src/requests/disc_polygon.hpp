#pragma once

#include <array>
#include <utility>

namespace lamina::viewer {

/// A linear function on the plane of the unit disc: `at_center + per_u * u + per_v * v`.
struct DiscCoordinate {
  double at_center = 0;
  double per_u = 0;
  double per_v = 0;
};

/// A convex polygon in the plane of the unit disc, made by clipping the square around that disc up to three times.
class DiscPolygon {
 public:
  [[nodiscard]] static DiscPolygon around_disc();

  /// The part in which the coordinate is at least `low`, and below `high`. It may be empty.
  [[nodiscard]] DiscPolygon within(const DiscCoordinate& coordinate, double low, double high) const;
  /// The coordinate's least and greatest value; infinity and minus infinity for an empty polygon.
  [[nodiscard]] std::pair<double, double> range_of(const DiscCoordinate& coordinate) const;
  /// The exact area that it shares with the disc.
  [[nodiscard]] double area_in_disc() const;

 private:
  struct Corner {
    double u = 0;
    double v = 0;
  };

  [[nodiscard]] DiscPolygon where_positive(const DiscCoordinate& coordinate) const;
  [[nodiscard]] static double wedge_in_disc(Corner from, Corner to);
  void add(Corner corner);

  /// Counter-clockwise. Each of six half-planes adds one at most.
  std::array<Corner, 12> corners_;
  int count_ = 0;
};

}  // namespace lamina::viewer
