// Fuzzes the viewer's server. Each part of the input is a tab's request, or an HTTP target if it begins with a slash.
#include <condition_variable>
#include <cstdlib>

#include "fuzz.hpp"
#include "http/access_control.hpp"
#include "rendering.hpp"
#include "requests/dispatch.hpp"
#include "requests/handlers.hpp"

namespace lamina::fuzz {
namespace {

namespace served = lamina::viewer;

void check_http_target(std::string_view request, served::DropFolder& drops) {
  static const served::AccessControl access(true);
  const served::RequestTarget target(request);
  require(access.refusal_reason(target, target.parameter("host"), {}) != nullptr, "nobody gets in without the token");
  succeeds([&] {
    const std::filesystem::path path = drops.upload_path(target.parameter("drop"), target.parameter("name"), 0);
    require(path == path.lexically_normal() || path.native().find("//") != std::string::npos,
            "a dropped file stays in its folder", path.native());
  });
}

// Replaces "scan" and "labels" with those series' ids, and makes the scene quick to draw.
std::string small_message(std::string_view part, const served::Json& ids) {
  served::Json request;
  if (!succeeds([&] { request = detail::parse_json(part, "request"); })) return std::string(part);
  if (request.contains("scene")) {
    succeeds([&] {
      request["scene"] = served::Json::parse(to_json(with_small_workload(scene_from_json(request["scene"].dump()))));
    });
  }
  std::string message = request.dump();
  for (const auto& [name, id] : ids.items()) {
    const std::string value = ":\"" + name + "\"";
    for (std::size_t at = 0; (at = message.find(value, at)) != std::string::npos; ++at) {
      // "labels" is also the type of a request.
      if (!std::string_view(message).substr(0, at).ends_with("\"type\""))
        message.replace(at + 1, value.size() - 1, id.dump());
    }
  }
  return message;
}

void check_reply(std::string_view message) {
  const auto length = take<std::uint32_t>(message);
  const served::Json header = served::Json::parse(message.substr(0, length));
  if (!header.contains("error")) return;
  const std::string error = header["error"];
  require_one_line(error);
  require(!error.starts_with("[json.") && !error.starts_with("basic_string") && !error.starts_with("vector::") &&
              !error.starts_with("filesystem error") && !error.starts_with("bad "),
          "a refusal is Lamina's own", error);
}

}  // namespace

void viewer(std::string_view input) {
  // Movies are refused without ffmpeg, which would take far longer than all else.
  setenv("PATH", "/dev/null", 1);
  const ViewerOptions options{.renderer = {.backend = Backend::cpu, .threads = 1}};
  std::promise<Renderer> renderer;
  renderer.set_value(Renderer(options.renderer));
  served::ServerContext context{.renderer = renderer.get_future(), .library = served::SeriesLibrary(options)};
  const served::Json ids = {{"scan", context.library.add({"scan", small_scan()})},
                            {"labels", context.library.add({"labels", small_labels()})}};

  std::mutex mutex;
  std::condition_variable replied;
  int awaited = 0;
  served::RequestThreads tasks;
  const served::MessageHandler receive =
      served::open_tab(context, tasks, [&](const std::string& message, const std::shared_ptr<void>& /*token*/) {
        check_reply(message);
        const std::lock_guard lock(mutex);
        --awaited;
        replied.notify_one();
      });
  int sent = 0;
  for (const std::string_view part : split_input(input)) {
    if (part.starts_with('/')) {
      check_http_target(part, context.drops);
    } else {
      receive(small_message(part, ids));
      ++sent;
    }
  }
  {
    // Some requests wait until they are cancelled.
    std::unique_lock lock(mutex);
    awaited += sent;
    replied.wait_for(lock, std::chrono::milliseconds(30), [&] { return awaited <= 0; });
  }
  tasks.finish();
}

}  // namespace lamina::fuzz
