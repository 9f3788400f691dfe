#include "backend/cpu/block.hpp"

#include <hwy/cache_control.h>

namespace backsweep::cpu {
namespace {

constexpr std::size_t sample_band = 64;

/// Calls `visit(place in rows, its features)`.
template <typename Stored, typename Visit>
void for_each_row(const Stored* features, std::size_t size, std::span<const Row> rows, const Visit& visit) {
  constexpr std::size_t ahead = 3;  // shuffled rows come from memory
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const Stored* const later = features + rows[std::min(row + ahead, rows.size() - 1)] * size;
    for (std::size_t at = 0; at < size; at += 64 / sizeof(Stored)) hwy::Prefetch(later + at);
    hwy::Prefetch(later + size - 1);
    visit(row, features + rows[row] * size);
  }
}

template <typename T>
SparseOperands<T> operands_of(std::span<const FirstLayer<T>> crew, View<T> FirstLayer<T>::*right,
                              View<T> FirstLayer<T>::*out) {
  SparseOperands<T> operands{{},         (crew[0].*right).stride, {}, (crew[0].*out).stride, crew[0].columns,
                             crew.size()};
  for (std::size_t trial = 0; trial < crew.size(); ++trial) {
    operands.right[trial] = (crew[trial].*right).data;
    operands.out[trial] = (crew[trial].*out).data;
  }
  return operands;
}

}  // namespace

template <typename T>
void Block<T>::assign(const Kernels<T>& kernels, const Matrix& features, std::span<const std::int32_t> labels,
                      std::span<const Row> rows, const Extent& extent, const Blocking& blocking,
                      bool shared) {
  extent_ = extent;
  features_ = features.columns;
  sparse_ = blocking.sparse;
  batched_ = blocking.batch_size > 1;
  rows = rows.subspan(extent.first, extent.rows);
  labels_.clear();
  for (const Row row : rows) labels_.push_back(labels.empty() ? -1 : labels[row]);
  const auto factor = static_cast<T>(1 / features.divisor);
  std::visit([&](const auto& values) { lay_out(kernels, values.data(), factor, rows, blocking, shared); },
             features.values);
}

template <typename T>
template <typename Stored>
void Block<T>::lay_out(const Kernels<T>& kernels, const Stored* features, T factor, std::span<const Row> rows,
                       const Blocking& blocking, bool shared) {
  const Layout<T, Stored>& layout = kernels.template layout<Stored>();
  if (!sparse_) {
    dense_stride_ = stride_for<T>(round_up(features_, kernels.padding));
    const View<T> dense{dense_.reserve(rows.size() * dense_stride_), dense_stride_};
    for_each_row(features, features_, rows, [&](std::size_t row, const Stored* values) {
      layout.scale(values, features_, factor, dense[row]);
    });
    if (blocking.steps == 1) return;
  }

  // X and Xᵀ as they are stored, padded with zeros.
  thread_local Buffer<Stored> passing;
  const std::size_t height = round_up(rows.size(), 16);
  const std::size_t width = round_up(features_, 16);
  const std::size_t size = height * stride_for<Stored>(width);
  // G reads a scaled copy with the same stride, whose rows must start on whole vectors.
  const std::size_t stride = blocking.steps > 1 ? height : stride_for<Stored>(height);
  const View<Stored> stored{passing.reserve(size + width * stride + most_lanes), stride_for<Stored>(width)};
  const View<Stored> transposed{stored.data + size, stride};
  for_each_row(features, features_, rows, [&](std::size_t row, const Stored* values) {
    std::fill(std::copy_n(values, features_, stored[row]), stored[row] + width, Stored());
  });
  if (sparse_) {
    by_sample_.template assign<Stored>(kernels, stored, factor, rows.size(),
                                       round_up(features_, kernels.padding),
                                       even_piece(rows.size(), sample_band, 1), shared);
  }
  if (!blocking.training) return;

  std::fill(stored[rows.size()], stored[height], Stored());
  layout.transpose(stored, height, width, transposed);
  if (sparse_) {
    by_feature_.template assign<Stored>(kernels, transposed, factor, features_,
                                        round_up(rows.size(), kernels.padding), sparse_tile_rows, shared);
  }
  if (blocking.steps == 1) return;

  thread_local Buffer<T> scaled;
  layout.scale(transposed.data, features_ * stride, factor, scaled.reserve(features_ * stride));
  find_gram(kernels, {scaled.data(), stride});
}

template <typename T>
void Block<T>::find_gram(const Kernels<T>& kernels, View<T> transposed) {
  const Engine<T> engine{kernels, Team::alone()};
  const std::size_t height = engine.padded(rows());
  gram_view_ = {gram_.reserve(rows() * height), height};
  for (std::size_t left = 0; left < height; left += kernels.sparse_columns) {
    project({engine, transposed.from(0, left), left, std::min(kernels.sparse_columns, height - left)},
            gram_view_.from(0, left));
  }
}

template <typename T>
void Block<T>::project(const Panel<T>& panel, View<T> net) const {
  const auto& [engine, weights, left, columns] = panel;
  if (!sparse_)
    return engine.multiply({{dense_.data(), dense_stride_}, weights, net, rows(), features_, columns});
  for (std::size_t row = 0; row < rows(); ++row) std::fill_n(net[row], columns, T());
  by_sample_.multiply(engine, {{weights.data}, weights.stride, {net.data}, net.stride, columns});
}

template <typename T>
void Block<T>::project(const Engine<T>& engine, const Panels<T>& weights, View<T> net) const {
  weights.for_each(engine, values() * weights.columns,
                   [&](const Panel<T>& panel) { project(panel, net.from(0, panel.left)); });
}

template <typename T>
void Block<T>::add_outer(View<const T> delta, const Panel<T>& panel) const {
  const auto& [engine, weights, left, columns] = panel;
  if (!sparse_)
    return engine.multiply(
        {{dense_.data(), 1, dense_stride_}, delta, weights, features_, rows(), columns, true});
  by_feature_.multiply(engine,
                       {{delta.data}, delta.stride, {weights.data}, weights.stride, columns, 1, batched_});
}

template <typename T>
void Block<T>::add_outer(const Engine<T>& engine, View<const T> delta, const Panels<T>& weights) const {
  weights.for_each(engine, values() * weights.columns,
                   [&](const Panel<T>& panel) { add_outer(delta.from(0, panel.left), panel); });
}

template <typename T>
void Block<T>::add_outer_then_project(const Engine<T>& engine, View<const T> delta, const Panels<T>& weights,
                                      const Block& next, View<T> net) const {
  const std::size_t operations = weights.fused_operations(engine.team, values());
  const bool shared =
      weights.columns > weights.width && engine.team.shares_tiles(weights.count(), operations);
  weights.for_each(engine, operations, [&](const Panel<T>& panel) {
    if (!shared) {
      add_outer(delta.from(0, panel.left), panel);
      return next.project(panel, net.from(0, panel.left));
    }
    // In place, the cores' prefetchers would keep taking each other's columns.
    thread_local Buffer<T> own;
    const View<T> near{own.reserve(Blocking::most_rows * panel.columns), panel.columns};
    copy_rows<T>(delta.from(0, panel.left), rows(), panel.columns, near);
    add_outer(near, panel);
    next.project(panel, near);
    copy_rows<T>(near, next.rows(), panel.columns, net.from(0, panel.left));
  });
}

template <typename T>
void Block<T>::project(const Engine<T>& engine, std::span<const FirstLayer<T>> crew) const {
  for (const FirstLayer<T>& layer : crew) std::fill(layer.net[0], layer.net[rows()], T());
  by_sample_.multiply(engine, operands_of(crew, &FirstLayer<T>::weights, &FirstLayer<T>::net));
}

template <typename T>
void Block<T>::add_outer(const Engine<T>& engine, std::span<const FirstLayer<T>> crew) const {
  SparseOperands<T> operands = operands_of(crew, &FirstLayer<T>::delta, &FirstLayer<T>::weights);
  operands.apart = batched_;
  by_feature_.multiply(engine, operands);
}

template class Block<float>;
template class Block<double>;

}  // namespace backsweep::cpu
