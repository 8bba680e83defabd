#include "infer/unmixing.h"

#include <cmath>
#include <utility>
#include <vector>

#include "infer/mcmc_random.h"
#include "linalg/dense.h"
#include "linalg/interrupt.h"

namespace evocurve {
namespace {

class UnmixingChain {
 public:
  UnmixingChain(const TreeForms& forms, int df, Vector prior)
      : forms_(forms.forms),
        size_(std::lround(std::sqrt(forms.forms.rows()))),
        power_(df - static_cast<int>(size_)),
        log_det_(forms.log_det),
        urn_(std::move(prior)),
        inverses_(forms_.cols(), forms_.rows()),
        unmixing_(Matrix::Identity(size_, size_)),
        mixing_(unmixing_),
        point_(size_, kNone) {}

  bool factorise() {
    for (Index g = 0; g < forms_.cols(); ++g) {
      const std::optional<Cholesky> factor = Cholesky::of(form(g));
      if (!factor) return false;
      log_det_[g] += factor->log_det();
      roots_.push_back(factor->inverse_root());
      const Matrix inverse = factor->inverse();
      inverses_.row(g) = flat(inverse);
    }
    return true;
  }

  void sweep() {
    count_work(static_cast<double>(2 * size_ * forms_.size()));
    for (Index j = 0; j < size_; ++j) draw_column(j);
    for (Index j = 1; j < size_; ++j)
      turn(j, random_.below(static_cast<int>(j)));
  }

  // The share of each series' variance (columns) that each weight has.
  Matrix parts() const {
    const Eigen::ArrayXXd squares = mixing_.cwiseAbs2();
    return squares.rowwise() / squares.colwise().sum();
  }

  Vector shares(const ShareGrid& grid) {
    Vector result(size_);
    for (Index j = 0; j < size_; ++j) {
      const Index g = point_[j];
      result[j] = grid.lowest[g] +
                  random_.uniform() * (grid.highest[g] - grid.lowest[g]);
    }
    return result;
  }

 private:
  Eigen::Map<const Matrix> form(Index g) const {
    return {forms_.col(g).data(), size_, size_};
  }
  static Eigen::Map<const Vector> flat(const Matrix& square) {
    return {square.data(), square.size()};
  }

  Index draw_point(const Vector& normal) {
    const Matrix square = normal * normal.transpose();
    const Eigen::ArrayXd room = (inverses_ * flat(square)).array();
    const Eigen::ArrayXd fit = (power_ * room.log() - log_det_.array()) / 2;
    const Eigen::ArrayXd weight = urn_.array() * (fit - fit.maxCoeff()).exp();
    double left = random_.uniform() * weight.sum();
    Index g = 0;
    while (g + 1 < weight.size() && (left -= weight[g]) > 0) ++g;
    return g;
  }

  // Wilson and Hilferty's cube stands for a long sum.
  double chi_squared(int df) {
    if (df < 50) return random_.chi_squared(df);
    const double variance = 2 / (9.0 * df);
    return df *
           std::pow(1 - variance + std::sqrt(variance) * random_.normal(), 3);
  }

  // The determinant is proportional to the column's product with `normal`.
  void draw_column(Index j) {
    const Vector normal = mixing_.row(j);
    if (point_[j] != kNone) --urn_[point_[j]];
    ++urn_[point_[j] = draw_point(normal)];
    const Matrix& root = roots_[point_[j]];
    const Vector along = (root.transpose() * normal).normalized();
    Vector z(size_);
    for (Index i = 0; i < size_; ++i) z[i] = random_.normal();
    z += (std::sqrt(chi_squared(power_ + 1)) - z.dot(along)) * along;
    const Vector column = root * z;
    const Vector change = mixing_ * column - Vector::Unit(size_, j);
    mixing_ -= change * normal.transpose() / normal.dot(column);
    unmixing_.col(j) = column;
  }

  void turn(Index a, Index b) {
    const double angle = 3.141592653589793 * random_.uniform();
    const double cos = std::cos(angle);
    const double sin = std::sin(angle);
    const auto cost = [&](const Vector& first, const Vector& second) {
      return first.dot(form(point_[a]) * first) +
             second.dot(form(point_[b]) * second);
    };
    const Vector first = cos * unmixing_.col(a) + sin * unmixing_.col(b);
    const Vector second = cos * unmixing_.col(b) - sin * unmixing_.col(a);
    const double before = cost(unmixing_.col(a), unmixing_.col(b));
    if (!random_.accept((before - cost(first, second)) / 2)) return;
    unmixing_.col(a) = first;
    unmixing_.col(b) = second;
    const Vector row = cos * mixing_.row(a) + sin * mixing_.row(b);
    mixing_.row(b) = cos * mixing_.row(b) - sin * mixing_.row(a);
    mixing_.row(a) = row;
  }

  const Matrix& forms_;
  Index size_;
  int power_;
  Vector log_det_;  // with that of the form
  Vector urn_;
  Matrix inverses_;  // a row for each form
  std::vector<Matrix> roots_;
  Matrix unmixing_;
  Matrix mixing_;  // its inverse
  std::vector<Index> point_;
  Random random_{1, 1, 1};
};

}  // namespace

UnmixingPosterior sample_unmixing(const TreeForms& forms, int df,
                                  const ShareGrid& grid, int sweeps) {
  UnmixingChain chain(forms, df, grid.prior);
  if (!chain.factorise()) return {};
  for (int sweep = 0; sweep < sweeps / 5; ++sweep) chain.sweep();
  const Index size = chain.parts().cols();
  UnmixingPosterior result{Matrix(sweeps, size), Matrix::Zero(size, size)};
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    chain.sweep();
    const Matrix parts = chain.parts();
    result.shares.row(sweep) = chain.shares(grid).transpose() * parts;
    accumulate(1.0 / sweeps, parts.transpose(), parts, result.overlap);
  }
  return result;
}

}  // namespace evocurve
