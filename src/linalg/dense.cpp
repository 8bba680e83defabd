#include "linalg/dense.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "linalg/interrupt.h"

namespace evocurve {
namespace {

// A tile of the result is 8 by 6. A strip of the left factor fits the first
// level of cache, and a slab of the right factor the second.
constexpr Index kTileColumns = 6;
constexpr Index kDepth = 256;
constexpr Index kSlabColumns = 32 * kTileColumns;

// Eigen aligns its columns to less than a Lanes.
using LooseQuad =
    double __attribute__((vector_size(32), aligned(8), may_alias));

EVOCURVE_INLINE Lanes load(const double* values, Index step, Index count) {
  if (step == 1 && count == kLanes) {
    const auto* quads = reinterpret_cast<const LooseQuad*>(values);
    return {Lanes::Quad(quads[0]), Lanes::Quad(quads[1])};
  }
  Lanes result{};
  for (int i = 0; i < count; ++i) result.set(i, values[i * step]);
  return result;
}

EVOCURVE_INLINE void store(const Lanes& lanes, double* values, Index count) {
  if (count == kLanes) {
    auto* quads = reinterpret_cast<LooseQuad*>(values);
    quads[0] = lanes.low;
    quads[1] = lanes.high;
    return;
  }
  for (int i = 0; i < count; ++i) values[i] = lanes[i];
}

// Up to eight rows of the left factor, over a run of the inner index.
struct Strip {
  std::array<Lanes, kDepth> values;
  Index row;
  Index height;
  Index first;
  Index depth;
};

template <Index Columns>
EVOCURVE_INLINE void add_tile(const Strip& strip, const View& right,
                              Index column, Block& result) {
  std::array<Lanes, Columns> sums;
  EVOCURVE_UNROLL
  for (Index j = 0; j < Columns; ++j) sums[j] = Lanes{};
  const double* entries =
      right.data + strip.first * right.down + column * right.across;
  for (Index k = 0; k < strip.depth; ++k, entries += right.down) {
    EVOCURVE_UNROLL
    for (Index j = 0; j < Columns; ++j) {
      sums[j] += entries[j * right.across] * strip.values[k];
    }
  }
  EVOCURVE_UNROLL
  for (Index j = 0; j < Columns; ++j) {
    double* out = &result(strip.row, column + j);
    store(load(out, 1, strip.height) + sums[j], out, strip.height);
  }
}

EVOCURVE_INLINE void add_strip(const Strip& strip, const View& right,
                               Index column, Index end, Block& result) {
  for (; column + kTileColumns <= end; column += kTileColumns) {
    add_tile<kTileColumns>(strip, right, column, result);
  }
  for (; column + 2 <= end; column += 2)
    add_tile<2>(strip, right, column, result);
  if (column < end) add_tile<1>(strip, right, column, result);
}

// The recursions below halve a matrix at a multiple of eight.
Index half_of(Index order) {
  return (order / 2 + kLanes - 1) / kLanes * kLanes;
}

// rows = rows * L^-T, for L of order at most eight.
void substitute(const ConstBlock& lower, Block rows) {
  std::array<double, kLanes> reciprocal{};
  for (Index j = 0; j < lower.rows(); ++j) reciprocal[j] = 1 / lower(j, j);
  vectorised([&] {
    std::array<Lanes, kLanes> solved;
    for (Index row = 0; row < rows.rows(); row += kLanes) {
      const Index height = std::min<Index>(kLanes, rows.rows() - row);
      for (Index j = 0; j < lower.rows(); ++j) {
        Lanes value = load(&rows(row, j), 1, height);
        for (Index k = 0; k < j; ++k) value -= lower(j, k) * solved[k];
        solved[j] = reciprocal[j] * value;
        store(solved[j], &rows(row, j), height);
      }
    }
  });
}

// NOLINTBEGIN(misc-no-recursion): the depth is the logarithm of the order.
void whiten(const ConstBlock& lower, Block rows) {
  if (lower.rows() <= kLanes) return substitute(lower, rows);
  const Index a = half_of(lower.rows());
  const Index b = lower.rows() - a;
  whiten(lower.topLeftCorner(a, a), rows.leftCols(a));
  accumulate(-1, rows.leftCols(a), lower.bottomLeftCorner(b, a).transpose(),
             rows.rightCols(b));
  whiten(lower.bottomRightCorner(b, b), rows.rightCols(b));
}

// A pivot that is not positive leaves NaN from there on.
void factorise(Block matrix) {
  const Index order = matrix.rows();
  if (order <= kLanes) {
    for (Index j = 0; j < order; ++j) {
      for (Index i = j; i < order; ++i) {
        double value = matrix(i, j);
        for (Index k = 0; k < j; ++k) value -= matrix(i, k) * matrix(j, k);
        matrix(i, j) = i == j ? std::sqrt(value) : value / matrix(j, j);
      }
    }
    return;
  }
  const Index a = half_of(order);
  const Index b = order - a;
  auto below = matrix.bottomLeftCorner(b, a);
  factorise(matrix.topLeftCorner(a, a));
  whiten(matrix.topLeftCorner(a, a), below);
  accumulate(-1, below, below.transpose(), matrix.bottomRightCorner(b, b),
             Fill::kLower);
  factorise(matrix.bottomRightCorner(b, b));
}

// Turns the identity in `upper` into L^-T.
void invert(const ConstBlock& lower, Block upper) {
  if (lower.rows() <= kLanes) return substitute(lower, upper);
  const Index a = half_of(lower.rows());
  const Index b = lower.rows() - a;
  invert(lower.topLeftCorner(a, a), upper.topLeftCorner(a, a));
  invert(lower.bottomRightCorner(b, b), upper.bottomRightCorner(b, b));
  accumulate(-1, upper.topLeftCorner(a, a),
             lower.bottomLeftCorner(b, a).transpose(),
             upper.topRightCorner(a, b));
  whiten(lower.bottomRightCorner(b, b), upper.topRightCorner(a, b));
}
// NOLINTEND(misc-no-recursion)

}  // namespace

void accumulate(double scale, const View& left, const View& right, Block result,
                Fill fill) {
  vectorised([&] {
    Strip strip;
    for (strip.first = 0; strip.first < left.columns; strip.first += kDepth) {
      strip.depth = std::min(kDepth, left.columns - strip.first);
      for (Index slab = 0; slab < right.columns; slab += kSlabColumns) {
        count_work(static_cast<double>(left.rows * strip.depth *
                                       std::min(kSlabColumns, right.columns)));
        strip.row = fill == Fill::kLower ? slab : 0;
        for (; strip.row < left.rows; strip.row += kLanes) {
          strip.height = std::min<Index>(kLanes, left.rows - strip.row);
          const double* entries =
              left.data + strip.row * left.down + strip.first * left.across;
          for (Index k = 0; k < strip.depth; ++k, entries += left.across) {
            strip.values[k] = scale * load(entries, left.down, strip.height);
          }
          Index end = std::min(slab + kSlabColumns, right.columns);
          if (fill == Fill::kLower) end = std::min(end, strip.row + kLanes);
          add_strip(strip, right, slab, end, result);
        }
      }
    }
  });
}

Matrix times(const View& left, const View& right, double scale) {
  Matrix result = Matrix::Zero(left.rows, right.columns);
  accumulate(scale, left, right, result);
  return result;
}

void mirror(Block matrix) {
  for (Index j = 1; j < matrix.cols(); ++j) {
    for (Index i = 0; i < j; ++i) matrix(i, j) = matrix(j, i);
  }
}

Vector row_dots(const ConstBlock& a, const ConstBlock& b) {
  Vector result = Vector::Zero(a.rows());
  for (Index j = 0; j < a.cols(); ++j)
    result += a.col(j).cwiseProduct(b.col(j));
  return result;
}

double inner(const ConstBlock& a, const ConstBlock& b) {
  double total = 0;
  for (Index j = 0; j < a.cols(); ++j) total += a.col(j).dot(b.col(j));
  return total;
}

std::optional<Cholesky> Cholesky::of(Matrix matrix, double tolerance) {
  const Vector floor = tolerance * matrix.diagonal();
  factorise(matrix);
  if (!(matrix.diagonal().array().square() > floor.array()).all()) return {};
  Cholesky result;
  result.lower_ = std::move(matrix);
  return result;
}

double Cholesky::log_det() const {
  return 2 * lower_.diagonal().array().log().sum();
}

Matrix Cholesky::whitened(Matrix rows) const {
  whiten(lower_, rows);
  return rows;
}

Matrix Cholesky::inverse_root() const {
  Matrix upper = Matrix::Identity(lower_.rows(), lower_.rows());
  invert(lower_, upper);
  return upper;
}

Matrix Cholesky::inverse() const {
  Matrix result = triangle_square(inverse_root());
  mirror(result);
  return result;
}

// A band of rows is zero before its first diagonal entry.
Matrix triangle_square(const Matrix& upper) {
  const Index order = upper.rows();
  const Index band = half_of(std::max<Index>(order / 4, 2));
  Matrix result = Matrix::Zero(order, order);
  for (Index row = 0; row < order; row += band) {
    const Index height = std::min(band, order - row);
    accumulate(1, upper.block(row, row, height, order - row),
               upper.topRightCorner(row + height, order - row).transpose(),
               result.block(row, 0, height, row + height));
  }
  return result;
}

}  // namespace evocurve
