#include "arguments.hpp"

namespace lamina::c {

using detail::text;

void check_array(const void* array, const char* name, int32_t count, const char* count_name, std::size_t limit) {
  if (count < 0) throw InvalidArgument(text(count_name, " is ", count, "; it must be 0 or more"));
  if (static_cast<std::size_t>(count) > limit)
    throw Unsupported(text(count_name, " is ", count, "; the limit is ", limit));
  if (count > 0 && array == nullptr) throw InvalidArgument(text(name, " is NULL, but ", count_name, " is ", count));
}

std::vector<Stack> stacks_of(const lamina_stack* const* stacks, const char* name, int32_t count, const char* count_name,
                             std::size_t limit) {
  check_array(stacks, name, count, count_name, limit);
  std::vector<Stack> own;
  for (int32_t i = 0; i < count; ++i) {
    if (stacks[i] == nullptr) throw InvalidArgument(text(name, "[", i, "] is NULL"));
    own.push_back(stacks[i]->stack);
  }
  return own;
}

std::vector<Stack> stacks_until_null(const lamina_stack* const* stacks) {
  std::vector<Stack> own;
  for (; stacks != nullptr && *stacks != nullptr; ++stacks) own.push_back((*stacks)->stack);
  return own;
}

std::optional<std::vector<int>> label_list(const int32_t* labels, int32_t count) {
  check_array(labels, "labels", count, "label_count", max_label);
  return labels != nullptr ? std::optional(std::vector<int>(labels, labels + count)) : std::nullopt;
}

Layers layers_of(const lamina_frame_options& options) {
  check_array(options.volumes, "volumes", options.volume_count, "volume_count", max_volumes);
  Layers layers{stack_if_set(options.mask), stack_if_set(options.labels), stack_if_set(options.fused)};
  for (int32_t i = 0; i < options.volume_count; ++i) {
    const lamina_volume_layer given = read_struct_at(options.volumes, i);
    if (given.stack == nullptr) throw InvalidArgument(text("volumes[", i, "].stack is NULL"));
    layers.volumes.push_back({given.stack->stack, stack_if_set(given.mask)});
  }
  layers.more_labels = stacks_of(options.more_labels, "more_labels", options.more_label_count, "more_label_count");
  return layers;
}

void set_stacks(lamina_stack** results, const std::vector<Stack>& stacks, char** warnings,
                const std::vector<std::string>& sentences) {
  std::vector<std::unique_ptr<lamina_stack>> handles;
  handles.reserve(stacks.size());
  for (const Stack& stack : stacks) handles.push_back(std::make_unique<lamina_stack>(lamina_stack{stack}));
  set_warnings(warnings, sentences);
  for (std::size_t i = 0; i < handles.size(); ++i) results[i] = handles[i].release();
}

}  // namespace lamina::c
