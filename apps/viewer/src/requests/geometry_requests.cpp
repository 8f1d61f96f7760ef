// Handlers that find what places a series: the spline through a curve's points, and an alignment.
#include <algorithm>
#include <cmath>
#include <vector>

#include "lamina/alignment.hpp"
#include "lamina/curve.hpp"
#include "requests/handlers.hpp"

namespace lamina::viewer {

Response trace_curve(ServerContext& /*context*/, const Request& request) {
  const std::vector<Vec3> points_mm = request.fields.points("points_mm");
  const Curve curve(points_mm);
  const int steps = std::clamp(32 * static_cast<int>(points_mm.size()), 256, 16'384);
  Json path_mm = Json::array();
  for (int i = 0; i <= steps; ++i) path_mm.push_back(curve.at(curve.length_mm() * i / steps).point_mm);
  return {{{"length_mm", curve.length_mm()}, {"path_mm", path_mm}}};
}

// A transform that `moving` already has is where the search begins, and the result takes its place.
Response align_series(ServerContext& context, const Request& request) {
  detail::SeriesChoice fixed = detail::read_choice(request.fields.object("fixed"));
  const detail::SeriesChoice moving = detail::read_choice(request.fields.object("moving"));
  fixed.curve.reset();
  const Stack fixed_stack = context.library.load(fixed, request);
  const Stack moving_stack = context.library.load({moving.id, moving.frame, moving.suv}, request);
  const auto [transform, warnings] = align(fixed_stack, moving_stack,
                                           {.start = moving.transform,
                                            .threads = context.library.threads(),
                                            .stop = request.stop,
                                            .progress = request.report});
  return {{{"transform", {{"rotation", transform.rotation}, {"translation_mm", transform.translation_mm}}},
           {"warnings", warnings}}};
}

}  // namespace lamina::viewer
