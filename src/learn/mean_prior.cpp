#include "learn/mean_prior.h"

#include <memory>

#include "model/matern.h"
#include "model/periodic.h"

namespace evocurve {
namespace {

Vector in_modes(const ModeBasis& basis, const Matrix& covariance) {
  return row_dots(times(basis.analysis, covariance), basis.analysis).cwiseAbs();
}

// The variance in each mode (rows) of each kind of curve, at a size of 1.
Matrix curve_spectra(const Layout& layout, const ModeBasis& basis) {
  std::shared_ptr<const Kernel> kernel = std::make_shared<Matern>(2.5);
  if (layout.knots.period > 0)
    kernel = std::make_shared<Periodic>(kernel, layout.knots.period);
  const Axis axis{layout.knots.x, Vector::Ones(layout.knots.size())};
  const Matrix channels =
      Matrix::Identity(layout.channels(), layout.channels());
  Matrix spectra(layout.size(), 4);
  Index kind = 0;
  for (const double length : {1.0, 0.2, 0.04}) {
    spectra.col(kind++) = in_modes(
        basis, across_channels(
                   channels,
                   kernel->within(axis, length * layout.knots.span()).value));
  }
  spectra.col(kind) = row_dots(basis.analysis, basis.analysis);
  return spectra;
}

// MacKay's updates, for independent `estimates` with these precisions.
Vector fitted_sizes(const Matrix& spectra, const Vector& floor,
                    const Eigen::ArrayXXd& estimates,
                    const Eigen::ArrayXXd& precisions, Vector sizes) {
  for (int round = 0; round < 30; ++round) {
    const Eigen::ArrayXd prior = floor + times(spectra, sizes);
    const Eigen::ArrayXXd weights =
        precisions / (1 + precisions.colwise() * prior);
    const Vector energy = (weights * estimates).square().rowwise().sum();
    const Vector expected = weights.rowwise().sum();
    sizes.array() *= times(spectra.transpose(), energy).array() /
                     (times(spectra.transpose(), expected).array() + 1e-290);
  }
  return sizes;
}

}  // namespace

MeanPrior mean_prior(const Matrix& variances, const Terms& terms) {
  Matrix precision = variances.col(1).cwiseInverse().replicate(1, terms.size());
  if (terms.constant) precision.col(0) = variances.col(0).cwiseInverse();
  return {precision, Matrix()};
}

// Each round takes the prior out of each coefficient's posterior, which leaves
// what the data and the other coefficients say of it.
Matrix learn_mean_prior(ModeTree& tree, const Layout& layout,
                        const ModeBasis& basis, const Terms& terms,
                        const Matrix& smooth) {
  const Matrix floor = (in_modes(basis, smooth).array() + 1e-6).matrix() *
                       Eigen::RowVector2d(1, 25);
  const Matrix spectra = curve_spectra(layout, basis);
  Matrix sizes = Eigen::Vector4d(1e4, 100, 1, 1e-3).replicate(1, 2);
  const int rounds = tree.is_diagonal() ? 1 : 3;
  for (int round = 0;; ++round) {
    Matrix variances = times(spectra, sizes) + floor;
    const MeanPrior prior = mean_prior(variances, terms);
    if (!tree.set_prior(prior)) throw SingularCovariance();
    if (round == rounds) return variances;
    const Eigen::ArrayXXd posterior = tree.beta_variances().cwiseInverse();
    const Eigen::ArrayXXd precisions =
        (posterior - prior.precision.array()).max(1e-6 * posterior);
    const Eigen::ArrayXXd estimates =
        tree.beta().array() * posterior / precisions;
    const Index means = terms.constant ? 1 : 0;
    for (const Index group : {0, 1}) {
      const Index count = group == 0 ? means : terms.size() - means;
      if (count == 0) continue;
      sizes.col(group) = fitted_sizes(
          spectra, floor.col(group), estimates.middleCols(group * means, count),
          precisions.middleCols(group * means, count), sizes.col(group));
    }
  }
}

}  // namespace evocurve
