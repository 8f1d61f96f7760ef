// The spline through a curve's points, sampled into stations with rotation-minimising frames.
#include "lamina/curve.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <vector>

#include "coordinates.hpp"
#include "lamina/detail/text.hpp"

namespace lamina {
namespace {

using Station = Curve::Station;

constexpr int stations_per_segment = 32;
constexpr double same_point_mm = 1e-9;
constexpr double degrees_per_radian = 180 / std::numbers::pi;

// A cubic Hermite segment from the origin to `chord`, for t from 0 to 1.
struct HermiteSegment {
  Vec3 chord;
  Vec3 first_velocity;
  Vec3 last_velocity;

  [[nodiscard]] Vec3 offset(double t) const {
    return chord * (t * t * (3 - 2 * t)) + first_velocity * (t * (1 - t) * (1 - t)) + last_velocity * (t * t * (t - 1));
  }
  [[nodiscard]] Vec3 velocity(double t) const {
    return chord * (6 * t * (1 - t)) + first_velocity * ((1 - t) * (1 - 3 * t)) + last_velocity * (t * (3 * t - 2));
  }
  // A curve that turns straight back stops for a moment, and has no direction of its own there.
  [[nodiscard]] Vec3 tangent(double t) const {
    const Vec3 own = velocity(t);
    return normalized(length(own) > 1e-9 * length(chord) ? own : chord);
  }
  // By two-point Gauss-Legendre quadrature.
  [[nodiscard]] double arc_length(double from, double to) const {
    const double middle = (from + to) / 2;
    const double half = (to - from) / 2;
    const double node = half * std::numbers::inv_sqrt3;
    return half * (length(velocity(middle - node)) + length(velocity(middle + node)));
  }
};

std::vector<Vec3> distinct_points(const std::vector<Vec3>& points_mm) {
  if (points_mm.size() > max_curve_points) {
    throw Unsupported(detail::text("a curve of ", points_mm.size(), " points is past the limit of ", max_curve_points,
                                   "; use fewer"));
  }
  std::vector<Vec3> points;
  for (const Vec3& point : points_mm) {
    detail::check_point_mm(point, "a curve's point");
    if (points.empty() || length(point - points.back()) > same_point_mm) points.push_back(point);
  }
  if (points.size() < 2) throw InvalidArgument("a curve needs at least two different points");
  return points;
}

// Knots lie the square root of a chord apart, which rules out loops and cusps within a segment (Yuksel, Schaefer and
// Keyser, "Parameterization and applications of Catmull-Rom curves", 2011).
std::vector<HermiteSegment> centripetal_segments(const std::vector<Vec3>& points) {
  std::vector<HermiteSegment> segments;
  for (std::size_t i = 1; i < points.size(); ++i) {
    const Vec3 chord = points[i] - points[i - 1];
    segments.push_back({chord, chord, chord});
  }
  if (segments.size() == 1) return segments;
  for (std::size_t i = 1; i < segments.size(); ++i) {
    HermiteSegment& before = segments[i - 1];
    HermiteSegment& after = segments[i];
    const double a = std::sqrt(length(before.chord));
    const double b = std::sqrt(length(after.chord));
    const Vec3 velocity = (before.chord * (b / a) + after.chord * (a / b)) / (a + b);
    before.last_velocity = velocity * a;
    after.first_velocity = velocity * b;
  }
  // The end segments are parabolas, so they keep bending. A mirrored end point would flatten and shorten them.
  segments.front().first_velocity = 2 * segments.front().chord - segments.front().last_velocity;
  segments.back().last_velocity = 2 * segments.back().chord - segments.back().first_velocity;
  return segments;
}

// `right` need only be roughly perpendicular to the tangent.
Station station_with(const Vec3& point_mm, const Vec3& tangent, const Vec3& right) {
  const Vec3 down = normalized(cross(right, tangent));
  return {point_mm, tangent, cross(tangent, down), down};
}

Vec3 reflected(const Vec3& v, const Vec3& normal) {
  const double square = dot(normal, normal);
  return square > 1e-28 ? v - normal * (2 * dot(v, normal) / square) : v;
}

// The double reflection method of Wang, Juettler, Zheng and Liu, "Computation of rotation minimizing frames", 2008.
Station transported(const Station& from, const Vec3& step_mm, const Vec3& tangent) {
  const Vec3 right = reflected(reflected(from.right, step_mm), tangent - reflected(from.tangent, step_mm));
  return station_with(from.point_mm + step_mm, tangent, right);
}

// The normal of the plane that the points lie close to. A nearly straight curve has none, as its plane would jump with
// each small correction of a point.
std::optional<Vec3> plane_of_bend(const std::vector<Vec3>& points) {
  constexpr double small_share = 0.15;
  const auto farthest = [&](const auto& distance) {
    return std::ranges::max(points, {}, [&](const Vec3& point) { return distance(point - points.front()); }) -
           points.front();
  };
  const Vec3 span = farthest([](const Vec3& offset) { return length(offset); });
  const Vec3 along = normalized(span);
  const Vec3 bend = cross(along, farthest([&](const Vec3& offset) { return length(cross(along, offset)); }));
  if (length(bend) < small_share * length(span)) return std::nullopt;
  const Vec3 normal = normalized(bend);
  const auto height = [&](const Vec3& offset) { return std::abs(dot(offset, normal)); };
  return height(farthest(height)) < small_share * length(bend) ? std::optional(normal) : std::nullopt;
}

// The one turn of all stations that gives the pictures their usual way up; see `Curve::Station`.
double upright_angle_deg(const std::vector<Station>& stations, const std::vector<double>& distances_mm,
                         const std::optional<Vec3>& plane_normal) {
  Vec3 rights;
  Vec3 downs;
  double along_body_mm = 0;
  for (std::size_t i = 1; i < stations.size(); ++i) {
    const double step_mm = distances_mm[i] - distances_mm[i - 1];
    rights = rights + stations[i].right * step_mm;
    downs = downs + stations[i].down * step_mm;
    along_body_mm += stations[i].tangent.z * stations[i].tangent.z * step_mm;
  }
  const auto angle_towards = [&](const Vec3& down) {
    return std::atan2(-dot(rights, down), dot(downs, down)) * degrees_per_radian;
  };
  const double angle = angle_towards(along_body_mm > distances_mm.back() / 2 ? Vec3{0, 1, 0} : Vec3{0, 0, -1});
  return plane_normal ? angle - std::remainder(angle - angle_towards(*plane_normal), 90) : angle;
}

}  // namespace

Station Station::turned(double angle_deg) const {
  const double angle = std::remainder(angle_deg, 360) / degrees_per_radian;
  const double cosine = std::cos(angle);
  const double sine = std::sin(angle);
  return {point_mm, tangent, right * cosine + down * sine, down * cosine - right * sine};
}

Curve::Curve(const std::vector<Vec3>& points_mm) {
  const std::vector<Vec3> points = distinct_points(points_mm);
  const std::vector<HermiteSegment> segments = centripetal_segments(points);
  const Vec3 tangent = segments.front().tangent(0);
  stations_.push_back(station_with(points.front(), tangent, std::abs(tangent.x) < 0.7 ? Vec3{1, 0, 0} : Vec3{0, 1, 0}));
  distances_mm_.push_back(0);
  for (std::size_t i = 0; i < segments.size(); ++i) {
    const HermiteSegment& segment = segments[i];
    for (int step = 0; step < stations_per_segment; ++step) {
      const double from = static_cast<double>(step) / stations_per_segment;
      const double to = from + 1.0 / stations_per_segment;
      stations_.push_back(
          transported(stations_.back(), segment.offset(to) - segment.offset(from), segment.tangent(to)));
      distances_mm_.push_back(distances_mm_.back() + segment.arc_length(from, to));
    }
    stations_.back().point_mm = points[i + 1];
  }
  const double angle_deg = upright_angle_deg(stations_, distances_mm_, plane_of_bend(points));
  for (Station& station : stations_) station = station.turned(angle_deg);
}

double Curve::length_mm() const { return distances_mm_.back(); }

Station Curve::at(double distance_mm) const {
  if (std::isnan(distance_mm)) throw InvalidArgument("the distance along a curve is NaN; give millimetres");
  if (distance_mm <= 0) return stations_.front();
  if (distance_mm >= length_mm()) return stations_.back();
  const auto next = std::ranges::upper_bound(distances_mm_, distance_mm) - distances_mm_.begin();
  const Station& from = stations_[next - 1];
  const Station& to = stations_[next];
  const double step_mm = distances_mm_[next] - distances_mm_[next - 1];
  const double t = (distance_mm - distances_mm_[next - 1]) / step_mm;
  const HermiteSegment between{to.point_mm - from.point_mm, from.tangent * step_mm, to.tangent * step_mm};
  const Vec3 tangent = from.tangent * (1 - t) + to.tangent * t;
  return transported(from, between.offset(t), length(tangent) > 1e-6 ? normalized(tangent) : from.tangent);
}

}  // namespace lamina
