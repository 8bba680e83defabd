// Eigen, as a system header. R passes its folder with -I, and GCC then prints
// thousands of warnings about Eigen's own code.
#ifndef EVOCURVE_LINALG_EIGEN_H
#define EVOCURVE_LINALG_EIGEN_H

#pragma GCC system_header

#include <Eigen/Core>

#endif  // EVOCURVE_LINALG_EIGEN_H
