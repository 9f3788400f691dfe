// The CPU's loops against plain ones, at values and sizes that training seldom reaches.
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cmath>
#include <numeric>
#include <vector>

#include "backend/cpu/block.hpp"
#include "util/random.hpp"

namespace backsweep::cpu {
namespace {

std::vector<Kernels<float>> every_target() {
  std::vector<Kernels<float>> all;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    all.push_back(best_kernels<float>());
  }
  hwy::SetSupportedTargetsForTest(0);
  return all;
}

/// A layer with no biases, whose NETs are given row by row.
struct LayerOfNets {
  LayerOfNets(const std::vector<float>& nets, std::size_t count) {
    const std::size_t rows = nets.size() / count;
    const std::size_t stride = round_up(count, 16);
    const View<float> all{values.zeroed((2 * rows + 1) * stride), stride};
    units = {all, all.from(rows), all[2 * rows], 1, rows, count};
    for (std::size_t at = 0; at < nets.size(); ++at) all[at / count][at % count] = nets[at];
  }

  Buffer<float> values;
  Units<float> units;
};

TEST(Kernels, KeepTanhsRelativeAccuracyAtEverySize) {
  std::vector<float> nets{0};
  for (int step = -400; step < 100; ++step)
    nets.push_back(std::pow(1.2F, step) * (step % 2 == 0 ? 1.F : -1.F));
  for (const Kernels<float>& kernels : every_target()) {
    const LayerOfNets layer(nets, nets.size());
    kernels.activate(Activation::tanh, layer.units);
    for (std::size_t at = 0; at < nets.size(); ++at) {
      const double expected = std::tanh(double{nets[at]});
      ASSERT_NEAR(layer.units.net[0][at], expected, 1e-6 * std::abs(expected)) << kernels.target;
    }
  }
}

// Near 0 the product behind the one logarithm is largest, and far on the right side its terms are tiniest.
TEST(Kernels, SumManyLogisticLossesWithoutOverflowOrCancelling) {
  constexpr std::size_t rows = 250;
  constexpr std::size_t classes = 37;
  const std::vector<std::int32_t> labels(rows, 36);
  Random random(Purpose::test, 1);
  for (const double margin : {0.0, 3.0, 20.0, -20.0}) {
    std::vector<float> nets;
    double expected = 0;
    for (std::size_t at = 0; at < rows * classes; ++at) {
      const auto right_by = static_cast<float>(margin + random.uniform(-0.01, 0.01));
      nets.push_back(at % classes == 36 ? right_by : -right_by);
      expected += std::log1p(std::exp(-double{right_by}));
    }
    for (const Kernels<float>& kernels : every_target()) {
      const LayerOfNets layer(nets, classes);
      EXPECT_NEAR(kernels.output_deltas(Loss::logistic, layer.units, labels.data(), 1, {}), expected,
                  2e-6 * expected)
          << kernels.target << ' ' << margin;
    }
  }
}

/// Small whole numbers, whose sums are exact in any order.
template <typename Stored>
std::vector<Stored> whole_numbers(std::size_t count, double density, Random& random) {
  std::vector<Stored> values(count);
  for (Stored& value : values) value = random.uniform() < density ? 1 + random.below(255) : 0;
  return values;
}

template <typename Stored>
void expect_exact_products(const Kernels<float>& kernels, std::size_t rows, std::size_t inputs,
                           Random& random) {
  const Matrix features{rows, inputs, whole_numbers<Stored>(rows * inputs, random.uniform(), random), 4};
  std::vector<Row> order(rows);
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(std::span(order));
  Block<float> block;
  block.assign(kernels, features, {}, order, {0, rows, rows}, {true, true, rows});

  const std::size_t width = kernels.padding;
  Buffer<float> values;
  const View<float> weights{values.zeroed((inputs + rows) * width), width};
  const View<float> delta = weights.from(inputs);
  const Engine<float> engine{kernels, Team::alone()};
  for (std::size_t input = 0; input < inputs; ++input) weights[input][0] = static_cast<float>(input % 13);
  block.project(engine, {weights.data, inputs, width, width}, delta);
  std::vector<double> expected_weights(inputs);
  for (std::size_t row = 0; row < rows; ++row) {
    double net = 0;
    for (std::size_t input = 0; input < inputs; ++input) {
      net += features.at(order[row], input) * weights[input][0];
      expected_weights[input] += features.at(order[row], input) * static_cast<double>(row % 11);
    }
    ASSERT_EQ(delta[row][0], net);
    delta[row][1] = static_cast<float>(row % 11);
  }
  block.add_outer(engine, delta, {weights.data, inputs, width, width});
  for (std::size_t input = 0; input < inputs; ++input) ASSERT_EQ(weights[input][1], expected_weights[input]);
}

TEST(Kernels, MultiplySparseBlocksOfAnyShapeFromEveryStoredType) {
  Random random(Purpose::test, 2);
  for (const Kernels<float>& kernels : every_target()) {
    for (int round = 0; round < 6; ++round) {
      const std::size_t rows = 1 + random.below(round < 4 ? 70 : Blocking::most_rows);
      const std::size_t inputs = 1 + random.below(round < 4 ? 300 : 70);
      SCOPED_TRACE(testing::Message() << kernels.target << ", " << rows << " x " << inputs);
      expect_exact_products<std::uint8_t>(kernels, rows, inputs, random);
      expect_exact_products<float>(kernels, rows, inputs, random);
      expect_exact_products<double>(kernels, rows, inputs, random);
    }
  }
}

}  // namespace
}  // namespace backsweep::cpu
