// The derivatives in the low-rank steps. Lambda acts through d, and through U,
// which turns the data and the gaps.
#include <algorithm>
#include <utility>
#include <vector>

#include "linalg/rows.h"
#include "solver/blocks/features.h"
#include "solver/blocks/gap_tree.h"
#include "solver/chain_rule.h"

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

// A matrix whose products are those of dense.h.
struct Factor {
  const Matrix& left;

  Matrix operator*(const Matrix& right) const { return times(left, right); }
};

class GapGradient final : public LeafGradient {
 public:
  GapGradient(const GapTree& tree, const Solution& solution)
      : tree_(tree),
        solution_(solution),
        d_(tree.spectrum().values),
        alpha_(solution.alpha.data(), d_.size(), tree.layout().values.cols()),
        sums_(tree.parts(),
              {0 * d_, 0 * d_, 0 * d_, Matrix::Zero(d_.size(), d_.size())}) {}

  StepSlope add_step(int index, int part, const PosteriorCovariance& above,
                     PosteriorCovariance& own) override {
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
    if (tree_.taxon_at(index) == kNone) {
      tree_.low_rank_posterior(index, tree_.gained(index), false, above,
                               std::move(cross), own);
    } else {
      sums_[part].smooth += gained;
      sums_[part].value += (tree_.gained(index) * gained + d / 2 * decay) / d_;
      add_leaf(index, gained, cross, sums_[part]);
    }
    return {decay.sum(), gained.sum(), 0, seen.sum(), seen.square().sum()};
  }

  Matrix complete(Score& score) override {
    LeafSums& total = sums_.front();
    for (int part = 1; part < tree_.parts(); ++part) total += sums_[part];
    const Matrix& vectors = tree_.spectrum().vectors;
    const Matrix slope =
        times(vectors.transpose(), times(tree_.kernel_slope(), vectors));
    const ByMode moved = slope.diagonal();
    chain_rule(tree_.parameters(),
               Across<ByMode>{0 * d_, 0 * d_, total.smooth / d_, total.error},
               d_, moved, total.error,
               [&](Coordinate coordinate, const ByMode& by_mode) {
                 score.gradient[coordinate] += by_mode.sum();
               });
    score.gradient[kLogLambda] +=
        (total.value * moved).sum() + by_rotation(total.turn, slope);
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
    std::vector<int> taxon_of(alpha_.cols());
    for (int taxon = 0; taxon < tree_.sample().taxa(); ++taxon) {
      const Range curves = tree_.layout().curves[taxon];
      std::fill_n(taxon_of.begin() + curves.first, curves.size, taxon);
    }
    const Matrix totals = tree_.taxon_totals(solution_);
    const Covariance spread = tree_.spread_over_tree(totals);
    const Across<Matrix> across{columns_of(spread.value, taxon_of),
                                columns_of(spread.slope, taxon_of),
                                columns_of(totals, taxon_of), alpha_};
    Matrix result(alpha_.size(), kChained);
    chain_rule(tree_.parameters(), across, tree_.spectrum().values.asDiagonal(),
               Factor{slope}, alpha_,
               [&](Coordinate coordinate, const auto& move) {
                 Eigen::Map<Matrix>(result.col(coordinate).data(),
                                    alpha_.rows(), alpha_.cols()) = move;
               });
    return result;
  }

  const GapTree& tree_;
  const Solution& solution_;
  ByMode d_;
  Eigen::Map<const Matrix> alpha_;  // a column for each curve
  std::vector<LeafSums> sums_;
};

}  // namespace

std::unique_ptr<LeafGradient> GapTree::gradient(const Solution& solution,
                                                Order /*order*/) const {
  return std::make_unique<GapGradient>(*this, solution);
}

}  // namespace evocurve
