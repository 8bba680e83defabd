#include "learn/learned_route.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "solver/point_route.h"

namespace evocurve {
namespace {

// `rate` is the derivative of log `value` in the coordinate.
void add_estimate(const Estimate& estimate, double value, double rate,
                  Coordinate coordinate, Score& score) {
  if (estimate.error == 0) return;
  const double apart = std::log(value / estimate.value);
  score.loglik -= apart * apart / (2 * estimate.error);
  score.gradient[coordinate] = -apart * rate / estimate.error;
  score.information(coordinate, coordinate) = rate * rate / estimate.error;
}

// Gathers curves in the modes, and lays them out along x.
class CurveTable {
 public:
  CurveTable(const Projection& to_x, Index modes, int count)
      : to_x_(to_x), means_(modes, count) {}

  void add(int row, const Vector& mean, const Matrix& covariance) {
    means_.col(row) = mean;
    if (covariance.size() == 0) return;
    independent_ = covariance.cols() == 1;
    const auto keep = [&](const auto& summary) {
      summaries_.resize(summary.size(), means_.cols());
      summaries_.col(row) = summary;
    };
    if (independent_) {
      keep(covariance.col(0));
    } else {
      keep(to_x_.summary(covariance));
    }
  }

  // Each row's mean gains its `level` times the centre. Its variances gain its
  // `prior` times the rest's, and `constant`.
  void write(const Vector& level, const Vector& prior, const Vector& constant,
             int threads, Moments& result) const {
    const Index count = means_.cols();
    to_x_.curves(means_, level, threads, result.mean);
    if (summaries_.size() == 0) return;
    Matrix left(count, summaries_.rows() + 2);
    left << summaries_.transpose(), prior, Vector::Ones(count);
    Matrix right(left.cols(), to_x_.size());
    right << (independent_ ? Matrix(to_x_.loadings().cwiseAbs2().transpose())
                           : to_x_.summary_weights()),
        to_x_.rest_variances().transpose(), constant.transpose();
    multiply(Panels(left), Panels(right), result.variance, threads);
  }

 private:
  const Projection& to_x_;
  Matrix means_;
  Matrix summaries_;
  bool independent_ = true;
};

}  // namespace

LearnedRoute::LearnedRoute(const Structure& structure,
                           Measurements measurements, std::vector<int> node,
                           const Matrix& design, Estimation estimation,
                           std::optional<FlatMean> flat,
                           std::optional<SizedSettings> settings)
    : structure_(structure),
      measurements_(std::move(measurements)),
      node_(std::move(node)),
      terms_(design),
      estimation_(std::move(estimation)),
      flat_(std::move(flat)),
      settings_(std::move(settings)) {}

Score LearnedRoute::score(const Parameters& parameters, Criterion criterion,
                          Order order) {
  if (!likelihood_) {
    likelihood_ = std::make_unique<TableLikelihood>(
        structure_, node_, terms_.design, estimation_.table,
        estimation_.noise2);
  }
  Score score = likelihood_->score(parameters, criterion, order);
  score.loglik += estimation_.baseline;
  add_estimate(estimation_.lambda, parameters.lambda, 1, kLogLambda, score);
  add_estimate(estimation_.within2, parameters.within2, 1 / parameters.within2,
               kWithin2, score);
  return score;
}

void LearnedRoute::set_parameters(const Parameters& parameters) {
  if (!plan_) {
    plan_ = std::make_unique<TreePlan>(structure_, node_);
    plan_->limit_root(learned().root_limit);
  }
  plan_->set_branches(parameters);
  Parameters scaled = parameters;
  scaled.sigma2 /= std::pow(learned().unit, 2);
  scaled.specific2 /= std::pow(learned().unit, 2);
  if (version_ != plan_->version() || scaled.sigma2 != solved_.sigma2 ||
      scaled.specific2 != solved_.specific2) {
    tree_solved_ = whole_solved_ = false;
  }
  solved_ = scaled;
  version_ = plan_->version();
}

bool LearnedRoute::prepare(const Parameters& parameters) {
  const Layout& layout = learned().layout;
  const ModeBasis& basis = learned().basis;
  set_parameters(parameters);
  if (!tree_) {
    leaves_ = leaves_under(learned(), readings_under(layout, measurements_));
    tree_ = std::make_unique<ModeTree>(*plan_, terms_.design);
  }
  tree_solved_ =
      tree_solved_ ||
      (leaves_.prune(basis.variances, solved_, *tree_) &&
       tree_->set_prior(flat_ ? flat_prior(*flat_, layout, basis, terms_.size())
                              : mean_prior(learned().mean_spread, *tree_,
                                           layout, basis, terms_)));
  return tree_solved_;
}

bool LearnedRoute::prepare_whole(const Parameters& parameters,
                                 const Query* query) {
  if (!settings_) return prepare(parameters);
  set_parameters(parameters);
  if (!whole_) {
    whole_ = std::make_unique<SettingTree>(
        *plan_, measurements_, settings_->settings, learned(), terms_, flat_);
  }
  if (query != nullptr && whole_->want(*query)) whole_solved_ = false;
  whole_solved_ = whole_solved_ || whole_->solve(solved_, settings_->sizes);
  return whole_solved_;
}

const Projection& LearnedRoute::projection(const Vector& x, bool extended) {
  if (!projection_ || projected_.second != extended ||
      projected_.first.size() != x.size() || projected_.first != x) {
    projection_ =
        std::make_unique<Projection>(learned(), structure_.kernel, x, extended);
    projected_ = {x, extended};
  }
  return *projection_;
}

double LearnedRoute::within_variance() const {
  return learned().errors.within_root.squaredNorm() / learned().layout.size();
}

// What the knots miss of a curve is part of the noise.
double LearnedRoute::white_variance(const Query& query) const {
  if (!departs(query)) return 0;
  return (query.reading ? 1 : learned().missed) * learned().errors.noise2;
}

Vector LearnedRoute::reading_variances(const Projection& to_x) const {
  return to_x.within_loadings().rowwise().squaredNorm() +
         within_variance() * to_x.rest_variances() +
         learned().errors.noise2 * to_x.scale().cwiseAbs2();
}

Vector LearnedRoute::added_variances(const Query& query,
                                     const Projection& to_x) const {
  return query.reading
             ? reading_variances(to_x)
             : Vector(white_variance(query) * to_x.scale().cwiseAbs2());
}

bool LearnedRoute::gaussian_moments(const Parameters& parameters,
                                    const Query& query, bool variances,
                                    Moments& result) {
  if (!prepare_whole(parameters, &query)) return false;
  const Projection& to_x = projection(query.axis.x, departs(query));
  const Matrix design = times(query.design, terms_.map);
  CurveTable curves(to_x, learned().basis.variances.size(), query.size());
  // What is no part of a taxon's departure, and is not extended by the kernel.
  Matrix smooth(query.size(), learned().basis.variances.size());
  if (whole_) {
    whole_->curves(query, variances,
                   [&](int row, const Vector& mean, const Vector& part,
                       const Matrix& covariance) {
                     curves.add(row, mean, covariance);
                     smooth.row(row) = part;
                   });
  } else {
    tree_->curves(query, design, variances,
                  [&](int row, const Vector& mean, const Matrix& covariance) {
                    curves.add(row, mean, covariance);
                  });
  }
  // The centre is part of the constant term, which an effect's row lacks.
  const Vector level =
      terms_.constant ? Vector(design.col(0)) : Vector::Zero(query.size());
  curves.write(level, prior_variances(query), added_variances(query, to_x),
               structure_.threads, result);
  if (to_x.mean_loadings().size() == 0 || terms_.size() == 0) return true;
  if (!whole_) {
    Matrix beta = tree_->beta_terms();
    if (terms_.constant) beta.col(0) = learned().average;
    smooth = times(design, beta.transpose());
  }
  add_product(Panels(smooth), Panels(to_x.mean_loadings().transpose()),
              result.mean, structure_.threads);
  return true;
}

bool LearnedRoute::predict(const Parameters& parameters, const Query& query,
                           Moments& result) {
  if (!gaussian_moments(parameters, query, true, result)) return false;
  if (has_scales(query)) {
    const Matrix variances = result.variance.matrix();
    result.variance = Panels(
        variances.cwiseProduct(scale_factors(query, *projection_, variances)));
  }
  return true;
}

bool LearnedRoute::is_whole(int taxon) const {
  return whole_ ? whole_->readings().is_whole_taxon(taxon)
                : leaves_.is_whole(taxon);
}

// At the measured positions, a whole taxon has no variance beyond its errors.
bool LearnedRoute::has_scales(const Query& query) const {
  return query.layer == Layer::kCurve && departs(query) &&
         std::any_of(query.nodes.begin(), query.nodes.end(), [&](int node) {
           const int row = plan_->row_of(node);
           return row != kNone &&
                  (!is_whole(row) || projection_->is_extended());
         });
}

Matrix LearnedRoute::scale_factors(const Query& query, const Projection& to_x,
                                   const Matrix& variances) const {
  const Eigen::RowVectorXd errors =
      reading_variances(to_x) + added_variances(query, to_x);
  Matrix result = Matrix::Ones(variances.rows(), variances.cols());
  for (int target = 0; target < query.size(); ++target) {
    const int row = plan_->row_of(query.nodes[target]);
    if (row == kNone) continue;
    result.row(target).array() +=
        (learned().taxon_scales[row] - 1) *
        (1 - errors.array() / variances.row(target).array()).max(0);
  }
  return result;
}

bool LearnedRoute::predict_mean(const Parameters& parameters,
                                const Query& query, Moments& result) {
  return gaussian_moments(parameters, query, false, result);
}

bool LearnedRoute::leave_one_out(const Parameters& parameters,
                                 Moments& result) {
  if (!prepare(parameters)) return false;
  const Projection& to_x = projection(measurements_.x, false);
  CurveTable curves(to_x, tree_->modes(), leaves_.size());
  const auto add = [&](int row, const LeftOut& curve) {
    if (tree_->is_diagonal())
      return curves.add(row, curve.mean, curve.variances);
    Matrix covariance = outer_square(curve.root);
    covariance.diagonal() += curve.variances;
    curves.add(row, curve.mean, covariance);
  };
  if (!tree_->leave_one_out(add)) return false;
  curves.write(Vector::Ones(leaves_.size()), Vector::Zero(leaves_.size()),
               reading_variances(to_x), structure_.threads, result);
  return true;
}

bool LearnedRoute::point_errors(const Parameters& parameters, Moments& result) {
  if (!prepare(parameters)) return false;
  const Readings readings = raw_readings();
  const Matrix& loadings = learned().basis.loadings;
  const Errors& errors = learned().errors;
  const Matrix within =
      times(errors.within_root, errors.within_root.transpose());
  reset(result, 1, readings.size());
  return tree_->leave_one_out([&](int taxon, const LeftOut& modes) {
    const Vector curve = times(loadings, modes.mean);
    const Matrix total =
        within + outer_square(times(loadings, modes.root)) +
        outer_square(loadings * modes.variances.cwiseSqrt().asDiagonal());
    const Readings::Range range = readings.points_of_taxon(taxon);
    for (int point = range.begin; point < range.end; ++point) {
      const Stencil& stencil = readings.stencil(point);
      const double scale = learned().layout.scale[readings.channel(point)];
      double variance = errors.noise2 + readings.known(point);
      for (int k = 0; k < 4; ++k) {
        variance +=
            stencil.weight[k] * stencil.of(total.col(stencil.knot[k]).data());
      }
      const int place = readings.source(point);
      result.mean.set(0, place,
                      scale * (readings.y(point) - stencil.of(curve.data())));
      result.variance.set(0, place, scale * scale * variance);
    }
  });
}

}  // namespace evocurve
