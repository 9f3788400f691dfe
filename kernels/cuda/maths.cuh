// The shared formulas for one thread's scalars, chosen by a trial's settings. A block or a column belongs to
// one trial, so these branches hardly ever split a warp.
#pragma once

#include <algorithm>
#include <cmath>

#include "cuda/kernels.hpp"
#include "cuda/platform.cuh"

#define BACKSWEEP_FORMULA __device__ __forceinline__

namespace backsweep::cuda {

template <typename T>
BACKSWEEP_FORMULA T constant(double value) {
  return static_cast<T>(value);
}
template <typename T>
BACKSWEEP_FORMULA T absolute(T x) {
  return std::fabs(x);
}
template <typename T>
BACKSWEEP_FORMULA T square_root(T x) {
  return std::sqrt(x);
}
template <typename T>
BACKSWEEP_FORMULA T negative_exponential(T x) {
  return std::exp(-x);
}
template <typename T>
BACKSWEEP_FORMULA T log_one_plus(T x) {
  return std::log1p(x);
}
template <typename T>
BACKSWEEP_FORMULA T hyperbolic_tangent(T x) {
  return std::tanh(x);
}
template <typename T>
BACKSWEEP_FORMULA T if_positive(T x, T y) {
  return x > 0 ? y : 0;
}
BACKSWEEP_FORMULA double reciprocal(double x) { return 1 / x; }
/// Within 2 ulp up to 2¹²⁶ and 0 beyond, without the branch of an exact division.
BACKSWEEP_FORMULA float reciprocal(float x) { return __fdividef(1, x); }

#include "math/formulas.inl"

template <auto value>
struct Known {
  static constexpr auto kind = value;
};

/// Calls `work` with the activation as a compile-time constant.
template <typename Work>
BACKSWEEP_FORMULA auto with_known(Activation activation, Work work) {
  if (activation == Activation::sigmoid) return work(Known<Activation::sigmoid>{});
  if (activation == Activation::relu) return work(Known<Activation::relu>{});
  if (activation == Activation::tanh) return work(Known<Activation::tanh>{});
  return work(Known<Activation::softsign>{});
}

template <typename T>
BACKSWEEP_FORMULA T activate(Activation activation, T net) {
  return with_known(activation, [&](auto known) { return activate<decltype(known)::kind>(net); });
}

template <typename T>
BACKSWEEP_FORMULA T hidden_delta(Activation activation, T propagated, T out) {
  return with_known(activation,
                    [&](auto known) { return hidden_delta<decltype(known)::kind>(propagated, out); });
}

template <typename T>
struct Verdict {
  T loss = 0;
  T delta = 0;
};

template <Loss loss, typename T>
BACKSWEEP_FORMULA Verdict<T> judge(T net, T target) {
  const T out = output_of<loss>(net);
  return {output_loss<loss>(net, out, target), output_delta<loss>(out, target)};
}

/// Sums over teams of `size` neighbouring lanes, in a fixed order. Every lane gets its team's sum.
template <int size, typename T>
BACKSWEEP_FORMULA T team_sum(T value) {
#pragma unroll
  for (int mask = size / 2; mask > 0; mask /= 2) value += shuffle_xor(value, mask);
  return value;
}

template <int size, typename T>
BACKSWEEP_FORMULA T team_max(T value) {
#pragma unroll
  for (int mask = size / 2; mask > 0; mask /= 2) value = std::fmax(value, shuffle_xor(value, mask));
  return value;
}

/// A team of lanes takes one sample's outputs in turn, and calls `keep(output, verdict)` for each. Whole
/// warps call this, with one `loss`.
template <int team, typename T, typename Net, typename Keep>
BACKSWEEP_FORMULA void judge_sample(Loss loss, int classes, int label, Net net_of, Keep keep) {
  const int first = thread_index() % team;
  T largest = -INFINITY;
  T log_sum = 0;
  if (loss == Loss::softmax) {
#pragma unroll 1
    for (int output = first; output < classes; output += team) largest = std::fmax(largest, net_of(output));
    largest = team_max<team>(largest);
    T sum = 0;
#pragma unroll 1
    for (int output = first; output < classes; output += team)
      sum += negative_exponential(largest - net_of(output));
    log_sum = std::log(team_sum<team>(sum));
  }
#pragma unroll 1
  for (int output = first; output < classes; output += team) {
    const T net = net_of(output);
    const T target = output == label ? 1 : 0;
    keep(output, loss == Loss::squared    ? judge<Loss::squared>(net, target)
                 : loss == Loss::logistic ? judge<Loss::logistic>(net, target)
                                          : judge<Loss::softmax>(net - largest - log_sum, target));
  }
}

/// Adds the block's values to `total`, in a fixed order, through `block_sum_bytes` of shared memory.
BACKSWEEP_FORMULA void add_block_sum(double value, double& total) {
  double* warp_sums = shared<double>();
  value = team_sum<warp_size>(value);
  barrier();
  if (thread_index() % warp_size == 0) warp_sums[thread_index() / warp_size] = value;
  barrier();
  if (thread_index() != 0) return;
#pragma unroll 1
  for (int warp = 1; warp < thread_count() / warp_size; ++warp) value += warp_sums[warp];
  total += value;
}

/// Before a trial's first step; see `Descent`.
template <typename T>
BACKSWEEP_FORMULA Descent<T> begin_descent(const TrialPlace& trial, double rate) {
  constexpr T faint = 1e-4;  // 8,192 such steps keep the scale above 0.4
  Descent<T> descent{static_cast<T>(rate), static_cast<T>(trial.momentum), static_cast<T>(trial.decay)};
  const T settled = descent.decay * reciprocal(1 - descent.momentum);
  if (absolute(descent.rate * settled) < faint) descent.carried = settled;
  return descent;
}

template <typename T>
BACKSWEEP_FORMULA void next_step(Descent<T>& descent) {
  descent.scale = 1 + descent.shrink;
  descent.shrink -= descent.rate * descent.carried * descent.scale;
  descent.stored_rate = descent.rate * reciprocal(1 + descent.shrink);
}

/// Biases have no decay, and so no scale.
template <typename T>
BACKSWEEP_FORMULA Descent<T> for_biases(const Descent<T>& descent) {
  return {descent.rate, descent.momentum, 0, 0, 1, 0, descent.rate};
}

template <typename T>
BACKSWEEP_FORMULA void descend(T& stored, T gradient, const Descent<T>& descent) {
  const T uncarried = (descent.decay - descent.carried) * descent.scale;
  sgd_update(stored, regularised(gradient, stored, uncarried), descent.stored_rate);
}

template <typename T>
BACKSWEEP_FORMULA void descend(T& stored, T& velocity, T gradient, const Descent<T>& descent) {
  T change = descent.stored_rate * descent.carried * descent.scale * stored;
  momentum_update(change, velocity, regularised(gradient, stored, descent.decay * descent.scale),
                  descent.stored_rate, descent.momentum);
  stored += change;
}

}  // namespace backsweep::cuda
