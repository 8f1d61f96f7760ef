#pragma once

#include <vector>

#include "handles.hpp"

// Converts the arrays of stacks, labels and layers that the C API's calls take and give.
namespace lamina::c {

/// Checks the length of one of the caller's arrays before any of it is read.
void check_array(const void* array, const char* name, int32_t count, const char* count_name, std::size_t limit);

/// The stacks of one of the caller's arrays, none of which may be NULL.
[[nodiscard]] std::vector<Stack> stacks_of(const lamina_stack* const* stacks, const char* name, int32_t count,
                                           const char* count_name, std::size_t limit = max_label_maps);

[[nodiscard]] inline std::optional<Stack> stack_if_set(const lamina_stack* stack) {
  return stack != nullptr ? std::optional(stack->stack) : std::nullopt;
}

/// The stacks of an array that ends with NULL. A NULL array gives none.
[[nodiscard]] std::vector<Stack> stacks_until_null(const lamina_stack* const* stacks);

/// Unset for a NULL array, which stands for all labels.
[[nodiscard]] std::optional<std::vector<int>> label_list(const int32_t* labels, int32_t count);

[[nodiscard]] Layers layers_of(const lamina_frame_options& options);

/// Gives the caller a new handle for each stack, and the warnings. If it throws, it has set neither.
void set_stacks(lamina_stack** results, const std::vector<Stack>& stacks, char** warnings,
                const std::vector<std::string>& sentences);

/// 0xRRGGBB.
[[nodiscard]] constexpr std::uint32_t packed_color(Rgb8 color) { return color.r << 16U | color.g << 8U | color.b; }

}  // namespace lamina::c
