#include "support/host/Probe.h"

#include <cerrno>
#include <csignal>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tw::host {
namespace {

constexpr unsigned kSeconds = 5;

[[noreturn]] void runChild(std::string_view bytes, const std::function<void(void*)>& reader) try {
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGALRM})
    std::signal(signal, SIG_DFL);
  prctl(PR_SET_DUMPABLE, 0);
  close(STDOUT_FILENO);
  close(STDERR_FILENO);
  alarm(kSeconds); // Another thread may have held a lock, which nobody here will release.

  const size_t page = sysconf(_SC_PAGESIZE), room = (bytes.size() / page + 1) * page;
  void* pages = mmap(nullptr, room + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED || mprotect(pages, room, PROT_READ | PROT_WRITE) != 0)
    _exit(1);
  char* copy = static_cast<char*>(pages) + room - (bytes.size() + 3) / 4 * 4;
  bytes.copy(copy, bytes.size());
  reader(bytes.empty() ? nullptr : copy);
  _exit(0);
} catch (...) {
  _exit(1);
}

} // namespace

Outcome probe(std::string_view bytes, const std::function<void(void*)>& reader) {
  const pid_t child = fork();
  if (child == 0)
    runChild(bytes, reader);
  if (child < 0)
    return Outcome::Unknown;
  int status = 0;
  while (waitpid(child, &status, 0) < 0)
    if (errno != EINTR)
      return Outcome::Unknown;
  if (WIFEXITED(status))
    return WEXITSTATUS(status) == 0 ? Outcome::Returns : Outcome::Unknown;
  const int signal = WTERMSIG(status);
  const bool isFault = signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE ||
                       signal == SIGILL || signal == SIGABRT;
  return isFault ? Outcome::Crashes : Outcome::Unknown;
}

} // namespace tw::host
