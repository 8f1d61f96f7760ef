#include "requests/dispatch.hpp"

#include "lamina/detail/stopwatch.hpp"
#include "lamina/detail/text.hpp"
#include "requests/handlers.hpp"

namespace lamina::viewer {
namespace {

constexpr long max_open_requests = 64;
constexpr double progress_interval_ms = 50;

using Handler = Response (*)(ServerContext&, const Request&);
constexpr std::pair<std::string_view, Handler> handlers[]{{"greet", initial_state},
                                                          {"inputs", list_inputs},
                                                          {"open_drop", open_drop},
                                                          {"abandon_drop", abandon_drop},
                                                          {"read_look", read_transfer_function},
                                                          {"describe", describe_series},
                                                          {"channels", describe_channels},
                                                          {"labels", list_labels},
                                                          {"watch", wait_for_change},
                                                          {"thumbnail", render_thumbnail},
                                                          {"figure", render_figure},
                                                          {"movie", render_movie},
                                                          {"probe", probe},
                                                          {"pick", pick_pixel},
                                                          {"ellipses", measure_ellipses},
                                                          {"label_statistics", measure_labels},
                                                          {"label_surfaces", export_label_surfaces},
                                                          {"region", measure_region},
                                                          {"region_file", export_region},
                                                          {"curve", trace_curve},
                                                          {"align", align_series},
                                                          {"attributes", list_attributes},
                                                          {"keep_work", keep_work},
                                                          {"kept_work", list_kept_work}};

// The wire format: the JSON's length in four little-endian bytes, the JSON, and then any binary payload.
std::string encode_message(const Json& header, std::span<const std::byte> bytes = {}) {
  // A stack's owner may have put any bytes in its metadata.
  const std::string json = header.dump(-1, ' ', false, Json::error_handler_t::replace);
  std::string message;
  message.reserve(4 + json.size() + bytes.size());
  for (int shift = 0; shift < 32; shift += 8) message += static_cast<char>(json.size() >> shift);
  message.append(json).append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return message;
}

// The state of one browser tab. Its request threads share it, and may keep it after the tab has closed.
struct TabState {
  ServerContext& context;
  SendMessage send;
  LastCinematicFrame last_cinematic;

  Response dispatch(const Request& request) {
    const std::string& type = request.fields.string("type");
    if (type == "frame") return render_frame(context, request, last_cinematic);
    for (const auto& [name, handler] : handlers) {
      if (name == type) return handler(context, request);
    }
    throw InvalidArgument(detail::text("there is no request ", detail::quoted_text(type)));
  }

  std::string reply_to(const Json& json, int id, const std::stop_token& stop) {
    detail::Stopwatch since_report;
    const auto report = [&](double fraction) {
      if (since_report.ms() < progress_interval_ms) return;
      since_report = {};
      send(encode_message({{"id", id}, {"progress", fraction}}), nullptr);
    };
    try {
      const Response response = dispatch({detail::JsonFields(json), stop, report});
      return encode_message({{"id", id}, {"result", response.result}}, response.bytes);
    } catch (const std::bad_alloc&) {
      return encode_message(
          {{"id", id}, {"error", "the server is out of memory; close other programs, or ask for less"}});
    } catch (const std::exception& error) {
      return encode_message({{"id", id}, {"error", error.what()}});
    }
  }
};

// Starts a thread for each request of one browser tab. Cancels a request when the tab asks, and all when it closes.
class TabDispatcher {
 public:
  TabDispatcher(ServerContext& context, RequestThreads& tasks, SendMessage send)
      : tasks_(&tasks), state_(new TabState{context, std::move(send)}) {}
  TabDispatcher(const TabDispatcher&) = delete;
  TabDispatcher& operator=(const TabDispatcher&) = delete;
  ~TabDispatcher() {
    for (const auto& [id, source] : open_) cancel(id);
  }

  void receive(std::string_view message) {
    Json id;
    try {
      Json json = detail::parse_json(message, "request");
      const detail::JsonFields fields(json);
      const int number = fields.integer("id", 0, std::numeric_limits<int>::max());
      id = number;
      if (fields.string("type") == "cancel") return cancel(number);
      start(number, std::move(json));
    } catch (const Error& error) {
      state_->send(encode_message({{"id", id}, {"error", error.what()}}), nullptr);
    }
  }

 private:
  void cancel(int id) const {
    const auto found = open_.find(id);
    if (const auto source = found != open_.end() ? found->second.lock() : nullptr) source->request_stop();
  }

  // A request stays open until its reply is written, so a tab that never reads cannot fill the server's memory.
  void start(int id, Json json) {
    std::erase_if(open_, [](const auto& entry) { return entry.second.expired(); });
    if (open_.contains(id)) throw InvalidArgument("a request with this id is still open");
    if (std::ssize(open_) >= max_open_requests)
      throw Unsupported(detail::text("a tab may have ", max_open_requests, " requests open at once"));
    const auto source = std::make_shared<std::stop_source>();
    open_[id] = source;
    tasks_->start([state = state_, json = std::move(json), id, source, all = tasks_->stop()] {
      const std::stop_callback link(all, [&] { source->request_stop(); });
      try {
        std::string reply = state->reply_to(json, id, source->get_token());
        // At shutdown the page should see a lost connection, not an error for each request.
        if (!all.stop_requested()) state->send(std::move(reply), source);
      } catch (const std::bad_alloc&) {
        // There is not enough memory even for an error reply.
      }
    });
  }

  RequestThreads* tasks_;
  std::shared_ptr<TabState> state_;
  std::map<int, std::weak_ptr<std::stop_source>> open_;
};

}  // namespace

void RequestThreads::start(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  if (stop_.stop_requested()) return;
  running_.remove_if(
      [](const auto& one) { return one.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
  // Release the task's captures when it ends, not when its future is destroyed.
  running_.push_back(
      std::async(std::launch::async, [task = std::move(task)]() mutable { std::exchange(task, nullptr)(); }));
}

void RequestThreads::finish() {
  stop_.request_stop();
  const std::lock_guard lock(mutex_);
  running_.clear();
}

MessageHandler open_tab(ServerContext& context, RequestThreads& tasks, SendMessage send) {
  return [tab = std::make_shared<TabDispatcher>(context, tasks, std::move(send))](const std::string& message) {
    tab->receive(message);
  };
}

}  // namespace lamina::viewer
