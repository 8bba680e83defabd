// What a taxon's own points say of its curve. The anchor of its leaf is the z
// of the parent.
#include "solver/blocks/block_curves.h"
#include "solver/blocks/leaf_tree.h"

namespace evocurve {

void LeafTree::add_own_data(int index, const BlockCurves& curves,
                            BlockCurve& curve) const {
  const int taxon = taxon_at(index);
  const Group& group = sample().groups[taxon];
  curve.whole += gained(index);
  curve.missed = inherited(index);
  if (exact_) {
    curve.cross = curve.whole * columns_of(curves.kernel(), group.position);
  } else {
    curve.cross = (curve.whole + curve.missed) *
                  kernel_between(curves.axis(), group.axis);
    accumulate(-curve.missed, curves.features(), features_of(taxon),
               curve.cross);
  }
  accumulate(1, curve.cross,
             curves.solution().alpha.middleRows(group.first, group.size()),
             curve.mean);
}

void LeafTree::load_own_data(int index, const BlockCurves& curves,
                             BlockCurve& curve) const {
  const int taxon = taxon_at(index);
  const Leaf& leaf = leaves_[taxon];
  curve.weights = times(curve.cross, leaf.precision);
  curve.loading *= decay(index);
  accumulate(-1, curve.cross, leaf.loaded.transpose(), curve.loading);
  accumulate(-1, curve.weights,
             sample().groups[taxon].design.before(curves.beta_errors()),
             curve.direct);
}

Holdout LeafTree::holdout(int taxon, const Solution& solution,
                          const CrossCovariance& cross) const {
  const Group& group = sample().groups[taxon];
  return {leaf_precision(taxon, cross), leaves_[taxon].precision.diagonal(),
          solution.alpha.middleRows(group.first, group.size())};
}

CurveMoments LeafTree::left_out_curve(int index, const BlockCurves& curves,
                                      const PosteriorCovariance& above) const {
  const int taxon = taxon_at(index);
  const CrossCovariance cross = cross_covariance(taxon, above);
  BlockCurve curve = curves.at(index, taxon);
  CurveMoments moments = curves.moments(curve, above);
  accumulate(1, curve.loading, cross.state.transpose(), curve.weights);
  accumulate(1, curve.direct, cross.mean.transpose(), curve.weights);
  holdout(taxon, curves.solution(), cross).undo(curve.weights, moments);
  return moments;
}

CurveMoments LeafTree::left_out_errors(int index, const Solution& solution,
                                       const PosteriorCovariance& above) const {
  const int taxon = taxon_at(index);
  return holdout(taxon, solution, cross_covariance(taxon, above)).errors();
}

}  // namespace evocurve
