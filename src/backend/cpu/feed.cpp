#include "backend/cpu/feed.hpp"

#include <numeric>
#include <utility>

namespace backsweep::cpu {
namespace {

constexpr std::size_t window_values = 1 << 20;  // about 1,000 rows of MNIST
constexpr std::size_t ring_windows = 3;         // which L3 holds
constexpr std::size_t kept_values = 1 << 23;
constexpr double layout_cost = 16;  // of a value, in multiply-adds

/// As many as one turn of the rota lays out.
std::size_t chore_blocks(const Blocking& blocking) { return pieces_of(128, blocking.block_rows()); }

std::size_t window_blocks(const Matrix& features, const Blocking& blocking) {
  const std::size_t rows = std::min<std::size_t>(window_values / features.columns, 1024);
  return std::clamp<std::size_t>(rows / blocking.block_rows(), 1, 256);
}

}  // namespace

template <typename T>
void Feed<T>::show(std::span<const Row> rows, std::span<const double> operations, const Reader& read) {
  const FlushSubnormals flush;
  const Team::Seat seat(team_);
  const std::vector<Extent> extents = cut_into_blocks(rows.size(), blocking_);
  const bool keep = blocking_.rows_recur && rows.size() * features_.columns <= kept_values;
  const std::size_t chore = std::min(chore_blocks(blocking_), window_blocks(features_, blocking_));
  const std::size_t window = window_blocks(features_, blocking_) / chore * chore;
  const std::size_t room = keep ? pieces_of(extents.size(), window) : ring_windows;
  blocks_.resize(std::max(std::min(room * window, extents.size()), blocks_.size()));
  rota_.start({pieces_of(extents.size(), chore), window / chore, room,
               std::ranges::equal(std::exchange(kept_rows_, {}), rows)},
              operations);

  const double row_operations =
      std::reduce(operations.begin(), operations.end(), layout_cost * static_cast<double>(features_.columns));
  team_.serve(rota_, row_operations * static_cast<double>(rows.size()), [&](const Rota::Turn& turn) {
    const std::size_t first = turn.window * window;
    const auto blocks =
        std::span(blocks_).subspan(turn.window % room * window, std::min(window, extents.size() - first));
    if (turn.kind == Rota::Turn::Kind::read) return read(turn.index, blocks);
    for (std::size_t at = turn.index * chore; at < std::min((turn.index + 1) * chore, blocks.size()); ++at) {
      blocks[at].assign(kernels_, features_, labels_, rows, extents[first + at], blocking_,
                        team_.has_spare_core());
    }
  });
  if (keep) kept_rows_.assign(rows.begin(), rows.end());
}

template <typename T>
std::size_t Feed<T>::bytes(const Matrix& features, const Blocking& blocking) {
  const auto ring_rows = [&](const Blocking& kind) {
    return ring_windows * window_blocks(features, kind) * kind.block_rows();
  };
  const std::size_t kept_rows = blocking.rows_recur ? kept_values / features.columns : 0;
  const std::size_t training = std::min(std::max(ring_rows(blocking), kept_rows), features.rows);
  const std::size_t evaluation =
      std::min(ring_rows(Blocking::for_evaluation(blocking.sparse)), features.rows);
  return (2 * training + evaluation) * features.columns * sizeof(T);  // X and Xᵀ; X
}

template class Feed<float>;
template class Feed<double>;

}  // namespace backsweep::cpu
