#include "backend/cpu/products.hpp"

namespace backsweep::cpu {
namespace {

constexpr std::size_t cached_bytes = 192 << 10;  // of an operand that is read again and again from L2
constexpr std::size_t panel_depth = 256;
constexpr std::size_t least_rows_to_copy = 24;
constexpr std::size_t least_rows_to_transpose = 48;
constexpr std::size_t least_side_to_transpose = 256;
constexpr std::size_t copied_band = 576;      // enough to repay copying right
constexpr std::size_t streaming_cost = 8;     // of fetching a weight from beyond L2, in multiply-adds
constexpr std::size_t elementwise_cost = 24;  // of activating or transposing a value, likewise
constexpr std::size_t streamed_columns = 512;
constexpr std::size_t streamed_rows = 16;  // that the prefetcher follows at once

/// One panel of columns, `step` rows of right at a time. Copying makes them contiguous.
template <typename T>
void multiply_panel(const Kernels<T>& kernels, const Product<T>& panel, std::size_t step, bool copy) {
  thread_local Buffer<T> copied;
  for (std::size_t done = 0; done < panel.depth; done += step) {
    Product<T> piece = panel;
    piece.left = panel.left.from(0, done);
    piece.right = panel.right.from(done);
    piece.depth = std::min(step, panel.depth - done);
    piece.accumulate = panel.accumulate || done > 0;
    if (copy) {
      const std::size_t stride = stride_for<T>(panel.columns);
      const View<T> to{copied.reserve(step * stride), stride};
      copy_rows(piece.right, piece.depth, piece.columns, to);
      piece.right = to;
    }
    kernels.multiply(piece);
  }
}

template <typename T>
bool is_cached(std::size_t values) {
  return values * sizeof(T) <= cached_bytes;
}

bool is_worth_transposing(std::size_t samples, std::size_t inputs, std::size_t outputs) {
  return samples >= least_rows_to_transpose && std::min(inputs, outputs) >= least_side_to_transpose;
}

/// How many of a layer's rows of weights L2 holds at once.
template <typename T>
std::size_t band_of(std::size_t inputs) {
  return std::max<std::size_t>(cached_bytes / sizeof(T) / inputs / 12, 2) * 12;
}

}  // namespace

template <typename T>
void Engine<T>::multiply_in_pieces(const Product<T>& product) const {
  const bool cached = is_cached<T>(product.depth * product.columns);
  const bool tall = product.rows >= least_rows_to_copy;
  if (cached && (team.size() == 1 || !tall)) return kernels.multiply(product);

  const std::size_t step = cached ? product.depth
                           : tall ? even_piece(product.depth, panel_depth, 1)
                                  : streamed_rows;
  const std::size_t most_columns = tall ? cached_bytes / sizeof(T) / step : streamed_columns;
  // The team cuts the longer side; how out is cut changes no bit.
  const bool by_rows = cached || product.rows > product.columns;
  const std::size_t width =
      cached ? product.columns : (by_rows ? Team::alone() : team).tile(product.columns, most_columns, 16);
  const std::size_t height = (by_rows ? team : Team::alone()).tile(product.rows, copied_band, 6);
  const std::size_t panels = pieces_of(product.columns, width);
  const std::size_t operations = product.rows * product.depth * product.columns;
  team.for_each_tile(pieces_of(product.rows, height) * panels, operations, [&](std::size_t index) {
    const std::size_t top = index / panels * height;
    const std::size_t left = index % panels * width;
    multiply_panel<T>(kernels,
                      {product.left.from(top), product.right.from(0, left), product.out.from(top, left),
                       std::min(height, product.rows - top), product.depth,
                       std::min(width, product.columns - left), product.accumulate},
                      step, tall && panels > 1);
  });
}

template <typename T>
void Engine<T>::transpose(View<const T> in, std::size_t rows, std::size_t columns, View<T> out) const {
  constexpr std::size_t band = 64;
  team.for_each_tile(pieces_of(rows, band), elementwise_cost * rows * columns, [&](std::size_t index) {
    const std::size_t top = index * band;
    kernels.template layout<T>().transpose(in.from(top), std::min(band, rows - top), columns,
                                           out.from(0, top));
  });
}

template <typename T>
void Engine<T>::activate_in_pieces(Activation activation, const Units<T>& units) const {
  constexpr std::size_t band = 32;
  team.for_each_tile(pieces_of(units.rows, band), elementwise_cost * units.rows * units.count,
                     [&](std::size_t index) {
                       Units<T> piece = units;
                       piece.net = units.net.from(index * band);
                       piece.rows = std::min(band, units.rows - index * band);
                       kernels.activate(activation, piece);
                     });
}

template <typename T>
void Engine<T>::dot_products_in_pieces(const DotProducts<T>& product, Buffer<T>& scratch) const {
  const auto& [left, right, out, rows, depth, units] = product;
  const std::size_t columns = round_up(units, dots_at_once);
  if (is_worth_transposing(rows, depth, columns)) {
    // Long rows leave L1 between one tile of dot products and the next; outᵀ = right · leftᵀ tiles better.
    const std::size_t samples = padded(rows);
    const std::size_t stride = stride_for<T>(samples);
    const View<T> left_transposed{scratch.reserve((depth + columns) * stride), stride};
    const View<T> out_transposed = left_transposed.from(depth);
    transpose(left, samples, depth, left_transposed);
    multiply({{right.data, right.stride}, left_transposed, out_transposed, columns, depth, samples});
    return transpose(out_transposed, columns, samples, out);
  }
  if (is_cached<T>(depth * columns)) return kernels.dot_products(product);
  const std::size_t band = band_of<T>(depth);
  team.for_each_tile(pieces_of(columns, band), std::max(rows, streaming_cost) * depth * columns,
                     [&](std::size_t index) {
                       DotProducts<T> piece = product;
                       piece.right = product.right.from(index * band);
                       piece.out = product.out.from(0, index * band);
                       piece.columns = std::min(band, product.columns - index * band);
                       kernels.dot_products(piece);
                     });
}

template <typename T>
void Engine<T>::step_back_in_pieces(const StepBack<T>& step, Buffer<T>& scratch) const {
  if (is_worth_transposing(step.rows, step.inputs, step.outputs)) {
    // Read down its columns, a large delta would miss the cache at every step of the depth.
    const auto& [delta, input, weights, target, propagated, rows, outputs, inputs] = step;
    const std::size_t stride = stride_for<T>(padded(rows));
    const View<T> transposed{scratch.reserve(padded(outputs) * stride), stride};
    transpose(delta, padded(rows), padded(outputs), transposed);
    multiply({{delta.data, delta.stride}, weights, propagated, rows, outputs, inputs});
    return multiply({{transposed.data, stride}, input, target, outputs, rows, inputs, true});
  }
  if (step.rows >= least_rows_to_transpose || is_cached<T>(step.outputs * step.inputs / 2)) {
    return step_back_whole(step);
  }

  // Few rows and many weights: each band of weights is fetched once, by the core that used it going forward.
  // The bands' parts of `propagated` are added in order afterwards.
  const std::size_t band = band_of<T>(step.inputs);
  const std::size_t bands = pieces_of(step.outputs, band);
  const View<T> parts{scratch.reserve(bands * step.rows * step.propagated.stride), step.propagated.stride};
  const std::size_t operations = std::max(2 * step.rows, streaming_cost) * step.outputs * step.inputs;
  team.for_each_tile(bands, operations, [&](std::size_t index) {
    const std::size_t unit = index * band;
    Engine{kernels, Team::alone()}.step_back_whole(
        {step.delta.from(0, unit), step.input, step.weights.from(unit), step.target.from(unit),
         parts.from(index * step.rows), step.rows, std::min(band, step.outputs - unit), step.inputs});
  });
  const T one = 1;
  for (std::size_t row = 0; row < step.rows; ++row) {
    kernels.multiply({{&one, 0, 0},
                      {parts[row], step.rows * parts.stride},
                      step.propagated.from(row),
                      1,
                      bands,
                      step.inputs});
  }
}

template struct Engine<float>;
template struct Engine<double>;

}  // namespace backsweep::cpu
