// Prediction on the block route. Given the data, a curve's error is
//
//   loading * (error of its anchor's z) + direct * b + an error of its own,
//
// where the anchor is its own step or, if it has data, their leaf's parent.
#include <optional>

#include "linalg/factor.h"
#include "linalg/rows.h"
#include "solver/blocks/block_route.h"

namespace evocurve {

// The curves on one axis, after the route has been prepared.
class BlockRoute::Posterior {
 public:
  // Its own error has the covariance whole * M + missed * (M - F F'), less
  // cross * weights'.
  struct Curve {
    Vector mean;
    Matrix direct;
    Matrix loading;
    double whole = 0;
    double missed = 0;
    Matrix cross;    // with the leaf's own part
    Matrix weights;  // cross * R^-1
  };

  Posterior(const BlockRoute& route, Layer layer, const Axis& axis)
      : route_(route),
        tree_(route.tree_),
        solution_(route.solution_),
        layer_(layer),
        beta_(solution_.beta + route.sample().offset),
        axis_(axis),
        features_(tree_.features().at(axis).value.transpose()) {
    if (tree_.exact()) kernel_ = kernel_with(route.sample().axis);
  }

  const Matrix& features() const { return features_; }

  // All but `direct`, `loading` and `weights`.
  Curve mean_of(int index, const DesignRows& design) const {
    Curve result;
    result.mean = design.before(beta_);
    result.cross = result.weights = Matrix(axis_.size(), 0);
    if (layer_ == Layer::kMean) return result;
    result.whole = layer_ == Layer::kCurve ? tree_.parameters().specific2 : 0;
    result.missed = tree_.prior(index);
    accumulate(1, features_, solution_.z[index], result.mean);
    if (tree_.is_low_rank(index)) add_own_data(index, result);
    return result;
  }

  Curve curve(int index, const Vector& terms) const {
    const DesignRows design = route_.sample().design(terms, axis_.x);
    Curve result = mean_of(index, design);
    result.direct = design.before(tree_.beta_root());
    if (layer_ == Layer::kMean) return result;
    result.loading = features_;
    if (!tree_.is_low_rank(index)) return result;
    const int taxon = tree_.taxon_at(index);
    const LeafTree::Leaf& leaf = tree_.leaf(taxon);
    result.weights = times(result.cross, leaf.precision);
    result.loading *= tree_.decay(index);
    accumulate(-1, result.cross, leaf.loaded.transpose(), result.loading);
    accumulate(-1, result.weights,
               route_.sample().groups[taxon].design.before(tree_.beta_root()),
               result.direct);
    return result;
  }

  // Turns `direct` into the curve's whole loading on b.
  CurveMoments moments(Curve& curve, const PosteriorCovariance& anchor) const {
    const Vector prior = axis_.amplitude.cwiseAbs2();
    Vector variance =
        curve.whole * prior - row_dots(curve.cross, curve.weights);
    if (layer_ != Layer::kMean) {
      variance += curve.missed * (prior - row_dots(features_, features_)) +
                  sandwich_diagonal(curve.loading, anchor.variance);
      accumulate(1, curve.loading, anchor.beta_loading, curve.direct);
    }
    return {curve.mean, variance + row_dots(curve.direct, curve.direct)};
  }

 private:
  Matrix kernel_with(const Axis& other) const {
    return route_.structure_.kernel->between(axis_, other,
                                             tree_.parameters().lambda);
  }

  void add_own_data(int index, Curve& curve) const {
    const int taxon = tree_.taxon_at(index);
    const Group& group = route_.sample().groups[taxon];
    curve.whole += tree_.gained(index);
    curve.missed = tree_.inherited(index);
    if (tree_.exact()) {
      curve.cross = curve.whole * columns_of(kernel_, group.position);
    } else {
      curve.cross = (curve.whole + curve.missed) * kernel_with(group.axis);
      accumulate(-curve.missed, features_, tree_.features_of(taxon),
                 curve.cross);
    }
    accumulate(1, curve.cross,
               solution_.alpha.middleRows(group.first, group.size()),
               curve.mean);
  }

  const BlockRoute& route_;
  const LeafTree& tree_;
  const Solution& solution_;
  Layer layer_;
  Matrix beta_;
  const Axis& axis_;
  Matrix features_;
  Matrix kernel_;  // with the data's positions, if they are the knots
};

bool BlockRoute::predict_mean(const Parameters& parameters, const Query& query,
                              Moments& result) {
  if (!prepare(parameters)) return false;
  const Posterior posterior(*this, query.layer, query.axis);
  reset(result, query.size(), query.axis.size());
  const Stops stops(tree_.plan(), query.nodes);
  const auto predict_run = [&](int begin, int end) {
    for (int index = begin; index < end; ++index) {
      const int target = stops.target[index];
      if (target == kNone) continue;
      const Vector mean =
          posterior
              .mean_of(index,
                       sample().design(query.design.row(target), query.axis.x))
              .mean;
      CurveMoments{mean, 0 * mean}.write(target, result);
    }
  };
  parallel_runs(tree_.plan().size(), 64, structure_.threads, predict_run);
  return true;
}

bool BlockRoute::predict(const Parameters& parameters, const Query& query,
                         Moments& result) {
  if (!prepare(parameters)) return false;
  const Posterior posterior(*this, query.layer, query.axis);
  reset(result, query.size(), query.axis.size());
  const Stops stops(tree_.plan(), query.nodes);
  const auto visit = [&](int index, int /*part*/,
                         const PosteriorCovariance& above,
                         PosteriorCovariance& own) {
    const bool leaf = tree_.is_low_rank(index);
    if (!leaf && query.layer != Layer::kMean)
      tree_.pass_down(index, above, own);
    const int target = stops.target[index];
    if (target == kNone) return;
    Posterior::Curve curve = posterior.curve(index, query.design.row(target));
    posterior.moments(curve, leaf ? above : own).write(target, result);
  };
  tree_.descend(stops.wanted, true, visit);
  return true;
}

bool BlockRoute::hold_out(const Parameters& parameters, bool curves,
                          const HoldoutVisitor& visit) {
  if (!prepare(parameters)) return false;
  std::optional<Posterior> shared;
  if (curves) shared.emplace(*this, Layer::kCurve, sample().axis);
  const auto leave_out = [&](int index, int /*part*/,
                             const PosteriorCovariance& above,
                             PosteriorCovariance& own) {
    const int taxon = tree_.taxon_at(index);
    if (taxon == kNone) {
      tree_.pass_down(index, above, own);
      return;
    }
    const Group& group = sample().groups[taxon];
    const CrossCovariance cross = tree_.cross_covariance(taxon, above);
    const Holdout holdout(
        tree_.leaf_precision(taxon, cross),
        tree_.leaf(taxon).precision.diagonal(),
        solution_.alpha.middleRows(group.first, group.size()));
    const auto left_out = [&](const Posterior& posterior) {
      Posterior::Curve curve =
          posterior.curve(index, sample().terms.row(taxon));
      CurveMoments moments = posterior.moments(curve, above);
      accumulate(1, curve.loading, cross.state.transpose(), curve.weights);
      accumulate(1, curve.direct, cross.mean.transpose(), curve.weights);
      holdout.undo(curve.weights, moments);
      return moments;
    };
    visit(taxon, shared ? left_out(*shared) : holdout.errors());
  };
  tree_.descend(tree_.informing(), true, leave_out);
  return true;
}

// If the knots are all the positions, what the features miss is independent of
// the data, and is drawn down the tree apart.
bool BlockRoute::draw_errors(const Parameters& parameters, const Query& query,
                             int count, const NormalSource& normals,
                             Panels& result) {
  if (!prepare(parameters)) return false;
  const Posterior posterior(*this, query.layer, query.axis);
  const Matrix prior =
      structure_.kernel->between(query.axis, query.axis, parameters.lambda);
  const Matrix rest =
      prior - times(posterior.features(), posterior.features().transpose());
  const double scale = 1e4 * prior.diagonal().maxCoeff();
  const Stops stops(tree_.plan(), query.nodes);
  const Matrix b = normal_matrix(normals, sample().coefficients(), count);
  const Matrix beta = times(tree_.beta_root(), b);
  std::vector<Matrix> z(tree_.plan().slots());
  z[0].setZero(tree_.order(), count);
  Matrix errors = Matrix::Zero(Index{query.size()} * count, query.axis.size());
  const bool random = query.layer != Layer::kMean;
  for (int index = 0; index < tree_.plan().size(); ++index) {
    const Step& step = tree_.plan().steps()[index];
    const int anchor = step.depth - (step.row == kNone ? 0 : 1);
    if (random && stops.wanted[index] && step.row == kNone) {
      z[anchor] = tree_.draw_step(index, z[anchor - 1], beta, normals);
      if (stops.last[index]) z[anchor - 1] = Matrix();
    }
    const int target = stops.target[index];
    if (target == kNone) continue;
    const Posterior::Curve curve =
        posterior.curve(index, query.design.row(target));
    auto own = errors.middleRows(Index{target} * count, count);
    accumulate(1, b.transpose(), curve.direct.transpose(), own);
    if (!random) continue;
    Matrix covariance = curve.whole * prior +
                        (tree_.exact() ? -curve.whole : curve.missed) * rest;
    accumulate(-1, curve.cross, curve.weights.transpose(), covariance);
    const Matrix root =
        covariance_root(covariance, (curve.whole + curve.missed) * scale);
    accumulate(1, normal_matrix(normals, count, root.cols()), root.transpose(),
               own);
    accumulate(1, z[anchor].transpose(), curve.loading.transpose(), own);
  }
  result = Panels(errors);
  if (tree_.exact())
    tree_.add_missed_draws(query, posterior.features(), count, normals, result);
  return true;
}

}  // namespace evocurve
