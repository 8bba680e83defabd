// Prediction on the dense route.
#include <algorithm>
#include <numeric>
#include <utility>

#include "solver/dense/dense_route.h"

namespace evocurve {

void DenseRoute::admit(const Parameters& parameters, const Query& query,
                       int begin, int end) {
  std::vector<int> nodes = sample().node;
  nodes.insert(nodes.end(), query.nodes.begin() + begin,
               query.nodes.begin() + end);
  std::sort(nodes.begin(), nodes.end());
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  covariance_->prepare(parameters, nodes);
}

DenseRoute::Targets DenseRoute::targets(const Query& query, int begin,
                                        int end) const {
  return targets(query, begin, end,
                 factor_.whitened(covariance_->matrix(
                     query_sites(query, begin, end), sites_)));
}

DenseRoute::Targets DenseRoute::targets(const Query& query, int begin, int end,
                                        Matrix explained) const {
  const Index width = query.axis.size();
  Targets result{query_sites(query, begin, end), std::move(explained), {}, {}};
  Matrix design(result.sites.size(), sample().coefficients());
  for (int target = begin; target < end; ++target) {
    design.middleRows((target - begin) * width, width) =
        sample().design(query.design.row(target), query.axis.x).matrix();
  }

  result.unmet = design_factor_.whitened(design);
  Vector& mean = result.moments.mean = times(design, sample().offset);
  accumulate(1, result.unmet, coefficients_, mean);
  accumulate(1, result.explained, residual_, mean);
  accumulate(-1, result.explained, basis_, result.unmet);
  Vector& variance = result.moments.variance =
      row_dots(result.unmet, result.unmet) -
      row_dots(result.explained, result.explained);
  for (Index k = 0; k < variance.size(); ++k) {
    variance[k] +=
        covariance_->between(result.sites[k], result.sites[k], nullptr);
  }
  return result;
}

// A site's covariance with a taxon's points is a weight, which the two nodes
// set, times M. So each position is whitened once for each taxon, whatever the
// number of nodes: O(m^2 + T N m) for T nodes, in place of O(T m^2).
void DenseRoute::predict_by_taxon(const Parameters& parameters,
                                  const Query& query, int begin, int end,
                                  const Matrix& root, Moments& result) const {
  const Index size = sample().size();
  Query one = query;
  one.axis = {Vector::Zero(1), Vector::Ones(1)};
  std::vector<CurveSite> taxa;
  for (const int node : sample().node)
    taxa.push_back({node, 0, 1, true, kNone});
  const Matrix weights =
      covariance_->matrix(query_sites(one, begin, end), taxa);
  const auto most = static_cast<int>(
      std::clamp<Index>(2000000 / (size * sample().taxa()), 1, 24));
  for (int first = 0; first < query.axis.size(); first += most) {
    std::vector<int> columns(std::min(most, query.axis.size() - first));
    std::iota(columns.begin(), columns.end(), first);
    const Axis axis = query.axis.subset(columns);
    Matrix loads = Matrix::Zero(size * axis.size(), sample().taxa());
    for (int taxon = 0; taxon < sample().taxa(); ++taxon) {
      const Group& group = sample().groups[taxon];
      accumulate(
          1, root.middleRows(group.first, group.size()).transpose(),
          structure_.kernel->between(group.axis, axis, parameters.lambda),
          Eigen::Map<Matrix>(loads.col(taxon).data(), size, axis.size()));
    }
    for (const int column : columns) {
      one.axis = query.axis.subset({column});
      const auto own = loads.middleRows((column - first) * size, size);
      const CurveMoments all =
          targets(one, begin, end, times(weights, own.transpose())).moments;
      for (int target = begin; target < end; ++target) {
        result.mean.set(target, column, all.mean[target - begin]);
        result.variance.set(target, column, all.variance[target - begin]);
      }
    }
  }
}

// Batches keep the matrices over nodes and over sites small.
bool DenseRoute::predict(const Parameters& parameters, const Query& query,
                         Moments& result) {
  constexpr int kNodes = 512;
  if (!regress(parameters)) return false;
  const int width = query.axis.size();
  const int step = runs_of(width, 200);
  reset(result, query.size(), width);
  const bool by_taxon = markov_ && query.size() >= 4 &&
                        sample().size() >= 3 * Index{sample().taxa()} &&
                        Index{query.size()} * width >= sample().size();
  const Matrix root = by_taxon ? factor_.inverse_root() : Matrix();
  for (int first = 0; first < query.size(); first += kNodes) {
    const int last = std::min(first + kNodes, query.size());
    admit(parameters, query, first, last);
    if (by_taxon) {
      predict_by_taxon(parameters, query, first, last, root, result);
      continue;
    }
    for (int begin = first; begin < last; begin += step) {
      const int end = std::min(begin + step, last);
      const CurveMoments all = targets(query, begin, end).moments;
      for (int target = begin; target < end; ++target) {
        const int at = (target - begin) * width;
        CurveMoments{all.mean.segment(at, width),
                     all.variance.segment(at, width)}
            .write(target, result);
      }
    }
  }
  return true;
}

bool DenseRoute::draw_errors(const Parameters& parameters, const Query& query,
                             int count, const NormalSource& normals,
                             Panels& result) {
  if (!regress(parameters)) return false;
  admit(parameters, query, 0, query.size());
  const Targets all = targets(query, 0, query.size());
  Matrix covariance = covariance_->matrix(all.sites, all.sites);
  accumulate(1, all.unmet, all.unmet.transpose(), covariance);
  const double scale = covariance.diagonal().maxCoeff();
  accumulate(-1, all.explained, all.explained.transpose(), covariance);
  result = draw_sites(covariance, 100 * scale, query, count, normals);
  return true;
}

bool DenseRoute::hold_out(const Parameters& parameters, bool curves,
                          const HoldoutVisitor& visit) {
  if (!regress(parameters)) return false;
  const Matrix root = factor_.inverse_root();
  const Query query{sample().node, sample().terms, sample().axis,
                    Layer::kCurve};
  for (int taxon = 0; taxon < sample().taxa(); ++taxon) {
    const Group& group = sample().groups[taxon];
    const Matrix rows = root.middleRows(group.first, group.size());
    const Matrix along = times(rows, basis_);
    Matrix projected = rows;
    accumulate(-1, along, basis_.transpose(), projected);
    const Holdout holdout(times(projected, projected.transpose()),
                          row_dots(rows, rows), times(rows, residual_));
    if (!curves) {
      visit(taxon, holdout.errors());
      continue;
    }
    Targets own = targets(query, taxon, taxon + 1);
    Matrix weights = times(own.explained, rows.transpose());
    accumulate(1, own.unmet, along.transpose(), weights);
    holdout.undo(weights, own.moments);
    visit(taxon, own.moments);
  }
  return true;
}

}  // namespace evocurve
