#include "solver/variogram.h"

#include <algorithm>
#include <cstddef>
#include <numeric>

namespace evocurve {
namespace {

// The measurements of one curve at one x.
struct Cell {
  int curve;
  int position;
  int count = 0;
  double mean = 0;
  double mean_square = 0;
};

// A stable counting sort of `order` by its entries of `key`.
std::vector<int> sorted_by(const Eigen::Map<const Eigen::VectorXi>& key,
                           const std::vector<int>& order) {
  std::vector<int> next(key.maxCoeff() + 1);
  for (const int i : order) ++next[key[i]];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0);
  std::vector<int> result(order.size());
  for (const int i : order) result[next[key[i]]++] = i;
  return result;
}

// Curve by curve, and along each.
std::vector<Cell> cells_of(const Points& points) {
  std::vector<int> order(points.y.size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<Cell> cells;
  cells.reserve(order.size());
  for (const int i :
       sorted_by(points.taxon, sorted_by(points.position, order))) {
    if (cells.empty() || cells.back().curve != points.taxon[i] ||
        cells.back().position != points.position[i] - 1) {
      cells.push_back({points.taxon[i], points.position[i] - 1});
    }
    Cell& cell = cells.back();
    const double y = points.y[i];
    const double share = 1.0 / ++cell.count;
    cell.mean += share * (y - cell.mean);
    cell.mean_square += share * (y * y - cell.mean_square);
  }
  return cells;
}

}  // namespace

Variogram variogram(const Points& points, const Vector& x) {
  const std::vector<Cell> cells = cells_of(points);
  Variogram result;
  for (std::size_t lag = 1;; lag *= 2) {
    double pairs = 0;
    double distance = 0;
    double squares = 0;
    double products = 0;
    for (std::size_t i = lag; i < cells.size(); ++i) {
      const Cell& first = cells[i - lag];
      const Cell& second = cells[i];
      if (first.curve != second.curve) continue;
      ++pairs;
      distance += x[second.position] - x[first.position];
      squares += first.mean_square + second.mean_square;
      products += first.mean * second.mean;
    }
    if (pairs == 0) return result;
    result.distance.push_back(distance / pairs);
    result.semivariance.push_back(std::max(squares - 2 * products, 0.0) /
                                  std::max(squares, 1e-300));
    if (lag > 1 && result.semivariance.back() > 0.9) return result;
  }
}

}  // namespace evocurve
