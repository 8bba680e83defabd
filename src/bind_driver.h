// Reads the lists that R/engine-driver.R builds.
#ifndef EVOCURVE_BIND_DRIVER_H
#define EVOCURVE_BIND_DRIVER_H

#include <Rcpp.h>

#include "model/coordinates.h"

namespace evocurve::bind {

Coordinates coordinates(const Rcpp::List& list);

}  // namespace evocurve::bind

#endif  // EVOCURVE_BIND_DRIVER_H
