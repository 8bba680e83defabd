#ifndef EVOCURVE_BIND_REGIMES_H
#define EVOCURVE_BIND_REGIMES_H

#include <memory>

#include "bind.h"

namespace evocurve::bind {

std::shared_ptr<const Process> regime_process(const Rcpp::List& list);

}  // namespace evocurve::bind

#endif  // EVOCURVE_BIND_REGIMES_H
