#include "statistics/nearest_points.hpp"

#include <algorithm>
#include <array>

namespace lamina::detail {
namespace {

constexpr std::array point_axes{&Vec3::x, &Vec3::y, &Vec3::z};

// Node 1 has all points. The children of node n are 2n and 2n + 1, and have the first and the second half of its
// points.
class KdTree {
 public:
  explicit KdTree(std::vector<Vec3> points) : points_(std::move(points)), nearest_(points_.front()) {
    build(1, points_);
  }

  [[nodiscard]] double distance_from(const Vec3& query) {
    // The last answer is a good first guess, which rules most nodes out.
    least_squared_ = dot(query - nearest_, query - nearest_);
    search(1, points_, query);
    return std::sqrt(least_squared_);
  }

 private:
  static constexpr std::size_t leaf_points = 16;

  struct Bounds {
    Vec3 low;
    Vec3 high;
  };

  void build(std::size_t node, std::span<Vec3> points) {
    Bounds box{points.front(), points.front()};
    for (const Vec3& point : points) {
      box.low = {std::min(box.low.x, point.x), std::min(box.low.y, point.y), std::min(box.low.z, point.z)};
      box.high = {std::max(box.high.x, point.x), std::max(box.high.y, point.y), std::max(box.high.z, point.z)};
    }
    boxes_.resize(std::max(boxes_.size(), node + 1));
    boxes_[node] = box;
    if (points.size() <= leaf_points) return;
    const auto longest = std::ranges::max(point_axes, {}, [&](auto axis) { return box.high.*axis - box.low.*axis; });
    const std::size_t half = points.size() / 2;
    std::ranges::nth_element(points, points.subspan(half).begin(), {}, longest);
    build(2 * node, points.first(half));
    build(2 * node + 1, points.subspan(half));
  }

  [[nodiscard]] double squared_distance(std::size_t node, const Vec3& query) const {
    const auto& [low, high] = boxes_[node];
    const Vec3 gap = query - Vec3{std::clamp(query.x, low.x, high.x), std::clamp(query.y, low.y, high.y),
                                  std::clamp(query.z, low.z, high.z)};
    return dot(gap, gap);
  }

  void search(std::size_t node, std::span<const Vec3> points, const Vec3& query) {
    if (points.size() <= leaf_points) {
      for (const Vec3& point : points) {
        const double squared = dot(query - point, query - point);
        if (squared >= least_squared_) continue;
        least_squared_ = squared;
        nearest_ = point;
      }
      return;
    }
    const std::array halves{points.first(points.size() / 2), points.subspan(points.size() / 2)};
    const std::array distances{squared_distance(2 * node, query), squared_distance(2 * node + 1, query)};
    const std::size_t nearer = distances[1] < distances[0] ? 1 : 0;
    for (const std::size_t side : {nearer, 1 - nearer}) {
      if (distances[side] < least_squared_) search(2 * node + side, halves[side], query);
    }
  }

  std::vector<Vec3> points_;
  std::vector<Bounds> boxes_;
  Vec3 nearest_;
  double least_squared_ = 0;
};

}  // namespace

std::vector<double> nearest_distances(std::span<const Vec3> queries, std::vector<Vec3> points) {
  KdTree tree(std::move(points));
  std::vector<double> distances;
  distances.reserve(queries.size());
  for (const Vec3& query : queries) distances.push_back(tree.distance_from(query));
  return distances;
}

}  // namespace lamina::detail
