// The covariances along x: within taxa, and between them on a reference tree.
#include <algorithm>
#include <cmath>
#include <optional>

#include "learn/learner.h"
#include "learn/scatter.h"

namespace evocurve {

void Learner::learn_individuals(KernelShape& shape) {
  if (kernel_.within2 == 0 || readings_.curves() == readings_.taxa()) return;
  Errors& errors = learned().errors;
  const ModeBasis noise = white_basis(errors.noise2 * stage_.noise_shape);
  const auto set_within = [&](const Matrix& total, double curves) {
    const ModeBasis basis = diagonal_basis(noise, total);
    errors.within_root =
        basis.loadings *
        less_error(basis.variances, 1, curves).cwiseSqrt().asDiagonal();
  };
  const Shrunk shrunk = learn_covariance(
      stage_,
      kernel_.within2 * shape.at(kernel_.lambda, kernel_.power) +
          errors.noise2 * stage_.noise_shape,
      centre_near(kernel_.within2, errors.noise2),
      Matrix::Zero(stage_.layout.size(), stage_.layout.size()),
      [&](const Matrix& total) {
        if (readings_.partial_taxa() > 0) set_within(total, 1e8);
        return departure_scatter(readings_, values_, errors,
                                 stage_.noise_shape);
      });
  const Scatter& scatter = shrunk.scatter;
  set_within(shrunk.covariance, shrunk.centre.weight + scatter.count);
  const double own =
      stage_.mean_variance(errors.within_root.rowwise().squaredNorm());
  const double measured = variance_of(scatter.sum / scatter.count -
                                      errors.noise2 * stage_.noise_shape);
  const double traits = effective_traits(
      scatter.sum, scatter.count, shrunk.covariance, shrunk.centre.weight);
  lesson_.within2 = {std::max(measured, 0.01 * own), 0};
  lesson_.within2.error =
      2 * std::pow(variance_of(shrunk.covariance) / lesson_.within2.value, 2) /
      (traits * scatter.count * (1 - scatter.missing));
  if (!std::isnan(syllabus_.within2)) lesson_.within2 = {kernel_.within2, 0};
  errors.within_root *= std::sqrt(lesson_.within2.value / own);
}

// The tree's side under the kernel, which sets the contrasts.
void Learner::fit_reference(KernelShape& shape) {
  const Layout& layout = stage_.layout;
  bool measured = layout.reduced() || !std::isnan(syllabus_.noise2) ||
                  readings_.mean_known() > 0;
  for (int taxon = 0; taxon < readings_.taxa(); ++taxon)
    measured = measured || readings_.taxon_copies(taxon) > 1;
  Errors& errors = learned().errors;
  const Matrix kernel =
      kernel_.variance * shape.at(kernel_.lambda, kernel_.power);
  if (!measured) {
    // The kernel can pass noise off as the finest detail that it has.
    const std::optional<Cholesky> factor = Cholesky::of(kernel);
    errors.noise2 = variance_bounds().least_noise2;
    unmeasured_ = std::max(
        kernel_.noise2, factor ? 1 / factor->inverse().diagonal().mean() : 0);
  }
  const Matrix covariance = kernel + unmeasured_ * stage_.noise_shape;
  const double spread = variance_of(covariance);
  const Matrix error = errors.covariance(stage_.noise_shape);
  const ModeBasis basis =
      diagonal_basis(white_basis(error), covariance / spread);
  const Leaves leaves = centred_leaves(errors, basis);
  Table table = tabulate(readings_, layout, leaves,
                         {basis.loadings, basis.variances, spread});
  table.weights *= effective_traits(covariance);
  TableLikelihood likelihood(structure_, syllabus_.node, terms_.design, table);
  tree_ = fit_tree(likelihood, syllabus_.height, 1, Criterion::kReml);
  plan_.set_branches(tree_.parameters);
  nuggets_ =
      tree_.parameters.specific2 + variance_of(error) / leaves.copies.array();
}

void Learner::learn_taxa(KernelShape& shape) {
  Errors& errors = learned().errors;
  Matrix error = error_covariance();
  ModeBasis white = white_basis(error);
  const ContrastScatter contrasts(plan_, terms_.design, tree_.parameters.sigma2,
                                  nuggets_, white,
                                  centred_leaves(errors, white));
  const double share = contrasts.error_share();
  const Matrix kernel = shape.at(kernel_.lambda, kernel_.power);
  const double noise2 = share * (errors.noise2 + unmeasured_);
  const Matrix within =
      times(errors.within_root, errors.within_root.transpose(), share);
  const Matrix known = within + noise2 * stage_.noise_shape;
  const double scale =
      std::max(1 - variance_of(known), 0.05) / variance_of(kernel);
  const Shrunk shrunk = learn_covariance(
      stage_, scale * kernel + known, centre_near(scale, noise2), within,
      [&](const Matrix& total) { return contrasts.expected(total); });
  const Centre& centre = shrunk.centre;
  const double rough = shrunk.unseen * centre.scale * centre.white;
  if (unmeasured_ > 0) {
    // Contrasts magnify noise, so what is whiter in them than in the curves is
    // noise too. There is no more of it than close relatives differ by.
    double& specific2 = tree_.parameters.specific2;
    const double shown =
        std::max(kernel_.noise2, (rough - unmeasured_) / share);
    errors.noise2 +=
        std::min({shown, rough / share, specific2 + 2 * tree_.specific_error});
    kernel_.noise_error = std::max(kernel_.noise_error, shrunk.white_error);
    specific2 = std::max(specific2 - errors.noise2, 1e-4 * specific2);
    error = error_covariance();
    white = white_basis(error);
  }

  // Sigma is the contrasts' covariance less their errors'.
  ModeBasis& basis = learned().basis = diagonal_basis(white, shrunk.covariance);
  basis.variances =
      less_error(basis.variances, share, centre.weight + shrunk.scatter.count);
  const double variance = stage_.mean_variance(
      times(Matrix(basis.loadings.cwiseAbs2()), basis.variances));
  basis.variances /= variance;
  const double unseen =
      std::min(shrunk.unseen / variance, 1 / variance_of(shrunk.kernel));
  const double inherited =
      rough - share * errors.noise2 * variance_of(stage_.noise_shape);
  learned().extension = {
      centre.lambda,         shrunk.amplitude,
      stage_.channels,       centre.white,
      unseen * centre.scale, std::clamp(inherited / variance, 0.0, 1.0)};
  learned().weight = centre.weight;
  lesson_.lambda = {centre.lambda, shrunk.lambda_error};
  set_columns(shrunk, share, error);
  finish(shrunk.kernel / variance_of(shrunk.kernel),
         leaves_of(readings_, values_, errors, basis));
}

}  // namespace evocurve
