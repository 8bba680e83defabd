#include "solver/dense/site_covariance.h"

#include "linalg/factor.h"
#include "model/squared_exponential.h"
#include "solver/chain_rule.h"
#include "solver/point_route.h"
#include "solver/tree_covariance.h"

namespace evocurve {

Matrix SiteCovariance::matrix(const std::vector<CurveSite>& rows,
                              const std::vector<CurveSite>& columns) const {
  Matrix result(rows.size(), columns.size());
  for (Index j = 0; j < result.cols(); ++j) {
    for (Index i = 0; i < result.rows(); ++i) {
      result(i, j) = between(rows[i], columns[j], nullptr);
    }
  }
  return result;
}

TreeKernel markov_tree_kernel(const Structure& structure) {
  return
      [structure](const Parameters& parameters, const std::vector<int>& nodes) {
        TreePlan plan(structure, nodes);
        plan.set_branches(parameters);
        return tree_covariance(plan, nodes);
      };
}

TreeKernel smooth_lineage_kernel(const Topology& tree) {
  return [tree](const Parameters& parameters, const std::vector<int>& nodes) {
    const std::vector<double>& lengths = parameters.lengths_on(tree);
    Axis times{Vector::Zero(tree.size()), Vector::Ones(tree.size())};
    for (const int node : preorder(tree.parent)) {
      const int parent = tree.parent[node];
      if (parent != kNone) times.x[node] = times.x[parent] + lengths[node];
    }
    return SquaredExponential().within(times.subset(nodes), parameters.mu);
  };
}

void Separable::prepare(const Parameters& parameters,
                        const std::vector<int>& nodes) {
  parameters_ = parameters;
  tree_ = tree_kernel_(parameters, nodes);
  int place = 0;
  for (const int node : nodes) place_[node] = place++;
}

double Separable::between(const CurveSite& a, const CurveSite& b,
                          Slopes* slopes) const {
  const Correlation c = kernel_->apart(a.x - b.x, parameters_.lambda);
  const double scale = a.amplitude * b.amplitude;
  const double along = scale * c.value;
  Across<double> across{tree_.value(place_[a.node], place_[b.node]), 0,
                        a.shares_specific(b) ? 1.0 : 0,
                        a.shares_individual(b) ? 1.0 : 0};
  const double value = across.total(parameters_) * along;
  if (slopes == nullptr) return value;
  across.tree_slope = tree_.slope(place_[a.node], place_[b.node]);
  chain_rule(parameters_, across, along, scale * c.slope, 0.0,
             [&](Coordinate coordinate, double move) {
               (*slopes)[coordinate] = move;
             });
  return value;
}

std::vector<CurveSite> query_sites(const Query& query, int begin, int end) {
  const double present = query.layer == Layer::kMean ? 0 : 1;
  std::vector<CurveSite> sites;
  for (int target = begin; target < end; ++target) {
    for (int k = 0; k < query.axis.size(); ++k) {
      sites.push_back({query.nodes[target], query.axis.x[k],
                       present * query.axis.amplitude[k],
                       query.layer == Layer::kCurve, kNone});
    }
  }
  return sites;
}

Panels draw_sites(const Matrix& covariance, double scale, const Query& query,
                  int count, const NormalSource& normals) {
  const Matrix root = covariance_root(covariance, scale);
  const Matrix draws =
      times(normal_matrix(normals, count, root.cols()), root.transpose());
  const Index width = query.axis.size();
  Matrix result(Index{query.size()} * count, width);
  for (Index target = 0; target < query.size(); ++target) {
    result.middleRows(target * count, count) =
        draws.middleCols(target * width, width);
  }
  return Panels(result);
}

Panels simulate(SiteCovariance& covariance, const Parameters& parameters,
                const Query& query, int count, const NormalSource& normals) {
  covariance.prepare(parameters, query.nodes);
  const std::vector<CurveSite> sites = query_sites(query, 0, query.size());
  const Matrix prior = covariance.matrix(sites, sites);
  return draw_sites(prior, prior.diagonal().maxCoeff(), query, count, normals);
}

}  // namespace evocurve
