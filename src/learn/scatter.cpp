#include "learn/scatter.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "solver/grid/replicates.h"

namespace evocurve {
namespace {

// A whole curve's error is taken out of its evidence but for this share, which
// keeps the precision finite.
constexpr double kKeptError = 1e-3;
// It keeps a variance of at least this. Rounding in a larger precision would
// pass for evidence about what the curve lacks.
constexpr double kLeastError = 1e-8;

// Adds G, in the modes of `white`, for a taxon that is not whole. Its own curve
// has a vague prior. Returns the trace of the residuals' covariance.
double add_departures(const Readings& readings, int taxon, const Errors& errors,
                      const ModeBasis& white, Matrix& gradient) {
  const Readings::Range range = readings.curves_of(taxon);
  const Index size = gradient.rows();
  std::vector<Evidence> curves;
  Matrix total = 1e-4 * Matrix::Identity(size, size);
  Vector shift = Vector::Zero(size);
  for (int curve = range.begin; curve < range.end; ++curve) {
    curves.push_back(curve_evidence(readings, curve, errors, white, true));
    total += curves.back().precision;
    shift += curves.back().shift;
  }
  // One step of refinement takes out the prior's pull on the mean.
  const Cholesky factor = regular(Cholesky::of(std::move(total)));
  const Matrix inverse = factor.inverse();
  Vector mean = times(inverse, shift);
  for (int step = 0; step < 3; ++step)
    mean = times(inverse, Vector(shift + 1e-4 * mean));
  double seen = 0;
  for (Evidence& own : curves) {
    accumulate(-1, own.precision, mean, own.shift);
    const Matrix shared = factor.whitened(own.precision);
    accumulate(-1, shared, shared.transpose(), own.precision);
    gradient += own.shift * own.shift.transpose() - own.precision;
    seen += own.precision.trace();
  }
  return seen;
}

Matrix at_knots(const ModeBasis& basis, const Matrix& in_modes) {
  Matrix result = Matrix::Zero(in_modes.rows(), in_modes.cols());
  accumulate(1, times(basis.loadings, in_modes), basis.loadings.transpose(),
             result, Fill::kLower);
  mirror(result);
  return result;
}

}  // namespace

Scatter departure_scatter(const Readings& readings, const Matrix& whole_values,
                          const Errors& errors, const Matrix& noise_shape) {
  const Index size = whole_values.rows();
  const ModeBasis white = white_basis(errors.covariance(noise_shape));
  Matrix departures = Matrix::Zero(size, readings.curves());
  Matrix partial = Matrix::Zero(size, size);
  double unseen = 0;
  for (int taxon = 0; taxon < readings.taxa(); ++taxon) {
    const Readings::Range range = readings.curves_of(taxon);
    if (readings.is_whole_taxon(taxon)) {
      const auto values = whole_values.middleCols(range.begin, range.size());
      departures.middleCols(range.begin, range.size()) =
          values.colwise() - Vector(values.rowwise().mean());
    } else if (range.size() > 1) {
      partial.diagonal().array() += range.size() - 1;
      unseen += range.size() - 1 -
                add_departures(readings, taxon, errors, white, partial) /
                    static_cast<double>(size);
    }
  }
  const double count = readings.curves() - readings.taxa();
  return {times(departures, departures.transpose()) + at_knots(white, partial),
          count, std::clamp(unseen / count, 0.0, 0.99)};
}

ContrastScatter::ContrastScatter(const TreePlan& plan, Matrix design,
                                 double sigma2, Vector nuggets, ModeBasis white,
                                 Leaves leaves)
    : plan_(plan),
      design_(std::move(design)),
      sigma2_(sigma2),
      nuggets_(std::move(nuggets)),
      white_(std::move(white)),
      copies_(leaves.copies),
      leaves_(std::move(leaves)) {
  constexpr double kExact = 1e30;
  const Vector ones = Vector::Ones(leaves_.shift.rows());
  const double error =
      white_.loadings.squaredNorm() / static_cast<double>(ones.size());
  const double kept = std::max(kKeptError, kLeastError / error);
  for (int taxon = 0; taxon < leaves_.size(); ++taxon) {
    Vector shift = leaves_.shift.col(taxon);
    if (leaves_.is_whole(taxon)) {
      leaves_.copies[taxon] *= kExact;
      shift *= kExact;
    } else {
      whole_ = false;
      regular(blur(ones, (kept - 1) / copies_[taxon], leaves_.precision[taxon],
                   shift));
    }
    leaves_.shift.col(taxon) = shift;
  }
}

Scatter ContrastScatter::expected(const Matrix& covariance) const {
  const Index size = covariance.rows();
  // The contrasts of whole curves are the same under any covariance.
  ModeBasis basis = whole_ ? white_ : diagonal_basis(white_, covariance);
  if (whole_) basis.variances.setOnes(size);
  const Vector& variances = basis.variances;
  const Leaves turned =
      whole_ ? Leaves()
             : leaves_.turned(times(white_.analysis, basis.loadings));
  ModeTree tree(plan_, whole_ ? leaves_ : turned, design_, variances);
  const Vector vague = (whole_ ? 0 : 1e-4) * variances.cwiseInverse();
  if (!tree.prune(sigma2_, nuggets_) ||
      !tree.set_prior({vague.replicate(1, design_.cols()), Matrix()})) {
    throw SingularCovariance();
  }
  const ModeTree::Gradient gradient = tree.gradient();
  const auto count = static_cast<double>(design_.rows() - design_.cols());
  Matrix sum =
      variances.asDiagonal() * gradient.by_covariance * variances.asDiagonal();
  sum.diagonal() += std::max(count, gradient.seen) * variances;
  return {at_knots(basis, sum), count,
          whole_ ? 0 : std::clamp(1 - gradient.seen / count, 0.0, 0.99)};
}

double ContrastScatter::error_share() const {
  const int rows = plan_.rows();
  Series<TreePass> series(TreePass(plan_), design_);
  Buffer nuggets(rows);
  Buffer diagonal(rows);
  for (int row = 0; row < rows; ++row) {
    nuggets[row] = Lanes::all(nuggets_[row]);
    diagonal[row] = Lanes::all(0);
  }
  series.pass.row_nuggets = nuggets.data();
  series.regress(Lanes::all(sigma2_), Lanes::all(0), diagonal.data());
  precision_diagonal(series, static_cast<int>(design_.cols()), diagonal.data());
  double total = 0;
  for (int row = 0; row < rows; ++row) total += diagonal[row][0] / copies_[row];
  return total / static_cast<double>(rows - design_.cols());
}

}  // namespace evocurve
