// The order of a pack's work, played through with imagined threads and a clock that counts costs.
#include "backend/cpu/rota.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "util/random.hpp"

namespace backsweep::cpu {
namespace {

using Turn = Rota::Turn;

struct Play {
  double end = 0;
  std::size_t moves = 0;  ///< of a trial from one thread to another
};

/// Fails unless every trial reads every window once, in order, whole, and before its room is used again.
Play play(const Rota::Course& course, const std::vector<double>& costs, std::size_t thread_count,
          double chore_cost) {
  std::vector<std::jthread> threads(thread_count);  // only for their ids
  for (std::jthread& thread : threads) thread = std::jthread([] {});
  std::vector<std::size_t> idle(thread_count);
  std::iota(idle.begin(), idle.end(), 0);
  std::multimap<double, std::pair<std::size_t, Turn>> under_way;  // by when they end
  std::vector<std::size_t> laid_out(course.chores, course.is_laid_out ? 1 : 0);
  std::vector<std::size_t> read(costs.size());
  std::map<std::size_t, std::size_t> last_thread;
  Play result;
  Rota rota;
  rota.start(course, costs);
  while (rota.has_turn() || !under_way.empty()) {
    if (rota.has_turn() && !idle.empty()) {
      const std::size_t thread = idle.back();
      idle.pop_back();
      const Turn turn = rota.take(threads[thread].get_id()).value();
      if (turn.kind == Turn::Kind::lay_out) {
        EXPECT_LT(turn.window, std::ranges::min(read) + course.room);
      } else {
        const std::size_t first = turn.window * course.window_chores;
        for (std::size_t chore = first; chore < std::min(first + course.window_chores, course.chores);
             ++chore)
          EXPECT_EQ(laid_out[chore], 1);
        EXPECT_EQ(turn.window, read[turn.index]);
        result.moves +=
            std::exchange(last_thread.try_emplace(turn.index, thread).first->second, thread) != thread;
      }
      const double cost = turn.kind == Turn::Kind::read ? costs[turn.index] : chore_cost;
      under_way.emplace(result.end + cost, std::pair(thread, turn));
      continue;
    }
    const auto ended = under_way.extract(under_way.begin());
    const auto [thread, turn] = ended.mapped();
    result.end = ended.key();
    ++(turn.kind == Turn::Kind::read ? read[turn.index]
                                     : laid_out.at(turn.window * course.window_chores + turn.index));
    rota.finish(turn);
    idle.push_back(thread);
  }
  EXPECT_FALSE(rota.take(threads[0].get_id()));
  EXPECT_EQ(laid_out, std::vector<std::size_t>(course.chores, 1));
  const std::size_t windows = (course.chores + course.window_chores - 1) / course.window_chores;
  EXPECT_EQ(read, std::vector<std::size_t>(costs.size(), windows));
  return result;
}

TEST(Rota, ShowsEveryTrialEveryWindowInOrder) {
  Random random(Purpose::test, 1);
  for (int round = 0; round < 200; ++round) {
    SCOPED_TRACE(round);
    const Rota::Course course{random.below(40), 1 + random.below(5), 1 + random.below(4), round % 8 == 0};
    std::vector<double> costs(1 + random.below(7));
    for (double& cost : costs) cost = random.uniform(0, 10);
    play(course, costs, 1 + random.below(5), random.uniform(0, 3));
  }
}

TEST(Rota, KeepsTwoThreadsBusyWithThreeTrials) { EXPECT_EQ(play({8, 1, 3}, {1, 1, 1}, 2, 0).end, 12); }

TEST(Rota, LeavesTrialsWhereTheyAreIfThatIsEven) {
  const Play even = play({64, 8, 3}, {16, 8, 4, 4}, 2, 0.25);
  EXPECT_EQ(even.moves, 0);
  EXPECT_EQ(even.end, (8 * 32 + 64 * 0.25) / 2);
}

}  // namespace
}  // namespace backsweep::cpu
