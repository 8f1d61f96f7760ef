#include "http/access_control.hpp"

#include <arpa/inet.h>
#include <sys/random.h>

#include <array>
#include <charconv>

#include "lamina/error.hpp"

namespace lamina::viewer {
namespace {

// Compares in constant time, so that timing reveals nothing about the secret.
bool equals_secret(std::string_view given, std::string_view secret) {
  if (given.size() != secret.size()) return false;
  volatile int differences = 0;
  for (std::size_t i = 0; i < secret.size(); ++i) differences = differences | (given[i] ^ secret[i]);
  return differences == 0;
}

std::string percent_decoded(std::string_view encoded) {
  std::string decoded;
  for (std::size_t i = 0; i < encoded.size(); ++i) {
    unsigned char byte = 0;
    const char* digits = encoded.data() + i + 1;
    const bool is_escape =
        encoded[i] == '%' && i + 2 < encoded.size() && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded += is_escape ? static_cast<char>(byte) : encoded[i];
    if (is_escape) i += 2;
  }
  return decoded;
}

}  // namespace

RequestTarget::RequestTarget(std::string_view target) : path(target.substr(0, target.find('?'))) {
  if (path.size() < target.size()) query = target.substr(path.size() + 1);
}

std::string RequestTarget::parameter(std::string_view name) const {
  for (std::string_view rest = query; !rest.empty();) {
    const std::string_view pair = rest.substr(0, rest.find('&'));
    if (pair.starts_with(name) && pair.substr(name.size()).starts_with('='))
      return percent_decoded(pair.substr(name.size() + 1));
    rest.remove_prefix(std::min(rest.size(), pair.size() + 1));
  }
  return {};
}

AccessControl::AccessControl(bool is_loopback) : is_loopback_(is_loopback) {
  std::array<unsigned char, 16> secret{};
  if (getentropy(secret.data(), secret.size()) != 0) throw Error("the system gives no random numbers for a token");
  for (const unsigned char byte : secret) {
    for (const int digit : {byte >> 4, byte & 15}) token_ += "0123456789abcdef"[digit];
  }
}

// Stops DNS rebinding: another site can point its own name at this machine, but not an IP address or "localhost". The
// port is not compared, because a tunnel may change it.
bool AccessControl::is_own_host(std::string_view host) const {
  if (host.starts_with('[')) {
    in6_addr address{};
    const std::string name(host.substr(1, host.find(']') - 1));
    return inet_pton(AF_INET6, name.c_str(), &address) == 1 && (!is_loopback_ || IN6_IS_ADDR_LOOPBACK(&address));
  }
  const std::string name(host.substr(0, host.find(':')));
  in_addr address{};
  return name == "localhost" ||
         (inet_pton(AF_INET, name.c_str(), &address) == 1 && (!is_loopback_ || name.starts_with("127.")));
}

const char* AccessControl::refusal_reason(const RequestTarget& target, std::string_view host,
                                          std::optional<std::string_view> origin) const {
  if (!is_own_host(host))
    return "The viewer answers only to localhost or to its own IP address, and not to a host name; use one of those.";
  if (origin && !(origin->starts_with("http://") && origin->substr(7) == host))
    return "The request comes from another site.";
  if (!equals_secret(target.parameter("token"), token_))
    return "The token is missing or out of date; open the whole address that Lamina printed.";
  return nullptr;
}

}  // namespace lamina::viewer
