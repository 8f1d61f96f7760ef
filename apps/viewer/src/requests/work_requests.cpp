// Handlers that keep a tab's work, and hand it back.
#include <optional>
#include <string>

#include "requests/handlers.hpp"

namespace lamina::viewer {
namespace {

WorkStore::Series worked_on(ServerContext& context, const Request& request) {
  const std::string& id = request.fields.string("series");
  return {id, context.library.list().entry_of(id).is_live};
}

}  // namespace

// This ignores `stop`: a tab that closes cancels its requests, and its last work must still be kept. The page waits for
// each reply before it sends newer work, so writes cannot overtake each other.
Response keep_work(ServerContext& context, const Request& request) {
  const detail::JsonFields& fields = request.fields;
  context.work.keep(worked_on(context, request), fields.string("tab"),
                    fields.has("text") ? std::optional(fields.string("text")) : std::nullopt);
  return {};
}

Response list_kept_work(ServerContext& context, const Request& request) {
  Json list = Json::array();
  for (const KeptWork& work : context.work.list(worked_on(context, request)))
    list.push_back({{"tab", work.tab}, {"saved_ms", work.saved_ms}, {"text", work.text}});
  return {list};
}

}  // namespace lamina::viewer
