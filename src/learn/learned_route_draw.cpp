// Draws on the default model's route, given the data and given none.
#include <algorithm>
#include <cmath>

#include "learn/learned_route.h"
#include "solver/point_route.h"
#include "solver/simulate.h"

namespace evocurve {

std::vector<double> LearnedRoute::decays() const {
  std::vector<double> result(plan_->size(), 1);
  for (int index = 1; index < plan_->size(); ++index) {
    result[index] =
        plan_->steps()[index].branch.decay * result[plan_->parent_of(index)];
  }
  return result;
}

double LearnedRoute::common_decay() const {
  if (!terms_.constant) return 0;
  const std::vector<double> reached = decays();
  double least = 1;
  for (const int node : node_)
    least = std::min(least, reached[plan_->step_of(node)]);
  return std::max(least, 0.0);
}

Vector LearnedRoute::prior_variances(const Query& query) const {
  Vector result = plan_->prior_variances(solved_, query);
  const std::vector<double> reached = decays();
  const double common = common_decay();
  const double root = query.sigma2(solved_) * plan_->steps()[0].branch.variance;
  for (int target = 0; target < query.size(); ++target) {
    result[target] +=
        root * common *
        (common - 2 * reached[plan_->step_of(query.nodes[target])]);
  }
  return result.cwiseMax(0);
}

// Row node * count + draw holds one curve, whose covariance along x is
// root * root'.
Matrix LearnedRoute::prior_draws(const Query& query, const Matrix& root,
                                 int count, const NormalSource& normals) const {
  Query heritable = query;
  heritable.layer = Layer::kHeritable;
  const std::vector<int>& parent = structure_.tree.parent;
  const auto top = static_cast<int>(
      std::find(parent.begin(), parent.end(), kNone) - parent.begin());
  const Index place = std::find(query.nodes.begin(), query.nodes.end(), top) -
                      query.nodes.begin();
  if (place == query.size()) heritable.nodes.push_back(top);
  const auto rank = static_cast<int>(root.cols());
  Panels drawn(heritable.size() * count, rank);
  drawn.set_zero();
  add_prior_draws(*plan_, solved_, heritable, Matrix::Identity(rank, rank),
                  count, normals, structure_.threads, drawn);
  const Matrix all = drawn.matrix();
  const Matrix common = common_decay() * all.middleRows(place * count, count);
  Matrix weights = all.topRows(Index{query.size()} * count) -
                   common.replicate(query.size(), 1);
  if (query.specific2(solved_) > 0) {
    weights += std::sqrt(query.specific2(solved_)) *
               normal_matrix(normals, weights.rows(), rank);
  }
  return times(weights, root.transpose());
}

bool LearnedRoute::draw_errors(const Parameters& parameters, const Query& query,
                               int count, const NormalSource& normals,
                               Panels& result) {
  if (!prepare_whole(parameters, &query)) return false;
  const Projection& to_x = projection(query.axis.x, departs(query));
  Matrix modes(Index{query.size()} * count, learned().basis.variances.size());
  const auto keep = [&](int target, const Matrix& errors) {
    modes.middleRows(Index{target} * count, count) = errors.transpose();
  };
  if (whole_) {
    whole_->draw(query, count, normals, keep);
  } else {
    const Matrix design = times(query.design, terms_.map);
    const Matrix beta = tree_->beta_draws(count, normals);
    tree_->draw(query, beta, normals, [&](int target, Matrix& errors) {
      add_terms(design.row(target), beta, errors);
      keep(target, errors);
    });
  }
  const Index rows = modes.rows();
  Matrix errors = times(modes, to_x.loadings().transpose());
  const Matrix rest = to_x.rest_root();
  if (rest.cols() > 0) errors += prior_draws(query, rest, count, normals);
  if (query.reading) {
    for (const Matrix& root : {to_x.within_loadings(),
                               Matrix(std::sqrt(within_variance()) * rest)}) {
      accumulate(1, normal_matrix(normals, rows, root.cols()), root.transpose(),
                 errors);
    }
  }
  if (white_variance(query) > 0) {
    errors += normal_matrix(normals, rows, to_x.size()) *
              (std::sqrt(white_variance(query)) * to_x.scale()).asDiagonal();
  }
  if (has_scales(query)) {
    Moments moments;
    gaussian_moments(parameters, query, true, moments);
    const Matrix factors =
        scale_factors(query, to_x, moments.variance.matrix()).cwiseSqrt();
    for (Index target = 0; target < query.size(); ++target) {
      errors.middleRows(target * count, count).array().rowwise() *=
          factors.row(target).array();
    }
  }
  result = Panels(errors, structure_.threads);
  return true;
}

bool LearnedRoute::simulate(const Parameters& parameters, int count, bool known,
                            const NormalSource& normals, Matrix& result) {
  if (!prepare(parameters)) return false;
  const Readings readings = raw_readings();
  const Layout& layout = learned().layout;
  const ModeBasis& basis = learned().basis;
  const Errors& errors = learned().errors;
  Matrix means = times(tree_->beta_terms(), terms_.design.transpose());
  const Query root{
      {preorder(structure_.tree.parent)[0]}, Matrix(), {}, Layer::kHeritable};
  tree_->smooth(root, false, [&](int /*row*/, const ModeBelief& belief) {
    means.colwise() += common_decay() * belief.mean;
  });
  means = times(basis.loadings, means);
  const Matrix taxa =
      prior_draws({node_, terms_.design, {}, Layer::kCurve},
                  basis.loadings * basis.variances.cwiseSqrt().asDiagonal(),
                  count, normals);
  result = normal_matrix(normals, readings.size(), count);
  for (int taxon = 0; taxon < readings.taxa(); ++taxon) {
    const Readings::Range curves = readings.curves_of(taxon);
    for (int curve = curves.begin; curve < curves.end; ++curve) {
      Matrix values =
          taxa.middleRows(Index{taxon} * count, count).transpose().colwise() +
          means.col(taxon);
      accumulate(1, errors.within_root,
                 normal_matrix(normals, errors.within_root.cols(), count),
                 values);
      const Readings::Range range = readings.points_of(curve);
      for (int point = range.begin; point < range.end; ++point) {
        const double sd =
            std::sqrt(errors.noise2 + (known ? readings.known(point) : 0));
        const int channel = readings.channel(point);
        for (int set = 0; set < count; ++set) {
          double& y = result(readings.source(point), set);
          y = layout.centre[channel] +
              layout.scale[channel] *
                  (readings.stencil(point).of(values.col(set).data()) + sd * y);
        }
      }
    }
  }
  return true;
}

}  // namespace evocurve
