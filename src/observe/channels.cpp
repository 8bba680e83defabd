#include "observe/channels.h"

#include <cmath>
#include <utility>

#include "solver/point_route.h"

namespace evocurve {
namespace {

// Adds a part to each channel of `total`, which starts empty.
void add_part(const Panels& part, const Vector& weights, Matrix& total) {
  const Matrix values = part.matrix();
  const Index width = values.cols();
  if (total.size() == 0) total.setZero(values.rows(), width * weights.size());
  for (Index channel = 0; channel < weights.size(); ++channel) {
    if (weights[channel] == 0) continue;
    total.middleCols(channel * width, width) += weights[channel] * values;
  }
}

}  // namespace

Channels::Channels(const Data& data, Eigen::MatrixXi matched, Matrix root,
                   const Opener& open)
    : matched_(std::move(matched)),
      root_(std::move(root)),
      coefficients_(data.design.cols() * data.basis.size()) {
  const Index size = matched_.rows();
  const auto at_points = [&](const auto& values, Index channel) {
    return matched_.col(channel).unaryExpr(
        [&values](int point) { return values[point]; });
  };
  const Eigen::VectorXi taxon = at_points(data.points.taxon, 0);
  const Eigen::VectorXi position = at_points(data.points.position, 0);
  std::vector<int> individual(data.individual.empty() ? 0 : size);
  for (std::size_t k = 0; k < individual.size(); ++k)
    individual[k] = data.individual[matched_.data()[k]];
  Matrix y(size, root_.cols());
  for (Index part = 0; part < y.cols(); ++part) {
    y.col(part) = at_points(data.points.y, part);
    for (Index before = 0; before < part; ++before)
      y.col(part) -= root_(part, before) * y.col(before);
    y.col(part) /= root_(part, part);
    const Points points{
        {taxon.data(), size}, {position.data(), size}, {&y(0, part), size}};
    parts_.push_back(
        open({points, data.node, data.design, data.axis, data.basis, individual,
              data.knots, data.markov, Vector()}));
  }
}

// Each set of readings that the criterion counts adds -log det L.
Score Channels::score(const Parameters& parameters, Criterion criterion,
                      Order order) {
  Score total = parts_.front()->score(parameters, criterion, order);
  for (auto part = parts_.begin() + 1;
       part != parts_.end() && std::isfinite(total.loglik); ++part) {
    Score own = (*part)->score(parameters, criterion, order);
    if (!std::isfinite(own.loglik)) return own;
    total.loglik += own.loglik;
    total.gradient += own.gradient;
    total.information += own.information;
    total.length_information += own.length_information;
  }
  const Index counted =
      matched_.rows() - (criterion == Criterion::kReml ? coefficients_ : 0);
  total.loglik -=
      static_cast<double>(counted) * root_.diagonal().array().log().sum();
  return total;
}

bool Channels::mix(const std::function<bool(Route&, Moments&)>& solve,
                   bool variances, Moments& result) {
  Matrix mean;
  Matrix variance;
  for (Index part = 0; part < root_.cols(); ++part) {
    if (!solve(*parts_[part], result)) return false;
    add_part(result.mean, root_.col(part), mean);
    if (variances)
      add_part(result.variance, root_.col(part).cwiseAbs2(), variance);
  }
  result = {Panels(mean), Panels(variance)};
  return true;
}

bool Channels::predict(const Parameters& parameters, const Query& query,
                       Moments& result) {
  const auto solve = [&](Route& part, Moments& own) {
    return part.predict(parameters, query, own);
  };
  return mix(solve, true, result);
}

bool Channels::predict_mean(const Parameters& parameters, const Query& query,
                            Moments& result) {
  const auto solve = [&](Route& part, Moments& own) {
    return part.predict_mean(parameters, query, own);
  };
  return mix(solve, false, result);
}

bool Channels::leave_one_out(const Parameters& parameters, Moments& result) {
  const auto solve = [&](Route& part, Moments& own) {
    return part.leave_one_out(parameters, own);
  };
  return mix(solve, true, result);
}

bool Channels::point_errors(const Parameters& parameters, Moments& result) {
  const auto solve = [&](Route& part, Moments& own) {
    return part.point_errors(parameters, own);
  };
  Moments mixed;
  if (!mix(solve, true, mixed)) return false;
  reset(result, 1, mixed.mean.columns());
  for (int k = 0; k < mixed.mean.columns(); ++k) {
    result.mean.set(0, matched_.data()[k], mixed.mean(0, k));
    result.variance.set(0, matched_.data()[k], mixed.variance(0, k));
  }
  return true;
}

bool Channels::draw_errors(const Parameters& parameters, const Query& query,
                           int count, const NormalSource& normals,
                           Panels& result) {
  const auto solve = [&](Route& part, Moments& own) {
    return part.draw_errors(parameters, query, count, normals, own.mean);
  };
  Moments mixed;
  if (!mix(solve, false, mixed)) return false;
  result = std::move(mixed.mean);
  return true;
}

}  // namespace evocurve
