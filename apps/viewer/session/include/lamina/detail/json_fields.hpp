#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lamina/vec3.hpp"

namespace lamina::detail {

/// Parses untrusted JSON. Throws `InvalidArgument`, naming `noun`, if it is invalid or too deep to copy or print.
[[nodiscard]] nlohmann::json parse_json(std::string_view json, std::string_view noun);

/// Type-checked access to a JSON object, which must outlive this view. Getters throw `InvalidArgument`, naming the key.
class JsonFields {
 public:
  explicit JsonFields(const nlohmann::json& object, std::string path = "") : object_(&object), path_(std::move(path)) {}

  /// Whether the key is present and not null.
  [[nodiscard]] bool has(const char* key) const;
  /// False if the key is missing.
  [[nodiscard]] bool flag(const char* key) const;
  [[nodiscard]] int integer(const char* key, int min, int max) const;
  [[nodiscard]] double number(const char* key) const;
  [[nodiscard]] std::optional<double> number_or_null(const char* key) const;
  [[nodiscard]] std::vector<double> numbers(const char* key, std::size_t max) const;
  [[nodiscard]] const std::string& string(const char* key) const;
  [[nodiscard]] Vec3 point(const char* key) const;
  [[nodiscard]] std::optional<Vec3> point_or_null(const char* key) const;
  [[nodiscard]] std::vector<Vec3> points(const char* key) const;
  [[nodiscard]] JsonFields object(const char* key) const;
  /// Empty if the key is missing.
  [[nodiscard]] std::vector<JsonFields> objects(const char* key, std::size_t max) const;
  [[nodiscard]] std::string dump() const;

  /// Throws `InvalidArgument`: "KEY must be EXPECTED".
  [[noreturn]] void throw_expected(const char* key, std::string_view expected) const;

 private:
  [[nodiscard]] const nlohmann::json& member(const char* key) const;
  [[nodiscard]] Vec3 as_point(const nlohmann::json& value, const char* key) const;

  const nlohmann::json* object_;
  std::string path_;
};

}  // namespace lamina::detail
