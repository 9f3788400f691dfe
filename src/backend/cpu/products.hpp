// Matrix products of any size: cut into pieces that fit the caches, and shared among a team.
#pragma once

#include "backend/cpu/buffer.hpp"
#include "backend/cpu/team.hpp"
#include "cpu/kernels.hpp"

namespace backsweep::cpu {

/// The kernels, and the team that one trial's work may be shared among.
template <typename T>
struct Engine {
  const Kernels<T>& kernels;
  const Team& team;

  std::size_t padded(std::size_t count) const { return round_up(count, kernels.padding); }

  void transpose(View<const T> in, std::size_t rows, std::size_t columns, View<T> out) const;

  // A small network's step is a few microseconds, so small work goes straight to the kernels. A `StepBack` is
  // copied where its address is needed, so that otherwise it stays in registers.

  void activate(Activation activation, const Units<T>& units) const {
    is_small(units.rows, units.count) ? kernels.activate(activation, units)
                                      : activate_in_pieces(activation, units);
  }
  void multiply(const Product<T>& product) const {
    is_small(product.rows, product.depth * product.columns) ? kernels.multiply(product)
                                                            : multiply_in_pieces(product);
  }
  /// `left` and `out` have room for their rows padded.
  void dot_products(const DotProducts<T>& product, Buffer<T>& scratch) const {
    is_small(product.rows, product.depth * product.columns) ? kernels.dot_products(product)
                                                            : dot_products_in_pieces(product, scratch);
  }
  [[gnu::always_inline]] void step_back(const StepBack<T>& step, Buffer<T>& scratch) const {
    is_small(step.rows, step.outputs * step.inputs) ? step_back_whole(step)
                                                    : step_back_in_pieces(StepBack<T>(step), scratch);
  }

 private:
  static bool is_small(std::size_t rows, std::size_t operand) { return rows <= 64 && operand <= 8192; }

  [[gnu::always_inline]] void step_back_whole(const StepBack<T>& step) const {
    if (step.rows == 1) return kernels.step_back(StepBack<T>(step));
    const auto& [delta, input, weights, target, propagated, rows, outputs, inputs] = step;
    multiply({{delta.data, delta.stride}, weights, propagated, rows, outputs, inputs});
    multiply({{delta.data, 1, delta.stride}, input, target, outputs, rows, inputs, true});
  }

  void activate_in_pieces(Activation activation, const Units<T>& units) const;
  void multiply_in_pieces(const Product<T>& product) const;
  void dot_products_in_pieces(const DotProducts<T>& product, Buffer<T>& scratch) const;
  void step_back_in_pieces(const StepBack<T>& step, Buffer<T>& scratch) const;
};

}  // namespace backsweep::cpu
