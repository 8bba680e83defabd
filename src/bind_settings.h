// Terms that vary within taxa. R/engine-settings.R builds the list.
#ifndef EVOCURVE_BIND_SETTINGS_H
#define EVOCURVE_BIND_SETTINGS_H

#include "bind.h"
#include "learn/setting_sizes.h"

namespace evocurve::bind {

Settings settings(const Rcpp::List& list, const Measurements& measured);
Vector sizes_point(const Rcpp::List& list, const Settings& settings);
Rcpp::List wrap(const SettingFit& fit);

}  // namespace evocurve::bind

#endif  // EVOCURVE_BIND_SETTINGS_H
