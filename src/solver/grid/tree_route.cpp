#include "solver/grid/tree_route.h"

#include <limits>
#include <optional>
#include <utility>

#include "linalg/congruence.h"
#include "solver/chain_rule.h"

namespace evocurve {

TreeRoute::TreeRoute(const Structure& structure, const Data& data)
    : structure_(structure),
      grid_(data, structure),
      plan_(structure, grid_.node),
      workspaces_(structure.threads),
      weighted_(grid_.residual.count()) {}

TreeRoute::Workspace& TreeRoute::workspace(int thread) {
  std::unique_ptr<Workspace>& work = workspaces_[thread];
  if (!work) {
    work = std::make_unique<Workspace>(Workspace{
        Series<TreePass>(TreePass(plan_), grid_.design), Panels(), Buffer()});
  }
  return *work;
}

void TreeRoute::rotate(double lambda, bool orthogonal) {
  if (lambda == lambda_ && orthogonal == orthogonal_) return;
  lambda_ = lambda;
  orthogonal_ = orthogonal;
  const Kernel& kernel = *structure_.kernel;
  Covariance covariance = kernel.within(grid_.axis, lambda);
  kernel_slope_ = std::move(covariance.slope);
  rotated_slope_.resize(0, 0);
  std::optional<Spectrum> oblique =
      orthogonal ? std::nullopt : decorrelate(covariance.value);
  spectrum_ = oblique ? *std::move(oblique)
                      : diagonalise(covariance.value, !kernel.markov_form());
  multiply(grid_.residual, Panels(spectrum_.vectors), rotated_,
           structure_.threads);
  if (grid_.replicated())
    departures_ = times(grid_.departures, spectrum_.vectors);
}

void TreeRoute::set_nuggets(const Parameters& parameters, const Lanes& d,
                            Workspace& work) const {
  work.nuggets.reserve(grid_.rows());
  for (int row = 0; row < grid_.rows(); ++row) {
    work.nuggets[row] =
        parameters.specific2 * d + error_variance(parameters, d, row);
  }
  work.series.pass.row_nuggets = work.nuggets.data();
}

bool TreeRoute::prepare(const Parameters& parameters, bool orthogonal) {
  rotate(parameters.lambda, orthogonal);
  plan_.set_branches(parameters);
  const double gained =
      plan_.branch_variance() > 0 ? plan_.branch_variance() : 1;
  const double smooth = parameters.sigma2 * gained + parameters.specific2;
  return !beyond_precision(
      smooth * spectrum_.values.minCoeff() + parameters.noise2,
      smooth * spectrum_.values.maxCoeff() + parameters.noise2);
}

// Leaves alpha in modes_.mean, and in modes_.variance the product of alpha and
// the covariance over the rows that multiplies M.
EVOCURVE_INLINE void TreeRoute::differentiate(const Parameters& parameters,
                                              int removed_terms, int panel,
                                              Workspace& work,
                                              SeriesScore& part) {
  Lanes* alpha = modes_.mean.panel(panel);
  Lanes* smoothed = modes_.variance.panel(panel);
  work.series.differentiate(part, alpha, smoothed);
  work.series.restrict_traces(removed_terms, part);
  for (int row = 0; row < grid_.rows(); ++row) {
    smoothed[row] =
        parameters.sigma2 * smoothed[row] + parameters.specific2 * alpha[row];
  }
  if (!grid_.replicated()) return;
  weighted_[panel] =
      score_along_weights(work.series, grid_.weight, alpha, removed_terms);
  for (int row = 0; row < grid_.rows(); ++row) {
    smoothed[row] += (parameters.within2 * grid_.weight[row]) * alpha[row];
  }
}

const Matrix& TreeRoute::rotated_slope() {
  if (rotated_slope_.size() == 0) {
    rotated_slope_ =
        congruence(kernel_slope_, spectrum_.vectors.leftCols(spectrum_.rank));
  }
  return rotated_slope_;
}

Score TreeRoute::score(const Parameters& parameters, Criterion criterion,
                       Order order) {
  if (order != Order::kValue) {
    modes_.mean.resize(grid_.rows(), grid_.columns());
    modes_.variance.resize(grid_.rows(), grid_.columns());
  }
  const int removed_terms = criterion == Criterion::kReml ? grid_.terms() : 0;
  SeriesScores scores(grid_.columns());
  BranchScores branches(plan_,
                        order == Order::kBranches ? modes_.mean.count() : 0);
  const auto score_panel = [&](int panel, Workspace& work,
                               SeriesScore& part) EVOCURVE_INLINED {
    if (order != Order::kValue) {
      differentiate(parameters, removed_terms, panel, work, part);
    }
    if (order == Order::kBranches) {
      branches.add(panel, work.series,
                   parameters.sigma2 * lanes_of(spectrum_.values, panel, 0),
                   Lanes::all(1), removed_terms);
    }
    scores.panel(panel) = part;
  };
  const bool noisy = parameters.noise2 > 0;
  if (!prepare(parameters, noisy) || !each_panel(parameters, score_panel)) {
    return {-std::numeric_limits<double>::infinity()};
  }
  Score score{-(scores.log_det(criterion) + scores.quadratic()) / 2};
  const Matrix no_slope;
  const Matrix& slope = order == Order::kValue ? no_slope : rotated_slope();
  if (order != Order::kValue) add_derivatives(parameters, scores, slope, score);
  if (grid_.replicated()) {
    score_departures(parameters, departures_,
                     static_cast<double>(departures_.rows() - grid_.rows()),
                     spectrum_.values, slope, score);
  }
  if (order == Order::kBranches)
    add_branches(parameters, criterion, branches, slope, score);
  if (!noisy) {
    score.gradient[kNoise2] = 0;
    score.information.row(kNoise2).setZero();
    score.information.col(kNoise2).setZero();
  }
  grid_.complete(score, parameters.noise2, criterion);
  return score;
}

void TreeRoute::add_branches(const Parameters& parameters, Criterion criterion,
                             const BranchScores& branches, const Matrix& slope,
                             Score& score) const {
  branches.complete(score);
  if (plan_.nodes() > kMostJointNodes || grid_.replicated()) return;
  const Matrix contrasts = criterion == Criterion::kReml
                               ? complement_of(grid_.design)
                               : Matrix::Identity(grid_.rows(), grid_.rows());
  score.information =
      joint_information(plan_, parameters, contrasts, spectrum_.values, slope);
}

// `slope` is U' dM U.
void TreeRoute::add_derivatives(const Parameters& parameters,
                                const SeriesScores& scores, const Matrix& slope,
                                Score& score) {
  const Across<Directions> across = over_tree();
  // With individuals the noise lies along W.
  Directions noise = Directions::Unit(kNugget);
  if (grid_.replicated()) noise.setZero();
  for (int mode = 0; mode < grid_.columns(); ++mode) {
    const double d = spectrum_.values[mode];
    const double moved = mode < spectrum_.rank ? slope(mode, mode) : 0;
    const Sensitivity moves = series_moves(parameters, across, d, moved, noise);
    scores.add_energy(mode, moves, score);
    scores.add_trace(mode, moves, score);
    if (!grid_.replicated()) continue;
    weighted_[mode / kLanes].add(
        mode % kLanes, error_moves(parameters, d, moved), moves, score);
  }
  scores.add_mixing(kLogLambda, slope, modes_.mean, modes_.variance,
                    across.total(parameters), structure_.threads, score);
}

// Given the other rows, y_i has mean y_i - alpha_i / P_ii and variance 1 /
// P_ii.
bool TreeRoute::leave_one_out(const Parameters& parameters, Moments& result) {
  const int rows = grid_.rows();
  modes_.mean.resize(rows, grid_.columns());
  modes_.variance.resize(rows, grid_.columns());
  const auto predict_panel = [&](int panel, Workspace& work,
                                 SeriesScore& /*part*/) EVOCURVE_INLINED {
    work.scratch.resize(rows, 2 * kLanes);
    Lanes* alpha = work.scratch.panel(0);
    Lanes* diagonal = work.scratch.panel(1);
    precision_diagonal(work.series, grid_.terms(), diagonal);
    work.series.pass.solve(work.series.residual(), alpha);
    const Lanes d = lanes_of(spectrum_.values, panel, 1);
    for (int row = 0; row < rows; ++row) {
      const Lanes variance = 1 / diagonal[row];
      const int taxon = grid_.taxon[row];
      modes_.mean.panel(panel)[taxon] =
          rotated_.panel(panel)[row] - alpha[row] * variance;
      modes_.variance.panel(panel)[taxon] =
          variance - error_variance(parameters, d, row);
    }
  };
  if (!prepare(parameters) || !each_panel(parameters, predict_panel))
    return false;
  const Matrix back =
      grid_.interpolated(spectrum_.vectors, grid_.axis.x).transpose();
  multiply(modes_.mean, Panels(back), result.mean, structure_.threads);
  multiply(modes_.variance, Panels(back.cwiseAbs2()), result.variance,
           structure_.threads);
  Matrix design(rows, grid_.terms());
  for (int row = 0; row < rows; ++row)
    design.row(grid_.taxon[row]) = grid_.design.row(row);
  grid_.add_offset(design, grid_.axis.x, result.mean, structure_.threads);
  return true;
}

}  // namespace evocurve
