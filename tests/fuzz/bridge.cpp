// Fuzzes the bridge's helper. Each part of the input is a request, which the helper reads through a real channel.
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "bridge_helper.hpp"
#include "channel.h"
#include "fuzz.hpp"
#include "messages.h"
#include "rendering.hpp"

namespace lamina::fuzz {
namespace {

template <class Message>
std::string bytes_of(const Message& message) {
  return {reinterpret_cast<const char*>(&message), sizeof message};
}

// Turns one part of the input into a request that is quick to serve. The request's text is the rest of the part. A text
// length past the limit is kept, so that its refusal is tested.
std::string small_request(std::string_view part) {
  auto request = take<lamina_request>(part);
  std::string words;
  std::string rest;
  if (request.kind == lamina_request_stack) {
    auto stack = take<lamina_stack_message>(part);
    for (std::int32_t* side : {&stack.width, &stack.height}) *side = shrunk(*side, 20, max_slice_side);
    stack.depth = shrunk(stack.depth, 6, max_slice_count);
    rest = bytes_of(stack);
    for (int z = 0; z < std::min(stack.depth, 6); ++z) rest += bytes_of(take<lamina_slice_message>(part));
  }
  (request.kind == lamina_request_slices ? rest : words) = part;
  if (request.kind == lamina_request_render) {
    for (std::int32_t* side : {&request.a, &request.b}) *side = shrunk(*side, 3, max_picture_side);
    succeeds([&] { words = to_json(with_small_workload(scene_from_json(words))); });
  }
  if (request.text_bytes <= lamina_bridge_max_text_bytes) request.text_bytes = static_cast<std::uint32_t>(words.size());
  return bytes_of(request) + words + rest;
}

}  // namespace

void bridge(std::string_view input) {
  static const int memory = memfd_create("slots", 0);
  std::array<int, 2> sockets{};
  lamina_channel ours;
  lamina_channel theirs;
  require(ftruncate(memory, lamina_shared_bytes) == 0 && socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets.data()) == 0 &&
              lamina_channel_open(&ours, sockets[0], memory, 0, false) &&
              lamina_channel_open(&theirs, sockets[1], memory, 0, true),
          "there is a channel");
  std::string requests;
  for (const std::string_view part : split_input(input)) requests += small_request(part);
  // Both ends run on this thread, so neither may block: the requests fit one slot of the shared memory, and the replies
  // are acknowledged in advance.
  lamina_channel_write(&ours, requests.data(), std::min<std::size_t>(requests.size(), lamina_slot_bytes));
  lamina_channel_flush(&ours);
  const std::uint32_t slot_is_free = 0;
  for (std::size_t i = 0; i < most_parts; ++i) send(sockets[0], &slot_is_free, sizeof slot_is_free, 0);
  shutdown(sockets[0], SHUT_WR);
  lamina::bridge::answer_requests({&theirs, 1});
  lamina_channel_close(&theirs);
  lamina_channel_close(&ours);
}

}  // namespace lamina::fuzz
