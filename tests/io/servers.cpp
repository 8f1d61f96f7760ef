#include "servers.hpp"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

namespace lamina::test {
namespace {

constexpr const char* orthanc_program = "/usr/sbin/Orthanc";
constexpr const char* orthanc_plugin = "/usr/share/orthanc/plugins/libOrthancDicomWeb.so";

// Returns the port.
int listen_on_loopback(int socket) {
  setenv("no_proxy", "127.0.0.1", 1);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* general = reinterpret_cast<sockaddr*>(&address);
  if (bind(socket, general, size) != 0 || listen(socket, 8) != 0 || getsockname(socket, general, &size) != 0)
    throw std::runtime_error("cannot listen");
  return ntohs(address.sin_port);
}

// Sends a POST if there is a body, and else a GET.
bool request_succeeds(const std::string& url, const std::string& body = "") {
  CURL* curl = curl_easy_init();
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(
      curl, CURLOPT_WRITEFUNCTION, +[](char*, std::size_t, std::size_t count, void*) { return count; });
  if (!body.empty()) {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, static_cast<long>(body.size()));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.data());
  }
  const CURLcode code = curl_easy_perform(curl);
  curl_easy_cleanup(curl);
  return code == CURLE_OK;
}

}  // namespace

FakeServer::FakeServer(std::function<std::string(const std::string&)> answer)
    : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  url = "http://127.0.0.1:" + std::to_string(listen_on_loopback(socket_));
  thread_ = std::thread([this, answer = std::move(answer)] {
    for (int client = 0; (client = accept4(socket_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0; close(client)) {
      std::string request;
      char letter = 0;
      while (!request.ends_with("\r\n\r\n") && recv(client, &letter, 1, 0) == 1) request += letter;
      const std::string bytes = answer(request);
      bytes.empty() ? recv(client, &letter, 1, 0) : send(client, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    }
  });
}

FakeServer::~FakeServer() {
  shutdown(socket_, SHUT_RDWR);
  thread_.join();
  close(socket_);
}

std::string FakeServer::reply(int status, const std::string& body, const std::string& headers) {
  return "HTTP/1.1 " + std::to_string(status) + " X\r\nConnection: close\r\n" + headers + "\r\n" + body;
}

bool Orthanc::is_installed() {
  return std::filesystem::exists(orthanc_program) && std::filesystem::exists(orthanc_plugin);
}

Orthanc::Orthanc() {
  const int probe = socket(AF_INET, SOCK_STREAM, 0);
  const std::string port = std::to_string(listen_on_loopback(probe));
  close(probe);
  root_ = "http://127.0.0.1:" + port;
  std::string program = orthanc_program;
  std::string settings = folder_ / "orthanc.json";
  write_file(
      settings,
      R"({"DicomServerEnabled": false, "RemoteAccessAllowed": false, "StorageDirectory": "db", "SyncStorageArea": false, "HttpPort": )" +
          port + R"(, "Plugins": [")" + orthanc_plugin + R"("]})");
  const std::array<char*, 3> words{program.data(), settings.data(), nullptr};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (folder_ / "log").c_str(), O_WRONLY | O_CREAT, 0600);
  const int error = posix_spawn(&child_, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error("cannot start Orthanc");
  EXPECT_TRUE(eventually([&] { return request_succeeds(root_ + "/system"); })) << read_file(folder_ / "log");
}

Orthanc::~Orthanc() {
  kill(child_, SIGKILL);
  waitpid(child_, nullptr, 0);
}

void Orthanc::store(const std::string& dicom_file) const {
  ASSERT_TRUE(request_succeeds(root_ + "/instances", dicom_file));
}

}  // namespace lamina::test
