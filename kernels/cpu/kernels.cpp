// Highway compiles this file once for each SIMD target. The .inl files hold the loops, and so have no guards.
#include "cpu/kernels.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numbers>
#include <numeric>
#include <type_traits>
#include <utility>

// Tiles are arrays of vectors, which SVE's sizeless types cannot form; SSSE3 gains little over the baseline.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace backsweep::cpu::HWY_NAMESPACE {

#include "cpu/vectors.inl"

#include "math/formulas.inl"

#include "cpu/dense.inl"
#include "cpu/dots.inl"
#include "cpu/samples.inl"
#include "cpu/sparse.inl"
#include "cpu/units.inl"
#include "cpu/updates.inl"

#include "cpu/outputs.inl"

template <typename T>
Kernels<T> kernels() {
  constexpr size_t padding = std::max(lanes<T>, dots_at_once);
  return {.target = hwy::TargetName(HWY_TARGET),
          .padding = padding,
          .sparse_columns = sparse_vectors * lanes<T> / padding * padding,
          .multiply = multiply<T>,
          .dot_products = dot_products<T>,
          .step_back = step_back<T>,
          .multiply_sparse = multiply_sparse<T>,
          .layouts = {layout<T, std::uint8_t>(), layout<T, float>(), layout<T, double>()},
          .activate = activate_units<T>,
          .hidden_deltas = hidden_deltas<T>,
          .output_deltas = output_deltas<T>,
          .momentum = apply_momentum<T>,
          .adam = apply_adam<T>,
          .transition = apply_transition<T>,
          .combine = combine<T>,
          .dot = dot<T>};
}

Kernels<float> float_kernels() { return kernels<float>(); }
Kernels<double> double_kernels() { return kernels<double>(); }

}  // namespace backsweep::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace backsweep::cpu {

HWY_EXPORT(float_kernels);
HWY_EXPORT(double_kernels);

template <>
Kernels<float> best_kernels() {
  return HWY_DYNAMIC_DISPATCH(float_kernels)();
}

template <>
Kernels<double> best_kernels() {
  return HWY_DYNAMIC_DISPATCH(double_kernels)();
}

}  // namespace backsweep::cpu
#endif
