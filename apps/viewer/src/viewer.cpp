#include "lamina/viewer.hpp"

#include "http/page.hpp"
#include "http/server.hpp"
#include "lamina/detail/forks.hpp"
#include "lamina/detail/names.hpp"
#include "lamina/detail/session.hpp"
#include "requests/dispatch.hpp"
#include "requests/handlers.hpp"

namespace lamina {
namespace {

std::shared_future<Renderer> open_renderer(const RendererOptions& options) {
  // Opening a GPU is slow, so it runs in the background. Wait only if it can fail: bad options and an explicitly chosen
  // GPU that is missing must throw from the constructor.
  const bool may_wait = options.backend == Backend::automatic && options.threads >= 0;
  std::shared_future<Renderer> renderer = std::async(std::launch::async, [options] { return Renderer(options); });
  if (!may_wait) renderer.get();
  return renderer;
}

}  // namespace

struct Viewer::State {
  State(const std::vector<ViewerInput>& inputs, const ViewerOptions& options)
      : context{.renderer = open_renderer(options.renderer), .library = viewer::SeriesLibrary(options)} {
    constexpr detail::Names<ViewerInput::Role, 3> roles{"role", {"volume", "labels", "fused"}};
    for (const ViewerInput& input : inputs) {
      const viewer::Json choice = {{"id", context.library.add(input)}, {"frame", input.frame}, {"suv", input.suv}};
      context.start.emplace(std::string(roles.of(input.role)), choice);
    }
    if (!context.start.contains("volume")) throw InvalidArgument("a viewer needs an input to show as its volume");
    if (!options.session.empty()) {
      if (!detail::read_session(options.session)) throw InvalidArgument("the session is not one that the viewer saved");
      context.start["session"] = options.session;
    }
    server.emplace(
        options.address, options.port,
        viewer::Routes{viewer::page_resource, std::bind_front(&viewer::DropFolder::upload_path, &context.drops),
                       std::bind_front(viewer::open_tab, std::ref(context), std::ref(tasks))});
  }

  ~State() { tasks.finish(); }

  const int forks = detail::fork_count();
  viewer::ServerContext context;
  viewer::RequestThreads tasks;
  std::optional<viewer::Server> server;
};

Viewer::Viewer(const std::vector<ViewerInput>& inputs, const ViewerOptions& options)
    : state_(std::make_unique<State>(inputs, options)) {}

Viewer::Viewer(const Stack& stack, const ViewerOptions& options)
    : Viewer(std::vector<ViewerInput>{{"Live stack", stack}}, options) {}

Viewer::~Viewer() {
  // Leak the state in a forked child: it has no threads to join, and the dropped files belong to its parent.
  if (state_->forks != detail::fork_count()) static_cast<void>(state_.release());
}

const std::string& Viewer::url() const { return state_->server->url(); }

}  // namespace lamina
