#pragma once

#include <cstddef>
#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <stop_token>
#include <vector>

#include "lamina/detail/json_fields.hpp"
#include "lamina/progress.hpp"
#include "lamina/transfer_function.hpp"
#include "lamina/vec3.hpp"

namespace lamina {

inline void to_json(nlohmann::json& json, const Vec3& v) { json = {v.x, v.y, v.z}; }
inline void to_json(nlohmann::json& json, const Color& color) { json = {color.r, color.g, color.b}; }

}  // namespace lamina

namespace lamina::viewer {

using Json = nlohmann::json;

template <class Value>
[[nodiscard]] Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

/// A WebSocket request from a browser tab, as its handler sees it. page/src/server/protocol.ts lists the types.
struct Request {
  detail::JsonFields fields;
  /// Requested when the page no longer wants the answer.
  std::stop_token stop;
  /// Sends the page the fraction that is done. Call it from one thread at a time.
  std::function<void(double fraction)> report;

  [[nodiscard]] ProgressCallback progress() const {
    return [this](const Progress& now) { report(now.total > 0 ? 1.0 * now.done / now.total : 0); };
  }
};

/// A handler's reply to a `Request`.
struct Response {
  Json result;
  /// An encoded image, a file, or empty.
  std::vector<std::byte> bytes;
};

}  // namespace lamina::viewer
