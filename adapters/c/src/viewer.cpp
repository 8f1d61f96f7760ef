// The C API for the viewer.
#include "lamina/viewer.hpp"

#include "arguments.hpp"

struct lamina_viewer {  // NOLINT(readability-identifier-naming): lamina.h names it.
  lamina::Viewer viewer;
};

lamina_status lamina_viewer_create(const lamina_stack* stack, const lamina_viewer_options* options,
                                   lamina_viewer** viewer) {
  return c::create(viewer, [&] {
    using Role = lamina::ViewerInput::Role;
    const lamina_viewer_options given = c::read_struct(options);
    std::vector<lamina::ViewerInput> inputs{{"Live stack", LAMINA_REQUIRED(stack)->stack}};
    inputs.front().more_channels = c::stacks_until_null(given.more_channels);
    const std::vector<lamina::Stack> more_labels = c::stacks_until_null(given.more_labels);
    if (given.labels != nullptr) {
      inputs.push_back({"Live labels", given.labels->stack, Role::labels});
      inputs.back().more_labels = more_labels;
    } else if (!more_labels.empty()) {
      throw lamina::InvalidArgument("more_labels is set, but labels is NULL; give the first map as labels");
    }
    if (given.fused != nullptr) inputs.push_back({"Live overlay", given.fused->stack, Role::fused});
    lamina::ViewerOptions own{.port = given.port,
                              .renderer = {c::enum_of(given.backend, lamina::Backend::reference, "back end")},
                              .decoder_command = c::strings_of(given.decoder_command)};
    if (given.address != nullptr) own.address = given.address;
    return lamina::Viewer(inputs, own);
  });
}

lamina_status lamina_viewer_get_url(const lamina_viewer* viewer, const char** url) {
  return c::guarded([&] { *LAMINA_REQUIRED(url) = LAMINA_REQUIRED(viewer)->viewer.url().c_str(); });
}

void lamina_viewer_release(lamina_viewer* viewer) { delete viewer; }
