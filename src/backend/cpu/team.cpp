#include "backend/cpu/team.hpp"

#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>
#include <vector>

#include "util/machine.hpp"

#ifdef __SSE__
#include <pmmintrin.h>
#endif

namespace backsweep::cpu {
namespace {

/// While in scope, this thread is the one that returns when a rota ends.
class Awaiting {
 public:
  explicit Awaiting(const Rota& rota) : before_(std::exchange(awaited, &rota)) {}
  Awaiting(const Awaiting&) = delete;
  Awaiting& operator=(const Awaiting&) = delete;
  ~Awaiting() { awaited = before_; }

  static bool other_than(const Rota& rota) { return awaited != nullptr && awaited != &rota; }

 private:
  static inline thread_local const Rota* awaited = nullptr;
  const Rota* before_;
};

}  // namespace

#ifdef __SSE__
FlushSubnormals::FlushSubnormals() : previous_(_mm_getcsr()) {
  _mm_setcsr(previous_ | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
}
FlushSubnormals::~FlushSubnormals() { _mm_setcsr(previous_); }
#else
FlushSubnormals::FlushSubnormals() = default;
FlushSubnormals::~FlushSubnormals() = default;
#endif

struct Team::Arena : tbb::task_arena {
  using task_arena::task_arena;
};

Team::Team(int threads)
    : size_(threads > 0 ? std::min(threads, usable_cores()) : usable_cores()),
      arena_(std::make_unique<Arena>(static_cast<int>(size_))) {}

Team::~Team() = default;

const Team& Team::alone() {
  static const Team team(1);
  return team;
}

// The pieces are cut into queues. A thread empties its own, and then helps with the others.
void Team::share(std::size_t count, std::size_t queues, const std::function<void(std::size_t)>& piece) const {
  std::vector<std::atomic<std::size_t>> taken(queues);
  const auto take_pieces = [&] {
    const FlushSubnormals flush;
    const std::size_t own = tbb::this_task_arena::current_thread_index();
    for (std::size_t turn = 0; turn < queues; ++turn) {
      const std::size_t queue = (own + turn) % queues;
      const std::size_t first = count * queue / queues;
      const std::size_t end = count * (queue + 1) / queues;
      for (std::size_t index = first + taken[queue]++; index < end; index = first + taken[queue]++)
        piece(index);
    }
  };
  // Isolated, or while it waits this thread could take on a long turn of another trial.
  arena_->execute([&] {
    tbb::this_task_arena::isolate([&] {
      tbb::task_group group;
      for (std::size_t member = 1; member < std::min(size_, count); ++member) group.run(take_pieces);
      group.run_and_wait(take_pieces);
    });
  });
}

void Team::serve(Rota& rota, double operations, const std::function<void(const Rota::Turn&)>& work) const {
  while (true) {
    while (operations > least_task_operations && has_spare_core() && rota.has_turn()) share(rota, work);
    const auto turn = rota.take(std::this_thread::get_id());
    if (!turn) return;
    work(*turn);
    rota.finish(*turn);
  }
}

// A thread that finds no turn leaves, and so is free for tiles. One that sees a turn to spare calls another.
// One that is waiting for another rota to end takes a single turn, since that rota's pack needs it back.
void Team::share(Rota& rota, const std::function<void(const Rota::Turn&)>& work) const {
  std::mutex mutex;
  std::size_t members = 1;
  tbb::task_group group;
  const std::function<void()> take_turns = [&] {
    const FlushSubnormals flush;
    std::unique_lock lock(mutex);
    while (const auto turn = has_spare_core() ? rota.take(std::this_thread::get_id()) : std::nullopt) {
      const bool calls = members < size_ && rota.has_turn();
      if (calls) ++members;
      lock.unlock();
      if (calls) group.run(std::cref(take_turns));
      work(*turn);
      lock.lock();
      rota.finish(*turn);
      if (Awaiting::other_than(rota)) break;
    }
    --members;
  };
  arena_->execute([&] {
    const Awaiting awaiting(rota);
    group.run_and_wait(take_turns);
  });
}

}  // namespace backsweep::cpu
