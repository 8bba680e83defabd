// Prediction on the block route. Given the data, a curve's error is
//
//   loading * (error of its anchor's z) + direct * b + an error of its own,
//
// where the anchor is its own step or, if it has data, their leaf's parent.
#include <cmath>

#include "engine/block_route.h"
#include "engine/simulate.h"
#include "linalg/factor.h"

namespace evocurve {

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

  // After the tree has been factorised.
  Posterior(const BlockRoute& route, const Parameters& parameters, Layer layer)
      : route_(route),
        tree_(route.tree_),
        parameters_(parameters),
        layer_(layer),
        solution_(tree_.solve(route.sample().residual)),
        beta_(solution_.beta + route.sample().offset),
        beta_root_(tree_.design_factor().inverse_root()) {}

  void set_axis(const Axis& axis) {
    axis_ = axis;
    features_ = tree_.features().at(axis).value.transpose();
  }
  const Matrix& features() const { return features_; }
  const Matrix& alpha() const { return solution_.alpha; }

  Curve curve(int index, const Vector& terms) const {
    const DesignRows design = route_.sample().design(terms, axis_.x);
    Curve result;
    result.mean = design.before(beta_);
    result.direct = design.before(beta_root_);
    result.cross = result.weights = Matrix(axis_.size(), 0);
    if (layer_ == Layer::kMean) return result;
    result.whole = layer_ == Layer::kCurve ? parameters_.specific2 : 0;
    if (tree_.plan().steps()[index].row != kNone) {
      add_own_data(index, result);
    } else {
      result.loading = features_;
      result.missed = tree_.prior(index);
      accumulate(1, features_, solution_.z[index], result.mean);
    }
    return result;
  }

  // Turns `direct` into the curve's whole loading on b.
  CurveMoments moments(Curve& curve, const Doubt& anchor) const {
    const Vector prior = axis_.amplitude.cwiseAbs2();
    Vector variance =
        curve.whole * prior - row_dots(curve.cross, curve.weights);
    if (layer_ != Layer::kMean) {
      variance +=
          curve.missed * (prior - row_dots(features_, features_)) +
          row_dots(times(curve.loading, anchor.variance), curve.loading);
      accumulate(1, curve.loading, anchor.leak, curve.direct);
    }
    return {curve.mean, variance + row_dots(curve.direct, curve.direct)};
  }

 private:
  void add_own_data(int index, Curve& curve) const {
    const int taxon = tree_.plan().steps()[index].row;
    const Group& group = route_.sample().groups[taxon];
    const BlockTree::Leaf& leaf = tree_.leaf(taxon);
    curve.whole += tree_.gained(index);
    curve.missed = tree_.inherited(index);
    const double missed = tree_.exact() ? 0 : curve.missed;
    curve.cross =
        (curve.whole + missed) * route_.structure_.kernel->between(
                                     axis_, group.axis, parameters_.lambda);
    if (!tree_.exact()) {
      accumulate(-missed, features_,
                 columns_of(tree_.table().value, group.position), curve.cross);
    }
    curve.weights = times(curve.cross, leaf.precision);
    curve.loading = tree_.decay(index) * features_;
    accumulate(1, curve.loading, solution_.z[tree_.plan().parent_of(index)],
               curve.mean);
    accumulate(1, curve.cross,
               solution_.alpha.middleRows(group.first, group.size()),
               curve.mean);
    accumulate(-1, curve.cross, leaf.loaded.transpose(), curve.loading);
    accumulate(-1, curve.weights, group.design.before(beta_root_),
               curve.direct);
  }

  const BlockRoute& route_;
  const BlockTree& tree_;
  const Parameters& parameters_;
  Layer layer_;
  Solution solution_;
  Matrix beta_;
  Matrix beta_root_;  // the error of beta is this times b
  Axis axis_;
  Matrix features_;
};

namespace {

// The steps of a query's curves, and those on the way to them.
struct Stops {
  std::vector<int> target;  // of each step, or kNone
  std::vector<bool> wanted;

  Stops(const TreePlan& plan, const std::vector<int>& nodes)
      : target(plan.size(), kNone), wanted(plan.size()) {
    int place = 0;
    for (const int node : nodes) {
      int index = plan.step_of(node);
      // Data at a node that has children hang from it as the next step.
      if (plan.row_of(node) != plan.steps()[index].row) ++index;
      target[index] = place++;
      for (; index != kNone && !wanted[index]; index = plan.parent_of(index)) {
        wanted[index] = true;
      }
    }
  }
};

Matrix normal_rows(const Matrix& root, int count, const NormalSource& normals) {
  return times(normal_matrix(normals, count, root.cols()), root.transpose());
}

// Draws of a step's error in z, a row for each, given those of its parent.
Matrix draw_step(const BlockTree& tree, int index, const Matrix& above,
                 const Matrix& b, const NormalSource& normals) {
  const double v = tree.gained(index);
  const Matrix carried = tree.decay(index) * above;
  if (!tree.plan().steps()[index].informs) {
    return carried +
           std::sqrt(v) * normal_matrix(normals, above.rows(), above.cols());
  }
  const Matrix kept = Matrix::Identity(above.cols(), above.cols()) -
                      v * tree.state_block(index);
  Matrix result = normal_rows(covariance_root(v * kept, v),
                              static_cast<int>(above.rows()), normals);
  accumulate(1, carried, kept, result);
  accumulate(-v, b,
             tree.design_factor().whitened(tree.mean_block(index)).transpose(),
             result);
  return result;
}

}  // namespace

bool BlockRoute::predict(const Parameters& parameters, const Query& query,
                         Moments& result) {
  if (!tree_.factor(parameters)) return false;
  Posterior posterior(*this, parameters, query.layer);
  posterior.set_axis(query.axis);
  reset(result, query.size(), query.axis.size());
  const Stops stops(tree_.plan(), query.nodes);
  const auto visit = [&](int index, const Doubt& above, const Sway& /*sway*/,
                         const Doubt& own) {
    const int target = stops.target[index];
    if (target == kNone) return;
    Posterior::Curve curve = posterior.curve(index, query.design.row(target));
    const bool leaf = tree_.plan().steps()[index].row != kNone;
    posterior.moments(curve, leaf ? above : own).write(target, result);
  };
  if (query.layer != Layer::kMean) {
    tree_.descend(stops.wanted, true, visit);
    return true;
  }
  for (int index = 0; index < tree_.plan().size(); ++index)
    visit(index, {}, {}, {});
  return true;
}

bool BlockRoute::hold_out(const Parameters& parameters, bool curves,
                          const HoldoutVisitor& visit) {
  if (!tree_.factor(parameters)) return false;
  Posterior posterior(*this, parameters, Layer::kCurve);
  if (curves && everywhere()) posterior.set_axis(sample().axis);
  const auto leave_out = [&](int index, const Doubt& above,
                             const Sway& /*sway*/, const Doubt& /*own*/) {
    const int taxon = tree_.plan().steps()[index].row;
    if (taxon == kNone) return;
    const Group& group = sample().groups[taxon];
    const Sway sway = tree_.sway_of(index, above);
    const Holdout holdout(
        tree_.leaf_precision(taxon, sway),
        tree_.leaf(taxon).precision.diagonal(),
        posterior.alpha().middleRows(group.first, group.size()));
    CurveMoments moments;
    if (curves) {
      if (!everywhere()) posterior.set_axis(group.axis);
      Posterior::Curve curve =
          posterior.curve(index, sample().terms.row(taxon));
      moments = posterior.moments(curve, above);
      accumulate(1, curve.loading, sway.state.transpose(), curve.weights);
      accumulate(1, curve.direct, sway.mean.transpose(), curve.weights);
      holdout.undo(curve.weights, moments);
    }
    visit(taxon, holdout, moments);
  };
  tree_.descend(tree_.informing(), true, leave_out);
  return true;
}

// If the knots are all the positions, what the features miss is independent of
// the data, and is drawn down the tree apart.
bool BlockRoute::draw_errors(const Parameters& parameters, const Query& query,
                             int count, const NormalSource& normals,
                             Panels& result) {
  if (!tree_.factor(parameters)) return false;
  Posterior posterior(*this, parameters, query.layer);
  posterior.set_axis(query.axis);
  const Matrix prior =
      structure_.kernel->within(query.axis, parameters.lambda).value;
  const Matrix rest =
      prior - times(posterior.features(), posterior.features().transpose());
  const double scale = 1e4 * prior.diagonal().maxCoeff();
  const Stops stops(tree_.plan(), query.nodes);
  const Matrix b = normal_matrix(normals, count, sample().coefficients());
  std::vector<Matrix> z(tree_.plan().slots());
  z[0].setZero(count, tree_.features().size());
  Matrix errors = Matrix::Zero(Index{query.size()} * count, query.axis.size());
  const bool random = query.layer != Layer::kMean;
  for (int index = 0; index < tree_.plan().size(); ++index) {
    const Step& step = tree_.plan().steps()[index];
    const int anchor = step.depth - (step.row == kNone ? 0 : 1);
    if (random && stops.wanted[index] && step.row == kNone) {
      z[anchor] = draw_step(tree_, index, z[anchor - 1], b, normals);
    }
    const int target = stops.target[index];
    if (target == kNone) continue;
    const Posterior::Curve curve =
        posterior.curve(index, query.design.row(target));
    auto own = errors.middleRows(Index{target} * count, count);
    accumulate(1, b, curve.direct.transpose(), own);
    if (!random) continue;
    Matrix covariance = curve.whole * prior +
                        (tree_.exact() ? -curve.whole : curve.missed) * rest;
    accumulate(-1, curve.cross, curve.weights.transpose(), covariance);
    own += normal_rows(
        covariance_root(covariance, (curve.whole + curve.missed) * scale),
        count, normals);
    accumulate(1, z[anchor], curve.loading.transpose(), own);
  }
  result = Panels(errors);
  if (tree_.exact()) {
    add_prior_draws(tree_.plan(), parameters, query,
                    covariance_root(rest, scale), count, normals,
                    structure_.threads, result);
  }
  return true;
}

}  // namespace evocurve
