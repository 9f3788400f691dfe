#pragma once

#include <functional>
#include <span>
#include <vector>

#include "backend/cpu/block.hpp"

namespace backsweep::cpu {

/// Lays out rows as blocks and shows them to a pack's trials, a window of blocks at a time, so that a trial's
/// weights stay in its core's L2. A `Rota` shares both among the cores.
template <typename T>
class Feed {
 public:
  using Reader = std::function<void(std::size_t trial, std::span<const Block<T>> window)>;

  Feed(const Kernels<T>& kernels, const Team& team, const Matrix& features,
       std::span<const std::int32_t> labels, const Blocking& blocking)
      : kernels_(kernels), team_(team), features_(features), labels_(labels), blocking_(blocking) {}

  /// Each trial, or crew of them, sees every block in order. `operations` has each one's multiply-adds a row.
  void show(std::span<const Row> rows, std::span<const double> operations, const Reader& read);

  /// About the most that a pack's feeds take.
  static std::size_t bytes(const Matrix& features, const Blocking& blocking);

 private:
  const Kernels<T>& kernels_;
  const Team& team_;
  const Matrix& features_;
  std::span<const std::int32_t> labels_;
  Blocking blocking_;
  Rota rota_;
  std::vector<Block<T>> blocks_;  // a ring of windows
  std::vector<Row> kept_rows_;    // all in `blocks_`, if they are few and may be asked for again
};

}  // namespace backsweep::cpu
