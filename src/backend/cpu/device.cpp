#include <fmt/format.h>

#include <numeric>

#include "backend/cpu/cpu.hpp"
#include "backend/cpu/feed.hpp"
#include "backend/cpu/trainer.hpp"
#include "util/machine.hpp"

namespace backsweep::cpu {
namespace {

constexpr std::size_t most_pack_trials = 32;       // enough that laying out samples costs little
constexpr std::size_t most_pack_bytes = 64 << 20;  // unless one trial takes more
constexpr double operations_per_second = 3e10;     // multiply-adds on one core, roughly

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(int threads) : team_(threads) {}

  DeviceInfo info() const override {
    return {"cpu",
            fmt::format("{}, {}, {} thread{}", processor_name(), floats_.target, team_.size(),
                        team_.size() == 1 ? "" : "s"),
            available_memory(), static_cast<int>(team_.size())};
  }

  void load(const Dataset& data, Precision precision) override {
    data_ = &data;
    fp64_ = precision == Precision::fp64;
    sparse_ = is_sparse(data.features);
    free_bytes_ = available_memory();
  }

  std::vector<PackPlan> plan(const Pack& group) const override {
    const Blocking blocking = Blocking::for_training(data_->features, sparse_, group);
    const std::size_t feed_bytes =
        (fp64_ ? Feed<double>::bytes : Feed<float>::bytes)(data_->features, blocking);
    std::vector<Cost> costs;
    for (const Settings& settings : group.trials) costs.push_back(cost_of(settings, group, blocking));
    std::vector<std::size_t> order(costs.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t trial) { return costs[trial].seconds; });

    const std::size_t pack_trials = even_piece(order.size(), most_pack_trials, 1);
    std::vector<PackPlan> packs;
    for (const std::size_t trial : order) {
      if (packs.empty() || packs.back().members.size() == pack_trials ||
          packs.back().bytes + costs[trial].bytes > feed_bytes + most_pack_bytes) {
        packs.push_back({{}, blocking.description(), feed_bytes});
      }
      packs.back().members.push_back(trial);
      packs.back().bytes += costs[trial].bytes;
      packs.back().seconds_per_epoch += costs[trial].seconds;
    }
    return packs;
  }

  std::unique_ptr<Trainer> start(const Pack& pack) override {
    const Blocking blocking = Blocking::for_training(data_->features, sparse_, pack);
    return fp64_ ? make_trainer(doubles_, team_, *data_, pack, blocking)
                 : make_trainer(floats_, team_, *data_, pack, blocking);
  }

 private:
  struct Cost {
    std::size_t bytes;
    double seconds;
  };

  Cost cost_of(const Settings& settings, const Pack& group, const Blocking& blocking) const {
    double parameters = 0;
    double units = 0;
    double operations = 0;
    for (const Layer& layer : layers_of(*data_, settings)) {
      const auto outputs = static_cast<double>(round_up(layer.outputs, floats_.padding));
      const double weights = static_cast<double>(layer.inputs) * outputs;
      parameters += weights;
      units += outputs;
      operations += 32 * outputs + weights * (layer.weights > 0 ? 3 : blocking.sparse ? 0.6 : 2);
    }
    const double size = fp64_ ? sizeof(double) : sizeof(float);
    // Each vector also passes through the seam as doubles.
    const auto vectors = static_cast<double>(slot_count(settings));
    // NET and delta; and perhaps again by panel, with the panels' shares of the outputs.
    const double unit_values = blocking.sparse && settings.hidden.size() == 1 ? 5 : 2;
    const double bytes = size * (parameters * (vectors + 1) + unit_values * Blocking::most_rows * units);
    if (const double peak = bytes + parameters * vectors * sizeof(double);
        peak > static_cast<double>(free_bytes_)) {
      throw InputError(fmt::format("hidden: a network of [{}] needs {} of memory, and {} is free",
                                   fmt::join(settings.hidden, ", "), size_text(peak),
                                   size_text(free_bytes_)));
    }
    return {static_cast<std::size_t>(bytes), operations * static_cast<double>(group.training_rows) * size /
                                                 sizeof(float) / operations_per_second};
  }

  Team team_;
  Kernels<float> floats_ = best_kernels<float>();
  Kernels<double> doubles_ = best_kernels<double>();
  const Dataset* data_ = nullptr;
  bool fp64_ = false;
  bool sparse_ = false;
  std::size_t free_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Device> open(int threads) { return std::make_unique<CpuDevice>(threads); }

}  // namespace backsweep::cpu
