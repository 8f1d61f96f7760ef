#include "description.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numbers>

#include "lamina/detail/directions.hpp"
#include "lamina/detail/printable.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/error.hpp"
#include "spline.hpp"
#include "tree.hpp"

namespace lamina::phantom {
namespace {

using detail::rotated;
using Json = nlohmann::json;

constexpr int format_version = 1;
constexpr int max_depth = 16;
constexpr double largest_number = 10'000;
constexpr int max_count = 1000;
constexpr std::size_t max_copied_capsules = 20'000;

template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw InvalidArgument(detail::printable(detail::text("phantom description: ", parts...)));
}

bool check_limits(int depth, Json::parse_event_t /*event*/, const Json& json) {
  if (depth > max_depth) fail("it is nested more than ", max_depth, " deep");
  if (json.is_number() && std::abs(json.get<double>()) > largest_number)
    fail(json.dump(), " is past the limit of ", largest_number);
  return true;
}

int to_int(const Json& json, const char* key, int least, int most) {
  const int number = json.at(key);
  if (number < least || number > most) fail("\"", key, "\" must be from ", least, " to ", most, ", not ", number);
  return number;
}

Vec3 to_vec3(const Json& json) { return {json.at(0), json.at(1), json.at(2)}; }
Knot to_knot(const Json& json) { return {to_vec3(json), json.at(3)}; }

Path to_path(const Json& json) {
  Path path;
  for (const Json& knot : json) path.push_back(to_knot(knot));
  const bool too_thin = std::any_of(path.begin(), path.end(), [](const Knot& knot) { return knot.radius <= 0; });
  if (path.size() < 2 || too_thin) fail(json.dump(), " needs two or more knots, with radii above 0");
  return path;
}

// Calls `body` with "count" even steps from 0 to 1.
template <class Body>
void for_each_step(const Json& json, const Body& body) {
  const int count = to_int(json, "count", 2, max_count);
  for (int i = 0; i < count; ++i) body(i / (count - 1.0));
}

Axes to_axes(const Json& json, const char* lengths_key) {
  const Vec3 lengths = json.contains(lengths_key) ? to_vec3(json[lengths_key]) : Vec3{1, 1, 1};
  const Vec3 turn = json.contains("turn_deg") ? to_vec3(json["turn_deg"]) * (std::numbers::pi / 180) : Vec3{};
  Axes axes{Vec3{lengths.x, 0, 0}, Vec3{0, lengths.y, 0}, Vec3{0, 0, lengths.z}};
  for (Vec3& axis : axes)
    axis = rotated(rotated(rotated(axis, {1, 0, 0}, turn.x), {0, 1, 0}, turn.y), {0, 0, 1}, turn.z);
  return axes;
}

// `turn` is a rotation or a reflection; `place` gives the new origin, and the scale as its radius.
template <class Turn>
Shape transformed(Shape shape, const Turn& turn, const Knot& place) {
  for (Capsule& capsule : shape) {
    for (Knot* knot : {&capsule.from, &capsule.to}) {
      *knot = {place.at + turn(knot->at) * place.radius, knot->radius * place.radius};
    }
    for (Vec3& axis : capsule.axes) axis = turn(axis);
  }
  return shape;
}

std::vector<Shape> to_shapes(const Json& list, std::span<const BodyPart> earlier);

std::vector<Shape> to_copies(const Json& json, std::span<const BodyPart> earlier) {
  const Path path = to_path(json["along"]);
  const std::vector<Shape> originals = to_shapes(json.at("shapes"), earlier);
  std::vector<Shape> copies;
  std::size_t capsules = 0;
  for_each_step(json, [&](double t) {
    for (const Shape& original : originals) capsules += original.size();
    if (capsules > max_copied_capsules) fail("\"along\" makes more than ", max_copied_capsules, " capsules");
    const Vec3 heading = spline_at(path, t + 0.01).at - spline_at(path, t - 0.01).at;
    const double lean = -std::atan(heading.y / heading.z);
    const auto turn = [lean](const Vec3& v) { return rotated(v, {1, 0, 0}, lean); };
    for (const Shape& original : originals) copies.push_back(transformed(original, turn, spline_at(path, t)));
  });
  return copies;
}

std::vector<Shape> to_tubes(const Json& json) {
  std::vector<Path> paths;
  for (const Json& path : json["tubes"]) paths.push_back(to_path(path));
  const auto differs = [&](const Path& path) { return path.size() != paths.front().size(); };
  if (paths.size() < 2 || std::any_of(paths.begin(), paths.end(), differs)) {
    fail("\"tubes\" needs two or more lists with equally many knots");
  }
  std::vector<Shape> tubes;
  for_each_step(json, [&](double t) { tubes.push_back(make_tube(path_between(paths, t), to_axes(json, "stretch"))); });
  return tubes;
}

Shape to_tree(const Json& json, std::span<const BodyPart> earlier) {
  const std::string name = json.at("fills");
  const auto organ =
      std::find_if(earlier.begin(), earlier.end(), [&](const BodyPart& part) { return part.name == name; });
  if (organ == earlier.end()) fail("a tree fills \"", name, "\", but no earlier part has that name");
  if (organ->shapes.empty()) fail("a tree fills \"", name, "\", which has no shapes");
  const TreeOptions options{.root = to_knot(json["tree"]),
                            .tips = to_int(json, "tips", 1, max_count),
                            .seed = static_cast<unsigned>(to_int(json, "seed", 0, max_count))};
  return grow_tree(options, *organ, {organ + 1, earlier.end()});
}

std::vector<Shape> to_unmirrored_shapes(const Json& json, std::span<const BodyPart> earlier) {
  if (json.contains("ellipsoid")) {
    const Knot center{to_vec3(json["ellipsoid"]), 1};
    return {Shape{Capsule{center, center, to_axes(json, "radii")}}};
  }
  if (json.contains("tube")) return {make_tube(to_path(json["tube"]), to_axes(json, "stretch"))};
  if (json.contains("tubes")) return to_tubes(json);
  if (json.contains("along")) return to_copies(json, earlier);
  if (json.contains("tree")) return {to_tree(json, earlier)};
  fail(json.dump(), " is no known shape");
}

std::vector<Shape> to_shapes(const Json& list, std::span<const BodyPart> earlier) {
  const auto reflect = [](const Vec3& v) { return Vec3{-v.x, v.y, v.z}; };
  std::vector<Shape> shapes;
  for (const Json& json : list) {
    for (const Shape& shape : to_unmirrored_shapes(json, earlier)) {
      shapes.push_back(shape);
      if (json.value("mirror", false)) shapes.push_back(transformed(shape, reflect, {.radius = 1}));
    }
  }
  return shapes;
}

BodyPart to_part(const Json& json, std::span<const BodyPart> earlier) {
  BodyPart part{
      .name = json.at("name"), .blend_mm = json.at("blend_mm"), .shapes = to_shapes(json.at("shapes"), earlier)};
  for (const Json& layer : json.at("layers")) part.layers.push_back({layer.at(0), layer.at(1)});
  if (part.layers.empty() || part.blend_mm <= 0) fail("\"", part.name, "\" needs a layer, and a blend_mm above 0");
  return part;
}

Model to_model(const Json& json) {
  const int version = json.at("format_version");
  if (version != format_version) fail("its format is version ", version, ", but Lamina reads ", format_version);
  const Json& size = json.at("size");
  Model model{.grid = {{size.at(0), size.at(1), size.at(2)}, to_vec3(json.at("origin_mm")), json.at("spacing_mm")},
              .edge_mm = json.at("edge_mm"),
              .noise_hu = json.at("noise_hu")};
  for (const Json& part : json.at("parts")) model.parts.push_back(to_part(part, model.parts));
  return model;
}

}  // namespace

Model parse_description(std::string_view text) {
  try {
    return to_model(Json::parse(text, check_limits));
  } catch (const Json::exception& error) {
    fail(error.what());
  }
}

}  // namespace lamina::phantom
