#include "solver/dense/warped.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "model/squared_exponential.h"

namespace evocurve {
namespace {

class Flat final : public Kernel {
 public:
  Correlation at(double /*distance*/, double /*lambda*/) const override {
    return {1, 0};
  }
};

Structure with_flat_kernel(Structure structure) {
  structure.kernel = std::make_shared<Flat>();
  return structure;
}

}  // namespace

Warped::Warped(Structure structure, TreeKernel tree_kernel)
    : across_(with_flat_kernel(std::move(structure)), std::move(tree_kernel)) {}

void Warped::prepare(const Parameters& parameters,
                     const std::vector<int>& nodes) {
  across_.prepare(parameters, nodes);
  lambda_ = parameters.lambda;
  warp2_ = parameters.warp2;
  warp_lambda_ = parameters.warp_lambda;
}

double Warped::between(const CurveSite& a, const CurveSite& b,
                       Slopes* slopes) const {
  const double distance = std::abs(a.x - b.x);
  const Correlation shift = SquaredExponential().at(distance, warp_lambda_);
  const Correlation first = across_.on_tree(a.node, a.node);
  const Correlation second = across_.on_tree(b.node, b.node);
  const Correlation both = across_.on_tree(a.node, b.node);
  const double apart =
      std::max(first.value + second.value - 2 * both.value * shift.value, 0.0);
  const double width = std::sqrt(lambda_ * lambda_ + warp2_ * apart);
  const Correlation blurred = SquaredExponential().at(distance, width);
  const double c = lambda_ / width * blurred.value;
  const double across = across_.between(a, b, slopes);
  if (slopes != nullptr) {
    // The derivative of the covariance with respect to S.
    const double widening = across * lambda_ * (blurred.slope - blurred.value) /
                            (2 * width * width * width);
    *slopes *= c;
    (*slopes)[kLogLambda] = across * c + 2 * lambda_ * lambda_ * widening;
    (*slopes)[kLogMu] +=
        widening * warp2_ *
        (first.slope + second.slope - 2 * both.slope * shift.value);
    (*slopes)[kWarp2] = widening * apart;
    (*slopes)[kLogWarpLambda] =
        -2 * widening * warp2_ * both.value * shift.slope;
  }
  return across * c;
}

}  // namespace evocurve
