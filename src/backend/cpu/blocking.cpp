#include "backend/cpu/blocking.hpp"

#include <fmt/core.h>

namespace backsweep::cpu {
namespace {

constexpr std::size_t least_blocked_features = 64;  // with fewer, G costs more than the updates it saves
constexpr std::size_t least_unblocked_batch = 32;
constexpr double most_sparse_density = 0.65;

}  // namespace

bool is_sparse(const Matrix& features) {
  if (features.columns < least_blocked_features) return false;
  const std::size_t step = std::max<std::size_t>(features.rows / 256, 1);
  std::size_t seen = 0;
  std::size_t nonzero = 0;
  for (std::size_t row = 0; row < features.rows; row += step, seen += features.columns) {
    for (std::size_t column = 0; column < features.columns; ++column)
      nonzero += features.at(row, column) != 0;
  }
  return static_cast<double>(nonzero) < most_sparse_density * static_cast<double>(seen);
}

Blocking Blocking::for_training(const Matrix& features, bool sparse, const Pack& pack) {
  const bool blocked = pack.optimizer() == Optimizer::sgd && pack.batch_size < least_unblocked_batch &&
                       features.columns >= least_blocked_features;
  return {sparse, true, pack.batch_size, blocked ? sparse_tile_columns / pack.batch_size : 1,
          is_full_batch(pack.optimizer())};
}

std::string Blocking::description() const {
  const char* const products = sparse ? "sparse" : "dense";
  return steps > 1 ? fmt::format("{}, blocked, {} samples", products, block_rows())
                   : fmt::format("{}, layered", products);
}

std::vector<Extent> cut_into_blocks(std::size_t rows, const Blocking& blocking) {
  const std::size_t batches_rows = blocking.batch_size * blocking.steps;
  const std::size_t block_rows = blocking.block_rows();
  std::vector<Extent> extents;
  for (std::size_t begin = 0; begin < rows; begin += batches_rows) {
    const std::size_t end = std::min(begin + batches_rows, rows);
    for (std::size_t first = begin; first < end; first += block_rows) {
      extents.push_back({first, std::min(block_rows, end - first), end - begin, first + block_rows >= end});
    }
  }
  return extents;
}

}  // namespace backsweep::cpu
