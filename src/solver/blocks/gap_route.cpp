// The score of the gap route. Lambda acts through d, and through U, which turns
// the data and the gaps. One pass away from the root gives both parts, and the
// derivatives with respect to every step's decay and v.
#include "solver/blocks/gap_route.h"

#include <limits>
#include <utility>
#include <vector>

#include "linalg/rows.h"

namespace evocurve {
namespace {

using ByMode = Eigen::ArrayXd;

// What the leaves of one part add to the derivatives.
struct LeafSums {
  ByMode smooth;  // with respect to specific^2, in each mode
  ByMode error;   // to within^2 d + noise^2
  ByMode value;   // to d, by way of h alone
  // At each position, the sum of Cov(a gap's value, its curve's alpha).
  Matrix turn;

  void operator+=(const LeafSums& other) {
    smooth += other.smooth;
    error += other.error;
    value += other.value;
    turn += other.turn;
  }
};

class GapGradient {
 public:
  GapGradient(const GapTree& tree, const Solution& solution)
      : tree_(tree),
        solution_(solution),
        d_(tree.spectrum().values),
        alpha_(solution.alpha.data(), d_.size(), tree.layout().values.cols()),
        slopes_(tree.plan().size()),
        sums_(tree.parts(),
              {0 * d_, 0 * d_, 0 * d_, Matrix::Zero(d_.size(), d_.size())}) {}

  void add_step(int index, int part, const PosteriorCovariance& above,
                PosteriorCovariance& own) {
    if (!tree_.is_low_rank(index)) {
      slopes_[index] = tree_.slope_of(index, solution_, above, own);
      return;
    }
    LowRankCrossCovariance cross = tree_.low_rank_cross(index, above);
    const double d = tree_.decay(index);
    const ByMode state = tree_.state(index);
    const ByMode share = solution_.share[index];
    // -Cov(share, z(parent)) given beta.
    const ByMode with_parent =
        d * state * diagonal_of(above.variance).array() +
        row_dots(tree_.coupling(index), cross.gaps.cross).array();
    const ByMode seen = state - d * state * with_parent -
                        row_dots(tree_.coupling(index), cross.gamma).array() -
                        row_dots(cross.mean, cross.mean).array();
    const ByMode gained = (share.square() - seen) / 2;
    ByMode decay =
        -with_parent - row_dots(cross.mean, above.beta_loading).array();
    if (index > 0)
      decay += share * solution_.z[tree_.plan().parent_of(index)].array();
    slopes_[index] = {decay.sum(), gained.sum(), 0, seen.sum(),
                      seen.square().sum()};
    if (tree_.taxon_at(index) == kNone) {
      tree_.low_rank_posterior(index, tree_.gained(index), false, above,
                               std::move(cross), own);
      return;
    }
    sums_[part].smooth += gained;
    sums_[part].value += (tree_.gained(index) * gained + d / 2 * decay) / d_;
    add_leaf(index, gained, cross, sums_[part]);
  }

  // Returns dV alpha, a column for each coordinate up to within^2.
  Matrix complete(Order order, Score& score) {
    const Parameters& parameters = tree_.parameters();
    LeafSums& total = sums_.front();
    for (int part = 1; part < tree_.parts(); ++part) total += sums_[part];
    const Matrix& vectors = tree_.spectrum().vectors;
    const Matrix slope =
        times(vectors.transpose(), times(tree_.kernel_slope(), vectors));
    const ByMode by_value = total.value +
                            parameters.specific2 * total.smooth / d_ +
                            parameters.within2 * total.error;
    score.gradient[kSpecific2] = total.smooth.sum();
    score.gradient[kNoise2] = total.error.sum();
    score.gradient[kWithin2] = (d_ * total.error).sum();
    score.gradient[kLogLambda] = (by_value * slope.diagonal().array()).sum() +
                                 by_rotation(total.turn, slope);
    tree_.add_slopes(std::move(slopes_), order, score);
    return moves(slope);
  }

 private:
  void add_leaf(int index, const ByMode& gained, LowRankCrossCovariance& cross,
                LeafSums& sums) const {
    const TaxonErrors errors = tree_.errors_at(index);
    const double count = errors.count();
    sums.error += gained / (count * d_);
    accumulate(1, cross.mean, cross.gaps.beta_loading.transpose(), cross.gamma);
    Matrix turn =
        scaled_rows((count * tree_.features()).cwiseInverse(), cross.gamma);
    if (count > 1) {
      Matrix& posterior = cross.gaps.variance;
      accumulate(1, cross.gaps.beta_loading,
                 cross.gaps.beta_loading.transpose(), posterior);
      tree_.centre_on_curves(index, posterior);
      const ByMode precision = errors.departure_precision;
      const Matrix apart =
          scaled_rows(precision, times(errors.gap_modes, posterior));
      const auto own =
          alpha_.middleCols(errors.curves.first, errors.curves.size);
      const Matrix departures = own.colwise() - own.rowwise().mean();
      sums.error += (row_dots(departures, departures).array() +
                     precision * (row_dots(apart, errors.gap_modes).array() +
                                  1 - count)) /
                    2;
      turn += apart;
    }
    const Index first = tree_.layout().gaps[index].first;
    for (Index k = 0; k < turn.cols(); ++k)
      sums.turn.col(tree_.layout().position[first + k]) += turn.col(k);
  }

  // Vector j of U moves towards vector l by slope(l, j) / (d_j - d_l). Where
  // the two values are equal to rounding, so is slope(l, j) to zero: a kernel
  // has double eigenvalues only by a symmetry, which its derivative shares.
  double by_rotation(Matrix turn, const Matrix& slope) const {
    const GapLayout& layout = tree_.layout();
    Matrix filled = layout.values;
    for (Index gap = 0; gap < solution_.gamma.rows(); ++gap)
      filled(layout.position[gap], layout.curve[gap]) = -solution_.gamma(gap);
    accumulate(1, alpha_, filled.transpose(), turn);
    const Matrix products = times(turn, tree_.spectrum().vectors);
    const double rounding = 1e-15 * d_[0];
    double total = 0;
    for (Index j = 0; j < d_.size(); ++j) {
      for (Index l = j + 1; l < d_.size(); ++l) {
        const double apart = d_[j] - d_[l];
        total += slope(l, j) * (products(l, j) - products(j, l)) * apart /
                 (apart * apart + rounding * rounding);
      }
    }
    return total;
  }

  Matrix moves(const Matrix& slope) const {
    const Parameters& parameters = tree_.parameters();
    const std::vector<Range>& curves = tree_.layout().curves;
    const auto taxa = static_cast<Index>(curves.size());
    const Matrix totals = tree_.taxon_totals(solution_);
    const Covariance spread = tree_.spread_over_tree(totals);
    Matrix result = Matrix::Zero(alpha_.size(), kWithin2 + 1);
    const auto move = [&](Coordinate coordinate) {
      return Eigen::Map<Matrix>(result.col(coordinate).data(), alpha_.rows(),
                                alpha_.cols());
    };
    const auto d = tree_.spectrum().values.asDiagonal();
    Matrix smooth = parameters.within2 * alpha_;
    for (Index i = 0; i < taxa; ++i) {
      for (Index k = curves[i].first; k < curves[i].first + curves[i].size;
           ++k) {
        move(kSigma2).col(k) = d * spread.value.col(i);
        move(kSpecific2).col(k) = d * totals.col(i);
        move(kLogMu).col(k) = d * (parameters.sigma2 * spread.slope.col(i));
        smooth.col(k) += parameters.sigma2 * spread.value.col(i) +
                         parameters.specific2 * totals.col(i);
      }
    }
    move(kNoise2) = alpha_;
    move(kWithin2) = d * alpha_;
    accumulate(1, slope, smooth, move(kLogLambda));
    return result;
  }

  const GapTree& tree_;
  const Solution& solution_;
  ByMode d_;
  Eigen::Map<const Matrix> alpha_;  // a column for each curve
  std::vector<StepSlope> slopes_;
  std::vector<LeafSums> sums_;
};

}  // namespace

bool GapRoute::prepare(const Parameters& parameters) {
  if (!tree_.factor(parameters)) return false;
  tree_.solve(tree_.rotated(), solution_);
  return true;
}

Score GapRoute::score(const Parameters& parameters, Criterion criterion,
                      Order order) {
  if (!prepare(parameters)) return {-std::numeric_limits<double>::infinity()};
  Score score{tree_.loglik(solution_, criterion)};
  if (order == Order::kValue) return score;
  GapGradient gradient(tree_, solution_);
  tree_.descend(tree_.informing(), criterion == Criterion::kReml,
                [&](int index, int part, const PosteriorCovariance& above,
                    PosteriorCovariance& own) {
                  gradient.add_step(index, part, above, own);
                });
  tree_.set_information(gradient.complete(order, score), moved_, score);
  return score;
}

}  // namespace evocurve
