#pragma once

#include <vector>

#include "handles.hpp"

namespace lamina::c {

/// Checks the length of one of the caller's arrays before any of it is read.
void check_array(const void* array, const char* name, int32_t count, const char* count_name, std::size_t limit);

/// The stacks of one of the caller's arrays, none of which may be NULL.
[[nodiscard]] std::vector<Stack> stacks_of(const lamina_stack* const* stacks, const char* name, int32_t count,
                                           const char* count_name, std::size_t limit = max_label_maps);

[[nodiscard]] inline std::optional<Stack> stack_if_set(const lamina_stack* stack) {
  return stack != nullptr ? std::optional(stack->stack) : std::nullopt;
}

[[nodiscard]] Layers layers_of(const lamina_frame_options& options);

}  // namespace lamina::c
