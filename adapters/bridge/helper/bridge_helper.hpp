#pragma once

#include <span>
#include <string_view>

struct lamina_channel;

namespace lamina::bridge {

/// The one argument with which a bridge starts its helper.
[[nodiscard]] std::string_view helper_flag();

/// Serves the bridge that started this process, until that or its process ends. Returns an exit code.
[[nodiscard]] int serve();

/// Answers the requests on the lanes until the other side hangs up or speaks nonsense.
void answer_requests(std::span<lamina_channel> lanes);

}  // namespace lamina::bridge
