#pragma once

#include <vector>

#include "backend/cpu/products.hpp"

namespace backsweep::cpu {

/// The non-zeros of a matrix, in bands of rows that threads can take, each in tiles of columns so that the
/// rows of the other operand that a tile picks stay in L1.
template <typename T>
class SparseMatrix {
 public:
  /// Becomes `factor` · `dense`, which has room for a vector past its end. `columns` is padded.
  template <typename Stored>
  void assign(const Kernels<T>& kernels, View<const Stored> dense, T factor, std::size_t rows,
              std::size_t columns, std::size_t band_rows, bool shared) {
    thread_local Buffer<Stored> unscaled;
    const Layout<T, Stored>& layout = kernels.template layout<Stored>();
    const std::size_t tile = even_piece(columns, sparse_tile_columns, kernels.padding);
    SparseCursor<Stored> end{runs_.reserve(rows * pieces_of(columns, tile)),
                             unscaled.reserve(rows * columns + most_lanes)};
    bands_.assign(1, {end.run, values_.reserve(rows * columns + most_lanes)});
    for (std::size_t top = 0; top < rows; top += band_rows) {
      for (std::size_t left = 0; left < columns; left += tile) {
        end = layout.compress(
            dense, {top, std::min(top + band_rows, rows), left, std::min(left + tile, columns)}, end);
      }
      bands_.push_back({end.run, values_.data() + (end.value - unscaled.data())});
    }
    (shared ? layout.scale_past_caches : layout.scale)(unscaled.data(), nonzeros(), factor, values_.data());
  }

  std::size_t nonzeros() const { return bands_.back().value - values_.data(); }

  /// out += this · right.
  void multiply(const Engine<T>& engine, const SparseOperands<T>& operands) const {
    engine.team.for_each_tile(bands_.size() - 1, nonzeros() * operands.columns, [&](std::size_t band) {
      engine.kernels.multiply_sparse(bands_[band], bands_[band + 1].run, operands);
    });
  }

 private:
  Buffer<Run> runs_;
  Buffer<T> values_;
  std::vector<SparseCursor<T>> bands_;  // where each starts, and then the end
};

}  // namespace backsweep::cpu
