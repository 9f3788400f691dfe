// The suite on the CPU back end, in both precisions, on every SIMD target that this machine has.
#include "backend/cpu/cpu.hpp"

#include <gmock/gmock.h>
#include <hwy/targets.h>

#include "conformance/suite/scenario.hpp"

namespace backsweep::conformance {
namespace {

std::unique_ptr<Device> open_on(std::int64_t target) {
  hwy::SetSupportedTargetsForTest(target);
  auto device = cpu::open(1);
  hwy::SetSupportedTargetsForTest(0);
  return device;
}

/// The back end leaves some of Highway's targets out, and then names the one it falls back to.
bool register_targets() {
  bool any = false;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    const std::string name = hwy::TargetName(target);
    if (open_on(target)->info().description.find(", " + name + ",") == std::string::npos) continue;
    const auto open = [target] { return open_on(target); };
    any = register_suite({"cpu_" + name + "_fp32", open, Precision::fp32}) &&
          register_suite({"cpu_" + name + "_fp64", open, Precision::fp64});
  }
  return any;
}

const bool any_target = register_targets();

TEST(Cpu, RunsTheSuiteOnSomeTarget) { EXPECT_TRUE(any_target); }

Subject on_threads(int threads, Precision precision = Precision::fp32) {
  return {"cpu", [threads] { return cpu::open(threads); }, precision};
}

/// Cases with enough work that threads share it: several trials, or the layers of one.
class CpuBits : public testing::TestWithParam<const char*> {};

TEST_P(CpuBits, DependNeitherOnThreadsNorOnNeighbours) {
  const Scenario& scenario = scenario_named(GetParam());
  const auto expected = train(scenario, on_threads(1));
  EXPECT_THAT(differing_bits(expected, train(scenario, on_threads(2))), testing::IsEmpty());
  EXPECT_THAT(differing_bits(expected, train(scenario, on_threads(5), Manner::alone)), testing::IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Cases, CpuBits,
                         testing::Values("blocks_batch_1", "many_narrow", "panels_batch_100",
                                         "batch_all_of_many", "momentum_batch_10", "wide_layers", "wide_tail",
                                         "adam_batch_32", "cg", "lbfgs", "large_study", "large_and_small",
                                         "large_adam"),
                         [](const auto& test) { return test.param; });

/// Run with --gtest_also_run_disabled_tests: the reference takes several seconds over these.
TEST(Cpu, DISABLED_PassesTheCasesOfMnistsSize) {
  for (const Scenario& scenario : scenarios()) {
    if (!scenario.large) continue;
    for (const Precision precision : {Precision::fp32, Precision::fp64}) {
      EXPECT_THAT(run_case(scenario.name, on_threads(0, precision)).failures, testing::IsEmpty())
          << scenario.name;
    }
  }
}

}  // namespace
}  // namespace backsweep::conformance
