#include "lamina/output_file.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <iostream>
#include <vector>

#include "lamina/error.hpp"
#include "support/support.hpp"

namespace lamina::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::IsEmpty;

void put(OutputFile& file, std::string_view text) { file.write(std::as_bytes(std::span(text))); }

void save(const fs::path& path, std::string_view text) {
  OutputFile file(path);
  put(file, text);
  file.commit();
}

std::vector<std::string> names_in(const TempFolder& folder) {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.path())) {
    names.push_back(entry.path().filename());
  }
  return names;
}

int permissions_of(const fs::path& path) { return static_cast<int>(fs::status(path).permissions()); }

// For a child process. Permission bits do not stop root, so it becomes nobody first.
[[noreturn]] void report_check_without_privileges(const fs::path& path) {
  if (::geteuid() == 0 && ::setuid(65534) != 0) std::_Exit(2);
  try {
    check_writable(path);
  } catch (const FileError& error) {
    std::cerr << error.what();
    std::_Exit(1);
  }
  std::_Exit(0);
}

// Makes writes past a size fail, as on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    ::getrlimit(RLIMIT_FSIZE, &earlier_);
    const rlimit limit{bytes, earlier_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    ::setrlimit(RLIMIT_FSIZE, &earlier_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit earlier_{};
};

TEST(OutputFile, AppearsOnlyWhenCommitted) {
  const TempFolder folder;
  OutputFile file(folder / "out");
  put(file, "one ");
  put(file, "two");
  EXPECT_FALSE(fs::exists(folder / "out"));
  file.commit();
  EXPECT_EQ(read_file(folder / "out"), "one two");
  EXPECT_THAT(names_in(folder), ElementsAre("out"));
}

TEST(OutputFile, LeavesNothingWhenAbandoned) {
  const TempFolder folder;
  {
    OutputFile file(folder / "out");
    put(file, "half");
  }
  EXPECT_THAT(names_in(folder), IsEmpty());
}

TEST(OutputFile, KeepsTheEarlierFileWhenAWriteFails) {
  const TempFolder folder;
  write_file(folder / "out", "earlier");
  {
    const FileSizeLimit limit(4);
    OutputFile file(folder / "out");
    EXPECT_THROW(put(file, "too many bytes"), FileError);
    EXPECT_THROW(file.commit(), FileError);
  }
  EXPECT_EQ(read_file(folder / "out"), "earlier");
  EXPECT_THAT(names_in(folder), ElementsAre("out"));
}

TEST(OutputFile, FollowsTheUmaskWhenNewAndKeepsThePermissionsOfAnEarlierFile) {
  const TempFolder folder;
  write_file(folder / "old", "a longer, earlier text");
  fs::permissions(folder / "old", fs::perms{0606});
  const mode_t earlier_mask = ::umask(027);
  save(folder / "new", "text");
  save(folder / "old", "text");
  ::umask(earlier_mask);
  EXPECT_EQ(permissions_of(folder / "new"), 0640);
  EXPECT_EQ(permissions_of(folder / "old"), 0606);
  EXPECT_EQ(read_file(folder / "old"), "text");
}

TEST(OutputFile, WritesTheTargetOfAChainOfLinksWhetherItExistsOrNot) {
  const TempFolder folder;
  fs::create_directory(folder / "sub");
  fs::create_symlink("sub/second", folder / "first");
  fs::create_symlink("target", folder / "sub/second");
  for (const std::string_view text : {"created", "replaced"}) {
    save(folder / "first", text);
    EXPECT_EQ(read_file(folder / "sub/target"), text);
    EXPECT_TRUE(fs::is_symlink(folder / "first"));
    EXPECT_TRUE(fs::is_symlink(folder / "sub/second"));
  }
}

TEST(OutputFile, WritesIntoAPipeWithoutReplacingIt) {
  const TempFolder folder;
  const fs::path pipe = folder / "pipe";
  ASSERT_EQ(::mkfifo(pipe.c_str(), 0600), 0);
  check_writable(pipe);  // would wait for ever if it opened the pipe, which has no reader yet
  const int reader = ::open(pipe.c_str(), O_RDONLY | O_NONBLOCK);
  save(pipe, "text");
  std::string received(4, ' ');
  EXPECT_EQ(::read(reader, received.data(), received.size()), 4);
  ::close(reader);
  EXPECT_EQ(received, "text");
  EXPECT_TRUE(fs::is_fifo(pipe));
}

TEST(OutputFile, WritesThroughADescriptorThatIsRedirectedToAFile) {
  const TempFolder folder;
  const int descriptor = ::open((folder / "redirected").c_str(), O_RDWR | O_CREAT, 0600);
  save("/dev/fd/" + std::to_string(descriptor), "text");
  std::string received(4, ' ');
  EXPECT_EQ(::pread(descriptor, received.data(), received.size(), 0), 4);
  ::close(descriptor);
  EXPECT_EQ(received, "text");
}

TEST(OutputFile, TakesTheLongestPossibleName) {
  const TempFolder folder;
  const fs::path path = folder / std::string(::pathconf(folder.path().c_str(), _PC_NAME_MAX), 'n');
  save(path, "text");
  EXPECT_EQ(read_file(path), "text");
}

TEST(CheckWritable, ChangesNothing) {
  const TempFolder folder;
  write_file(folder / "old", "earlier");
  check_writable(folder / "old");
  check_writable(folder / "new");
  EXPECT_THAT(names_in(folder), ElementsAre("old"));
  EXPECT_EQ(read_file(folder / "old"), "earlier");
}

TEST(OutputFile, ASignalHandlerCanRemoveItsTemporaryFile) {
  const TempFolder folder;
  const auto interrupt = [&] {
    OutputFile file(folder / "out");
    // The rename fails, which leaves the file under its temporary name.
    fs::create_directory(folder / "out");
    try {
      file.commit();
    } catch (const FileError&) {
      const std::size_t before = names_in(folder).size();
      detail::remove_unfinished_outputs();
      std::_Exit(before == 2 && names_in(folder).size() == 1 ? 0 : 1);
    }
  };
  EXPECT_EXIT(interrupt(), testing::ExitedWithCode(0), "");
}

TEST(CheckWritable, NamesThePathAndTheCause) {
  const TempFolder folder;
  write_file(folder / "file", "");
  fs::create_symlink("loop", folder / "loop");
  const auto expect_refusal = [](const fs::path& path, const std::string& cause) {
    EXPECT_THAT([&] { check_writable(path); }, throws<FileError>(path.string() + ": " + cause));
  };
  expect_refusal(folder.path(), "it is a folder");
  expect_refusal(folder / "missing/out", "the folder " + (folder / "missing").string() + " does not exist");
  expect_refusal(folder / "missing/", "the folder " + (folder / "missing").string() + " does not exist");
  expect_refusal(folder / "file/out", "a part of its path is a file");
  expect_refusal(folder / "loop", "Too many levels of symbolic links");
  expect_refusal(folder / std::string(5000, 'n'), "File name too long");
  EXPECT_THAT([] { check_writable(""); }, throws<FileError>("name is empty"));
}

TEST(CheckWritable, RefusesAProtectedFileOrFolder) {
  const TempFolder folder;
  write_file(folder / "protected", "earlier");
  fs::create_directory(folder / "closed");
  fs::permissions(folder.path(), fs::perms::all);
  fs::permissions(folder / "protected", fs::perms{0444});
  fs::permissions(folder / "closed", fs::perms{0555});
  EXPECT_EXIT(report_check_without_privileges(folder / "protected"), testing::ExitedWithCode(1), "permission denied");
  EXPECT_EXIT(report_check_without_privileges(folder / "closed/out"), testing::ExitedWithCode(1), "permission denied");
}

}  // namespace
}  // namespace lamina::test
