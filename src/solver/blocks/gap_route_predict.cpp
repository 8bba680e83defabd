// Prediction on the gap route. A curve is X beta + F w, plus the part that the
// grid's features miss, which is independent of the data. At a leaf with data w
// is x + v * share + N(0, v - v^2 J), with s counted in v; elsewhere it is z.
#include <cmath>
#include <vector>

#include "linalg/rows.h"
#include "solver/blocks/gap_route.h"
#include "solver/point_route.h"

namespace evocurve {
namespace {

// Draws of the errors at a step, a column for each.
struct Drawn {
  Matrix z;
  Matrix gamma;  // of the gaps below it
};

Drawn draw_low_rank(const GapTree& tree, int index, double v,
                    const Drawn& above, const Matrix& beta,
                    const NormalSource& normals) {
  const Range gaps = tree.layout().gaps[index];
  Drawn own{tree.decay(index) * above.z, Matrix()};
  if (tree.is_top(index)) {
    own.gamma = tree.gamma_at(
        index, normal_matrix(normals, gaps.size, beta.cols()), own.z, beta);
  } else {
    const Range outer = tree.layout().gaps[tree.plan().parent_of(index)];
    own.gamma = above.gamma.middleRows(gaps.first - outer.first, gaps.size);
  }
  const Vector sd = (v * (1 - v * tree.state(index).array())).max(0).sqrt();
  own.z += scaled_rows(sd, normal_matrix(normals, sd.size(), beta.cols())) -
           v * tree.pull(index, above.z, beta, own.gamma);
  return own;
}

}  // namespace

// On the grid itself, the product would lose the least modes to rounding.
Matrix GapRoute::features_at(const Axis& axis) const {
  const Matrix& vectors = tree_.spectrum().vectors;
  Matrix result = times(structure_.kernel->between(axis, sample_.axis,
                                                   tree_.parameters().lambda),
                        vectors) *
                  tree_.features().cwiseInverse().asDiagonal();
  const double* grid = sample_.axis.x.data();
  for (int row = 0; row < axis.size(); ++row) {
    const Index at =
        std::lower_bound(grid, grid + vectors.rows() - 1, axis.x[row]) - grid;
    if (grid[at] != axis.x[row]) continue;
    result.row(row) =
        axis.amplitude[row] / sample_.axis.amplitude[at] *
        vectors.row(at).cwiseProduct(tree_.features().transpose());
  }
  return result;
}

Matrix GapRoute::unrotated(const Matrix& beta) const {
  Matrix result = Matrix::Zero(beta.rows(), beta.cols());
  for (Index row = 0; row < beta.rows(); row += tree_.order()) {
    accumulate(1, tree_.spectrum().vectors, beta.middleRows(row, tree_.order()),
               result.middleRows(row, tree_.order()));
  }
  return result;
}

double GapRoute::own_variance(int index, const Query& query) const {
  return tree_.gained(index) + (tree_.taxon_at(index) == kNone
                                    ? 0
                                    : query.specific2(tree_.parameters()));
}

Matrix GapRoute::means(const Solution& solution, const Matrix& offset,
                       const Query& query) const {
  const Stops stops(tree_.plan(), query.nodes);
  Matrix states = Matrix::Zero(tree_.order(), query.size());
  for (int index = 0; index < tree_.plan().size(); ++index) {
    const int target = stops.target[index];
    if (target == kNone || query.layer == Layer::kMean) continue;
    states.col(target) = solution.z[index];
    if (tree_.taxon_at(index) != kNone)
      states.col(target) += own_variance(index, query) * solution.share[index];
  }
  // The mean is linear in the terms, so a curve for each of them serves.
  const Index terms = query.design.cols();
  const Matrix beta = unrotated(solution.beta) + offset;
  Matrix result =
      times(states.transpose(), features_at(query.axis).transpose());
  for (Index term = 0; term < terms; ++term) {
    accumulate(1, query.design.col(term),
               sample_.design(Vector::Unit(terms, term), query.axis.x)
                   .before(beta)
                   .transpose(),
               result);
  }
  return result;
}

bool GapRoute::predict(const Parameters& parameters, const Query& query,
                       Moments& result) {
  if (!prepare(parameters)) return false;
  reset(result, query.size(), query.axis.size());
  result.mean = Panels(means(solution_, sample_.offset, query));
  const Matrix features = features_at(query.axis);
  const Matrix beta_root = unrotated(tree_.beta_root());
  const Vector whole = query.axis.amplitude.cwiseAbs2();
  const Vector missed = whole - row_dots(features, features);
  const Stops stops(tree_.plan(), query.nodes);
  const auto visit = [&](int index, int /*part*/,
                         const PosteriorCovariance& above,
                         PosteriorCovariance& own) {
    const bool random = query.layer != Layer::kMean;
    if (random && tree_.is_low_rank(index)) {
      tree_.low_rank_posterior(index, own_variance(index, query), true, above,
                               tree_.low_rank_cross(index, above), own);
    } else if (random) {
      tree_.pass_down(index, above, own);
    }
    const int target = stops.target[index];
    if (target == kNone) return;
    Matrix beta_loading = sample_.design(query.design.row(target), query.axis.x)
                              .before(beta_root);
    Vector variance = query.specific2(parameters) *
                      (tree_.taxon_at(index) == kNone ? whole : missed);
    if (random) {
      accumulate(1, features, own.beta_loading, beta_loading);
      variance += tree_.prior(index) * missed +
                  sandwich_diagonal(features, own.variance);
    }
    variance += row_dots(beta_loading, beta_loading);
    for (int column = 0; column < variance.size(); ++column)
      result.variance.set(target, column, variance[column]);
  };
  tree_.descend(stops.wanted, true, visit);
  return true;
}

bool GapRoute::draw_errors(const Parameters& parameters, const Query& query,
                           int count, const NormalSource& normals,
                           Panels& result) {
  if (!tree_.factor(parameters)) return false;
  const Matrix features = features_at(query.axis);
  const Stops stops(tree_.plan(), query.nodes);
  const Matrix beta = times(
      tree_.beta_root(), normal_matrix(normals, sample_.coefficients(), count));
  const Matrix mean = unrotated(beta);
  std::vector<Drawn> drawn(tree_.plan().slots(), Drawn());
  drawn[0].z.setZero(tree_.order(), count);
  Matrix errors(Index{query.size()} * count, query.axis.size());
  const bool random = query.layer != Layer::kMean;
  for (int index = 0; index < tree_.plan().size(); ++index) {
    if (!stops.wanted[index]) continue;
    const int depth = tree_.plan().steps()[index].depth;
    if (random && tree_.is_low_rank(index)) {
      drawn[depth] = draw_low_rank(tree_, index, own_variance(index, query),
                                   drawn[depth - 1], beta, normals);
    } else if (random) {
      drawn[depth].z =
          tree_.draw_step(index, drawn[depth - 1].z, beta, normals);
    }
    if (stops.last[index]) drawn[depth - 1] = Drawn();
    const int target = stops.target[index];
    if (target == kNone) continue;
    Matrix curves =
        sample_.design(query.design.row(target), query.axis.x).before(mean);
    if (random) accumulate(1, features, drawn[depth].z, curves);
    if (tree_.taxon_at(index) == kNone && query.specific2(parameters) > 0) {
      accumulate(std::sqrt(parameters.specific2), features,
                 normal_matrix(normals, tree_.order(), count), curves);
    }
    errors.middleRows(Index{target} * count, count) = curves.transpose();
  }
  result = Panels(errors);
  tree_.add_missed_draws(query, features, count, normals, result);
  return true;
}

}  // namespace evocurve
