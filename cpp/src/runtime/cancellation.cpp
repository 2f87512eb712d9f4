#include "runtime/cancellation.hpp"

#include <future>
#include <memory>
#include <system_error>
#include <utility>

#ifdef _OPENMP
#include <omp.h>

#include "runtime/openmp_task.hpp"
#endif

namespace popout::detail {
namespace {

constexpr std::chrono::milliseconds poll_interval{100};

}  // namespace

CancellationToken::CancellationToken(std::function<void()> poll)
    : poll_(std::move(poll)),
      previous_token_(std::exchange(get_current(), this)),
      next_poll_time_(Clock::now() + poll_interval),
      next_wake_time_(next_poll_time_.load()) {}

CancellationToken::~CancellationToken() { get_current() = previous_token_; }

CancellationToken*& CancellationToken::get_current() {
  thread_local CancellationToken* token = nullptr;
  return token;
}

bool CancellationToken::try_poll() noexcept {
  if (std::this_thread::get_id() != owner_) return false;
  try {
    poll_();
  } catch (...) {
    exception_ = std::current_exception();
    is_cancelled_ = true;
  }
  next_poll_time_ = Clock::now() + poll_interval;
  return true;
}

// The owner may be blocked at an OpenMP barrier, where it can only execute tasks. A task cannot be
// addressed to a thread, so this creates one for each, and the others sleep briefly in theirs.
void CancellationToken::wake_owner() {
#ifdef _OPENMP
  const Clock::time_point now = Clock::now();
  if (now < next_wake_time_.load()) return;
  next_wake_time_ = now + poll_interval;
  for (int i = 1; i < omp_get_num_threads(); ++i) {
    spawn_task([this] {
      if (is_poll_due() && !try_poll()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    });
  }
#endif
}

void CancellationToken::throw_if_cancelled() {
  if (is_poll_due() && !try_poll()) wake_owner();
  if (is_cancelled_) std::rethrow_exception(exception_);
}

void throw_if_cancelled() {
  if (CancellationToken* token = CancellationToken::get_current()) token->throw_if_cancelled();
}

void run_detached_until_cancelled(std::function<void()> function) {
  if (!CancellationToken::get_current()) return function();
  const auto task = std::make_shared<std::packaged_task<void()>>(std::move(function));
  std::future<void> result = task->get_future();
  try {
    std::thread([task] { (*task)(); }).detach();
  } catch (const std::system_error&) {
    (*task)();  // the thread limit was reached
  }
  while (result.wait_for(poll_interval) == std::future_status::timeout) throw_if_cancelled();
  result.get();
}

}  // namespace popout::detail
