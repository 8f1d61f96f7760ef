#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

namespace lamina::detail {

/// A value in one of a store's metadata files, which may be missing. A getter of the wrong kind throws `FileError`,
/// which names the file and the value's place in it.
class JsonNode {
 public:
  /// Throws `FileError` unless the text is a JSON object.
  [[nodiscard]] static JsonNode parse(std::string_view json, const std::string& file);

  /// A missing node if this is missing, or has no such member.
  [[nodiscard]] JsonNode operator[](const char* key) const;
  /// None if it is missing.
  [[nodiscard]] std::vector<JsonNode> items() const;

  /// False if it is missing or null.
  [[nodiscard]] bool exists() const;
  [[nodiscard]] bool is_string() const;
  /// Also for true and false, which are 1 and 0.
  [[nodiscard]] bool is_number() const;
  [[nodiscard]] bool is_object() const;
  [[nodiscard]] bool is_list() const;

  [[nodiscard]] std::string string() const;
  [[nodiscard]] std::string string_or(const std::string& otherwise) const { return exists() ? string() : otherwise; }
  [[nodiscard]] double number() const;
  [[nodiscard]] std::int64_t integer(std::int64_t least) const;
  [[nodiscard]] std::vector<std::int64_t> integers(std::int64_t least) const;

  [[noreturn]] void throw_expected(std::string_view expected) const;
  [[nodiscard]] const std::string& file() const { return file_; }

 private:
  JsonNode(std::shared_ptr<const nlohmann::json> value, std::string file, std::string place)
      : value_(std::move(value)), file_(std::move(file)), place_(std::move(place)) {}

  /// Keeps the whole parsed file alive.
  std::shared_ptr<const nlohmann::json> value_;
  std::string file_;
  std::string place_;
};

}  // namespace lamina::detail
