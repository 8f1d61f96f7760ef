#include "zarr/json_node.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "read_errors.hpp"
#include "strings.hpp"

namespace lamina::detail {

JsonNode JsonNode::parse(std::string_view json, const std::string& file) {
  const std::string name = printable(file);
  if (json.starts_with("\xFF\xFE") || json.starts_with("\xFE\xFF"))
    throw FileError(text("has a ", name, " in UTF-16; save it as UTF-8"));
  try {
    JsonNode node(std::make_shared<const nlohmann::json>(nlohmann::json::parse(json)), name, "");
    if (!node.is_object()) throw_damaged("has a ", name, " that is no JSON object");
    return node;
  } catch (const nlohmann::json::parse_error& error) {
    throw_damaged("has a ", name, " that is not valid JSON at byte ", error.byte);
  } catch (const nlohmann::json::out_of_range&) {
    throw_damaged("has a ", name, " with a number that is too large");
  }
}

JsonNode JsonNode::operator[](const char* key) const {
  if (exists() && !is_object()) throw_expected("an object");
  const nlohmann::json* member = exists() && value_->contains(key) ? &value_->at(key) : nullptr;
  return {{value_, member}, file_, place_.empty() ? key : text(place_, ".", key)};
}

std::vector<JsonNode> JsonNode::items() const {
  if (!exists()) return {};
  if (!is_list()) throw_expected("a list");
  std::vector<JsonNode> nodes;
  nodes.reserve(value_->size());
  for (const nlohmann::json& item : *value_)
    nodes.push_back({{value_, &item}, file_, text(place_, "[", nodes.size(), "]")});
  return nodes;
}

bool JsonNode::exists() const { return value_ && !value_->is_null(); }

bool JsonNode::is_string() const { return value_ && value_->is_string(); }

bool JsonNode::is_number() const { return value_ && (value_->is_number() || value_->is_boolean()); }

bool JsonNode::is_object() const { return value_ && value_->is_object(); }

bool JsonNode::is_list() const { return value_ && value_->is_array(); }

std::string JsonNode::string() const {
  if (!is_string()) throw_expected("text");
  return value_->get<std::string>();
}

double JsonNode::number() const {
  if (!is_number()) throw_expected("a number");
  if (value_->is_boolean()) return value_->get<bool>() ? 1 : 0;
  return value_->get<double>();
}

std::int64_t JsonNode::integer(std::int64_t least) const {
  const double value = is_number() ? number() : NAN;
  if (!(value >= static_cast<double>(least) && value <= 0x1p53) || value != std::floor(value))
    throw_expected(text("a whole number of ", least, " or more"));
  return static_cast<std::int64_t>(value);
}

std::vector<std::int64_t> JsonNode::integers(std::int64_t least) const {
  if (!is_list()) throw_expected("a list of whole numbers");
  std::vector<std::int64_t> numbers;
  numbers.reserve(value_->size());
  for (const JsonNode& item : items()) numbers.push_back(item.integer(least));
  return numbers;
}

void JsonNode::throw_expected(std::string_view expected) const {
  throw FileError(
      text("has a ", file_, " whose \"", place_, "\" ", exists() ? "is not " : "is missing; it must be ", expected));
}

}  // namespace lamina::detail
