#pragma once

#include <string>
#include <vector>

#include "backend/backend.hpp"
#include "backend/cpu/buffer.hpp"

namespace backsweep::cpu {

/// Whether skipping zeros pays on these features.
bool is_sparse(const Matrix& features);

/// How rows are cut into blocks. It depends on the data, the batch size and the optimizer alone, so a trial's
/// bits do not depend on its pack.
struct Blocking {
  static constexpr std::size_t most_rows = 256;

  bool sparse = false;
  bool training = false;       ///< Xᵀ is needed as well as X
  std::size_t batch_size = 0;  ///< a batch of more than `most_rows` takes several blocks
  std::size_t steps = 1;       ///< batches in a block; with several, G = XXᵀ is needed too
  bool rows_recur = false;     ///< the same rows come again in the same order

  static Blocking for_training(const Matrix& features, bool sparse, const Pack& pack);
  static Blocking for_evaluation(bool sparse) { return {sparse, false, most_rows}; }

  std::size_t block_rows() const { return even_piece(batch_size * steps, most_rows, 1); }
  std::string description() const;
};

/// A block's place in the rows given.
struct Extent {
  std::size_t first = 0;
  std::size_t rows = 0;
  std::size_t batch_rows = 0;  ///< of the batch, or batches, that it belongs to
  bool ends_batch = true;
};

std::vector<Extent> cut_into_blocks(std::size_t rows, const Blocking& blocking);

}  // namespace backsweep::cpu
