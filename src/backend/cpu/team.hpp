// Threads. Work is cut into fixed pieces that write separate outputs, so who runs which changes no bit.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>

#include "backend/cpu/buffer.hpp"
#include "backend/cpu/rota.hpp"

namespace backsweep::cpu {

/// While in scope, this thread treats subnormal numbers as zero. Saturated units produce them, and some
/// processors take a hundred times as long over them.
class FlushSubnormals {
 public:
  FlushSubnormals();
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;
  ~FlushSubnormals();

 private:
  unsigned previous_ = 0;
};

/// The cores of a device. Those that no pack keeps busy take pieces of the others' work.
class Team {
 public:
  explicit Team(int threads);
  ~Team();

  std::size_t size() const { return size_; }
  bool has_spare_core() const { return size_ > 1 && seated_ < size_; }

  /// Held while a pack keeps its own thread busy. With every core taken, work is not shared.
  class Seat {
   public:
    explicit Seat(const Team& team) : team_(team) { ++team_.seated_; }
    Seat(const Seat&) = delete;
    Seat& operator=(const Seat&) = delete;
    ~Seat() { --team_.seated_; }

   private:
    const Team& team_;
  };

  /// Works through a rota of about this many `operations`, with the help of any cores that are spare.
  void serve(Rota& rota, double operations, const std::function<void(const Rota::Turn&)>& work) const;

  // These call `piece(0)` … `piece(count − 1)`, side by side if there are enough `operations` in all to repay
  // the hand-over. Calls may nest.

  /// Starts the pieces in order, so the longest should come first.
  template <typename Piece>
  void for_each(std::size_t count, double operations, const Piece& piece) const {
    if (is_shared(count, operations, least_task_operations)) return share(count, 1, std::cref(piece));
    for (std::size_t index = 0; index < count; ++index) piece(index);
  }

  /// Gives a core the same stretch of neighbouring tiles at every call, so that it finds them in its cache.
  template <typename Piece>
  void for_each_tile(std::size_t count, double operations, const Piece& piece) const {
    if (shares_tiles(count, operations)) return share(count, std::min(size_, count), std::cref(piece));
    for (std::size_t index = 0; index < count; ++index) piece(index);
  }

  bool shares_tiles(std::size_t count, double operations) const {
    return is_shared(count, operations, least_tile_operations);
  }

  /// The size of tiles that cut `count` evenly among the team, each at most `most`, in whole `unit`s.
  std::size_t tile(std::size_t count, std::size_t most, std::size_t unit) const {
    return round_up(pieces_of(count, round_up(pieces_of(count, most), size_)), unit);
  }

  /// The team of the calling thread alone.
  static const Team& alone();

 private:
  // In multiply-adds, of which a core does 4e4 a microsecond. A tile's operands also move between caches.
  static constexpr double least_task_operations = 1e6;
  static constexpr double least_tile_operations = 3e6;

  bool is_shared(std::size_t count, double operations, double least) const {
    return count > 1 && operations > least && has_spare_core();
  }
  void share(std::size_t count, std::size_t queues, const std::function<void(std::size_t)>& piece) const;
  void share(Rota& rota, const std::function<void(const Rota::Turn&)>& work) const;

  struct Arena;
  std::size_t size_;
  mutable std::atomic<std::size_t> seated_ = 0;
  std::unique_ptr<Arena> arena_;
};

}  // namespace backsweep::cpu
