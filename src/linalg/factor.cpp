#include "linalg/factor.h"

#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <algorithm>
#include <cmath>
#include <limits>

#include "linalg/dense.h"
#include "linalg/lapack.h"

namespace evocurve {
namespace {

constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

// Stops after `max_rank` columns, finished or not. Finished columns are taken
// out of the covariance a block at a time, by the fast product.
Matrix pivoted_cholesky(Matrix covariance, double scale, Index max_rank) {
  constexpr Index kBlock = 64;
  Matrix root(covariance.rows(), max_rank);
  Vector remaining = covariance.diagonal();
  Index rank = 0;
  for (; rank < max_rank; ++rank) {
    Index pivot = 0;
    const double variance = remaining.maxCoeff(&pivot);
    // Subtracting `rank` squares leaves about sqrt(rank) roundings.
    const double rounding = std::sqrt(static_cast<double>(rank) + 1) * kEpsilon;
    if (variance <= 4 * rounding * scale) break;
    const Index pending = rank % kBlock;
    if (pending == 0 && rank > 0) {
      const auto block = root.middleCols(rank - kBlock, kBlock);
      accumulate(-1, block, block.topRows(remaining.size()).transpose(),
                 covariance);
    }
    const auto recent = root.middleCols(rank - pending, pending);
    root.col(rank) = covariance.col(pivot);
    accumulate(-1, recent, recent.row(pivot).transpose(), root.col(rank));
    root.col(rank) /= std::sqrt(variance);
    remaining -= root.col(rank).head(remaining.size()).cwiseAbs2();
    remaining[pivot] = 0;
  }
  return root.leftCols(rank);
}

// From this order a tuned LAPACK is three to five times as fast as Eigen, and
// the reference one takes half as long again.
constexpr Index kLapackOrder = 96;

Spectrum diagonalise_whole(const Matrix& covariance) {
  const int order = static_cast<int>(covariance.rows());
  if (order >= kLapackOrder && covariance.allFinite()) {
    Spectrum result{covariance, Vector(order), order};
    lapack_eigen(order, result.vectors.data(), result.values.data());
    result.vectors.rowwise().reverseInPlace();
    result.values.reverseInPlace();
    return result;
  }
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(covariance);
  return {solver.eigenvectors().rowwise().reverse(),
          solver.eigenvalues().reverse(), order};
}

// A stationary kernel on an even grid reads the same backwards. Its vectors are
// then even or odd: two problems of half the order, at a quarter of the cost.
Spectrum diagonalise_mirrored(const Matrix& covariance) {
  const Eigen::Index order = covariance.rows();
  const Eigen::Index half = order / 2;
  const Eigen::Index rest = order - half;
  const Matrix near = covariance.topLeftCorner(rest, rest);
  const Matrix far = covariance.topRightCorner(rest, rest).rowwise().reverse();
  // A middle point is its own mirror image.
  Vector weight = Vector::Ones(rest);
  weight.tail(rest - half).setConstant(std::sqrt(0.5));
  const Spectrum even = diagonalise_whole(weight.asDiagonal() * (near + far) *
                                          weight.asDiagonal());
  const Spectrum odd =
      diagonalise_whole((near - far).topLeftCorner(half, half));
  weight *= std::sqrt(0.5);
  Spectrum result{Matrix::Zero(order, order), Vector(order),
                  static_cast<int>(order)};
  for (Eigen::Index i = 0, j = 0; i + j < order;) {
    auto column = result.vectors.col(i + j);
    const bool is_even =
        j == half || (i < rest && even.values[i] >= odd.values[j]);
    result.values[i + j] = is_even ? even.values[i] : odd.values[j];
    const Vector part = is_even
                            ? Vector(weight.cwiseProduct(even.vectors.col(i++)))
                            : Vector(std::sqrt(0.5) * odd.vectors.col(j++));
    column.head(part.size()) = part;
    column.tail(part.size()) += (is_even ? 1.0 : -1.0) * part.reverse();
  }
  return result;
}

bool is_mirrored(const Matrix& covariance) {
  return covariance.rows() >= 16 &&
         (covariance - covariance.reverse()).cwiseAbs().maxCoeff() <=
             8 * kEpsilon * covariance.diagonal().maxCoeff();
}

// The spectrum of root * root', from that of a matrix of order root.cols().
Spectrum diagonalise_product(const Matrix& root) {
  const Eigen::Index rank = root.cols();
  const Orthogonalised range = orthogonalise(root);
  const Spectrum core =
      diagonalise_whole(range.triangle * range.triangle.transpose());
  Spectrum result{Matrix(root.rows(), root.rows()), Vector::Zero(root.rows()),
                  core.rank};
  result.vectors.leftCols(rank) = range.basis * core.vectors;
  result.vectors.rightCols(root.rows() - rank) = complement_of(range.basis);
  result.values.head(rank) = core.values;
  return result;
}

}  // namespace

Spectrum diagonalise(const Matrix& covariance, bool try_low_rank) {
  const Eigen::Index max_rank = try_low_rank ? covariance.rows() / 3 : 0;
  const Matrix root =
      pivoted_cholesky(covariance, covariance.diagonal().maxCoeff(), max_rank);
  Spectrum result = root.cols() > 0 && root.cols() < max_rank
                        ? diagonalise_product(root)
                    : is_mirrored(covariance) ? diagonalise_mirrored(covariance)
                                              : diagonalise_whole(covariance);
  const double rounding = std::max(kEpsilon * result.values[0], 1e-100);
  result.values = result.values.cwiseMax(rounding);
  return result;
}

Matrix covariance_root(const Matrix& covariance, double scale) {
  return pivoted_cholesky(covariance, scale, covariance.cols());
}

Matrix graded_root(const Matrix& covariance) {
  Vector sd = Vector::Ones(covariance.rows());
  sd.head(covariance.cols()) =
      covariance.diagonal().cwiseMax(1e-290).cwiseSqrt();
  const Vector unit = sd.cwiseInverse();
  return sd.asDiagonal() *
         covariance_root(unit.asDiagonal() * covariance *
                             unit.head(covariance.cols()).asDiagonal(),
                         1);
}

Orthogonalised orthogonalise(const Matrix& design) {
  if (design.cols() == 0) return {design, Matrix()};
  const Eigen::HouseholderQR<Matrix> qr(design);
  return {qr.householderQ() * Matrix::Identity(design.rows(), design.cols()),
          qr.matrixQR().topRows(design.cols()).triangularView<Eigen::Upper>()};
}

Matrix complement_of(const Matrix& basis) {
  const Eigen::Index order = basis.rows();
  Matrix rest = Matrix::Identity(order, order).rightCols(order - basis.cols());
  if (basis.cols() == 0) return rest;
  return Eigen::HouseholderQR<Matrix>(basis).householderQ() * rest;
}

}  // namespace evocurve
