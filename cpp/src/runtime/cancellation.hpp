// Cooperative cancellation of a long call, as for Ctrl-C.
#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <functional>
#include <thread>

namespace popout::detail {

// During the token's lifetime, the thread that constructed it (the owner) calls `poll` about every
// 100 ms. An exception from `poll` cancels every thread of the call, and reaches the caller.
class CancellationToken {
 public:
  explicit CancellationToken(std::function<void()> poll);
  ~CancellationToken();

  // The token of the call that this thread is executing, or null.
  static CancellationToken*& get_current();

  // Polls if a poll is due, then rethrows the exception that canceled the call, if any.
  void throw_if_cancelled();

 private:
  using Clock = std::chrono::steady_clock;

  bool is_poll_due() const { return !is_cancelled_ && Clock::now() >= next_poll_time_.load(); }
  // Does nothing unless this thread is the owner. Returns true if it called `poll`.
  bool try_poll() noexcept;
  void wake_owner();

  std::function<void()> poll_;
  CancellationToken* previous_token_;
  std::thread::id owner_ = std::this_thread::get_id();
  std::atomic<Clock::time_point> next_poll_time_, next_wake_time_;
  std::exception_ptr exception_;
  std::atomic<bool> is_cancelled_{false};
};

// Throws if the current call was canceled. `parallel_for` checks before each task, so only a serial
// loop that can run for a second needs to call this.
void throw_if_cancelled();

// Runs `function`, which cannot check for cancellation, on a detached thread and waits for it.
// Cancellation ends the wait but not the thread, so `function` must own all the data that it uses.
void run_detached_until_cancelled(std::function<void()> function);

}  // namespace popout::detail
