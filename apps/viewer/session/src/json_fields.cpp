#include "lamina/detail/json_fields.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>

#include "lamina/detail/text.hpp"
#include "lamina/error.hpp"

namespace lamina::detail {
namespace {

bool is_within_depth(const nlohmann::json& value, int depth) {
  if (!value.is_structured()) return true;
  return depth > 0 &&
         std::all_of(value.begin(), value.end(), [&](const auto& item) { return is_within_depth(item, depth - 1); });
}

}  // namespace

nlohmann::json parse_json(std::string_view json, std::string_view noun) {
  constexpr int max_depth = 32;
  nlohmann::json value = nlohmann::json::parse(json, nullptr, false, true);
  if (value.is_discarded()) throw InvalidArgument(text("the ", noun, " is not valid JSON; it may be cut short"));
  if (!is_within_depth(value, max_depth))
    throw InvalidArgument(text("the ", noun, " is nested more than ", max_depth, " deep"));
  return value;
}

void JsonFields::throw_expected(const char* key, std::string_view expected) const {
  throw InvalidArgument(text(path_, key, " must be ", expected));
}

const nlohmann::json& JsonFields::member(const char* key) const {
  static const nlohmann::json missing;
  const auto found = object_->find(key);
  return found != object_->end() ? *found : missing;
}

bool JsonFields::has(const char* key) const { return !member(key).is_null(); }

bool JsonFields::flag(const char* key) const {
  if (has(key) && !member(key).is_boolean()) throw_expected(key, "true or false");
  return has(key) && member(key).get<bool>();
}

double JsonFields::number(const char* key) const {
  if (!member(key).is_number()) throw_expected(key, "a number");
  return member(key).get<double>();
}

std::optional<double> JsonFields::number_or_null(const char* key) const {
  return has(key) ? std::optional(number(key)) : std::nullopt;
}

std::vector<double> JsonFields::numbers(const char* key, std::size_t max) const {
  const nlohmann::json& list = member(key);
  if (!list.is_array() || list.size() > max ||
      !std::all_of(list.begin(), list.end(), std::mem_fn(&nlohmann::json::is_number)))
    throw_expected(key, text("a list of at most ", max, " numbers"));
  return list.get<std::vector<double>>();
}

int JsonFields::integer(const char* key, int min, int max) const {
  const double value = member(key).is_number() ? number(key) : NAN;
  if (!(value >= min && value <= max && value == std::floor(value)))
    throw_expected(key, text("a whole number from ", min, " to ", max));
  return static_cast<int>(value);
}

const std::string& JsonFields::string(const char* key) const {
  if (!member(key).is_string()) throw_expected(key, "a string");
  return member(key).get_ref<const std::string&>();
}

Vec3 JsonFields::as_point(const nlohmann::json& value, const char* key) const {
  const auto is_coordinate = [](const nlohmann::json& item) {
    return item.is_number() && std::abs(item.get<double>()) < 1e15;
  };
  if (!value.is_array() || value.size() != 3 || !std::all_of(value.begin(), value.end(), is_coordinate))
    throw_expected(key, "made of [x, y, z]");
  return {value[0].get<double>(), value[1].get<double>(), value[2].get<double>()};
}

Vec3 JsonFields::point(const char* key) const { return as_point(member(key), key); }

std::optional<Vec3> JsonFields::point_or_null(const char* key) const {
  return has(key) ? std::optional(point(key)) : std::nullopt;
}

std::vector<Vec3> JsonFields::points(const char* key) const {
  if (!member(key).is_array()) throw_expected(key, "a list of points");
  std::vector<Vec3> list;
  for (const nlohmann::json& item : member(key)) list.push_back(as_point(item, key));
  return list;
}

JsonFields JsonFields::object(const char* key) const {
  if (!member(key).is_object()) throw_expected(key, "an object");
  return JsonFields(member(key), text(path_, key, "."));
}

std::vector<JsonFields> JsonFields::objects(const char* key, std::size_t max) const {
  if (has(key) && (!member(key).is_array() || member(key).size() > max))
    throw_expected(key, text("a list of at most ", max));
  std::vector<JsonFields> list;
  for (const nlohmann::json& item : member(key)) list.emplace_back(item, text(path_, key, "[", list.size(), "]."));
  return list;
}

std::string JsonFields::dump() const { return object_->dump(); }

}  // namespace lamina::detail
