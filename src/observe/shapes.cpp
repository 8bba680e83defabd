#include "observe/shapes.h"

#include <algorithm>
#include <cmath>

#include "linalg/factor.h"
#include "linalg/interrupt.h"
#include "linalg/principal.h"
#include "observe/modes.h"

namespace evocurve {

Shapes::Shapes(const Weights& weights, const Layout& layout, Index most)
    : readings_(weights.readings()), layout_(layout) {
  constexpr Index kSpare = 4;
  gather(weights);
  const Index widest = std::min({most + kSpare, sums_.rows(), sums_.cols()});
  const Matrix arbitrary = arbitrary_columns(sums_.cols(), widest);
  axes_.resize(sums_.cols(), 0);
  Matrix curves = whitened_sums(factor_, sums_);
  // Each round widens the axes, but for the last two.
  for (int settled = 0;;) {
    check_interrupt();
    const Index width =
        std::clamp(count_ + std::max(count_ / 2, kSpare), axes_.cols(), widest);
    settled += width == axes_.cols() ? 1 : 0;
    Matrix start = arbitrary.leftCols(width);
    start.leftCols(axes_.cols()) = axes_;
    axes_ =
        orthogonalise(times(curves.transpose(), times(curves, start))).basis;
    const Spectrum spectrum =
        diagonalise(outer_square(times(axes_.transpose(), curves.transpose())));
    axes_ = times(axes_, spectrum.vectors);
    squares_ = spectrum.values;
    count_ = std::min((squares_.array() > 1).count(), most);
    if (count_ == 0 || settled == 2) return;
    if (runs_.size() == 1) continue;
    Fit now = fit(count_);
    curves = std::move(now.left);
    accumulate(1, now.scores, axes_.leftCols(count_).transpose(), curves);
  }
}

void Shapes::gather(const Weights& weights) {
  for (int c = 0; c < layout_.channels(); ++c) {
    for (int k = 0; k < readings_.positions(); ++k)
      stencils_.push_back(layout_.stencil(c, readings_.x()[k]));
  }
  Matrix sums = Matrix::Zero(layout_.size(), readings_.curves());
  for (int curve = 0; curve < readings_.curves(); ++curve) {
    const bool follows = weights.follows(curve);
    if (!follows) runs_.push_back({curve, 0, Band(layout_.size())});
    ++runs_.back().count;
    const auto [begin, end] = readings_.points_of(curve);
    count_work(20.0 * (end - begin));
    for (int point = begin; point < end; ++point) {
      const Stencil& stencil = stencils_[readings_.cell(point)];
      const int channel = layout_.channel[stencil.knot[0]];
      stencil.spread(
          weights[point] * (readings_.y(point) - layout_.centre[channel]),
          sums.col(curve).data());
      if (!follows) add_to_band(stencil, weights[point], runs_.back().band);
    }
  }
  sums_ = sums.transpose() *
          layout_.for_each_knot(layout_.scale).cwiseInverse().asDiagonal();
  factor_.resize(layout_.size());
  readers_.setZero(layout_.size());
  Matrix read =
      Matrix::Zero(stretch_count(readings_), static_cast<Index>(runs_.size()));
  for (Index column = 0; column < read.cols(); ++column) {
    const Run& run = runs_[column];
    const auto [begin, end] = readings_.points_of(run.first);
    for (int point = begin; point < end; ++point)
      read(stretch_of(readings_, readings_.cell(point)), column) = 1;
    read.col(column) *= std::sqrt(run.count);
    for (int knot = 0; knot < layout_.size(); ++knot) {
      readers_[knot] += run.band[knot][0] > 0 ? run.count : 0;
      for (int k = 0; k < 4; ++k)
        factor_[knot][k] += run.band[knot][k] * run.count / readings_.curves();
    }
  }
  factorise_band(factor_);
  pairs_ = outer_square(read);
}

std::vector<int> Shapes::unshared(Index k) const {
  const double least = 2 * static_cast<double>(k) - 0.5;
  const Eigen::ArrayXd own = pairs_.diagonal();
  std::vector<int> result;
  for (int knot = 0; knot < layout_.size(); ++knot) {
    const int cell = layout_.channel[knot] * readings_.positions() +
                     nearest_place(readings_.x(), layout_.x[knot]);
    const auto links = pairs_.col(stretch_of(readings_, cell)).array();
    if (readers_[knot] < least || (links < least && own > least).any())
      result.push_back(knot);
  }
  return result;
}

// The ridge is the first axis that is left out, over each of those that are in.
Shapes::Fit Shapes::fit(Index k) const {
  const Matrix rows = unwhitened_values(factor_, axes_.leftCols(k).transpose());
  const Vector ridge =
      (squares_[std::min(k, squares_.size() - 1)] / squares_.head(k).array())
          .max(1e-10);
  Fit result{times(sums_, rows.transpose()), sums_};
  for (const Run& run : runs_) {
    count_work(static_cast<double>(k * (k + run.count) * layout_.size()));
    const Matrix weighted = times_band(rows, layout_, run.band);
    Matrix gram = ridge.asDiagonal();
    accumulate(1, weighted, rows.transpose(), gram, Fill::kLower);
    auto scores = result.scores.middleRows(run.first, run.count);
    scores = times(scores, regular(Cholesky::of(std::move(gram), 0)).inverse());
    accumulate(-1, scores, weighted,
               result.left.middleRows(run.first, run.count));
  }
  result.left = whitened_sums(factor_, std::move(result.left));
  return result;
}

Matrix Shapes::departures(Index k) const {
  return unwhitened_values(factor_, axes_.leftCols(k).transpose()).transpose() *
         (squares_.head(k) / readings_.curves()).cwiseSqrt().asDiagonal();
}

Vector Shapes::residuals(Index k) const {
  Fit own = fit(k);
  own.left *=
      1 - 1 / std::sqrt(1 - static_cast<double>(k) / readings_.curves());
  accumulate(1, own.scores, axes_.leftCols(k).transpose(), own.left);
  const Matrix fitted =
      (layout_.for_each_knot(layout_.scale).asDiagonal() *
       unwhitened_values(factor_, std::move(own.left)).transpose())
          .colwise() +
      layout_.for_each_knot(layout_.centre);
  Vector result = readings_.values();
  for (int curve = 0; curve < readings_.curves(); ++curve) {
    const auto [begin, end] = readings_.points_of(curve);
    for (int point = begin; point < end; ++point) {
      result[point] -=
          stencils_[readings_.cell(point)].of(fitted.col(curve).data());
    }
  }
  return result;
}

}  // namespace evocurve
