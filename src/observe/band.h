// The information B' W B that readings give about the knots. A stencil has four
// knots in a row, so it is a band, which wraps round a closed curve.
#ifndef EVOCURVE_OBSERVE_BAND_H
#define EVOCURVE_OBSERVE_BAND_H

#include <array>
#include <vector>

#include "observe/layout.h"

namespace evocurve {

// Row k holds the entries of knot k with itself and the next three.
template <class Entry>
using BandOf = std::vector<std::array<Entry, 4>>;
using Band = BandOf<double>;

// Adds `weight` times the stencil's outer product.
template <class Entry>
EVOCURVE_INLINE void add_to_band(const Stencil& stencil, const Entry& weight,
                                 BandOf<Entry>& band) {
  EVOCURVE_UNROLL
  for (int a = 0; a < 4; ++a) {
    const Entry own = stencil.weight[a] * weight;
    EVOCURVE_UNROLL
    for (int b = a; b < 4; ++b)
      band[stencil.knot[a]][b - a] += stencil.weight[b] * own;
  }
}

// That of a whole curve with a noise of 1.
Band whole_band(const Layout& layout);

// The band as a full matrix, and `rows` times that.
Matrix unbanded(const Layout& layout, const Band& band);
Matrix times_band(const Matrix& rows, const Layout& layout, const Band& band);

// Turns the band of an open curve into its factor L D L'. Row k then holds
// 1 / D and D L. A knot that the readings do not determine gets a zero.
void factorise_band(Band& band);
void factorise_band(BandOf<Lanes>& band);

// Each row r' becomes (D^-1/2 L^-1 r)', or (L^-T D^-1/2 r)'.
Matrix whitened_sums(const Band& factor, Matrix rows);
Matrix unwhitened_values(const Band& factor, Matrix rows);

}  // namespace evocurve

#endif  // EVOCURVE_OBSERVE_BAND_H
