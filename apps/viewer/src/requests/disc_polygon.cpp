#include "requests/disc_polygon.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace lamina::viewer {

DiscPolygon DiscPolygon::around_disc() {
  DiscPolygon square;
  for (const Corner corner : {Corner{-1, -1}, Corner{1, -1}, Corner{1, 1}, Corner{-1, 1}}) square.add(corner);
  return square;
}

void DiscPolygon::add(Corner corner) {
  // Rounding may make a sliver look as if it were not convex.
  if (count_ < std::ssize(corners_)) corners_[count_++] = corner;
}

// Sutherland and Hodgman's clipping.
DiscPolygon DiscPolygon::where_positive(const DiscCoordinate& coordinate) const {
  const auto value_at = [&](Corner c) {
    return coordinate.at_center + coordinate.per_u * c.u + coordinate.per_v * c.v;
  };
  DiscPolygon kept;
  for (int i = 0; i < count_; ++i) {
    const Corner from = corners_[i];
    const Corner to = corners_[i + 1 < count_ ? i + 1 : 0];
    const double here = value_at(from);
    const double there = value_at(to);
    if (here > 0) kept.add(from);
    if ((here > 0) == (there > 0)) continue;
    const double share = here / (here - there);
    kept.add({from.u + share * (to.u - from.u), from.v + share * (to.v - from.v)});
  }
  return kept;
}

DiscPolygon DiscPolygon::within(const DiscCoordinate& coordinate, double low, double high) const {
  const auto [at_center, per_u, per_v] = coordinate;
  if (per_u == 0 && per_v == 0) return at_center >= low && at_center < high ? *this : DiscPolygon();
  return where_positive({at_center - low, per_u, per_v}).where_positive({high - at_center, -per_u, -per_v});
}

std::pair<double, double> DiscPolygon::range_of(const DiscCoordinate& coordinate) const {
  std::pair<double, double> range{INFINITY, -INFINITY};
  for (int i = 0; i < count_; ++i) {
    const double value = coordinate.at_center + coordinate.per_u * corners_[i].u + coordinate.per_v * corners_[i].v;
    range = {std::min(range.first, value), std::max(range.second, value)};
  }
  return range;
}

// The signed area that the disc shares with the triangle between its centre and an edge: a triangle where the edge is
// inside the disc, and a sector where it is outside.
double DiscPolygon::wedge_in_disc(Corner from, Corner to) {
  const auto cross = [](Corner p, Corner q) { return p.u * q.v - p.v * q.u; };
  const auto dot = [](Corner p, Corner q) { return p.u * q.u + p.v * q.v; };
  const auto sector = [&](Corner p, Corner q) { return std::atan2(cross(p, q), dot(p, q)) / 2; };
  if (dot(from, from) <= 1 && dot(to, to) <= 1) return cross(from, to) / 2;
  const Corner edge{to.u - from.u, to.v - from.v};
  const double half_b = dot(from, edge);
  const double discriminant = half_b * half_b - dot(edge, edge) * (dot(from, from) - 1);
  if (discriminant <= 0) return sector(from, to);
  const auto crossing = [&](double side) {
    const double share = std::clamp((-half_b + side * std::sqrt(discriminant)) / dot(edge, edge), 0.0, 1.0);
    return Corner{from.u + share * edge.u, from.v + share * edge.v};
  };
  const Corner entry = crossing(-1);
  const Corner leaving = crossing(1);
  // An end that is inside has no sector, and near the centre its angle would be noise.
  return (dot(from, from) > 1 ? sector(from, entry) : 0) + cross(entry, leaving) / 2 +
         (dot(to, to) > 1 ? sector(leaving, to) : 0);
}

double DiscPolygon::area_in_disc() const {
  double area = 0;
  for (int i = 0; i < count_; ++i) area += wedge_in_disc(corners_[i], corners_[i + 1 < count_ ? i + 1 : 0]);
  return area;
}

}  // namespace lamina::viewer
