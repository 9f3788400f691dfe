// The CPU's inner loops, compiled for each SIMD target. Except in a `Layout` or a `Strided`, every row
// starts on a whole vector, and is padded with zeros to a whole number of them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <tuple>

#include "math/coefficients.hpp"

namespace backsweep::cpu {

/// A row-major matrix in someone else's memory.
template <typename T>
struct View {
  T* data = nullptr;
  std::size_t stride = 0;

  T* operator[](std::size_t row) const { return data + row * stride; }
  View from(std::size_t row, std::size_t column = 0) const { return {(*this)[row] + column, stride}; }
  operator View<const T>() const { return {data, stride}; }
};

/// A matrix that is read one number at a time, and so is as easily read transposed.
template <typename T>
struct Strided {
  const T* data = nullptr;
  std::size_t row_step = 0;
  std::size_t column_step = 1;

  Strided from(std::size_t row, std::size_t column = 0) const {
    return {data + row * row_step + column * column_step, row_step, column_step};
  }
};

/// out (rows × columns) = left (rows × depth) · right (depth × columns), or += where `accumulate`.
template <typename T>
struct Product {
  Strided<T> left;
  View<const T> right;
  View<T> out;
  std::size_t rows = 0;
  std::size_t depth = 0;
  std::size_t columns = 0;  ///< padded
  bool accumulate = false;
};

/// out (rows × columns) = left (rows × depth) · rightᵀ, where right is columns × depth.
template <typename T>
struct DotProducts {
  View<const T> left;
  View<const T> right;
  View<T> out;
  std::size_t rows = 0;
  std::size_t depth = 0;    ///< padded
  std::size_t columns = 0;  ///< `right` and `out` have room up to a multiple of `dots_at_once`
};
constexpr std::size_t dots_at_once = 4;

/// The next non-zeros of a sparse matrix lie in `row`, at `column` + i for each bit i of `bits`.
struct Run {
  std::uint64_t bits;
  std::uint32_t row;
  std::uint32_t column;
};

/// The 64 rows of the other operand that a tile's columns pick stay in L1.
constexpr std::size_t sparse_tile_columns = 64;
constexpr std::size_t sparse_tile_rows = 256;

/// A place in a sparse matrix's two arrays.
template <typename T>
struct SparseCursor {
  Run* run;
  T* value;
};

constexpr std::size_t most_crew = 4;

/// What a sparse matrix multiplies and adds to, for a crew of 1, 2 or 4 trials of one width.
template <typename T>
struct SparseOperands {
  std::array<const T*, most_crew> right;
  std::size_t right_stride = 0;
  std::array<T*, most_crew> out;
  std::size_t out_stride = 0;
  std::size_t columns = 0;  ///< padded; times `crew`, at most `Kernels::sparse_columns`
  std::size_t crew = 1;
  bool apart =
      false;  ///< a run is summed before it meets `out`, so that its terms are not each rounded to that
};

/// Rows [top, bottom) and columns [left, right) of a matrix.
struct Rectangle {
  std::size_t top, bottom, left, right;
};

/// The most elements in a vector.
constexpr std::size_t most_lanes = 64;

/// The steps from features that are kept as `Stored` to a block of `T`.
template <typename T, typename Stored>
struct Layout {
  /// out = factor · values.
  void (*scale)(const Stored* values, std::size_t size, T factor, T* out);
  /// The same straight to memory, with `size` rounded up to a multiple of `most_lanes`.
  void (*scale_past_caches)(const Stored* values, std::size_t size, T factor, T* out);
  /// `rows` and `columns` are whole multiples of 16 bytes.
  void (*transpose)(View<const Stored> in, std::size_t rows, std::size_t columns, View<Stored> out);
  /// Appends a run for each row of `part` that has non-zeros. `part` is at most a sparse tile. May read a
  /// vector past it, and write one past the values.
  SparseCursor<Stored> (*compress)(View<const Stored> in, Rectangle part, SparseCursor<Stored> end);
};

/// A layer's values for some samples. NET = scale · `net` + `biases`.
template <typename T>
struct Units {
  View<T> net;  ///< becomes OUT in a hidden layer
  View<T> delta;
  const T* biases = nullptr;
  T scale = 1;
  std::size_t rows = 0;
  std::size_t count = 0;  ///< not padded
};

/// `sums` += `factor` · Σ delta over the rows, where `sums` is not null.
template <typename T>
struct BiasUpdate {
  T* sums = nullptr;
  T factor = 1;
};

/// The pass back through a layer stored outputs × inputs: propagated = delta · weights, and then
/// target += deltaᵀ · input. `target` may be `weights`.
template <typename T>
struct StepBack {
  View<const T> delta;
  View<const T> input;
  View<const T> weights;
  View<T> target;
  View<T> propagated;
  std::size_t rows = 0;
  std::size_t outputs = 0;
  std::size_t inputs = 0;  ///< padded
};

/// `size` parameters with their optimizer's state. The rules leave `gradient` zero for the next step.
template <typename T>
struct Update {
  T* weights;
  T* gradient;
  T* first;   ///< velocity, or Adam's mean
  T* second;  ///< Adam's mean square
  std::size_t size = 0;
  T decay = 0;
};

template <typename T>
struct Kernels {
  const char* target;
  std::size_t padding;         ///< rows are padded to a multiple of this
  std::size_t sparse_columns;  ///< the most that `multiply_sparse` takes

  void (*multiply)(const Product<T>&);
  void (*dot_products)(const DotProducts<T>&);
  void (*step_back)(const StepBack<T>&);  ///< for one row
  /// out += (the runs from `left` up to `end`) · right. May read 16 bytes past their values.
  void (*multiply_sparse)(SparseCursor<T> left, const Run* end, const SparseOperands<T>&);

  std::tuple<Layout<T, std::uint8_t>, Layout<T, float>, Layout<T, double>> layouts;

  void (*activate)(Activation, const Units<T>&);
  /// Turns D_k W_kᵀ, in `delta`, into this layer's delta.
  void (*hidden_deltas)(Activation, const Units<T>&, BiasUpdate<T>);
  /// Returns the summed loss, and leaves `factor` times the output deltas.
  double (*output_deltas)(Loss, const Units<T>&, const std::int32_t* labels, T factor, BiasUpdate<T>);

  void (*momentum)(const Update<T>&, T rate, T momentum);
  void (*adam)(const Update<T>&, AdamStep);
  void (*transition)(T* weights, T* velocity, std::size_t size, const Transition&);
  /// into = a · x + b · y.
  void (*combine)(T* into, T a, const T* x, T b, const T* y, std::size_t size);
  double (*dot)(const T* left, const T* right, std::size_t size);

  template <typename Stored>
  const Layout<T, Stored>& layout() const {
    return std::get<Layout<T, Stored>>(layouts);
  }
};

/// Those of the best target that Highway allows now, for float or double.
template <typename T>
Kernels<T> best_kernels();

}  // namespace backsweep::cpu
