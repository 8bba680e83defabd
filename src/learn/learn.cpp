#include "learn/learn.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "learn/table_likelihood.h"
#include "learn/units.h"
#include "linalg/climb.h"
#include "linalg/factor.h"
#include "observe/constants.h"
#include "solver/grid/replicates.h"

namespace evocurve {
namespace {

double variance_of(const Layout& layout, const ModeBasis& basis) {
  return layout.mean_variance(
      times(Matrix(basis.loadings.cwiseAbs2()), basis.variances));
}

// In the units of the user's parameters, and weighed by the traits. The noise
// `is_free` unless it is given.
Table table_of(const Learned& learned, const Readings& readings,
               const Matrix& design, Leaves leaves, bool is_free) {
  leaves.subtract(times(learned.mean, design.transpose()));
  Table table =
      tabulate(readings, learned.layout, leaves, learned.basis, learned.spread);
  table.values *= learned.unit;
  table.errors *= learned.unit * learned.unit;
  table.weights *= learned.traits;
  // Individuals show the sum of their own variance and the noise, however it is
  // split. Otherwise the noise has its share of each column's least error.
  double known = std::numeric_limits<double>::infinity();
  for (int point = 0; point < readings.size() && !readings.has_individuals();
       ++point)
    known = std::min(known, readings.known(point));
  table.noise2 = learned.errors.noise2 * learned.unit * learned.unit;
  table.noise_slopes =
      (table.weights.array() > 0)
          .select(table.errors.colwise().minCoeff().transpose() /
                      (table.noise2 + known * learned.unit * learned.unit),
                  0);
  if (!is_free) table.noise_slopes.setZero();
  return table;
}

// Each taxon's `squares` is its scale times a chi-squared variable on its `df`.
// The scales are scaled inverse chi-squared, with a size and degrees of freedom
// that have log-normal priors. Gives their posterior means, but none below the
// average: a curve that is calm where it was seen may not be so in its gaps.
Vector moderated_scales(const Eigen::ArrayXd& squares,
                        const Eigen::ArrayXd& df) {
  const auto log_gammas = [](const Eigen::ArrayXd& values) {
    return values.unaryExpr([](double v) { return std::lgamma(v / 2); }).sum();
  };
  const Eigen::Vector2d median(0, std::log(df.mean() + 1));
  const auto height = [&](const Vector& point) {
    const double freedom = 2 + std::exp(point[1]);
    const double prior = freedom * std::exp(point[0]);
    return Height{
        log_gammas(df + freedom) -
        static_cast<double>(df.size()) * std::lgamma(freedom / 2) -
        (df * std::log(prior) + (df + freedom) * (squares / prior).log1p())
                .sum() /
            2 -
        ((point - median) / constants.prior_spread).squaredNorm() / 2};
  };
  const Vector best = climb({height, median.array() - 15, median.array() + 15},
                            median, 1e-7 * df.sum())
                          .point.array()
                          .exp();
  const Eigen::ArrayXd means =
      (best[0] * (2 + best[1]) + squares) / (best[1] + df);
  // A taxon whose readings were all set aside is as one that was not measured.
  const Eigen::ArrayXd seen = (df > 0).cast<double>();
  return (df > 0).select(means.max((seen * means).sum() / seen.sum()), 1);
}

// Of each taxon's contrast with the rest: its share of their scatter and the
// prior's, and the dimensions in which it was seen.
struct Contrasts {
  Eigen::ArrayXd leverages;
  Eigen::ArrayXd df;
};

class Learner {
 public:
  Learner(const Structure& structure, const Measurements& measurements,
          const LearnOptions& options)
      : structure_(structure),
        options_(options),
        readings_(measurements),
        reduction_(
            options.whole.size() == 0
                ? choose_knots(readings_, options.reduce)
                : choose_knots(Readings(measurements.with(
                                   {options.whole.data(), options.whole.size()},
                                   measurements.individual)),
                               options.reduce)),
        terms_(options.design),
        plan_(structure, options.node),
        tree_(plan_, terms_.design) {}

  Estimation run() {
    const Marginals marginals =
        set_units(options_, terms_, reduction_, readings_, learned_);
    learned_.root_limit = terms_.constant ? constants.root_limit : 0;
    plan_.limit_root(learned_.root_limit);
    curves_.emplace(readings_, Span(layout(), marginals.span),
                    marginals.average);
    Centre centre(span(), structure_.kernel, options_.any_matern,
                  learned_.extension.channels, marginals.log_amplitude,
                  marginals.shape);
    const Estimate noise2 = learn_individuals(centre, marginals.fitted);
    CurveSample taxa(*curves_, marginals.fitted, terms_.design,
                     learned_.errors);
    Wishart wishart(centre, taxa, options_.lambda, noise2);
    WishartFit unrelated = wishart.run(options_.start);
    record(unrelated, taxa.is_whole());
    adopt(unrelated, centre, taxa);
    const TreeFit reference = fit_reference();
    if (auto moved =
            wishart.with_noise(reference.parameters.noise2 / unit2())) {
      unrelated = std::move(*moved);
      adopt(unrelated, centre, taxa);
    }
    fit_mean(leaves_);
    const Contrasts contrasts = update_on_tree(unrelated);
    Leaves leaves = leaves_now();
    fit_mean(leaves);
    scale_taxa(contrasts);
    estimation_.table =
        table_of(learned_, readings_, options_.design, std::move(leaves),
                 estimation_.noise2.error > 0);
    estimation_.baseline =
        -fit_table(estimation_.table, 0, options_.criterion).loglik;
    estimation_.heritable = reference.heritable;
    estimation_.specific2 = reference.parameters.specific2;
    estimation_.mu = reference.parameters.mu;
    return estimation_;
  }

 private:
  const Layout& layout() const { return learned_.layout; }
  const Span& span() const { return curves_->span; }
  double unit2() const { return learned_.unit * learned_.unit; }
  Leaves leaves_now() const {
    return {*curves_, learned_.errors, learned_.basis};
  }
  TreeFit fit_table(const Table& table, double height,
                    Criterion criterion) const {
    TableLikelihood likelihood(structure_, options_.node, terms_.design, table,
                               estimation_.noise2);
    return fit_tree(likelihood, height, learned_.spread * unit2(), criterion);
  }

  // Returns the variance that is taken out to leave it at 1.
  double set_basis(ModeBasis basis) {
    const double variance = variance_of(layout(), basis);
    basis.variances /= variance;
    learned_.basis = std::move(basis);
    learned_.traits = effective_traits(layout(), learned_.basis);
    return variance;
  }

  // Returns what any individuals say of the noise.
  Estimate learn_individuals(Centre& centre, double fitted) {
    const Estimate given{options_.noise2 / unit2(), 0};
    learned_.errors.within_root.resize(layout().size(), 0);
    if (!readings_.has_individuals()) return given;
    CurveSample individuals(*curves_, fitted);
    const WishartFit unrelated =
        Wishart(centre, individuals, options_.lambda, given).run(Vector());
    const ModeBasis& basis = unrelated.basis;
    const double own = variance_of(layout(), basis);
    const double total = own + unrelated.noise2.value *
                                   layout().mean_variance(
                                       span().variances(curves_->noise_shape));
    estimation_.within2 = {unit2() * own,
                           2 * std::pow(total / own, 2) /
                               (effective_traits(layout(), basis) *
                                (individuals.count() * unrelated.seen + 1))};
    if (!std::isnan(options_.within2))
      estimation_.within2 = {options_.within2, 0};
    learned_.errors.within_root =
        basis.loadings *
        (estimation_.within2.value / (unit2() * own) * basis.variances)
            .cwiseSqrt()
            .asDiagonal();
    learned_.errors.noise2 = unrelated.noise2.value;
    return unrelated.noise2;
  }

  // What the unrelated curves say, whatever the tree makes of the noise.
  void record(const WishartFit& unrelated, bool whole) {
    estimation_.point = unrelated.point;
    estimation_.lost = reduction_.missed;
    estimation_.counted =
        readings_.size() -
        static_cast<double>(whole ? terms_.size() * span().size() : 0);
    estimation_.evidence =
        unrelated.evidence -
        estimation_.counted * layout().scale.array().log().mean();
    estimation_.noise2 = {unit2() * unrelated.noise2.value,
                          unrelated.noise2.error};
  }

  // The errors, and a first Sigma.
  void adopt(const WishartFit& unrelated, const Centre& centre,
             const CurveSample& taxa) {
    Extension& extension = learned_.extension;
    const Vector& point = unrelated.point;
    learned_.errors.noise2 = unrelated.noise2.value;
    learned_.weight = unrelated.weight;
    learned_.spread = set_basis(unrelated.basis);
    // As for the tree's side, the knots count for only so many traits.
    estimation_.lambda = {unrelated.lambda.value,
                          unrelated.lambda.error *
                              static_cast<double>(span().size()) /
                              learned_.traits};
    const double scale = std::exp(point[kLogScale]);
    extension.lambda = unrelated.lambda.value;
    extension.smoothness =
        centre.is_free() ? std::exp(point[kLogSmoothness]) : 0;
    extension.amplitude = centre.amplitude(point);
    extension.shape =
        std::sqrt(std::exp(point[kLogHeight]) / scale) * centre.shape();
    extension.white =
        span().variances(taxa.error(unrelated.noise2.value)).mean() / scale;
    // No x varies more than the knots do.
    extension.scale =
        std::min(unrelated.unseen * scale / learned_.spread,
                 1 / layout().mean_variance(extension.amplitude.cwiseAbs2()));
    leaves_ = leaves_now();
  }

  // Under the tree's side as it stands. The tree is left with that prior.
  void fit_mean(const Leaves& leaves) {
    if (!leaves.prune(learned_.basis.variances, side_, tree_))
      throw SingularCovariance();
    learned_.mean_spread = learn_mean_prior(tree_, layout(), learned_.basis,
                                            terms_, learned_.mean_spread.sizes);
    learned_.mean = times(tree_.beta_terms(), terms_.map.transpose());
    learned_.average =
        times(learned_.mean, Vector(options_.design.colwise().mean()));
  }

  // The tree's side under the first Sigma.
  TreeFit fit_reference() {
    side_.mu = 1;
    side_.specific2 = learned_.spread;
    plan_.set_branches(side_);
    fit_mean(leaves_);
    TreeFit fit = fit_table(table_of(learned_, readings_, options_.design,
                                     leaves_, estimation_.noise2.error > 0),
                            options_.height, Criterion::kReml);
    side_ = fit.parameters;
    side_.sigma2 /= unit2();
    side_.specific2 /= unit2();
    plan_.set_branches(side_);
    return fit;
  }

  // The diagonal of the inverse of sigma^2 K + specific^2 I.
  Eigen::ArrayXd tree_precisions() const {
    const Matrix none(plan_.rows(), 0);
    Series<TreePass> series(TreePass(plan_), none);
    Buffer diagonal(plan_.rows());
    std::fill_n(diagonal.data(), plan_.rows(), Lanes::all(0));
    series.regress(Lanes::all(side_.sigma2), Lanes::all(side_.specific2),
                   diagonal.data());
    precision_diagonal(series, 0, diagonal.data());
    return Vector::NullaryExpr(plan_.rows(),
                               [&](Index row) { return diagonal[row][0]; });
  }

  // Twice the derivative of the log-likelihood in Sigma. Each taxon also has
  // its column of P y, and the expectation of that column's square under
  // Lambda.
  struct Gradient {
    Matrix by_covariance;
    Matrix shares;
    Vector seen;
  };
  Gradient tree_gradient() const {
    Gradient result{Matrix(), Matrix::Zero(span().size(), readings_.taxa()),
                    Vector::Zero(readings_.taxa())};
    result.by_covariance = tree_.gradient(
        Criterion::kReml, [&](int index, const ModeBelief& /*above*/,
                              const Share& share, const Matrix& covariance) {
          const ModeTree::Link& link = tree_.links()[index];
          if (link.row == kNone || link.gained == 0) return;
          result.shares.col(link.row) = share.mean;
          result.seen[link.row] =
              tree_.is_diagonal()
                  ? covariance.col(0).dot(learned_.basis.variances)
                  : covariance.diagonal().dot(learned_.basis.variances);
        });
    return result;
  }

  // One step of EM on the tree. The scatter of the N contrasts is expected to
  // be N Sigma + Sigma G Sigma, and joins the prior's.
  Contrasts update_on_tree(const WishartFit& unrelated) {
    const Gradient gradient = tree_gradient();
    const ModeBasis first = learned_.basis;
    const auto lambda = first.variances.asDiagonal();
    const double curves = unrelated.weight + readings_.taxa();
    Matrix sum = lambda * gradient.by_covariance * lambda;
    sum.diagonal() += readings_.taxa() * first.variances;
    const Matrix readers = span().sums(first.analysis.transpose());
    accumulate(1 / learned_.spread,
               times(readers.transpose(), unrelated.kernel), readers, sum);
    const Spectrum spectrum = diagonalise(sum);
    const Matrix contrasts =
        times(Matrix(spectrum.values.cwiseSqrt().cwiseInverse().asDiagonal() *
                     spectrum.vectors.transpose() * lambda),
              gradient.shares);
    const Eigen::ArrayXd precisions = tree_precisions();
    Contrasts result{
        contrasts.colwise().squaredNorm().transpose().array() / precisions,
        (gradient.seen.array() / precisions).max(0)};

    const double variance =
        set_basis({times(first.loadings, spectrum.vectors),
                   times(spectrum.vectors.transpose(), first.analysis),
                   spectrum.values / curves});
    side_.sigma2 *= variance;
    side_.specific2 *= variance;
    return result;
  }

  // From the size of each taxon's contrast, under a Sigma that lacks it.
  void scale_taxa(const Contrasts& contrasts) {
    Eigen::ArrayXd squares = Eigen::ArrayXd::Zero(readings_.taxa());
    tree_.descend(false, [&](int index, const ModeBelief& /*above*/,
                             const Share& share) {
      const ModeTree::Link& link = tree_.links()[index];
      if (link.row == kNone || link.gained == 0) return;
      squares[link.row] = share.mean.cwiseAbs2().dot(learned_.basis.variances);
    });
    learned_.taxon_scales = moderated_scales(
        squares / (tree_precisions() * (1 - contrasts.leverages).max(1e-6)),
        contrasts.df);
  }

  const Structure& structure_;
  const LearnOptions& options_;
  Readings readings_;
  Reduction reduction_;
  Terms terms_;
  TreePlan plan_;
  std::optional<ReducedCurves> curves_;
  Estimation estimation_{};
  Learned& learned_ = estimation_.learned;

  Parameters side_{};  // the tree's, in the layout's units
  Leaves leaves_;
  ModeTree tree_;
};

}  // namespace

Estimation learn(const Structure& structure, const Measurements& measurements,
                 const LearnOptions& options) {
  return Learner(structure, measurements, options).run();
}

Readings readings_under(const Layout& layout,
                        const Measurements& measurements) {
  Readings readings(measurements, &layout);
  readings.set_layout(layout);
  return readings;
}

Leaves leaves_under(const Learned& learned, const Readings& readings) {
  return {{readings, Span(learned.layout, learned.basis.loadings),
           Vector::Zero(learned.layout.size())},
          learned.errors,
          learned.basis};
}

void retabulate(const Measurements& measurements, const Matrix& design,
                Estimation& estimation) {
  Learned& learned = estimation.learned;
  const Readings readings = readings_under(learned.layout, measurements);
  if (learned.taxon_scales.size() != readings.taxa())
    learned.taxon_scales.setOnes(readings.taxa());
  estimation.table =
      table_of(learned, readings, design, leaves_under(learned, readings),
               estimation.noise2.error > 0);
}

}  // namespace evocurve
