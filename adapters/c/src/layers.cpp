#include "layers.hpp"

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

}  // namespace lamina::c
