#include "backend/cpu/cpu.hpp"
#include "backend/cpu/network.hpp"

namespace backsweep::cpu {
namespace {

template <typename T>
Classification classify_in(const Model& model, const Matrix& features, std::span<const Row> rows,
                           bool with_outputs) {
  const FlushSubnormals flush;
  const Kernels<T> kernels = best_kernels<T>();
  const Blocking blocking = Blocking::for_evaluation(is_sparse(features));
  const auto make_network = [&] {
    return Network<T>({kernels, Team::alone()}, model.layers, model.activation, model.loss, model.bias,
                      blocking.sparse);
  };
  const Network<T> layout = make_network();
  Buffer<T> parameters;
  layout.import_vector(model.parameters, parameters.zeroed(layout.size()));

  const std::size_t classes = model.layers.back().outputs;
  Classification result{std::vector<std::int32_t>(rows.size()),
                        std::vector<double>(with_outputs ? rows.size() * classes : 0)};
  const std::vector<Extent> extents = cut_into_blocks(rows.size(), blocking);
  const Team team(0);
  const std::size_t shares = std::min(team.size(), extents.size());
  team.for_each(shares, rows.size() * layout.size(), [&](std::size_t share) {
    Network<T> network = make_network();
    Block<T> block;
    for (std::size_t at = share; at < extents.size(); at += shares) {
      block.assign(kernels, features, {}, rows, extents[at], blocking);
      const typename Network<T>::Pass pass{block, 0, block.rows(), parameters.data()};
      network.reserve(block.rows());
      network.infer(pass);
      const View<const T> outputs = with_outputs ? network.outputs(pass) : View<const T>();
      for (std::size_t row = 0; row < block.rows(); ++row) {
        const std::size_t place = extents[at].first + row;
        result.classes[place] = network.predicted(pass, row);
        if (with_outputs) std::copy_n(outputs[row], classes, &result.outputs[place * classes]);
      }
    }
  });
  return result;
}

}  // namespace

Classification classify(const Model& model, const Matrix& features, std::span<const Row> rows,
                        bool with_outputs) {
  const auto classify_as = model.precision == Precision::fp64 ? classify_in<double> : classify_in<float>;
  return classify_as(model, features, rows, with_outputs);
}

}  // namespace backsweep::cpu
