#include "observe/band.h"

#include <algorithm>
#include <cmath>

#include "linalg/loose.h"

namespace evocurve {
namespace {

// Calls visit(knot, a later one, their entry) on all but the diagonal.
template <class Visit>
EVOCURVE_INLINE void each_neighbour(const Layout& layout, const Band& band,
                                    const Visit& visit) {
  for (int c = 0; c < layout.channels(); ++c) {
    const int end = layout.first[c + 1];
    for (int knot = layout.first[c]; knot < end; ++knot) {
      for (int step = 1, next = knot; step < 4; ++step) {
        next = next + 1 == end ? layout.first[c] : next + 1;
        if (band[knot][step] != 0) visit(knot, next, band[knot][step]);
      }
    }
  }
}

// A row of the band in full: the knot itself and three on either side.
struct Neighbours {
  std::array<int, 7> knot{};
  std::array<double, 7> entry{};
  int count = 0;

  void add(int other, double value) {
    knot[count] = other;
    entry[count++] = value;
  }
};

// A smaller pivot belongs to a knot that the readings do not determine.
constexpr double kLeastPivot = 1e-6;

EVOCURVE_INLINE double inverse_pivot(double pivot) {
  return pivot > kLeastPivot ? 1 / pivot : 0;
}

EVOCURVE_INLINE Lanes inverse_pivot(const Lanes& pivot) {
  const Lanes inverse = 1 / pivot;
  return {pivot.low > kLeastPivot ? inverse.low : Lanes::Quad{},
          pivot.high > kLeastPivot ? inverse.high : Lanes::Quad{}};
}

template <class Entry>
EVOCURVE_INLINE void eliminate(BandOf<Entry>& band) {
  const auto size = static_cast<int>(band.size());
  for (int k = 0; k < size; ++k) {
    band[k][0] = inverse_pivot(band[k][0]);
    EVOCURVE_UNROLL
    for (int j = 1; j < 4; ++j) {
      if (k + j >= size) break;
      const Entry ratio = band[k][j] * band[k][0];
      EVOCURVE_UNROLL
      for (int i = j; i < 4; ++i) band[k + j][i - j] -= ratio * band[k][i];
    }
  }
}

}  // namespace

Band whole_band(const Layout& layout) {
  Band result(layout.size());
  for (int c = 0; c < layout.channels(); ++c) {
    for (Index k = 0; k < layout.grid.size(); ++k) {
      if (layout.is_read(k, c))
        add_to_band(layout.stencil(c, layout.grid[k]), 1.0, result);
    }
  }
  return result;
}

Matrix unbanded(const Layout& layout, const Band& band) {
  Matrix result = Matrix::Zero(layout.size(), layout.size());
  for (int k = 0; k < layout.size(); ++k) result(k, k) = band[k][0];
  each_neighbour(layout, band, [&](int a, int b, double entry) {
    result(a, b) += entry;
    result(b, a) += entry;
  });
  return result;
}

Matrix times_band(const Matrix& rows, const Layout& layout, const Band& band) {
  std::vector<Neighbours> all(layout.size());
  for (int k = 0; k < layout.size(); ++k) all[k].add(k, band[k][0]);
  each_neighbour(layout, band, [&](int a, int b, double entry) {
    all[a].add(b, entry);
    all[b].add(a, entry);
  });
  Matrix result(rows.rows(), rows.cols());
  vectorised([&] {
    const Index size = rows.rows();
    // The last run overlaps the one before it, so that it is whole too.
    const Index height = std::min<Index>(size, kLanes);
    for (int k = 0; k < layout.size(); ++k) {
      const Neighbours& own = all[k];
      for (Index first = 0; first < size; first += kLanes) {
        const Index row = std::min(first, size - height);
        Lanes total{};
        for (int j = 0; j < own.count; ++j)
          total += own.entry[j] * load(&rows(row, own.knot[j]), 1, height);
        store(total, &result(row, k), height);
      }
    }
  });
  return result;
}

void factorise_band(Band& band) { eliminate(band); }

void factorise_band(BandOf<Lanes>& band) {
  vectorised([&] { eliminate(band); });
}

Matrix whitened_sums(const Band& factor, Matrix rows) {
  for (Index k = 0; k < rows.cols(); ++k) {
    for (int j = 1; j < 4 && k + j < rows.cols(); ++j)
      rows.col(k + j) -= (factor[k][j] * factor[k][0]) * rows.col(k);
    rows.col(k) *= std::sqrt(factor[k][0]);
  }
  return rows;
}

Matrix unwhitened_values(const Band& factor, Matrix rows) {
  for (Index k = rows.cols() - 1; k >= 0; --k) {
    rows.col(k) *= std::sqrt(factor[k][0]);
    for (int j = 1; j < 4 && k + j < rows.cols(); ++j)
      rows.col(k) -= (factor[k][j] * factor[k][0]) * rows.col(k + j);
  }
  return rows;
}

}  // namespace evocurve
