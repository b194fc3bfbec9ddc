// Stand-ins for two functions that are newer than glibc 2.34 and GCC 11's libstdc++, which RHEL 9
// has. The linker's --wrap sends calls here: those of our own code, and in a wheel those of LLVM.

#include <condition_variable>
#include <pthread.h>
#include <random>

extern "C" {

uint32_t randomWord() __asm__("__wrap_arc4random");
uint32_t randomWord() { return std::random_device()(); }

void awaitCondition(std::condition_variable& condition, std::unique_lock<std::mutex>& lock) __asm__(
    "__wrap__ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE");
void awaitCondition(std::condition_variable& condition, std::unique_lock<std::mutex>& lock) {
  pthread_cond_wait(condition.native_handle(), lock.mutex()->native_handle());
}

} // extern "C"
