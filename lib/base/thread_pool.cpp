#include "base/thread_pool.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "base/background_loops.hpp"
#include "base/error.hpp"
#include "base/fork.hpp"
#include "base/system.hpp"
#include "base/threads.hpp"
#include "locks.hpp"

namespace ctrugpu {

// All fields but `next` change under the pool's mutex.
struct PoolLoop {
  const std::function<void(size_t)>& body;
  size_t count;
  size_t& free_slots;  // how many more helpers may join. Several loops may share them
  std::atomic<size_t> next = 0;
  std::atomic<size_t> helpers = 0;
  std::exception_ptr failure = nullptr;
  size_t failed_index = 0;
  Cores cores = allowed_cores();  // the caller's, to which its helpers move
};

namespace {

// Waking a sleeping thread can take as long as a GPU takes for a thousand records. So a thread keeps looking
// for this long before it sleeps, which spans the gaps within such a call.
constexpr auto kMaxSpin = std::chrono::microseconds(200);
// After longer work than this it sleeps at once. Waking then costs little, and lets the system move it to an
// idle core.
constexpr auto kMaxShortWork = std::chrono::microseconds(1000);
// After a longer wait for the GPU than this, the time to wake is a small part of the call.
constexpr auto kMaxStandby = std::chrono::microseconds(1000);
using Clock = std::chrono::steady_clock;

// Tries for the lock until ready() holds too, or kMaxSpin has passed. It calls ready() without the lock as
// well.
template <class Ready>
bool spin_for(std::unique_lock<Mutex>& lock, Ready ready) {
  for (const auto end = Clock::now() + kMaxSpin; Clock::now() < end; std::this_thread::yield()) {
    if (!ready() || !lock.try_lock()) continue;
    if (ready()) return true;
    lock.unlock();
  }
  return false;
}

void take(std::unique_lock<Mutex>& lock) {
  if (!spin_for(lock, [] { return true; })) lock.lock();
}

// Returns with the lock held and ready() true.
template <class Ready>
void lock_when(std::unique_lock<Mutex>& lock, Condition& changed, Ready ready, bool spins = true) {
  if (spins && spin_for(lock, ready)) return;
  lock.lock();
  changed.wait(lock, ready);
}

class ThreadPool {
 public:
  void run(size_t count, const std::function<void(size_t)>& body, size_t helpers, bool may_block) {
    size_t free_slots = helpers;
    PoolLoop loop = {body, count, free_slots, 1};
    const size_t reserved = may_block ? helpers : 0;
    open(loop, helpers, reserved);
    help_with(loop, 0);
    end(loop, reserved);
    if (loop.failure) std::rethrow_exception(loop.failure);
  }

  // Offers the loop to the pool, and wakes `helpers` threads. One that reserves them goes before the others.
  void open(PoolLoop& loop, size_t helpers, size_t reserved = 0) {
    if (helpers == 0) return;
    std::unique_lock lock(mutex_, std::defer_lock);
    take(lock);
    for (; threads_ < reserved_ + helpers; threads_++) start_thread();
    open_loops_.insert(reserved != 0 ? open_loops_.begin() : open_loops_.end(), &loop);
    reserved_ += reserved;
    loops_opened_++;
    choose_next();
    const bool needs_all = helpers == threads_;
    lock.unlock();
    if (needs_all) opened_.notify_all();
    for (size_t i = 0; i < helpers && !needs_all; i++) opened_.notify_one();
  }

  // Returns once no helper has the loop, or can get it.
  void end(PoolLoop& loop, size_t reserved = 0) {
    std::unique_lock lock(mutex_, std::defer_lock);
    take(lock);
    close(loop);
    if (loop.helpers != 0) {
      lock.unlock();
      lock_when(lock, left_, [&] { return loop.helpers == 0; });
    }
    reserved_ -= reserved;
  }

  [[nodiscard]] size_t loops_opened() const { return loops_opened_; }

  void call(PoolLoop& loop, size_t index) {
    try {
      loop.body(index);
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (loop.failure && loop.failed_index < index) return;
      loop.failure = std::current_exception();
      loop.failed_index = index;
    }
  }

 private:
  void close(PoolLoop& loop) {
    std::erase(open_loops_, &loop);
    choose_next();
  }

  void choose_next() {
    const auto found =
        std::ranges::find_if(open_loops_, [](PoolLoop* loop) { return loop->free_slots != 0; });
    next_loop_ = found != open_loops_.end() ? *found : nullptr;
  }

  void start_thread() {
    try {
      start_background_thread([this, number = threads_ + 1] { serve(number); });
    } catch (const std::system_error&) {
      throw Error(ErrorKind::kUnavailable,
                  "out of threads: the system allowed " + std::to_string(threads_ + 1) +
                      "; raise the limit on processes or on memory, or ask for fewer threads");
    }
  }

  [[noreturn]] void serve(size_t number) {
    Cores cores = {};
    std::unique_lock lock(mutex_);
    for (bool spins = false;;) {
      if (next_loop_ == nullptr) {
        lock.unlock();
        lock_when(lock, opened_, [&] { return next_loop_ != nullptr; }, spins);
      }
      PoolLoop& loop = *next_loop_;
      loop.helpers++;
      if (--loop.free_slots == 0) choose_next();
      lock.unlock();
      if (cores != loop.cores) {
        cores = loop.cores;
        move_to(cores, number);
      }
      const auto start = Clock::now();
      help_with(loop, loop.next++);
      spins = Clock::now() - start < kMaxShortWork;
      take(lock);
      loop.free_slots++;
      close(loop);
      if (--loop.helpers == 0) left_.notify_all();
    }
  }

  void help_with(PoolLoop& loop, size_t index) {
    for (; index < loop.count; index = loop.next++) call(loop, index);
  }

  Mutex mutex_;  // guards all below
  Condition opened_;
  Condition left_;
  std::vector<PoolLoop*> open_loops_;
  std::atomic<PoolLoop*> next_loop_ = nullptr;  // the first of those with a free slot
  std::atomic<size_t> loops_opened_ = 0;
  size_t threads_ = 0;
  size_t reserved_ = 0;  // threads that other loops cannot count on
};

// The pool is never destroyed, because its threads never end. A forked child has none of those threads, so it
// gets a new pool.
ThreadPool& thread_pool() {
  static ThreadPool* pool = [] {
    call_after_fork([] { new (pool) ThreadPool; });
    return new ThreadPool;
  }();
  return *pool;
}

void run_loop(size_t count, const std::function<void(size_t)>& body, size_t threads, bool may_block) {
  if (count == 1) body(0);
  if (count > 1) thread_pool().run(count, body, std::min(count, threads) - 1, may_block);
}

}  // namespace

unsigned usable_cores() {
  static const unsigned quota = cpu_quota().value_or(~0U);
  unsigned counted = 0;
  for (const u64 word : allowed_cores()) counted += std::popcount(word);
  const unsigned cores = counted != 0 ? counted : std::thread::hardware_concurrency();
  return std::clamp(cores, 1U, quota);
}

unsigned memory_threads() {
  static const unsigned threads = std::min(usable_cores(), 16U);
  return threads;
}

void in_parallel(size_t count, const std::function<void(size_t)>& body, size_t threads) {
  run_loop(count, body, threads, false);
}

void side_by_side(size_t count, const std::function<void(size_t)>& body) {
  run_loop(count, body, count, true);
}

struct BackgroundLoops::Started {
  Started(size_t count, std::function<void(size_t)> its_body, size_t& free_slots)
      : body(std::move(its_body)), loop{body, count, free_slots} {}

  std::function<void(size_t)> body;
  PoolLoop loop;
};

BackgroundLoops::BackgroundLoops(size_t threads)
    : max_helpers_(threads - 1), free_slots_(max_helpers_), standby_slots_(max_helpers_) {}

BackgroundLoops::~BackgroundLoops() {
  is_standing_by_ = false;
  if (standby_) thread_pool().end(standby_->loop);
  for (const auto& started : loops_) started->loop.next = started->loop.count;
  for (const auto& started : loops_) thread_pool().end(started->loop);
}

void BackgroundLoops::start(size_t count, std::function<void(size_t)> body) {
  is_standing_by_ = false;
  loops_.push_back(std::make_unique<Started>(count, std::move(body), free_slots_));
  thread_pool().open(loops_.back()->loop, std::min(count, max_helpers_));
}

// Each helper waits in a call of a loop, which ends as soon as any thread has other work for the pool.
void BackgroundLoops::stand_by() {
  if (max_helpers_ == 0 || is_standing_by_) return;
  ThreadPool& pool = thread_pool();
  if (standby_) pool.end(standby_->loop);
  is_standing_by_ = true;
  const auto wait = [this, &pool, opened = pool.loops_opened() + 1,
                     end = Clock::now() + kMaxStandby](size_t) {
    while (is_standing_by_ && pool.loops_opened() == opened && Clock::now() < end) std::this_thread::yield();
  };
  standby_ = std::make_unique<Started>(max_helpers_, wait, standby_slots_);
  pool.open(standby_->loop, max_helpers_);
}

bool BackgroundLoops::help() {
  for (const auto& started : loops_) {
    PoolLoop& loop = started->loop;
    if (loop.next >= loop.count) continue;
    if (const size_t index = loop.next++; index < loop.count) {
      thread_pool().call(loop, index);
      return true;
    }
  }
  return false;
}

bool BackgroundLoops::has_ended(Ticket ticket) {
  while (ended_ < ticket) {
    // A helper is counted before it takes an index, so these must be read in this order.
    PoolLoop& loop = loops_.front()->loop;
    if (loop.next < loop.count || loop.helpers != 0) return false;
    thread_pool().end(loop);
    const std::exception_ptr failure = loop.failure;
    loops_.pop_front();
    ended_++;
    if (failure) std::rethrow_exception(failure);
  }
  return true;
}

}  // namespace ctrugpu
