// Who does what next in a pack. Rows come in windows: each is laid out in a few chores, and then read by
// every trial in turn. No core waits for the others to end a window, so trials drift apart by as many windows
// as there is room for.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <thread>
#include <vector>

namespace backsweep::cpu {

/// Only the bookkeeping: its caller holds a lock, and does the work.
class Rota {
 public:
  struct Turn {
    enum class Kind { lay_out, read } kind;
    std::size_t window;
    std::size_t index;  ///< of the chore within its window, or of the trial
  };

  struct Course {
    std::size_t chores;         ///< in all
    std::size_t window_chores;  ///< in each window but the last
    std::size_t room;           ///< windows held at once
    bool is_laid_out = false;
  };

  /// `costs` has each trial's work on one window, in any unit.
  void start(const Course& course, std::span<const double> costs);

  /// Empty if all that is left must wait for turns that are under way.
  std::optional<Turn> take(std::thread::id thread);
  void finish(const Turn& turn);

  bool has_turn() const;

 private:
  struct Reader {
    double cost = 0;
    std::size_t window = 0;  ///< its next, or the one under way
    bool busy = false;
    std::thread::id thread;  ///< whose cache has its weights; kept from one course to the next
  };

  bool may_read(const Reader& reader) const;
  bool may_lay_out() const;

  Course course_{};
  std::vector<Reader> readers_;
  std::vector<std::size_t> chores_left_;  // by window
  std::size_t next_chore_ = 0;
};

}  // namespace backsweep::cpu
