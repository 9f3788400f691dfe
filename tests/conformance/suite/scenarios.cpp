// The scenarios. Rates are low enough that rounding is not magnified.
#include "conformance/suite/scenario.hpp"

namespace backsweep::conformance {
namespace {

using enum Features;
using enum Loss;
constexpr Activation with_tanh = Activation::tanh;
constexpr Activation softsign = Activation::softsign;
constexpr Activation relu = Activation::relu;

/// `trials` with one setting changed in all of them.
template <typename Value>
std::vector<Settings> with(Value Settings::*setting, Value value, std::vector<Settings> trials) {
  for (Settings& settings : trials) settings.*setting = value;
  return trials;
}

std::vector<Settings> with_adam(std::vector<Settings> trials) {
  for (Settings& settings : trials) {
    settings.optimizer = Optimizer::adam;
    settings.learning_rate /= 50;
    settings.momentum = 0;
  }
  return trials;
}

/// Two of one shape, so that a back end can batch them, among others that differ in every setting.
std::vector<Settings> mixed() {
  return {{.hidden = {9}, .loss = squared},
          {.hidden = {7, 5}, .activation = with_tanh, .loss = softmax, .learning_rate = 0.02, .l2 = 1},
          {.hidden = {9}, .learning_rate = 0.05, .schedule = Schedule::cosine, .l2 = 0.3},
          {.hidden = {}, .bias = false, .learning_rate = 0.02}};
}

std::vector<Settings> with_momentum() {
  return {{.hidden = {9}, .loss = squared, .learning_rate = 0.02, .momentum = 0.9},
          {.hidden = {6, 5}, .activation = softsign, .learning_rate = 0.01, .momentum = 0.5, .l2 = 5},
          {.hidden = {9}, .learning_rate = 0.05},
          {.hidden = {},
           .loss = softmax,
           .bias = false,
           .learning_rate = 0.005,
           .momentum = 0.8,
           .schedule = Schedule::cosine,
           .l2 = 2}};
}

std::vector<Settings> every_activation_and_loss() {
  std::vector<Settings> trials;
  for (const Activation activation : {Activation::sigmoid, with_tanh, softsign, relu}) {
    for (const Loss loss : {squared, logistic, softmax}) {
      trials.push_back({.hidden = {6, 5}, .activation = activation, .loss = loss, .learning_rate = 0.03});
    }
  }
  return trials;
}

/// Runs of one width, which a back end can take side by side.
std::vector<Settings> many_narrow() {
  std::vector<Settings> trials;
  for (const int width : {18, 18, 18, 4, 4, 4, 4, 3, 2}) {
    trials.push_back(
        {.hidden = {width}, .l2 = 0.2 * static_cast<double>(trials.size()), .seed = trials.size()});
  }
  return trials;
}

/// Each step multiplies the weights by c = 1 − ηλ/m, here 0.99, 0.5, 0 and −0.5.
std::vector<Settings> strong_decay(double rows) {
  constexpr double rate = 0.125;
  const auto l2_for = [&](double c) { return (1 - c) * rows / rate; };
  return {{.hidden = {5}, .learning_rate = rate, .l2 = l2_for(0.99)},
          {.hidden = {}, .loss = squared, .learning_rate = rate, .l2 = l2_for(0.5)},
          {.hidden = {5}, .learning_rate = rate, .l2 = l2_for(0)},
          {.hidden = {}, .loss = squared, .learning_rate = rate, .l2 = l2_for(0)},
          {.hidden = {}, .loss = squared, .learning_rate = rate / 8, .l2 = 8 * l2_for(-0.5)}};
}

/// Between healthy trials, one that overflows within a few steps and one that starts infinite.
std::vector<Settings> with_diverging() {
  return {{.hidden = {7}},
          {.hidden = {7}, .activation = relu, .learning_rate = 1e30, .l2 = 1e6},
          {.hidden = {7}, .loss = softmax, .l2 = 1},
          {.hidden = {7}, .init_range = 1e300},
          {.hidden = {3, 4}, .loss = squared}};
}

std::vector<Scenario> shape_scenarios() {
  return {
      {"odd_widths", sparse_bytes, 10, 75, 1, 2, {{.hidden = {13}}, {.hidden = {33}}, {.hidden = {17, 3}}}},
      {"odd_widths_in_batches", dense_floats, 7, 100, 16, 2, {{.hidden = {31}}, {.hidden = {65, 9}}}},
      {"width_one", sparse_bytes, 3, 70, 2, 2, {{.hidden = {1}}, {.hidden = {1, 1}}, {.hidden = {4, 1, 4}}}},
      {"wide_layers", sparse_bytes, 10, 20, 1, 1,
       with(&Settings::learning_rate, 0.02, {{.hidden = {131}}, {.hidden = {6, 270}}})},
      {"wide_tail", doubles, 10, 14, 4, 1, {{.hidden = {260, 257}, .learning_rate = 0.02}}},
      {"no_hidden_layer",
       sparse_bytes,
       10,
       90,
       1,
       2,
       {{.hidden = {}, .loss = squared},
        {.hidden = {}, .learning_rate = 0.03},
        {.hidden = {}, .loss = softmax, .learning_rate = 0.03}}},
      {"deep",
       dense_bytes,
       10,
       60,
       3,
       2,
       {{.hidden = {8, 7, 9, 6, 5}}, {.hidden = {8, 8, 8, 8, 8, 8, 8, 8, 8}, .activation = softsign}}},
      {"two_classes", sparse_floats, 2, 70, 1, 2, mixed()},
      {"many_classes", few_floats, 26, 100, 8, 2, {{.hidden = {64}}, {.hidden = {12}, .loss = softmax}}},
      {"more_classes_than_lanes",
       dense_floats,
       150,
       30,
       4,
       1,
       {{.hidden = {6}, .loss = softmax}, {.hidden = {}, .loss = softmax}, {.hidden = {5}, .loss = squared}}},
      {"one_input", one_byte, 3, 50, 1, 2, mixed()},
      {"one_row", sparse_bytes, 3, 1, 1, 3, mixed()},
      {"no_bias", sparse_bytes, 10, 70, 4, 2, with(&Settings::bias, false, with_momentum())},
  };
}

/// The back ends' blocks hold up to 256 rows, and a stretch 8,192.
std::vector<Scenario> batch_scenarios() {
  return {
      {"blocks_batch_1", sparse_bytes, 10, 531, 1, 2, mixed()},
      {"many_narrow", sparse_bytes, 10, 140, 4, 1, many_narrow()},
      {"blocks_batch_7", sparse_bytes, 10, 600, 7, 1, mixed()},
      {"blocks_batch_32", sparse_bytes, 10, 545, 32, 2, mixed()},
      // The last batch is one row. In the last trial c = 0.76, so its scale is folded in part way.
      {"panels_batch_32", sparse_bytes, 10, 897, 32, 1,
       with(&Settings::learning_rate, 0.02,
            {{.hidden = {131}, .activation = relu, .loss = softmax},
             {.hidden = {129}, .loss = squared, .bias = false},
             {.hidden = {131}, .l2 = 10764}})},
      // Enough work that cores share the panels, which are uneven. Its neighbour starts infinite.
      {"panels_batch_100", sparse_bytes, 26, 230, 100, 1,
       with(&Settings::learning_rate, 0.02,
            {{.hidden = {131}, .loss = softmax}, {.hidden = {129}, .init_range = 1e300}})},
      {"batch_100", sparse_bytes, 10, 330, 100, 1, mixed()},
      {"batch_300", dense_bytes, 10, 610, 300, 1, mixed()},
      {"batch_all", sparse_floats, 10, 90, 90, 3, mixed()},
      {"batch_all_of_many", dense_bytes, 10, 531, 531, 2, mixed()},
      {"dense_bytes", dense_bytes, 10, 290, 1, 1, mixed()},
      {"dense_floats", dense_floats, 10, 535, 10, 1, mixed()},
      {"sparse_floats", sparse_floats, 10, 290, 3, 1, mixed()},
      {"doubles", doubles, 10, 290, 2, 1, mixed()},
      {"few_inputs", few_floats, 4, 290, 1, 2, mixed()},
      {"stretches",
       few_floats,
       3,
       8192 + 70,
       64,
       1,
       {{.hidden = {5}, .l2 = 10}, {.hidden = {3}, .momentum = 0.5}}},
  };
}

std::vector<Scenario> method_scenarios() {
  return {
      {"activations_and_losses", sparse_bytes, 5, 40, 1, 1, every_activation_and_loss()},
      {"activations_and_losses_in_batches", dense_floats, 5, 70, 32, 2, every_activation_and_loss()},
      // c = 1 − 2.5e-8, which fp32 rounds to 1. A back end must carry it in a double.
      {"tiny_l2", sparse_bytes, 3, 600, 1, 3, {{.hidden = {4}, .learning_rate = 1e-4, .l2 = 0.15}}},
      {"huge_l2", sparse_bytes, 4, 300, 1, 1, strong_decay(300)},
      // c = 0.8, so the scale is folded in between two blocks of a layer of several panels.
      {"huge_l2_wide", sparse_bytes, 4, 200, 4, 1, {{.hidden = {131}, .learning_rate = 0.02, .l2 = 2000}}},
      {"huge_l2_in_batches", dense_floats, 4, 300, 40, 2, strong_decay(300)},
      {"momentum_batch_1", sparse_bytes, 10, 290, 1, 2, with_momentum()},
      {"momentum_batch_10", dense_floats, 10, 535, 10, 2, with_momentum()},
      {"momentum_batch_130", dense_bytes, 10, 290, 130, 2, with_momentum()},
      {"momentum_few_inputs", few_floats, 4, 150, 4, 2, with_momentum()},
      {"adam_batch_1", sparse_bytes, 10, 40, 1, 2, with_adam(mixed())},
      {"adam_batch_32", dense_floats, 10, 150, 32, 3, with_adam(mixed())},
      {"adam_activations_and_losses", sparse_bytes, 5, 70, 16, 1, with_adam(every_activation_and_loss())},
      {"cosine", doubles, 4, 40, 4, 4, with(&Settings::schedule, Schedule::cosine, with_momentum())},
      {"cg", sparse_bytes, 10, 60, 60, 3, with(&Settings::optimizer, Optimizer::cg, mixed())},
      {"lbfgs", dense_floats, 10, 60, 60, 4, with(&Settings::optimizer, Optimizer::lbfgs, mixed())},
      {"diverging_neighbour", sparse_bytes, 10, 70, 1, 2, with_diverging()},
      {"diverging_neighbour_in_batches", dense_floats, 10, 260, 32, 2, with_diverging()},
      {"diverging_neighbour_adam", dense_bytes, 10, 70, 16, 1,
       with_adam({{.hidden = {7}}, {.hidden = {7}, .init_range = 1e300}, {.hidden = {7}, .loss = softmax}})},
  };
}

std::vector<Scenario> large_scenarios() {
  const std::vector<Settings> study{{.hidden = {16}}, {.hidden = {128, 128}}, {.hidden = {256, 256, 256}}};
  return {
      {"large_online",
       digits,
       10,
       8192 + 300,
       1,
       1,
       {{.loss = squared}, {.learning_rate = 0.01, .l2 = 1}},
       true},
      {"large_minibatch",
       digits,
       10,
       8192 + 300,
       32,
       1,
       {{}, {.learning_rate = 0.02, .momentum = 0.9}},
       true},
      {"large_study", digits, 10, 1005, 10, 1, with(&Settings::learning_rate, 0.02, study), true},
      {"large_and_small", digits, 10, 3200, 32, 1,
       with(&Settings::learning_rate, 0.02, {{.hidden = {256}, .loss = softmax}, {.hidden = {8}}}), true},
      {"large_adam", digits, 10, 1100, 128, 1, with_adam({{.hidden = {128}, .loss = softmax}}), true},
      {"large_wide", digits, 10, 600, 256, 1, {{.hidden = {1000, 500}, .learning_rate = 0.01}}, true},
      {"large_batch_150", dense_bytes, 10, 450, 150, 1, {{.hidden = {64}}}, true},
      {"large_batch_2070",
       dense_bytes,
       10,
       2070,
       2070,
       2,
       {{.hidden = {16}}, {.hidden = {8}, .l2 = 1}},
       true},
  };
}

}  // namespace

const std::vector<Scenario>& scenarios() {
  static const std::vector<Scenario> all = [] {
    std::vector<Scenario> joined;
    for (const auto& part : {shape_scenarios(), batch_scenarios(), method_scenarios(), large_scenarios()}) {
      joined.insert(joined.end(), part.begin(), part.end());
    }
    return joined;
  }();
  return all;
}

}  // namespace backsweep::conformance
