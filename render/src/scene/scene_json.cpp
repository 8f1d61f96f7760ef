// Reads and writes scenes as JSON.
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>

#include "lamina/detail/text.hpp"
#include "lamina/error.hpp"
#include "scene/scene_fields.hpp"

namespace lamina {
namespace {

using detail::fields;
using detail::quoted_text;
using detail::text;
using Json = nlohmann::ordered_json;

constexpr int format_version = 2;
constexpr std::array version_2_keys{
    "/channel", "/transform", "/volumes",           "/xray_pose",      "/outline_width_px",
    "/lights",  "/shadows",   "/cinematic/denoise", "/cinematic/dome", "/transfer_function/subject"};

struct Writer {
  static Json write(double number) { return number; }
  static Json write(int number) { return number; }
  static Json write(ColorMap map) { return to_string(map); }
  static Json write(bool flag) { return flag; }
  static Json write(LightAnchor anchor) { return to_string(anchor); }
  static Json write(TransferSubject subject) { return to_string(subject); }
  static Json write(Mode mode) { return to_string(mode); }
  static Json write(Projection projection) { return to_string(projection); }
  static Json write(Size size) { return {size.width, size.height}; }
  static Json write(Vec3 v) { return {v.x, v.y, v.z}; }
  static Json write(std::array<Vec3, 3> rows) { return {write(rows[0]), write(rows[1]), write(rows[2])}; }
  static Json write(Color color) { return {color.r, color.g, color.b}; }
  static Json write(OpacityPoint point) { return {point.value, point.opacity}; }
  static Json write(ColorPoint point) { return {point.value, write(point.color)}; }

  template <class T>
  static Json write(std::optional<T> value) {
    return value ? write(*value) : nullptr;
  }

  template <class Point>
  static Json write(const std::vector<Point>& points) {
    Json list = Json::array();
    for (const Point& point : points) list.push_back(write(point));
    return list;
  }

  template <class Struct>
  static Json write(Struct value) {
    Json object = Json::object();
    fields(value, [&](const char* key, const auto& field) { object[key] = write(field); });
    return object;
  }
};

// Reads from the map-based type, as finding a key in an ordered object takes linear time.
struct Reader {
  const nlohmann::json& json;
  std::string key;

  [[noreturn]] void refuse(std::string_view expected) const {
    throw InvalidArgument(text(key.empty() ? "a scene" : key, " must be ", expected));
  }

  template <class... Items>
  void read_list(std::string_view form, Items&... items) const {
    if (!json.is_array() || json.size() != sizeof...(items)) refuse(form);
    std::size_t i = 0;
    ((Reader{json[i], text(key, "[", i, "]")}.read(items), ++i), ...);
  }

  template <class Parse>
  auto parse_string(Parse parse) const {
    if (!json.is_string()) refuse("a string");
    try {
      return parse(json.get_ref<const std::string&>());
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(text(key, ": ", error.what()));
    }
  }

  void read(double& number) const {
    if (!json.is_number()) refuse("a number");
    number = json.get<double>();
  }

  void read(int& number) const {
    const double value = json.is_number() ? json.get<double>() : 0.5;
    if (value != std::floor(value) || std::abs(value) > 1e9) refuse("a whole number");
    number = static_cast<int>(value);
  }

  void read(bool& flag) const {
    if (!json.is_boolean()) refuse("true or false");
    flag = json.get<bool>();
  }

  void read(LightAnchor& anchor) const { anchor = parse_string(parse_light_anchor); }
  void read(TransferSubject& subject) const { subject = parse_string(parse_subject); }
  void read(Mode& mode) const { mode = parse_string(parse_mode); }
  void read(ColorMap& map) const { map = parse_string(parse_color_map); }
  void read(Projection& projection) const { projection = parse_string(parse_projection); }
  void read(Size& size) const { read_list("[width, height]", size.width, size.height); }
  void read(Vec3& v) const { read_list("[x, y, z]", v.x, v.y, v.z); }
  void read(std::array<Vec3, 3>& rows) const { read_list("three rows of three numbers", rows[0], rows[1], rows[2]); }
  void read(OpacityPoint& point) const { read_list("[value, opacity]", point.value, point.opacity); }
  void read(ColorPoint& point) const { read_list("[value, colour]", point.value, point.color); }

  void read(Color& color) const {
    if (json.is_string()) {
      color = parse_string(parse_color);
    } else {
      read_list("\"#RRGGBB\" or [red, green, blue]", color.r, color.g, color.b);
    }
  }

  void read(Window& window) const {
    if (!json.contains("min") && !json.contains("max")) return read<Window>(window);
    if (json.size() != 2 || !json.contains("min") || !json.contains("max")) refuse(R"({"min": number, "max": number})");
    double low = 0;
    double high = 0;
    Reader{json["min"], key + ".min"}.read(low);
    Reader{json["max"], key + ".max"}.read(high);
    if (low >= high) refuse("from a min to a greater max");
    window = {high - low, (low + high) / 2};
  }

  // These structs have no useful defaults, so a new one must have its keys.
  template <class T>
  void require_keys() const {
    const auto lacks = [&](auto... keys) { return !(json.contains(keys) && ...); };
    if (std::is_same_v<T, Window> && lacks("width", "level") && lacks("min", "max"))
      refuse(R"({"width": number, "level": number}, or {"min": number, "max": number})");
    if (std::is_same_v<T, CropBox> && lacks("low_mm", "high_mm"))
      refuse(R"({"low_mm": [x, y, z], "high_mm": [x, y, z]})");
    if (std::is_same_v<T, ClipPlane> && lacks("point_mm", "normal"))
      refuse(R"({"point_mm": [x, y, z], "normal": [x, y, z]})");
    if (std::is_same_v<T, XrayPose> && lacks("source_mm", "detector_center_mm", "column_step_mm", "row_step_mm"))
      refuse(R"(an object with "source_mm", "detector_center_mm", "column_step_mm" and "row_step_mm")");
    if (std::is_same_v<T, LabelStyle> && lacks("label")) refuse(R"(an object with a "label")");
  }

  template <class T>
  void read(std::optional<T>& value) const {
    if (json.is_null() || (key == "background" && json == "transparent")) {
      value.reset();
      return;
    }
    if (!value) require_keys<T>();
    read(value ? *value : value.emplace());
  }

  template <class Item>
  void read(std::vector<Item>& items) const {
    if (!json.is_array())
      refuse(std::is_same_v<Item, OpacityPoint> || std::is_same_v<Item, ColorPoint> ? "a list of points" : "a list");
    items.assign(json.size(), {});
    for (std::size_t i = 0; i < items.size(); ++i) {
      const Reader reader{json[i], text(key, "[", i, "]")};
      reader.require_keys<Item>();
      reader.read(items[i]);
    }
  }

  template <class Struct>
  void read(Struct& value) const {
    if (!json.is_object()) refuse("a JSON object");
    const std::string prefix = key.empty() ? "" : key + ".";
    for (const auto& item : json.items()) {
      bool found = false;
      std::string known;
      fields(value, [&](const char* name, auto& field) {
        known += text(known.empty() ? "" : ", ", name);
        if (item.key() != name) return;
        Reader{item.value(), prefix + name}.read(field);
        found = true;
      });
      if (!found) throw InvalidArgument(text("there is no key ", quoted_text(prefix + item.key()), "; use ", known));
    }
  }
};

// This is a separate pass that keeps no value, because a parser callback takes quadratic time in the objects that it
// keeps.
void refuse_repeated_keys(std::string_view json) {
  using Event = nlohmann::json::parse_event_t;
  std::vector<std::set<std::string>> keys;
  const auto watch = [&](int /*depth*/, Event event, const nlohmann::json& parsed) {
    if (event == Event::object_start) keys.emplace_back();
    if (event == Event::object_end) keys.pop_back();
    if (event == Event::key && !keys.back().insert(parsed).second) {
      throw InvalidArgument(
          text("the scene has the key ", detail::quoted_text(parsed.get<std::string>()), " twice; remove one"));
    }
    return event == Event::object_start || event == Event::array_start || event == Event::key;
  };
  std::ignore = nlohmann::json::parse(json, watch, true, true);
}

nlohmann::json parse_text(std::string_view json) {
  if (json.size() > max_scene_bytes) {
    throw Unsupported(text("the scene is longer than the limit of ", detail::bytes_text(max_scene_bytes)));
  }
  if (json.starts_with("\xFF\xFE") || json.starts_with("\xFE\xFF")) {
    throw InvalidArgument("the scene is in UTF-16; save it as UTF-8");
  }
  try {
    refuse_repeated_keys(json);
    return nlohmann::json::parse(json, nullptr, true, true);
  } catch (const nlohmann::json::exception& error) {
    // Without the library's error number in front, and its quote of the input behind.
    const std::string_view what = error.what();
    const std::string_view cause = what.substr(what.find("] ") + 2, 200);
    throw InvalidArgument(text("the scene is not valid JSON: ", cause.substr(0, cause.find("; last read"))));
  }
}

// Puts each list of numbers, and each point, on one line.
std::string lay_out(const Json& json, const std::string& indent) {
  const bool is_list_of_lists = json.is_array() && !json.empty() && json.front().is_structured();
  if (!json.is_structured()) return json.dump();
  std::string items;
  for (const auto& item : json.items()) {
    const bool own_line = json.is_object() || is_list_of_lists;
    items += text(items.empty() ? ""
                  : own_line    ? ","
                                : ", ",
                  own_line ? "\n  " + indent : "", json.is_object() ? "\"" + item.key() + "\": " : "",
                  lay_out(item.value(), indent + "  "));
  }
  if (json.is_object()) return text("{", items, "\n", indent, "}");
  return text("[", items, is_list_of_lists ? "\n" + indent : "", "]");
}

}  // namespace

std::string to_json(const Scene& scene) {
  validate(scene);
  Json json = {{"format_version", format_version}};
  json.update(Writer::write(scene));
  // A scene that needs nothing of version 2 is written as version 1, which every release reads.
  static const Json defaults = Writer::write(Scene{});
  const auto is_default = [&](const char* key) {
    return json.at(Json::json_pointer(key)) == defaults.at(Json::json_pointer(key));
  };
  if (scene.mode != Mode::xray && std::ranges::all_of(version_2_keys, is_default)) {
    json["format_version"] = 1;
    for (const char* key : version_2_keys) {
      const Json::json_pointer path(key);
      json.at(path.parent_pointer()).erase(path.back());
    }
  }
  if (!scene.background) json["background"] = "transparent";
  return lay_out(json, "") + "\n";
}

Scene scene_from_json(std::string_view json, const Scene& base) {
  nlohmann::json object = parse_text(json);
  if (object.contains("format_version")) {
    int version = 0;
    const Reader reader{object["format_version"], "format_version"};
    reader.read(version);
    if (version < 1) reader.refuse("1 or more");
    if (version > format_version) {
      throw Unsupported(text("the scene has format_version ", version, ", and this Lamina reads up to ", format_version,
                             "; use a later release"));
    }
    object.erase("format_version");
  }
  Scene scene = base;
  Reader{object, ""}.read(scene);
  validate(scene);
  if (object.contains("inverted") && !object.contains("background")) match_inverted_background(scene);
  return scene;
}

}  // namespace lamina
